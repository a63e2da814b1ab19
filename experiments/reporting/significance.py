"""Uncertainty of word accuracies."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import binomtest

_RESAMPLES = 10_000


def bootstrap_interval(right: Sequence[bool], seed: int = 0) -> tuple[float, float]:
    """The 95% percentile interval of the accuracy, in percent, over words resampled with replacement."""
    # The number of right words in a resample is binomial, so there is no need to draw the words themselves.
    counts = np.random.default_rng(seed).binomial(len(right), np.mean(right), _RESAMPLES)
    low, high = np.percentile(100 * counts / len(right), [2.5, 97.5])
    return float(low), float(high)


def paired_test(first: Sequence[bool], second: Sequence[bool]) -> tuple[int, int, float]:
    """McNemar's exact test: the words that only `first` got right, those that only `second` did, and p."""
    wins = sum(a and not b for a, b in zip(first, second, strict=True))
    losses = sum(b and not a for a, b in zip(first, second, strict=True))
    return wins, losses, float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
