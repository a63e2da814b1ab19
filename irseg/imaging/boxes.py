"""Arrays of upright boxes: (N, 4) as left, top, right and bottom."""

import numpy as np

_BOXES_AT_ONCE = 1024


def areas(boxes: np.ndarray) -> np.ndarray:
    """(N,) areas."""
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, M) areas that each of `first` shares with each of `second`."""
    width, height = (
        np.minimum(first[:, None, axis + 2], second[:, axis + 2]) - np.maximum(first[:, None, axis], second[:, axis])
        for axis in (0, 1)
    )
    return width.clip(0) * height.clip(0)


def enclosing(boxes: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """The (4,) box around all boxes or, given each one's group from 0 up, the (G, 4) boxes around the groups."""
    if groups is None:
        return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])
    around = np.empty((4, groups.max(initial=-1) + 1), boxes.dtype)
    around[:, groups] = boxes.T
    for edge, extreme in enumerate((np.minimum, np.minimum, np.maximum, np.maximum)):
        extreme.at(around[edge], groups, boxes[:, edge])
    return around.T


def chains(boxes: np.ndarray, reach: float = 1.2) -> list[np.ndarray]:
    """Group the boxes' indices into horizontal chains, each from left to right, across gaps of `reach` heights."""
    order = np.argsort(boxes[:, 0], kind="stable")
    left, top, right, bottom = boxes[order].T
    height = bottom - top
    group = np.arange(len(boxes))
    # Boxes are sorted, so those that can follow one lie in a short run after it.
    for first, end in enumerate(np.searchsorted(left, right + reach * height)):
        near = slice(first + 1, end)
        lower, higher = np.minimum(height[near], height[first]), np.maximum(height[near], height[first])
        shared = np.minimum(bottom[near], bottom[first]) - np.maximum(top[near], top[first])
        for other in group[near][(shared > 0.6 * lower) & (higher < 2 * lower)]:
            group[group == other] = group[first]
    return [order[group == number] for number in np.unique(group)]


def side_by_side(boxes: np.ndarray, depth: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every a < b of (4, N) boxes that are sorted by their tops, where b's top is less than `depth` below a's, and the
    gap between them is less than the `reach` of either."""
    left, top, right, _ = boxes
    # The boxes that begin in one's rows follow it directly.
    counts = np.maximum(np.searchsorted(top, top + depth) - np.arange(1, len(top) + 1), 0)
    found = [np.zeros((2, 0), int)]
    for first in range(0, len(top), _BOXES_AT_ONCE):
        own = counts[first : first + _BOXES_AT_ONCE]
        a = np.repeat(np.arange(first, first + len(own)), own)
        b = a + 1 + np.arange(len(a)) - np.repeat(np.cumsum(own) - own, own)
        is_near = np.maximum(left[a], left[b]) - np.minimum(right[a], right[b]) < np.maximum(reach[a], reach[b])
        found.append(np.stack([a[is_near], b[is_near]]))
    first_ends, second_ends = np.hstack(found)
    return first_ends, second_ends


def touching(boxes: np.ndarray) -> np.ndarray:
    """(E, 2) indices a < b of the boxes that overlap, in order."""
    by_top = np.argsort(boxes[:, 1], kind="stable")
    edges = boxes[by_top].T
    pairs = np.sort(by_top[np.stack(side_by_side(edges, edges[3] - edges[1], np.zeros(len(boxes))), 1)], 1)
    return pairs[np.lexsort(pairs.T[::-1])]


def without_overlaps(boxes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Indices of the boxes that are kept when, of two that mostly overlap, the one with the lower score gives way."""
    a, b = touching(boxes).T
    common = np.hstack([np.maximum(boxes[a, :2], boxes[b, :2]), np.minimum(boxes[a, 2:], boxes[b, 2:])])
    clashes = np.stack([a, b], 1)[areas(common) > 0.5 * np.minimum(areas(boxes[a]), areas(boxes[b]))]
    order = np.argsort(-scores, kind="stable")
    kept = np.ones(len(order), bool)
    for stronger, weaker in sorted(np.sort(np.argsort(order)[clashes], 1).tolist()):
        kept[weaker] &= not kept[stronger]
    return order[kept]
