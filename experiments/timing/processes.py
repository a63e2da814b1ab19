"""The parts of `experiment=speed` that start processes: each feature through Python and the command line."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, Literal, NamedTuple

from irseg.errors import require

from ..reporting.records import key_of
from .inputs import Kind, SpeedInputs
from .job import NEW_TEXT, Job
from .peers import RAPIDOCR_STAGES

Size = Literal["one", "many", "large"]
# The figures of some rows, by `table/row`.
Rows = dict[str, dict[str, float]]


class Feature(NamedTuple):
    """A function and command, its input, its peers with the strongest first, and the config groups that it takes."""

    function: str
    kind: Kind
    peers: tuple[str, ...]
    groups: tuple[str, ...]


_PHOTO_GROUPS = "segmenter", "detector", "photo"
FEATURES = {
    "segment": Feature("segment", "words", ("grabcut",), _PHOTO_GROUPS),
    "photos": Feature("segment", "photos", ("ppocr-detect",), _PHOTO_GROUPS),
    "read": Feature("read", "words", ("ppocr-read", "tesseract"), (*_PHOTO_GROUPS, "reader")),
    "detect": Feature("detect", "photos", ("rapidocr",), (*_PHOTO_GROUPS, "reader")),
    "erase": Feature("erase", "photos", ("ppocr-detect",), (*_PHOTO_GROUPS, "eraser")),
    "replace": Feature("replace", "words", ("grabcut",), ("segmenter", "eraser", "replacer")),
}
_THREAD_LIMITS = "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"
_START_TURNS = 7
_SINGLES = {"words": 100, "photos": 24}


def has_rapidocr() -> bool:
    return importlib.util.find_spec("rapidocr") is not None


def _timed(*arguments: object, cores: int = 1) -> dict[str, Any]:
    """The stopwatch's record of a Python command."""
    command = [sys.executable, "-m", f"{__package__}.stopwatch", str(cores), sys.executable, *map(str, arguments)]
    limits = dict.fromkeys(_THREAD_LIMITS, str(cores))
    finished = subprocess.run(command, capture_output=True, text=True, env=os.environ | limits)
    require(finished.returncode == 0, f"a timed job failed: {finished.stderr.strip().rpartition(chr(10))[2]}")
    return dict(json.loads(finished.stdout))


def _job(job: Job, *output: Path) -> dict[str, Any]:
    return _timed("-m", f"{__package__}.job", json.dumps(asdict(job)), *output)


@dataclass(frozen=True)
class Processes:
    """Each method is a part.

    Attributes:
        many: words in a long list, which has ten times as many as one of photos or of replacements.
        large: pixels of a large image.
        launch: the run's `overrides` and `config_dir`, which the jobs get too.
        tessdata: None if Tesseract is missing.
    """

    inputs: SpeedInputs
    many: int
    large: int
    launch: Mapping[str, Any]
    tessdata: str | None

    def start(self) -> Rows:
        jobs: dict[str, Callable[[], dict[str, Any]]] = {
            "irseg --help": partial(_timed, "-m", "irseg", "--help"),
            "irseg segment, one word": partial(self._command, "segment", self.inputs.folder("words", 1)),
            "import torch": partial(_timed, "-c", "import torch"),
        }
        turns = [{name: job()["seconds"] for name, job in jobs.items()} for _ in range(_START_TURNS)]
        times = {name: median(turn[name] for turn in turns) for name in jobs}
        return {
            f"start/{name}": {"seconds": time, "time_of_torch": time / times["import torch"]}
            for name, time in times.items()
        }

    def feature(self, name: str, size: Size) -> Rows:
        kind, many = FEATURES[name].kind, self._many(name)
        count, pixels = many if size == "many" else 1, self.large if size == "large" else None
        folder = self.inputs.folder(kind, count, pixels)
        # One image is no sample, so the function gets a few, each in a call of its own.
        job = self._job(name, self.inputs.folder(kind, min(many, _SINGLES[kind])) if size == "one" else folder)
        times = json.loads(_job(replace(job, one_by_one=size == "one"))["output"])
        ours = {"ms_each": times["ours"], "ms_each_at_first": times["first"]}
        rows: Rows = {} if job.peers else {f"python/{name}, {size}": ours}
        for peer in job.peers:
            theirs = {"peer_ms_each": times[peer], "speed_of_peer": times[peer] / times["ours"]}
            rows[f"python/{name}, {size}, {peer}"] = ours | theirs
        if name != "replace" or count == 1:
            record = self._command(name, folder)
            row = {"ms_each": 1000 * record["seconds"] / count, "megabytes": round(record["megabytes"])}
            if job.peers:
                other = _job(replace(job, folder=str(folder), function=""), self._output())
                row |= {"peer_ms_each": 1000 * other["seconds"] / count, "peer_megabytes": round(other["megabytes"])}
                row["speed_of_peer"] = other["seconds"] / record["seconds"]
            rows[", ".join([f"command/{name}", size, *job.peers[:1]])] = row
        return rows

    def growth(self) -> Rows:
        """From a tenth of an input to all of it. The times are the function's, as a command's start would flatter."""
        cases: dict[str, tuple[str, Kind, int, int | None]] = {
            "segment, words": ("segment", "words", 10 * self.many, None),
            "detect, photos": ("detect", "photos", self._many("detect"), None),
            "segment, pixels of a word": ("segment", "words", 1, self.large),
            "detect, pixels of a collage": ("detect", "collage", 1, self.large),
            "erase, pixels of a collage": ("erase", "collage", 1, self.large),
            "detect, pixels of noise": ("detect", "noise", 1, self.large),
        }
        rows = {}
        for label, (name, kind, count, pixels) in cases.items():
            counts = max(1, count // 10), count
            folders = [*map(partial(self.inputs.folder, kind), counts, (pixels and pixels // 10, pixels))]
            jobs = (replace(self._job(name, folder), peers=(), turns=1) for folder in folders)
            less, more = (n * json.loads(_job(job)["output"])["ours"] for n, job in zip(counts, jobs, strict=True))
            before, after = (self._command(name, folder)["megabytes"] for folder in folders)
            ratios = {"time_ratio": more / less, "memory_ratio": after / before}
            rows[f"growth/{label}"] = {"seconds": more / 1000, "megabytes": round(after)} | ratios
        return rows

    def cores(self) -> Rows:
        """Whole commands on a folder, with one core and with two."""
        rows = {}
        for name, times in (("segment", 1), ("segment", 10), ("read", 5), ("detect", 2), ("erase", 1)):
            folder = self.inputs.folder(FEATURES[name].kind, count := times * self._many(name))
            one, two = (self._command(name, folder, cores)["seconds"] for cores in (1, 2))
            rows[f"cores/{name}, {count}"] = {"seconds": one, "seconds_on_two": two, "speed_up": one / two}
        return rows

    def _many(self, name: str) -> int:
        return self.many if name in ("segment", "read") else max(1, self.many // 10)

    def _job(self, name: str, folder: Path) -> Job:
        options = {"overrides": self._overrides(name), "config_dir": self.launch["config_dir"]}
        options |= {"read": True} if name == "detect" else {"text": NEW_TEXT} if name == "replace" else {}
        missing = [*(() if has_rapidocr() else RAPIDOCR_STAGES), *(() if self.tessdata else ["tesseract"])]
        peers = [peer for peer in FEATURES[name].peers if peer not in missing]
        return Job(str(folder), FEATURES[name].function, options, peers, self.tessdata)

    def _overrides(self, name: str) -> Sequence[str]:
        groups = *FEATURES[name].groups, "polarity", "device", "seed"
        return [text for text in self.launch["overrides"] if key_of(text).partition(".")[0] in groups]

    def _output(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.inputs.root))

    def _command(self, name: str, folder: Path, cores: int = 1) -> dict[str, Any]:
        arguments: list[object] = [folder] if name == "read" else [folder, "-o", self._output()]
        if name == "replace":
            arguments = [next(folder.iterdir()), NEW_TEXT, "-o", self._output() / "new.png"]
        arguments += ["--read"] * (name == "detect")
        arguments += ["--config-dir", self.launch["config_dir"]] * bool(self.launch["config_dir"])
        return _timed("-m", "irseg", FEATURES[name].function, *arguments, *self._overrides(name), cores=cores)
