"""What is left of a word beside its hole. On a plain surface the least of it shows.

Images are (H, W, 3) float32 arrays, and holes (H, W) booleans.
"""

import cv2
import numpy as np

from irseg.editing.writing import distance_to, widened
from irseg.imaging.components import components_of
from irseg.imaging.resampling import resample

_ONES = np.ones(3, np.float32)
# In pixels: how wide a fringe may be, and the window in which the surface beyond it is measured.
_WIDTH, _WINDOW = 3, 25
# A surface is plain below this deviation. A fringe differs from it by this many deviations, and visibly.
_PLAIN, _DEVIATIONS, _VISIBLE = 0.03, 2, 0.008
# A blot differs from the surface by at least this much, and by this many times what its pixels usually do.
_LEAST_CONTRAST, _OVER_TEXTURE = 0.03, 3
# It has this share within so many heights of the hole. One that fills this share of its hull is the word's plate.
_CONFINED, _REACH, _SOLID = 0.95, 0.25, 0.85
# In heights from the strokes: where the gaps begin, and how far a wide hole reaches. Then the least contrast.
_GAP, _WIDE, _LEAST_GHOST = 0.12, 0.22, 0.02


def with_fringe(pixels: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """The hole with those pixels beside it that stand out from a plain surface further off."""
    is_near = widened(hole, _WIDTH)
    known = cv2.copyTo(pixels, (~is_near).view(np.uint8))
    planes = (~is_near).astype(np.float32), known, np.square(known) @ _ONES
    counts, sums, squares = (cv2.blur(plane, (_WINDOW,) * 2) for plane in planes)
    means = cv2.divide(sums, cv2.merge([counts + 1e-6] * 3))
    variances = (squares / (counts + 1e-6) - np.square(means) @ _ONES) / 3
    is_odd = np.square(pixels - means) @ _ONES / 3 > _DEVIATIONS**2 * variances + _VISIBLE**2
    return hole | (is_near & widened(is_odd & ~hole & (counts > 0.02) & (variances < _PLAIN**2)))


def remnants(
    painted: np.ndarray, hole: np.ndarray, is_near: np.ndarray, ink: np.ndarray, heights: tuple[float, float]
) -> np.ndarray:
    """The blots at a painted hole that end near it, and are dark as a shadow or have the `ink`'s colour. What goes on
    further is the background's own. `heights` are the lowest word's and the highest's."""
    size, found, (lowest, height) = hole.shape, np.zeros_like(hole), heights
    small = resample(painted, tuple(max(1, round(side / max(1, height / 8))) for side in size)).clip(0)
    surface = resample(cv2.medianBlur(cv2.convertScaleAbs(small, alpha=255), 15), size, cv2.INTER_LINEAR) / np.float32(
        255
    )
    errors = np.sqrt(np.square(cv2.blur(painted - surface, (3, 3))) @ _ONES / 3)
    is_odd = errors > max(_LEAST_CONTRAST, _OVER_TEXTURE * float(np.median(errors[~hole][::3])))
    (labels, boxes, areas, _), away = components_of(is_odd), distance_to(hole)
    parts = is_near & (away <= _REACH * height + 1), hole, away > 0
    confined, touching, outside = (np.bincount(labels[part & is_odd], minlength=len(areas) + 1)[1:] for part in parts)
    for number in np.flatnonzero((confined >= _CONFINED * areas) & (touching > 0) & (outside > 3)):
        left, top, right, bottom = boxes[number]
        own = labels[window := np.s_[top:bottom, left:right]] == number + 1
        color, ground = (image[window][own & ~hole[window]].mean(0) for image in (painted, surface))
        is_textual = (color < ground).all() or np.abs(color - ink).sum() < np.abs(color - ground).sum()
        hull = cv2.contourArea(cv2.convexHull(cv2.findNonZero(own.view(np.uint8))))
        if is_textual and (areas[number] < _SOLID * hull or min(own.shape) < lowest or max(own.shape) < 1.5 * lowest):
            found[window] |= own
    return found & ~hole


def ghost(painted: np.ndarray, strokes: np.ndarray, insides: np.ndarray, height: float) -> np.ndarray:
    """A wide hole if the letters still show against the gaps between them, as they do when they were painted in the
    colour of their outline. Otherwise none."""
    away, smooth = distance_to(strokes), cv2.blur(painted, (5, 5))
    gaps, letters = insides & (away > _GAP * height), insides & strokes
    if min(np.count_nonzero(gaps), np.count_nonzero(letters)) < 0.03 * np.count_nonzero(insides) + 8:
        return np.zeros_like(strokes)
    (first, spread), (second, other) = (cv2.meanStdDev(smooth, mask=part.view(np.uint8)) for part in (gaps, letters))
    shows = np.abs(first - second).mean() > max(_LEAST_GHOST, (spread + other).mean() / 2)
    return (away <= _WIDE * height) & shows
