"""`experiment=speed`: each feature beside its peer, through Python and the command line, on one thread."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from hydra.core.hydra_config import HydraConfig

from irseg import settings
from irseg.console import warn
from irseg.errors import InputError, require
from irseg.recognition.tesseract import TesseractReader

from .runner import provenance
from .runner.runs import Run
from .solver import compare_with_scipy
from .timing import calls
from .timing.inputs import SpeedInputs
from .timing.processes import FEATURES, Processes, Rows, Size, has_rapidocr

Part = Literal[
    "segment", "photos", "read", "detect", "erase", "replace",
    "start", "growth", "cores", "tensors", "gradient", "frames", "masks", "solver",
]  # fmt: skip


def run(
    run: Run, parts: Sequence[Part], sizes: Sequence[Size], many: int, megapixels: float, large_lexicon: int
) -> dict[str, float]:
    require(bool(parts and sizes), "parts and sizes cannot be empty")
    require(min(many, large_lexicon) >= 1 and megapixels >= 0.01, "many, megapixels and large_lexicon must be positive")
    require("ablation" not in provenance.choices(HydraConfig.get()), "the commands take no ablation; set segmenter.KEY")
    if not has_rapidocr():
        warn('PP-OCR is not timed, as that needs an extra: pip install ".[peers]" in irseg\'s folder')
    tesseract = _tesseract()
    with tempfile.TemporaryDirectory() as scratch:
        inputs, launch = SpeedInputs(run.config.part("data"), Path(scratch)), provenance.launch(HydraConfig.get())
        tessdata = str(tesseract.tessdata) if tesseract else None
        processes = Processes(inputs, many, round(1e6 * megapixels), launch, tessdata)
        others: dict[str, Callable[[], Rows]] = {
            "start": processes.start,
            "growth": processes.growth,
            "cores": processes.cores,
            "tensors": partial(calls.tensors, run, inputs, many if run.device.type == "cpu" else 20 * many),
            "gradient": partial(calls.gradient, run, inputs),
            "frames": partial(calls.frames, inputs),
            "masks": partial(calls.masks, run, inputs, large_lexicon, tesseract),
            "solver": partial(_solver, run),
        }
        jobs: dict[str, Callable[[], Rows]] = {}
        for part in parts:
            each_size = {f"{part}, {size}": partial(processes.feature, part, size) for size in sizes}
            jobs |= each_size if part in FEATURES else {part: others[part]}
            # The timed commands get these settings.
            for group in FEATURES[part if part in FEATURES else "read"].groups:
                run.config[group]
        names = list(jobs)
        items = run.collect(names, lambda block: ({"rows": jobs[names[place]]()} for place in block), "Timing")
    rows = {label: row for item in items.values() for label, row in item["rows"].items()}
    return {f"{label}/{column}": value for label, row in rows.items() for column, value in row.items()}


def _tesseract() -> TesseractReader | None:
    try:
        return TesseractReader()
    except InputError as error:
        warn(f"Tesseract is not timed: {error}")
        return None


def _solver(run: Run) -> Rows:
    config, words = settings.compose("run", ["experiment=solver", "segmenter=paper"]), run.config.part("data")
    solver = settings.build(config.experiment.solver)
    figures = compare_with_scipy(config.part("segmenter"), words, config.experiment.size, solver)[1]
    row = {"ms_each": 1000 * figures["seconds"] / len(words), "speed_of_peer": figures["speed_up"]}
    return {"solver/lighting fit": row}
