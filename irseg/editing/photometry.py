"""Measures the letters' true edges and blur for editing."""

from functools import cache
from itertools import product

import cv2
import numpy as np

from irseg.editing.shapes import coverage
from irseg.rendering.blur import blurred

# In the text's heights.
_OFFSETS, _SIGMAS = np.linspace(-0.03, 0.02, 11), np.concatenate([[0], np.geomspace(0.004, 0.2, 24)])
_NEIGHBOURS = np.ones((3, 3), np.uint8)
# A thin stroke does not reach its full contrast, so its edge seems sharper than it is.
_LEEWAY, _SOBEL_VARIANCE = 1.4, 0.45


def widest_blur(pixels: np.ndarray, labels: np.ndarray, height: float) -> float:
    """The largest σ that the steepness of an (H, W, 3) image's edges allows, at the outline of (H, W) labels. A fit
    alone takes the shadow around a letter for its blur."""
    side = 2 * round(0.1 * height) + 3
    is_edge = cv2.morphologyEx((labels > 0.5).view(np.uint8), cv2.MORPH_GRADIENT, _NEIGHBOURS) > 0
    if not is_edge.any():
        return np.inf
    slopes = cv2.dilate(cv2.magnitude(*(cv2.Sobel(pixels, -1, *order) for order in ((1, 0), (0, 1)))), _NEIGHBOURS) / 8
    steps = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))
    sigmas = steps[is_edge].sum(1) / (np.sqrt(2 * np.pi) * slopes[is_edge].sum(1) + 1e-6)
    return _LEEWAY * float(np.sqrt(max(np.median(sigmas) ** 2 - _SOBEL_VARIANCE, 0.1)))


def edges_that_fit(
    seen: np.ndarray, distance: np.ndarray, height: float, sigma: float, most: float
) -> tuple[float, float]:
    """How far a shape's outline has to move outward, and the σ under which it then looks most like `seen`.

    Args:
        seen: (h, w) how much like the text's colour each pixel is. σ is in its pixels.
        sigma, most: the first guess of σ, and its limit.
        distance: the shape's signed distance at any size. The move and the text's `height` are in its pixels.
    """
    zoom, centered = len(seen) / len(distance), (seen - seen.mean()).ravel()

    sigmas = zoom * height * _SIGMAS
    sigmas = sigmas[sigmas <= most]

    @cache
    def labels(row: int) -> np.ndarray:
        return coverage(distance + np.float32(height * _OFFSETS[row]), seen.shape)

    @cache
    def likeness(place: tuple[int, int]) -> float:
        plane = blurred(labels(place[0]), sigmas[place[1]]).ravel()
        return float(plane @ centered / np.sqrt(max(plane @ plane - plane.sum() ** 2 / len(plane), 1e-6)))

    # Every σ under a third of a pixel looks the same, so the climb would not leave those.
    place, best = None, (int(np.abs(_OFFSETS).argmin()), int(np.abs(sigmas - max(sigma, 0.5)).argmin()))
    while best != place:
        row, column = place = best
        rows, columns = (range(max(0, n - 1), min(len(grid), n + 2)) for n, grid in ((row, _OFFSETS), (column, sigmas)))
        best = max([place, *product(rows, columns)], key=likeness)
    return float(height * _OFFSETS[best[0]]), float(sigmas[best[1]])
