"""Scoring found words."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import shapely

LEAST_IOU = 0.5


def match_outlines(
    found: Sequence[np.ndarray], scores: np.ndarray, truth: Sequence[np.ndarray], is_readable: np.ndarray
) -> dict[int, int | None]:
    """ICDAR 2015's rule for (K, 2) polygons: the index of each find that counts, with its true word's or None.

    A find does not count if more than half of it lies in one unreadable word. Each readable word in turn takes the free
    find of the highest score among those with an IoU above a half.
    """
    finds, words = _shapes(found), _shapes(truth)
    word, find = shapely.STRtree(finds).query(words)
    shared, own = shapely.area(shapely.intersection(words[word], finds[find])), shapely.area(finds[find])
    uncounted = set(find[~is_readable[word] & (shared > own / 2)].tolist())
    matches: dict[int, int | None] = {index: None for index in range(len(found)) if index not in uncounted}
    is_close = is_readable[word] & (shared > LEAST_IOU * (shapely.area(words[word]) + own - shared))
    taken = set()
    for true, _, index in sorted(zip(*(x[is_close].tolist() for x in (word, -scores[find], find)), strict=True)):
        if true not in taken and index in matches and matches[index] is None:
            matches[index] = true
            taken.add(true)
    return matches


def _shapes(outlines: Sequence[np.ndarray]) -> np.ndarray:
    """Labellers' outlines may cross themselves, or be a mere line."""
    polygons = [shapely.Polygon(np.resize(points, (max(4, len(points)), 2))) for points in outlines]
    return np.asarray(shapely.make_valid(np.array(polygons, object)))


def average_precision(words: Sequence[Mapping[str, Any]], true: int) -> float:
    """The mean, over the true boxes, of the precision at the score where each is found; 0 for one never found."""
    hits = np.array([word["match"] is not None for word in sorted(words, key=lambda word: -word["score"])], bool)
    return float(100 * (np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits].sum() / max(true, 1))
