"""Tables over all the runs below a folder."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irseg.console import one_line, print_table
from irseg.data.files import read_text
from irseg.errors import InputError, require

from .records import FORMAT, VERSION, flatten
from .significance import paired_test

# Table I of Zhou et al. 2013, with the Full lexicon and with 50 random words.
_PUBLISHED = {"Mishra et al. (published)": (67.30, 75.07), "inverse rendering (published)": (69.29, 76.78)}
_MOST_ALL_PAIRS = 6


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Record:
    """A finished run. `settings` has its choice in each config group, and every value under its dotted name."""

    folder: Path
    settings: dict[str, Any]
    groups: list[str]
    overridden: list[str]
    metrics: dict[str, float]

    def items(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in read_text(self.folder / "items.jsonl").split("\n") if line]


def find_runs(folder: Path) -> tuple[list[Record], list[Path]]:
    """The finished runs below a folder, and the folders of those that failed or are still going."""
    require(folder.is_dir(), f"{folder}: no such folder")
    folders = sorted((path.parent for path in folder.rglob("started.json")), key=_launch_order)
    require(bool(folders), f"{folder}: found no runs of irseg in it")
    unfinished = [path for path in folders if not (path / "metrics.json").exists()]
    return [_read_record(path) for path in folders if path not in unfinished], unfinished


def _launch_order(folder: Path) -> tuple[Path, int, str]:
    number = folder.name.partition(",")[0]
    return folder.parent, int(number) if number.isdecimal() else 0, folder.name


def _read_record(folder: Path) -> Record:
    path = folder / "metrics.json"
    text = read_text(path)
    try:
        record = json.loads(text)
        is_known = (record["format"], record["version"]) == (FORMAT, VERSION)
        overridden = [text.lstrip("+~").partition("=")[0] for text in record["overrides"]]
        found = Record(
            folder,
            record["choices"] | flatten(record["config"]),
            list(record["choices"]),
            overridden,
            record["metrics"],
        )
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not the record of an irseg run") from error
    require(is_known, f"{path}: upgrade irseg to read version {record['version']}")
    return found


def varied_settings(records: Sequence[Record]) -> list[str]:
    """The settings that tell the runs apart: those that were varied by overrides, and any that differ besides."""
    named = dict.fromkeys(key for record in records for key in record.overridden if key in record.settings)
    columns = [key for key in named if len({_setting(record, key) for record in records}) > 1]
    # Runs that a column still does not tell apart differ in a default, such as one that a release has changed.
    others = [key for record in records for key in (*record.groups, *record.settings)]
    for key in dict.fromkeys(others):
        values = defaultdict(set)
        for record in records:
            values[tuple(_setting(record, column) for column in columns)].add(_setting(record, key))
        if any(len(seen) > 1 for seen in values.values()):
            columns.append(key)
    return columns


def print_report(folder: Path) -> None:
    """Print the tables of all finished runs below a folder, and name the other runs."""
    finished, unfinished = find_runs(folder)
    for table in tables(finished):
        print_table(table.header, table.rows, table.title)
    for path in unfinished:
        print(f"failed or unfinished: {one_line(path)}")


def tables(records: Sequence[Record]) -> Iterator[Table]:
    """For each experiment, its runs' metrics; for recognition also the paired tests between segmenters."""
    for experiment in dict.fromkeys(record.settings["experiment"] for record in records):
        runs = [record for record in records if record.settings["experiment"] == experiment]
        columns = varied_settings(runs)
        if experiment in ("segmentation", "recognition") and "segmenter" not in columns:
            columns.insert(0, "segmenter")
        yield _metrics_table(experiment, runs, columns)
        if experiment == "recognition" and (paired := _paired_table(runs, columns)).rows:
            yield paired


def _setting(record: Record, key: str) -> str:
    if key not in record.settings:
        return ""
    value = record.settings[key]
    return value if isinstance(value, str) else json.dumps(value)


def _metric(record: Record, name: str) -> str:
    value = record.metrics.get(name)
    if value is None or isinstance(value, int):
        return "" if value is None else str(value)
    low, high = (record.metrics.get(f"{name}_{end}") for end in ("low", "high"))
    return f"{value:.2f}" if low is None else f"{value:.2f} [{low:.1f}, {high:.1f}]"


def _metrics_table(experiment: str, runs: Sequence[Record], columns: list[str]) -> Table:
    names = [
        name for name in dict.fromkeys(n for run in runs for n in run.metrics) if not name.endswith(("_low", "_high"))
    ]
    rows = [[_setting(run, key) for key in columns] + [_metric(run, name) for name in names] for run in runs]
    on_papers_set = all((run.settings["data"], run.settings.get("data.split")) == ("icdar2003", "test") for run in runs)
    if experiment == "recognition" and on_papers_set:
        for method, (full, fifty) in _PUBLISHED.items():
            cells = {"segmenter": method, "accuracy_full": f"{full:.2f}", "accuracy_50": f"{fifty:.2f}"}
            rows.append([cells.get(key, "") for key in columns + names])
    groups = ["data", *(["reader"] if experiment == "recognition" else [])]
    shared = [f"{group}={runs[0].settings[group]}" for group in groups if len({r.settings[group] for r in runs}) == 1]
    return Table(" ".join([experiment, *shared]), columns + names, rows)


def _paired_table(runs: Sequence[Record], columns: list[str]) -> Table:
    """Every two runs that differ in nothing but their segmenter."""
    own = [key for key in columns if key.partition(".")[0] in ("segmenter", "polarity", "ablation")]
    shared = [key for key in columns if key not in own]
    items = {run.folder: run.items() for run in runs}
    lexicons = list(dict.fromkeys(name for words in items.values() for name in words[0]["right"]))

    def label(run: Record) -> str:
        return " ".join(
            _setting(run, key) if key in run.groups else f"{key}={_setting(run, key)}"
            for key in own
            if key in run.settings
        )

    rows = []
    # Among many variants, only the comparisons with the first are of interest.
    labels = list(dict.fromkeys(map(label, runs)))
    for first, second in itertools.combinations(runs, 2):
        if len(labels) > _MOST_ALL_PAIRS and label(first) != labels[0]:
            continue
        words = items[first.folder], items[second.folder]
        same_words = [(w["name"], w["text"]) for w in words[0]] == [(w["name"], w["text"]) for w in words[1]]
        if (
            same_words
            and label(first) != label(second)
            and all(_setting(first, k) == _setting(second, k) for k in shared)
        ):
            tests = {
                name: paired_test(*([w["right"][name] for w in side] for side in words))
                for name in words[0][0]["right"]
            }
            cells = ["+{} -{} p={:.2g}".format(*tests[name]) if name in tests else "" for name in lexicons]
            rows.append([*(_setting(first, key) for key in shared), label(first), label(second), *cells])
    title = "McNemar's exact test: +words only the first reads, -words only the second reads"
    return Table(title, [*shared, "first", "second", *(f"lexicon {name}" for name in lexicons)], rows)
