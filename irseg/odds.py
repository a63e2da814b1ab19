"""From a probability to its log odds, and back."""

import math


def log_odds(probability: float, least: float = 1e-30, most: float = 1 - 1e-6) -> float:
    """Finite, as the probability is first brought between `least` and `most`."""
    probability = min(max(probability, least), most)
    return math.log(probability / (1 - probability))


def logistic(logit: float) -> float:
    """The inverse of `log_odds`, with no overflow.

    >>> logistic(0), logistic(-1000), logistic(1000)
    (0.5, 0.0, 1.0)
    """
    return math.exp(min(logit, 0)) / (1 + math.exp(-abs(logit)))
