"""From traces to words. Every detector shares these steps, and only scores the traces and pairs itself."""

import numpy as np

from irseg.imaging.boxes import side_by_side

# The most that the heights of two neighbours may differ by, and the widest gap in the higher one's heights.
_HEIGHT_RATIO = 3.0
_WIDEST_GAP = 1.3
_MOST_FOLLOWERS = 10
_LOWEST = 6


def neighbor_pairs(boxes: np.ndarray, any_size: bool = False) -> np.ndarray:
    """(2, E) indices of the boxes that could be in one word, left and right. Each keeps its nearest few to the right.

    With `any_size`, a fragment also keeps its nearest few among the boxes that are far higher.
    """
    order = np.argsort(boxes[:, 1], kind="stable")
    left, top, right, bottom = edges = boxes[order].T.copy()
    height, middle = np.maximum(bottom - top, _LOWEST), left + right
    a, b = side_by_side(edges, 0.85 * height, _WIDEST_GAP * height)
    higher, gap = np.maximum(height[a], height[b]), np.maximum(left[a], left[b]) - np.minimum(right[a], right[b])
    lower, shared = height[a] + height[b] - higher, np.minimum(top[a] + height[a], top[b] + height[b]) - top[b]
    is_alike = higher < _HEIGHT_RATIO * lower
    level = np.flatnonzero((is_alike | any_size) & (shared > 0.4 * lower))
    a, b, is_alike = a[level], b[level], is_alike[level]
    cost = ((np.abs(gap + 0.1 * higher) + higher - shared) / higher)[level].astype(float)
    swapped = middle[a] > middle[b]
    a, b = np.where(swapped, b, a), np.where(swapped, a, b)
    keeper = np.where(is_alike, a, len(order) + np.where(height[a] < height[b], a, b))
    ranked = np.argsort(keeper + cost / (cost + 1), kind="stable")
    kept = ranked[np.arange(len(ranked)) - np.searchsorted(keeper[ranked], keeper[ranked]) < _MOST_FOLLOWERS]
    return order[np.stack([a[kept], b[kept]])]


def _components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each node's lowest connected node. Importing SciPy's graph search would take longer than a hundred frames."""
    roots = np.arange(count)
    while (roots[first] != roots[second]).any():
        ends = roots[first], roots[second]
        np.minimum.at(roots, np.maximum(*ends), np.minimum(*ends))
        while ((above := roots[roots]) != roots).any():
            roots = above
    return roots


def group_into_words(boxes: np.ndarray, pairs: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Each box's word, numbered from 0. The (E,) `votes` are positive for the pairs that belong together.

    Linked boxes form a row. One wrong link would join two words, so a row is cut again at every place where the votes
    of all the pairs across it sum to less than zero.
    """
    rows = _components(len(boxes), *pairs[:, votes > 0])
    order = np.lexsort((boxes[:, 0] + boxes[:, 2], rows))
    place = np.argsort(order)
    inside = rows[pairs[0]] == rows[pairs[1]]
    ends, votes = place[pairs[:, inside]], votes[inside]
    begins, stops = (np.bincount(end + 1, votes, len(boxes) + 1) for end in (ends.min(0), ends.max(0)))
    is_cut = np.cumsum(begins - stops)[:-1] <= 1e-6
    return (np.cumsum(is_cut) - 1)[place]
