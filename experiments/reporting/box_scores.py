"""Scoring word boxes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from irseg.imaging.boxes import iou

LEAST_IOU = 0.5


def match(found: np.ndarray, scores: np.ndarray, truth: np.ndarray) -> list[int | None]:
    """Each found box's true box, or None. By falling score, each takes the free one that it overlaps most."""
    overlaps = iou(found, truth)
    matches: list[int | None] = [None] * len(found)
    for index in np.argsort(-scores, kind="stable"):
        if len(truth) and overlaps[index].max() >= LEAST_IOU:
            matches[index] = best = int(overlaps[index].argmax())
            overlaps[:, best] = 0
    return matches


def precision_recall_f(right: int, found: int, true: int) -> dict[str, float]:
    """In percent."""
    return {
        "precision": 100 * right / max(found, 1),
        "recall": 100 * right / max(true, 1),
        "f": 200 * right / max(found + true, 1),
    }


def average_precision(words: Sequence[Mapping[str, Any]], true: int) -> float:
    """The mean, over the true boxes, of the precision at the score where each is found; 0 for one never found."""
    hits = np.array([word["match"] is not None for word in sorted(words, key=lambda word: -word["score"])], bool)
    return float(100 * (np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits].sum() / max(true, 1))
