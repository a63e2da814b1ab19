"""Finds the runs below a folder, merges shards, and tells which settings were varied."""

import importlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from irseg.errors import InputError, require
from irseg.io.files import read_text

from .records import SWEEP, Result, read_record

_SHARDING = ("shard", "shards")


@dataclass(frozen=True)
class Problem:
    """A run that is in no table, and why."""

    folder: Path
    cause: str


def offered(target: str, name: str) -> Any:
    """What the module of one of our experiments defines under a name, such as `summarize`, or None."""
    module = target.rpartition(".")[0]
    return getattr(importlib.import_module(module), name, None) if module.startswith("irseg.experiments.") else None


def find_results(folder: Path) -> tuple[list[Result], list[Problem]]:
    """The finished runs below a folder, with their shards merged, and all the others."""
    require(folder.is_dir(), f"{folder}: no such folder")
    folders = sorted((path.parent for path in folder.rglob("started.json")), key=_launch_order)
    finished, problems = [], []
    for path in folders:
        try:
            if not (path / "metrics.json").exists():
                failure = path / "error.txt"
                raise InputError(read_text(failure).strip() if failure.exists() else "stopped, or still going")
            finished.append(Result.read(path))
        except InputError as error:
            problems.append(Problem(path, str(error)))
    problems += _never_started(folder, folders)
    require(bool(finished or problems), f"{folder}: found no runs of irseg in it")
    merged = list(_merged(finished))
    return [r for r in merged if isinstance(r, Result)], problems + [r for r in merged if isinstance(r, Problem)]


def _job_number(folder: Path) -> int:
    number = folder.name.partition(",")[0]
    return int(number) if number.isdecimal() else -1


def _launch_order(folder: Path) -> tuple[Path, int, str]:
    return folder.parent, _job_number(folder), folder.name


def _never_started(folder: Path, started: Sequence[Path]) -> Iterator[Problem]:
    for plan in sorted(folder.rglob("sweep.json")):
        jobs, own = read_record(plan, SWEEP)["jobs"], [path for path in started if plan.parent in path.parents]
        numbers = set(map(_job_number, own))
        # With a `hydra.sweep.subdir` of the user's own, folders do not tell which jobs they are.
        for number, overrides in enumerate(jobs if -1 not in numbers else []):
            if number not in numbers:
                yield Problem(plan.parent, f"job {number} has not started: {' '.join(overrides)}")


def _merged(results: Sequence[Result]) -> Iterator[Result | Problem]:
    """Shards with equal settings and identity make one result. A shard that comes again begins the next."""
    wholes: list[dict[int, Result]] = []
    alike: dict[str, list[dict[int, Result]]] = defaultdict(list)
    for result in results:
        shard = result.settings.get("shard", 0)
        others = alike[json.dumps([result.settings | {"shard": 0}, result.identity], sort_keys=True)]
        # The latest first, so that a whole launch does not go to fill the gaps of a killed one.
        whole = next((w for w in reversed(others) if shard not in w and not _is_earlier_sweep(w, result)), None)
        if whole is None:
            whole = {}
            wholes.append(whole)
            others.append(whole)
        whole[shard] = result
    for whole in wholes:
        parts = [whole[shard] for shard in sorted(whole)]
        first, count = parts[0], parts[0].settings.get("shards", 1)
        if missing := [str(shard) for shard in range(count) if shard not in whole]:
            cause = f"of its {count} shards, these have not finished: {', '.join(missing)}"
            is_split = any(
                r.settings == first.settings | {"shard": r.settings.get("shard")} and r.identity != first.identity
                for r in results
            )
            yield Problem(first.folders[0], cause + is_split * "; those on other data, code or devices do not count")
            continue
        settings = {key: value for key, value in first.settings.items() if key not in _SHARDING}
        result = replace(first, folders=[part.folders[0] for part in parts], settings=settings)
        summarize = offered(result.setting("experiment._target_"), "summarize") if count > 1 else None
        yield result if summarize is None else replace(result, metrics=first.metrics | summarize(result.items()))


def _is_earlier_sweep(whole: dict[int, Result], result: Result) -> bool:
    """Whether the result is of a sweep over the shards, and the others are of another launch."""
    launch = result.folders[0].parent
    if next(iter(whole.values())).folders[0].parent == launch or not (launch / "sweep.json").exists():
        return False
    jobs = read_record(launch / "sweep.json", SWEEP)["jobs"]
    return any(f"shard={shard}" in job for job in jobs for shard in whole)
