"""`experiment=speed`: each feature beside its peer, through Python and the command line, on one thread."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any, Literal

import numpy as np
from hydra.core.hydra_config import HydraConfig

import irseg
from irseg import settings
from irseg.console import warn
from irseg.errors import InputError, require
from irseg.imaging.resampling import resample
from irseg.recognition.base import READING_HEIGHT
from irseg.recognition.lexicon import Lexicon
from irseg.recognition.tesseract import TesseractReader
from irseg.synthesis.texts import random_string

from .reporting.records import key_of
from .runner import provenance
from .runner.runs import Run
from .solver import compare_with_scipy
from .timing.conditions import milliseconds_each, one_thread
from .timing.inputs import SpeedInputs
from .timing.job import NEW_TEXT, mser

Part = Literal[
    "start", "segment", "photos", "read", "detect", "erase", "replace", "growth", "frames", "masks", "solver"
]
Size = Literal["one", "many", "large"]
Figures = dict[str, float]

# For each feature: its input, its peer, and the config groups that it takes. Replacing has to segment first, and
# `photos` segments them.
_FEATURES = {
    "segment": ("words", "grabcut", ("segmenter",)),
    "photos": ("photos", "mser", ("segmenter", "detector", "photo")),
    "read": ("words", "tesseract", ("segmenter", "reader")),
    "detect": ("photos", "mser", ("detector",)),
    "erase": ("photos", "mser", ("segmenter", "detector", "photo", "eraser")),
    "replace": ("words", "grabcut", ("segmenter", "eraser", "replacer")),
}
_FRAMES = (384, 512), (480, 640), (1536, 2048)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
_REPEATS = 5
# Jobs that are compared closely take turns, so that a busy moment slows all of them alike.
_TURNS = 10


def _timed(*arguments: object, repeats: int = 1) -> dict[str, Any]:
    """The stopwatch's record of the median run of a Python command."""
    command = [sys.executable, "-m", f"{__package__}.timing.stopwatch", sys.executable, *map(str, arguments)]
    records = []
    for _ in range(repeats):
        finished = subprocess.run(command, capture_output=True, text=True, env=os.environ | _ONE_THREAD)
        require(finished.returncode == 0, f"a timed job failed: {finished.stderr.strip().rpartition(chr(10))[2]}")
        records.append(json.loads(finished.stdout))
    return sorted(records, key=lambda record: record["seconds"])[repeats // 2]


def _beside(ours: dict[str, Any], peer: dict[str, Any] | None, count: int) -> Figures:
    figures = {"ms_each": 1000 * ours["seconds"] / count, "megabytes": round(ours["megabytes"])}
    if peer is not None:
        figures |= {"peer_ms_each": 1000 * peer["seconds"] / count, "peer_megabytes": round(peer["megabytes"])}
        figures["time_of_peer"] = ours["seconds"] / peer["seconds"]
    return figures


class Bench:
    """The measurements. Each method gives the figures of one or more table rows, by `table/row`."""

    def __init__(self, run: Run, inputs: SpeedInputs, many: int, large: int) -> None:
        self.run, self.inputs, self.many, self.large = run, inputs, many, large
        self._launch = provenance.launch(HydraConfig.get())
        try:
            self.tesseract: TesseractReader | None = TesseractReader()
        except InputError as error:
            self.tesseract = None
            warn(f"Tesseract is not timed: {error}")

    def start(self) -> dict[str, Figures]:
        jobs: dict[str, Callable[[], dict[str, Any]]] = {
            "irseg --help": partial(_timed, "-m", "irseg", "--help"),
            "irseg segment, one word": partial(self._command, "segment", self.inputs.folder("words", 1), 1),
            "import torch": partial(_timed, "-c", "import torch"),
        }
        turns = [{name: job()["seconds"] for name, job in jobs.items()} for _ in range(_TURNS)]
        times = {name: median(turn[name] for turn in turns) for name in jobs}
        return {
            f"start/{name}": {"seconds": time, "time_of_torch": time / times["import torch"]}
            for name, time in times.items()
        }

    def feature(self, name: str, size: Size) -> dict[str, Figures]:
        kind, peer, _ = _FEATURES[name]
        count = 1 if size != "many" else max(1, self.many // 10) if kind == "photos" else self.many
        folder = self.inputs.folder(kind, count, self.large if size == "large" else None)
        function = "segment" if name == "photos" else name
        options = {"overrides": self._overrides(name), "config_dir": self._launch["config_dir"]}
        peer_options = {"tessdata": str(self.tesseract.tessdata)} if peer == "tesseract" and self.tesseract else {}
        has_peer, repeats = peer != "tesseract" or self.tesseract is not None, _REPEATS if size == "one" else 1

        def job(job_name: str, given: dict[str, Any], *output: Path) -> dict[str, Any]:
            arguments = "-m", f"{__package__}.timing.job", job_name, folder, json.dumps(given), repeats, *output
            record = _timed(*arguments)
            return record if output else record | {"seconds": float(record["output"])}

        if name == "replace" and size == "many":
            # A list is refused as a whole if one of its images shows no text.
            folder, count = self.inputs.copies_of_one(kind, max(1, count // 10)), max(1, count // 10)
        label = f"{name}, {size}"
        rows = {
            f"python/{label}": _beside(job(function, options), job(peer, peer_options) if has_peer else None, count)
        }
        if name != "replace" or count == 1:
            theirs = job(peer, peer_options, self._output()) if has_peer else None
            rows[f"command/{label}"] = _beside(self._command(name, folder, min(3, repeats)), theirs, count)
        return rows

    def growth(self) -> dict[str, Figures]:
        """Of the commands' time and memory with their input."""
        cases = {
            "segment, 10 times the words": ("segment", ("words", self.many), ("words", 10 * self.many)),
            "segment, 4 times the pixels": ("segment", ("words", 1, self.large // 4), ("words", 1, self.large)),
            "detect, 4 times the pixels": ("detect", ("photos", 1, self.large // 4), ("photos", 1, self.large)),
            "detect, 4 times the noise": ("detect", ("noise", 1, self.large // 4), ("noise", 1, self.large)),
        }
        rows = {}
        for label, (name, *inputs) in cases.items():
            flags = ["--read"] if name == "detect" else []
            small, large = (self._command(name, self.inputs.folder(*one), 1, *flags) for one in inputs)  # type: ignore[arg-type]
            rows[f"growth/{label}"] = {
                "seconds": large["seconds"],
                "megabytes": round(large["megabytes"]),
                "time_ratio": large["seconds"] / small["seconds"],
                "memory_ratio": large["megabytes"] / small["megabytes"],
            }
        return rows

    def frames(self) -> dict[str, Figures]:
        """Frames a second, with no frame reduced first."""
        gets, paper = (
            settings.build(settings.compose("detect", [f"detector={name}"]).detector) for name in ("gets", "paper")
        )
        rows = {}
        for size in _FRAMES:
            # All the photos at the largest size would take minutes, and gigabytes.
            frames = [resample(photo, size) for photo in self.inputs.photos[:: 8 if size == _FRAMES[-1] else 1]]
            with one_thread():
                jobs = {"paper": paper.classify, "gets": gets.boxes, "mser": mser}
                parts = [frames[first::_TURNS] for first in range(min(_TURNS, len(frames)))] * 3
                turns = [{name: milliseconds_each(job, part) for name, job in jobs.items()} for part in parts]
            times = {name: fmean((turn[name] for turn in turns), list(map(len, parts))) for name in jobs}
            rows[f"frames/{size[1]} × {size[0]}"] = {f"{name}_fps": 1000 / time for name, time in times.items()} | {
                f"{name}_speed_of_mser": times["mser"] / times[name] for name in ("paper", "gets")
            }
        return rows

    def masks(self, large_lexicon: int) -> dict[str, Figures]:
        """The reader alone, beside Tesseract with no lexicon on the same masks."""
        config, device, texts = self.run.config, self.run.device, settings.build(self.run.config.data).texts
        segmenter = settings.build(config.segmenter)
        fits = irseg.segment(self.inputs.words, segmenter, min_height=READING_HEIGHT, device=device)
        masks, reader = [fit.mask for fit in fits], settings.build(config.reader).to(device)
        random, letters = np.random.default_rng(config.seed), "eeettaaooiinnsshhrdlcumwfgypbvk"
        filler = [random_string(random, letters, int(random.integers(4, 12))) for _ in range(large_lexicon)]
        lexicons = {"full lexicon": Lexicon(texts), f"{large_lexicon} more words": Lexicon([*texts, *filler])}
        with one_thread():
            ours = {name: milliseconds_each(partial(reader, lexicon=own), [masks]) for name, own in lexicons.items()}
            peer = self.tesseract and milliseconds_each(self.tesseract, [masks])
        return {
            f"masks/{name}": {"ms_each": time / len(masks)} | ({"time_of_peer": time / peer} if peer else {})
            for name, time in ours.items()
        }

    def solver(self) -> dict[str, Figures]:
        config = settings.compose("run", ["experiment=solver", "segmenter=paper"])
        words = settings.build(self.run.config.data)
        method, solver = settings.build(config.segmenter), settings.build(config.experiment.solver)
        figures = compare_with_scipy(method, words, config.experiment.size, solver)[1]
        row = {"ms_each": 1000 * figures["seconds"] / len(words), "time_of_peer": 1 / figures["speed_up"]}
        return {"solver/lighting fit": row}

    def _overrides(self, feature: str) -> list[str]:
        groups = *_FEATURES[feature][2], "polarity", "device", "seed"
        return [text for text in self._launch["overrides"] if key_of(text).partition(".")[0] in groups]

    def _output(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.inputs.root))

    def _command(self, name: str, folder: Path, repeats: int, *flags: str) -> dict[str, Any]:
        arguments: list[object] = [folder] if name == "read" else [folder, "-o", self._output()]
        if name == "replace":
            arguments = [next(folder.iterdir()), NEW_TEXT, "-o", self._output() / "new.png"]
        if self._launch["config_dir"]:
            arguments += ["--config-dir", self._launch["config_dir"]]
        return _timed(
            "-m",
            "irseg",
            "segment" if name == "photos" else name,
            *arguments,
            *flags,
            *self._overrides(name),
            repeats=repeats,
        )


def run(
    run: Run, parts: Sequence[Part], sizes: Sequence[Size], many: int, megapixels: float, large_lexicon: int
) -> dict[str, float]:
    require(bool(parts and sizes), "parts and sizes cannot be empty")
    require(min(many, large_lexicon) >= 1 and megapixels >= 0.01, "many, megapixels and large_lexicon must be positive")
    require("ablation" not in provenance.choices(HydraConfig.get()), "the commands take no ablation; set segmenter.KEY")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(run, SpeedInputs(settings.build(run.config.data), Path(scratch)), many, round(1e6 * megapixels))
        jobs: dict[str, Callable[[], dict[str, Figures]]] = {}
        for part in parts:
            if part in _FEATURES:
                jobs |= {f"{part}, {size}": partial(bench.feature, part, size) for size in sizes}
            else:
                jobs[part] = partial(bench.masks, large_lexicon) if part == "masks" else getattr(bench, part)
        # The timed commands get these settings.
        for group in {group for part in parts for group in _FEATURES[part if part in _FEATURES else "read"][2]}:
            run.config[group]
        names = list(jobs)
        items = run.collect(names, lambda block: ({"rows": jobs[names[place]]()} for place in block), "Timing")
    rows = {label: row for item in items.values() for label, row in item["rows"].items()}
    return {f"{label}/{column}": value for label, row in rows.items() for column, value in row.items()}
