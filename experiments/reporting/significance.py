"""Uncertainty of word accuracies, and of figures that are computed from the means of columns with a row per image."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

Columns: TypeAlias = Mapping[str, Sequence[float] | np.ndarray]
# From each column's mean to named figures, elementwise, so that it takes many resamples at once.
Figures: TypeAlias = Callable[[Mapping[str, np.ndarray]], Mapping[str, np.ndarray]]

_RESAMPLES, _FEWEST_RESAMPLES = 10_000, 1000
_DRAWS, _DRAWS_AT_ONCE = 20_000_000, 1_000_000


def bootstrap_interval(right: Sequence[bool], seed: int = 0) -> tuple[float, float]:
    """The 95% percentile interval of the accuracy, in percent, over words resampled with replacement."""
    # The number of right words in a resample is binomial, so there is no need to draw the words themselves.
    counts = np.random.default_rng(seed).binomial(len(right), np.mean(right), _RESAMPLES)
    low, high = np.percentile(100 * counts / len(right), [2.5, 97.5])
    return float(low), float(high)


def paired_test(first: Sequence[bool], second: Sequence[bool]) -> tuple[int, int, float]:
    """McNemar's exact test: the words that only `first` got right, those that only `second` did, and p."""
    from scipy.stats import binomtest  # Slow to import.

    wins = sum(a and not b for a, b in zip(first, second, strict=True))
    losses = sum(b and not a for a, b in zip(first, second, strict=True))
    return wins, losses, float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def with_intervals(columns: Columns, figures: Figures, bounded: Sequence[str]) -> dict[str, float]:
    """The figures, with `NAME_low` and `NAME_high` for those in `bounded`: the 95% percentile bootstrap over images."""
    table, random = np.array(list(columns.values()), float), np.random.default_rng(0)
    count = table.shape[1]
    means = [np.array([row[drawn].mean(1) for row in table]) for drawn in _draws(random, count, count)]
    resampled = figures(dict(zip(columns, np.hstack(means), strict=True)))
    metrics = {}
    for name, value in figures(dict(zip(columns, table.mean(1), strict=True))).items():
        metrics[name] = float(value)
        if name in bounded:
            metrics[f"{name}_low"], metrics[f"{name}_high"] = np.percentile(resampled[name], [2.5, 97.5]).tolist()
    return metrics


def permutation_test(first: Columns, second: Columns, figures: Figures) -> dict[str, tuple[float, float]]:
    """Each figure of `first` less that of `second`, and its two-sided p when each image's two rows swap at random."""
    names = [name for name in first if name in second]
    ours, theirs = (np.array([columns[name] for name in names], float) for columns in (first, second))
    count, gaps = ours.shape[1], theirs - ours
    swaps = [gaps @ is_swapped.T for is_swapped in _draws(np.random.default_rng(0), count, 2)]
    # The first column swaps nothing. Counting it keeps p above zero, and valid.
    moved = np.hstack([np.zeros((len(names), 1)), *swaps]) / count
    left, right = (
        figures(dict(zip(names, means, strict=True)))
        for means in (ours.mean(1)[:, None] + moved, theirs.mean(1)[:, None] - moved)
    )
    differences = {name: left[name] - right[name] for name in left}
    return {name: (float(d[0]), float(np.mean(np.abs(d) >= abs(d[0]) - 1e-9))) for name, d in differences.items()}


def compared(first: Columns, second: Columns, figures: Figures, titles: Mapping[str, str]) -> dict[str, str]:
    """The cells of a table of `permutation_test`s, for those figures of `titles` that both runs have."""
    tests = permutation_test(first, second, figures)
    return {title: "{:+.2f} p={:.2g}".format(*tests[name]) for name, title in titles.items() if name in tests}


def ratio(part: np.ndarray, whole: np.ndarray, empty: float = 0) -> np.ndarray:
    """`part / whole`, or `empty` where the whole is nothing."""
    return np.where(whole > 1e-12, part / np.maximum(whole, 1e-12), empty)


def _draws(random: np.random.Generator, count: int, choices: int) -> Iterator[np.ndarray]:
    """(resamples, count) integers below `choices`, in batches of bounded size."""
    resamples, step = min(_RESAMPLES, max(_FEWEST_RESAMPLES, _DRAWS // count)), max(1, _DRAWS_AT_ONCE // count)
    for done in range(0, resamples, step):
        yield random.integers(choices, size=(min(step, resamples - done), count))
