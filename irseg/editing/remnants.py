"""What is left of a word beside its hole. On a plain surface the least of it shows.

Images are (H, W, 3) float32 arrays, and holes (H, W) booleans.
"""

import cv2
import numpy as np

from irseg.editing.writing import distance_to, widened
from irseg.imaging.color import squared_lengths
from irseg.imaging.components import components_of
from irseg.imaging.resampling import resample

# In pixels: how wide a fringe is, and how far beyond it the surface is looked at.
_WIDTH, _RING = 2, 5
# A ring is plain with less than the first share of such detail in a window, or less than the second in all of it.
_DETAIL, _WINDOW, _BUSY, _ALL = 0.008, 41, 0.15, 0.05
# A blot differs from the surface by at least this much, and by this many times what its pixels usually do.
_LEAST_CONTRAST, _OVER_TEXTURE = 0.03, 3
# It has this share within so many heights of the hole. One that fills this share of its hull is the word's plate.
_CONFINED, _REACH, _SOLID = 0.95, 0.25, 0.85
# A hyphen or a dot between two words has less than this area, in squared heights, and need not touch the hole.
_MARK = 0.1
# In heights from the strokes: where the gaps begin, and how far a wide hole reaches. Then the least contrast.
_GAP, _WIDE, _LEAST_GHOST = 0.12, 0.22, 0.02


def with_fringe(pixels: np.ndarray, hole: np.ndarray) -> tuple[np.ndarray, bool]:
    """The hole, widened where the surface around it is plain, as there that loses nothing. And whether all is."""
    ring = widened(hole, _WIDTH + _RING) & ~widened(hole, _WIDTH + 2)
    is_busy = ring & (squared_lengths(cv2.blur(pixels, (3, 3)) - cv2.blur(pixels, (7, 7))) > 3 * _DETAIL**2)
    busy, known = (cv2.blur(plane.astype(np.float32), (_WINDOW,) * 2) for plane in (is_busy, ring))
    is_plain = bool(np.count_nonzero(is_busy) < _ALL * np.count_nonzero(ring))
    return hole | (widened(hole, _WIDTH + is_plain) & (busy <= (_BUSY + 2 * is_plain * _BUSY) * known)), is_plain


def remnants(
    painted: np.ndarray, hole: np.ndarray, is_near: np.ndarray, ink: np.ndarray, heights: tuple[float, float]
) -> np.ndarray:
    """The blots at a painted hole that end near it, and are dark as a shadow or have the `ink`'s colour. What goes on
    further is the background's own. `heights` are the lowest word's and the highest's."""
    size, found, (lowest, height) = hole.shape, np.zeros_like(hole), heights
    small = resample(painted, tuple(max(1, round(side / max(1, height / 8))) for side in size)).clip(0)
    medians = cv2.medianBlur(cv2.convertScaleAbs(small, alpha=255), 15)
    surface = resample(medians, size, cv2.INTER_LINEAR) / np.float32(255)
    errors = np.sqrt(squared_lengths(cv2.blur(painted - surface, (3, 3))) / 3)
    is_odd = errors > max(_LEAST_CONTRAST, _OVER_TEXTURE * float(np.median(errors[~hole][::3])))
    blots, away = components_of(is_odd), distance_to(hole)
    labels, boxes, areas, _ = blots
    parts = is_near, is_near & (away <= _REACH * height + 1), hole, away > 0
    near, close, touching, outside = (blots.sums(part & is_odd) for part in parts)
    is_attached, is_mark = (close >= _CONFINED * areas) & (touching > 0), (near == areas) & (areas < _MARK * height**2)
    for number in np.flatnonzero((is_attached | is_mark) & (outside > 3)):
        left, top, right, bottom = boxes[number]
        own = labels[window := np.s_[top:bottom, left:right]] == number + 1
        color, ground = (image[window][own & ~hole[window]].mean(0) for image in (painted, surface))
        is_inked = np.abs(color - ink).sum() < np.abs(color - ground).sum()
        is_textual = is_inked or (is_attached[number] and (color < ground).all())
        hull = cv2.contourArea(cv2.convexHull(cv2.findNonZero(own.view(np.uint8))))
        if is_textual and (areas[number] < _SOLID * hull or min(own.shape) < lowest or max(own.shape) < 1.5 * lowest):
            found[window] |= own
    return found & ~hole


def ghost(painted: np.ndarray, strokes: np.ndarray, insides: np.ndarray, height: float) -> np.ndarray:
    """If the letters still show against the gaps between them, as they do when they were painted in the colour of
    their outline, what has their colour around them."""
    away, smooth = distance_to(strokes), cv2.blur(painted, (5, 5))
    gaps, letters = insides & (away > _GAP * height), insides & strokes
    if min(np.count_nonzero(gaps), np.count_nonzero(letters)) < 0.03 * np.count_nonzero(insides) + 8:
        return np.zeros_like(strokes)
    (first, spread), (second, other) = (cv2.meanStdDev(smooth, mask=part.view(np.uint8)) for part in (gaps, letters))
    shows = np.abs(first - second).mean() > max(_LEAST_GHOST, (spread + other).mean() / 2)
    if not shows:
        return np.zeros_like(strokes)
    is_like_letters = (smooth - (first + second)[:, 0] / 2) @ (second - first)[:, 0] > 0
    return widened(is_like_letters & (away <= _WIDE * height), 2)


def is_calmer(new: np.ndarray, old: np.ndarray, where: np.ndarray) -> bool:
    """Whether a part of an image varies less than before. A wider hole may have lost its hold on the surface."""
    spreads = [cv2.meanStdDev(image, mask=where.view(np.uint8))[1].sum() for image in (new, old)]
    return bool(spreads[0] < spreads[1])
