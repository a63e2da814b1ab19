"""Arrays of upright boxes: (N, 4) as left, top, right and bottom."""

import numpy as np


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


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, M) intersections over unions.

    >>> iou(np.array([[0, 0, 2, 1]]), np.array([[1, 0, 4, 1]]))
    array([[0.25]])
    """
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9)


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
