"""Tables over finished runs: a row for each setting, with its seeds averaged."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev

import pandas as pd

from .collation import offered
from .published import TRACE_CLASSIFIERS, WORD_SPOTTING
from .records import INTERVAL_ENDS, Result

_MOST_ALL_PAIRS = 6
_ROUNDING = 1e-7
# The columns that set the task. The others describe the method.
_TASK = re.compile(r"((content|code) of )?(data|data_folder|validation|experiment|reader)\b")
# The choice that an experiment's table shows even if it was not varied, and those that its title names.
_SUBJECTS = {"segmentation": "segmenter", "recognition": "segmenter", "detection": "detector", "erasing": "eraser"}
_TITLED = {
    "recognition": ("data", "reader"),
    "replacement": ("data", "reader"),
    "erasing": ("data", "reader"),
    "mnist": (),
}


@dataclass(frozen=True)
class Estimate:
    """A metric's mean over seeds, with their standard deviation or, if they change nothing, the run's own interval."""

    mean: float
    sd: float | None = None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        digits = 0 if isinstance(self.mean, int) else 3 if 0 < abs(self.mean) < 0.1 else 2
        if self.sd is not None:
            digits = max(digits, math.ceil(-math.log10(self.sd))) if round(self.sd, digits) == 0 else digits
            return f"{self.mean:.{digits}f} ± {self.sd:.{digits}f}"
        return f"{self.mean:.{digits}f}" + ("" if self.low is None else f" [{self.low:.1f}, {self.high:.1f}]")


@dataclass(frozen=True)
class Table:
    """Cells of text and of estimates. `labels` are the columns that tell rows apart; `references` were published."""

    name: str
    title: str
    labels: list[str]
    rows: pd.DataFrame
    references: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def header(self) -> list[str]:
        return list(self.rows)

    @property
    def estimates(self) -> list[str]:
        return [key for key, cells in self.rows.items() if any(isinstance(cell, Estimate) for cell in cells)]

    def cells(self) -> list[list[str]]:
        return pd.concat([self.rows, self.references])[self.header].fillna("").map(str).to_numpy().tolist()


def tables(results: Sequence[Result]) -> Iterator[Table]:
    """For each experiment, its metrics, and the paired tests between its runs if it has any."""
    for experiment in dict.fromkeys(run.setting("experiment") for run in results):
        of_one = [run for run in results if run.setting("experiment") == experiment]
        keys = dict.fromkeys(key for run in of_one for key in (*run.groups, *run.settings))
        runs = pd.DataFrame([{key: run.setting(key) for key in keys} | run.identity for run in of_one]).fillna("")
        seeds = [key for key in keys if key.rpartition(".")[2] == "seed"]
        runs = runs.assign(_run=of_one, _seeds=runs[seeds].agg(" ".join, axis=1))
        columns = _varied(runs, [key for key in keys if key not in seeds and runs[key].nunique() > 1])
        if (subject := _SUBJECTS.get(experiment)) in keys and subject not in columns:
            columns.insert(0, str(subject))
        for key in dict.fromkeys(key for run in of_one for key in run.identity):
            # Another path has other content anyway. The same path with other content is news, in whichever row.
            setting = key.partition(" of ")[2] + "._target_" * key.startswith("code")
            within = [setting] if setting in keys else columns if " of " in key else []
            columns += [key] if _differs(runs, key, within) or _differs(runs, key, columns) else []
        columns += _repeats(runs, columns)
        yield from _metric_tables(experiment, runs, columns)
        yield from _paired_tables(experiment, runs, columns)


def _differs(runs: pd.DataFrame, key: str, within: Sequence[str]) -> bool:
    return int(runs.groupby(["experiment", *within])[key].nunique().max()) > 1


def _varied(runs: pd.DataFrame, differing: Sequence[str]) -> list[str]:
    """What tells the runs apart: the settings varied by overrides, and then defaults that a release has changed."""
    named = (key for run in runs["_run"] for key in run.overridden if key in run.settings and key in differing)
    columns = list(dict.fromkeys(named))
    for key in differing:
        columns += [key] if key not in columns and _differs(runs, key, columns) else []
    return columns


def _repeats(runs: pd.DataFrame, columns: list[str]) -> list[str]:
    """Adds the column `run` if runs differ in nothing on record but their metrics. It names their sweeps or folders."""
    row = ["experiment", *columns]
    runs["_metrics"] = [repr(sorted(run.metrics.items())) for run in runs["_run"]]
    is_split = runs.groupby([*row, "_seeds"])["_metrics"].transform("nunique") > 1
    is_split = is_split.groupby([runs[key] for key in row]).transform("any")
    folders = pd.Series([run.folders[0] for run in runs["_run"]])
    for names in (folders.map(lambda path: path.parent if (path.parent / "sweep.json").exists() else path), folders):
        runs["run"] = names.map(str).where(is_split, "")
        if not _differs(runs, "_metrics", [*columns, "run", "_seeds"]):
            break
    return ["run"] if is_split.any() else []


def _estimate(metrics: pd.DataFrame, name: str) -> Estimate:
    """From a row of metrics for each seed."""
    values = metrics[name].dropna()
    if not math.isclose(values.min(), values.max(), rel_tol=_ROUNDING):
        return Estimate(fmean(values), stdev(values))
    ends = metrics.loc[values.index[0]].reindex([name + end for end in INTERVAL_ENDS]).dropna()
    return Estimate(values.iloc[0], None, *ends)


def _metric_tables(experiment: str, runs: pd.DataFrame, columns: list[str]) -> Iterator[Table]:
    """A metric named TABLE/CASE/COLUMN goes into a table of its own, with a row for each case."""
    has_seeds, parts = _differs(runs, "_seeds", columns), dict[str, dict[tuple[str, ...], dict]]()
    for values, alike in runs.groupby(["experiment", *columns], sort=False):
        metrics = pd.DataFrame([run.metrics for run in alike.drop_duplicates("_seeds")["_run"]], dtype=object)
        for name in (name for name in metrics if not name.endswith(INTERVAL_ENDS)):
            part, case, column = name.split("/") if name.count("/") == 2 else ("", "", name)
            start = dict(alike[columns].iloc[0]) | ({"case": case} if part else {})
            start |= {"seeds": Estimate(len(metrics))} if has_seeds else {}
            parts.setdefault(part, {}).setdefault((*values, case), start)[column] = _estimate(metrics, name)

    shared = [key for key in _TITLED.get(experiment, ("data",)) if runs[key].nunique() == 1]
    context = [f"{key}={runs[key][0]}" for key in shared] + has_seeds * ["(mean ± standard deviation over seeds)"]
    on_papers_set = all(
        (run.setting("data"), run.setting("data.split")) == ("icdar2003", "test") for run in runs["_run"]
    )
    published = {("gets", "cross_validation"): ("case", TRACE_CLASSIFIERS)}
    published |= {("recognition", ""): ("segmenter", WORD_SPOTTING)} if on_papers_set else {}
    for part, rows in parts.items():
        label, figures = published.get((experiment, part), ("", {}))
        references = [{label: name} | {key: Estimate(x) for key, x in row.items()} for name, row in figures.items()]
        words, labels = ([experiment, part], [*columns, "case"]) if part else ([experiment], columns)
        yield Table("-".join(words), " ".join(words + context), labels, *map(pd.DataFrame, (rows.values(), references)))


def _paired_tables(experiment: str, runs: pd.DataFrame, columns: list[str]) -> Iterator[Table]:
    """Every two methods on the same task, at the first seed, by the experiment's own `compare` of their items."""
    shared, seed = [key for key in columns if _TASK.match(key)], min(runs["seed"], key=int)
    target, own = runs["experiment._target_"][0], [key for key in columns if key not in shared]
    runs = runs[runs["seed"] == seed].drop_duplicates(["experiment", *columns])
    # Looking into the experiment's module imports torch.
    if len(runs) < 2 or not own or (compare := offered(target, "compare")) is None:
        return
    names = [
        " ".join(run[key] if key in run["_run"].groups else f"{key}={run[key]}" for key in own if run[key])
        for _, run in runs.iterrows()
    ]
    rows, items = [], [run.items() for run in runs["_run"]]
    tasks = runs.filter([*shared, "data.seed"]).to_numpy().tolist()
    words = [[(item["name"], item.get("text")) for item in of_run] for of_run in items]
    for first, second in itertools.combinations(range(len(runs)), 2):
        # Among many variants, only the comparisons with the first are of interest.
        is_wanted = len(set(names)) <= _MOST_ALL_PAIRS or names[first] == names[0]
        is_alike = tasks[first] == tasks[second] and words[first] == words[second]
        if is_wanted and is_alike and (cells := compare(items[first], items[second])):
            rows.append({**runs[shared].iloc[first], "first": names[first], "second": names[second], **cells})
    test, colon, legend = offered(target, "COMPARISON").partition(":")
    if rows:
        title = f"{test} at seed {seed}{colon}{legend}"
        yield Table(f"{experiment}-paired", title, [*shared, "first", "second"], pd.DataFrame(rows))
