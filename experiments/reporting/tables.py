"""Tables over finished runs: a row for each setting, with its seeds averaged."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, stdev

from .collation import is_seed, varied_settings
from .published import TRACE_CLASSIFIERS, WORD_SPOTTING
from .records import INTERVAL_ENDS, Result

_MOST_ALL_PAIRS = 6
# The choice that an experiment's table shows even if it was not varied, and those that its title names.
_SUBJECTS = {"segmentation": "segmenter", "recognition": "segmenter", "detection": "detector"}
_TITLED = {"recognition": ("data", "reader"), "replacement": ("data", "reader"), "mnist": ()}


@dataclass(frozen=True)
class Estimate:
    """A metric's mean over seeds, with their standard deviation or, for one seed, the run's own interval."""

    mean: float
    deviation: float | None = None
    interval: tuple[float, float] | None = None

    def __str__(self) -> str:
        if isinstance(self.mean, int):
            return str(self.mean)
        digits = 3 if 0 < abs(self.mean) < 0.1 else 2
        if self.deviation is not None:
            return f"{self.mean:.{digits}f} ± {self.deviation:.{digits}f}"
        return f"{self.mean:.{digits}f}" + (" [{:.1f}, {:.1f}]".format(*self.interval) if self.interval else "")


Row = dict[str, str | Estimate]


@dataclass(frozen=True)
class Table:
    """`labels` are the columns that tell the rows apart, and `references` are rows that others published."""

    name: str
    title: str
    labels: list[str]
    rows: list[Row]
    references: list[Row] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return list(dict.fromkeys([*self.labels, *(key for row in self.rows for key in row)]))

    def cells(self) -> list[list[str]]:
        return [[str(row.get(key, "")) for key in self.header] for row in self.rows + self.references]


def tables(results: Sequence[Result]) -> Iterator[Table]:
    """For each experiment, its metrics; for recognition also the paired tests between segmenters."""
    for experiment in dict.fromkeys(result.settings["experiment"] for result in results):
        runs = [result for result in results if result.settings["experiment"] == experiment]
        columns = varied_settings(runs)
        if (subject := _SUBJECTS.get(experiment)) and subject not in columns:
            columns.insert(0, subject)
        if _repeats_on_other_code(runs, columns):
            runs = [replace(run, settings=run.settings | {"commit": run.commit}) for run in runs]
            columns.append("commit")
        yield from _metric_tables(experiment, runs, columns)
        if experiment == "recognition" and (paired := _paired_table(runs, columns)).rows:
            yield paired


def _seeds(run: Result) -> tuple[str, ...]:
    return tuple(run.setting(key) for key in run.settings if is_seed(key))


def _repeats_on_other_code(runs: Sequence[Result], columns: Sequence[str]) -> bool:
    commits = defaultdict(set)
    for run in runs:
        commits[*map(run.setting, columns), _seeds(run)].add(run.commit)
    return any(len(seen) > 1 for seen in commits.values())


def _estimate(seeds: Sequence[Sequence[Result]], name: str) -> Estimate:
    """Runs that repeat one seed count as one."""
    values = [[run.metrics[name] for run in runs if name in run.metrics] for runs in seeds]
    every = [value for repeats in values for value in repeats]
    if len(set(every)) == 1 and isinstance(every[0], int):
        return Estimate(every[0])
    if len(means := [fmean(repeats) for repeats in values if repeats]) > 1:
        return Estimate(fmean(means), stdev(means))
    metrics = seeds[0][0].metrics
    has_interval = len(set(every)) == 1 and f"{name}_low" in metrics
    return Estimate(means[0], None, (metrics[f"{name}_low"], metrics[f"{name}_high"]) if has_interval else None)


def _metric_tables(experiment: str, runs: Sequence[Result], columns: list[str]) -> Iterator[Table]:
    """A metric named TABLE/CASE/COLUMN goes into a table of its own, with a row for each case."""
    groups: dict[tuple[str, ...], dict[tuple[str, ...], list[Result]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        groups[tuple(map(run.setting, columns))][_seeds(run)].append(run)
    has_seeds = any(len(seeds) > 1 for seeds in groups.values())
    parts: dict[str, dict[tuple[str, ...], Row]] = defaultdict(dict)
    for values, seeds in groups.items():
        for name in dict.fromkeys(name for repeats in seeds.values() for run in repeats for name in run.metrics):
            part, case, column = name.split("/") if name.count("/") == 2 else ("", "", name)
            row = parts[part].setdefault((*values, case), dict(zip(columns, values, strict=True)))
            row |= {"case": case} if part else {}
            row |= {"seeds": Estimate(len(seeds))} if has_seeds else {}
            if not name.endswith(INTERVAL_ENDS):
                row[column] = _estimate(list(seeds.values()), name)

    shared = [key for key in _TITLED.get(experiment, ("data",)) if len({run.setting(key) for run in runs}) == 1]
    context = [f"{key}={runs[0].setting(key)}" for key in shared]
    context += ["(mean ± standard deviation over seeds)"] if has_seeds else []
    on_papers_set = all((run.settings["data"], run.settings.get("data.split")) == ("icdar2003", "test") for run in runs)
    for part, rows in parts.items():
        references = []
        if experiment == "recognition" and on_papers_set:
            references = _reference_rows("segmenter", WORD_SPOTTING)
        elif (experiment, part) == ("gets", "cross_validation"):
            references = _reference_rows("case", TRACE_CLASSIFIERS)
        words = [experiment, part] if part else [experiment]
        labels = [*columns, "case"] if part else columns
        yield Table("-".join(words), " ".join(words + context), labels, list(rows.values()), references)


def _reference_rows(column: str, published: Mapping[str, Mapping[str, float]]) -> list[Row]:
    return [{column: label} | {key: Estimate(x) for key, x in row.items()} for label, row in published.items()]


def _paired_table(runs: Sequence[Result], columns: list[str]) -> Table:
    """Every two runs that differ in nothing but their segmenter, at the first seed."""
    from .significance import paired_test  # SciPy's statistics are slow to import.

    own = [key for key in columns if key.partition(".")[0] in ("segmenter", "polarity", "ablation")]
    shared = [key for key in columns if key not in own]
    seed = min(run.settings["seed"] for run in runs)
    chosen: dict[tuple[tuple[str, ...], str], Result] = {}
    for run in runs:
        parts = (run.setting(k) if k in run.groups else f"{k}={run.setting(k)}" for k in own if k in run.settings)
        if run.settings["seed"] == seed:
            chosen.setdefault((tuple(map(run.setting, shared)), " ".join(parts)), run)
    items = {key: run.items() for key, run in chosen.items()}
    labels = list(dict.fromkeys(label for _, label in chosen))
    rows: list[Row] = []
    for first, second in itertools.combinations(chosen, 2):
        # Among many variants, only the comparisons with the first are of interest.
        if first[0] != second[0] or (len(labels) > _MOST_ALL_PAIRS and first[1] != labels[0]):
            continue
        words = items[first], items[second]
        if [(w["name"], w["text"]) for w in words[0]] == [(w["name"], w["text"]) for w in words[1]]:
            rows.append({**dict(zip(shared, first[0], strict=True)), "first": first[1], "second": second[1]})
            for name in words[0][0]["right"]:
                test = paired_test(*([word["right"][name] for word in side] for side in words))
                rows[-1][f"lexicon {name}"] = "+{} -{} p={:.2g}".format(*test)
    title = f"McNemar's exact test at seed {seed}: +words only the first reads, -words only the second reads"
    return Table("recognition-paired", title, [*shared, "first", "second"], rows)
