"""Sharing out a photo's stroke mask among its words."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from irseg.imaging.outlines import Window, fill, window_around

# As shares of a word's height: how far outside its polygon a stroke may lie, and how far inside its core begins.
_REACH, _CORE = 0.6, 0.25
# A component with this share inside one polygon is that word's, whatever else it runs through.
_WHOLLY_INSIDE = 0.9


def strokes_of_words(mask: np.ndarray, polygons: Sequence[np.ndarray]) -> Iterator[tuple[Window, np.ndarray]]:
    """For each (K, 2) polygon, a window of the (H, W) booleans and the word's own strokes in it. No two share a pixel.

    A connected component goes to the word that holds most of it or, as a dot does, to the nearest. One that runs
    through the cores of two words is cut between them. Strokes far from every word are nobody's.
    """
    count, components, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    claims, owners, cores = np.full(count, -np.inf), np.full(count, -1), np.zeros(count, int)
    # For each pixel, the word that it lies deepest in. Zeros take no memory until they are written.
    best, deepest = np.zeros(mask.shape, np.float16), np.zeros(mask.shape, np.int32)
    heights = [height_of(polygon) for polygon in polygons]
    windows = [
        window_around(polygon, mask.shape, _REACH * height) for polygon, height in zip(polygons, heights, strict=True)
    ]
    # A small word comes last, and so keeps what lies inside a large one's polygon too.
    for word in np.argsort(heights, kind="stable")[::-1].tolist():
        window = windows[word]
        if not mask[window].any():
            continue
        depth = _depth(polygons[word], window) / heights[word]
        is_near = mask[window] & (depth > -_REACH)
        is_deeper = is_near & (depth + _REACH > best[window])
        best[window][is_deeper], deepest[window][is_deeper] = depth[is_deeper] + _REACH, word + 1
        labels, depth = components[window][is_near], depth[is_near]
        # The share of a component that is inside or, for one wholly outside, minus its distance.
        claim = np.full(count, -np.inf, np.float32)
        np.maximum.at(claim, labels, depth)
        inside = np.bincount(labels[depth > 0], minlength=count) / np.maximum(stats[:, cv2.CC_STAT_AREA], 1)
        cores += claim > _CORE
        share = np.where(inside > 0, inside, claim)
        wins = np.isfinite(share) & (share >= claims)
        claims[wins], owners[wins] = share[wins], word
    is_cut = (cores > 1) & (claims < _WHOLLY_INSIDE)
    for word, window in enumerate(windows):
        labels = np.asarray(components[window], np.int32)
        yield window, np.where(is_cut[labels], deepest[window] == word + 1, (owners == word)[labels])


def height_of(polygon: np.ndarray) -> float:
    """The mean distance from the points along a word's top to those along its bottom, and at least a pixel."""
    return max(1.0, float(np.linalg.norm(polygon - polygon[::-1], axis=1).mean()))


def _depth(polygon: np.ndarray, window: Window) -> np.ndarray:
    """Each pixel's distance from the outline, negative outside."""
    rows, columns = window
    inside = np.zeros((rows.stop - rows.start + 2, columns.stop - columns.start + 2), np.uint8)
    fill(inside[1:-1, 1:-1], polygon - (columns.start, rows.start))
    within, without = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (inside, 1 - inside))
    return cv2.subtract(within, without, within)[1:-1, 1:-1]
