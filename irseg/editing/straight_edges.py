"""Carries straight edges and stripes through a hole, which a small network does only over a few pixels."""

from collections.abc import Iterator

import cv2
import numpy as np

from irseg.editing.slopes import profiles
from irseg.editing.writing import widened
from irseg.imaging.color import channel_sums, squared_lengths
from irseg.rendering.blur import blurred

_DIRECTIONS, _BINS, _MOST_POINTS = 2, 90, 600
# A direction is tried if it has this share of the gradients' energy around the hole.
_LEAST_SHARE = 0.12
# Two sides of a gap are compared over this many rows. They match if their difference has less than this share of
# their variance, which has to be above this.
_ROWS, _MISMATCH, _LEAST_VARIANCE = 9, 0.3, 1e-4
# In pixels: how far along it from the hole an edge is looked for.
_REACH = 41


def with_straight_edges(pixels: np.ndarray, hole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An (H, W, 3) float32 image with the edges drawn in that enter the hole and leave it in line, and the rest of
    the (H, W) hole."""
    pixels, rest = pixels.copy(), hole.copy()
    for is_steep, slope in _directions(pixels, hole):
        image, gaps = (np.ascontiguousarray(plane.swapaxes(0, 1)) if is_steep else plane for plane in (pixels, hole))
        values, is_sure = _along(image, gaps, slope)
        values, is_sure = (plane.swapaxes(0, 1) if is_steep else plane for plane in (values, is_sure))
        pixels[is_sure & rest] = values[is_sure & rest]
        rest &= ~is_sure
    return pixels, rest


def _directions(pixels: np.ndarray, hole: np.ndarray) -> Iterator[tuple[bool, float]]:
    """For the strongest edges around the hole, whether x and y have to be exchanged, and then their slope."""
    is_clear, smooth = ~widened(hole, 3), blurred(pixels, 1.0)
    places = np.nonzero(is_near := widened(hole, 24) & is_clear)
    across, down = (cv2.Scharr(smooth, -1, *order) for order in ((1, 0), (0, 1)))
    # An edge and its opposite have the same doubled angle, and in a mean of those the noise cancels.
    parts = channel_sums((down - across) * (down + across)), -2 * channel_sums(across * down)
    doubled = cv2.blur(cv2.merge([part * is_clear for part in parts]), (5, 5))[is_near] @ [1, 1j]
    angles, weights = np.angle(doubled), np.abs(doubled)
    bins = np.bincount((angles / (2 * np.pi) * _BINS).round().astype(int) % _BINS, weights, _BINS)
    bins = bins + np.roll(bins, 1) + np.roll(bins, -1)
    for _ in range(_DIRECTIONS):
        if bins.max() <= _LEAST_SHARE * weights.sum():
            return
        is_along = np.cos(angles - 2 * np.pi * bins.argmax() / _BINS) > np.cos(0.3)
        angle, chosen = np.angle(doubled[is_along].sum()) / 2, is_along & (weights > 0.3 * weights[is_along].max())
        is_steep, step = bool(abs(angle) > np.pi / 4), chosen.sum() // _MOST_POINTS + 1
        y, x = (axis[chosen][::step] for axis in places[:: -1 if is_steep else 1])
        # Gradients are too rough to aim across a whole word, but the edge's points on both sides line up.
        slopes = np.tan(np.pi / 2 - angle if is_steep else angle) + np.linspace(-0.08, 0.08, 65)
        yield is_steep, slopes[np.square(profiles(x, y, slopes, 1.0)).sum(1).argmax()]
        bins[(bins.argmax() + np.arange(-6, 7)) % _BINS] = 0


def _along(pixels: np.ndarray, hole: np.ndarray, slope: float) -> tuple[np.ndarray, np.ndarray]:
    """Each gap filled from its two ends along a slope of at most 1, and where those match and show an edge."""
    rows, columns = hole.shape
    rise = int(np.ceil(abs(slope) * columns))
    if (rows + rise) * columns > 6 * hole.size + 10_000 or max(rows + rise, columns) > 30_000:
        return pixels, np.zeros_like(hole)
    shear, size = np.array([[1, 0, 0], [-slope, 1, rise * (slope > 0)]]), (columns, rows + rise)
    level = cv2.warpAffine(pixels, shear, size)
    is_known = cv2.warpAffine((~widened(hole)).view(np.uint8) * np.uint8(255), shear, size) > 240
    # Each end is a mean along the edge, which takes the noise out.
    known = is_known.astype(np.float32)
    sums, counts = (cv2.blur(plane, (9, 1)) for plane in (cv2.copyTo(level, is_known.view(np.uint8)), known + 1e-6))
    level = cv2.divide(sums, cv2.merge([counts] * 3))
    is_known &= counts > 0.5
    places = np.arange(columns, dtype=np.int16)
    left = np.maximum.accumulate(np.where(is_known, places, -1), 1)
    right = np.minimum.accumulate(np.where(is_known, places, columns)[:, ::-1], 1)[:, ::-1]
    lines = np.broadcast_to(np.arange(size[1], dtype=np.int16)[:, None], left.shape)

    def at_ends(plane: np.ndarray) -> list[np.ndarray]:
        return [cv2.remap(plane, np.dstack([end, lines]), None, cv2.INTER_NEAREST) for end in (left, right)]

    def mean(plane: np.ndarray) -> np.ndarray:
        return cv2.blur(plane, (1, _ROWS))

    # Taken beside the hole: a ragged hole's rows end far apart, so there any shading would pass for an edge.
    weights, seen = mean(is_known.astype(np.float32)) + 1e-6, cv2.copyTo(level, is_known.view(np.uint8))
    across = mean(squared_lengths(seen)) / weights - squared_lengths(mean(seen)) / weights**2
    # Where the edge meets the hole at a slant, both its sides show only a little further out.
    variance = np.minimum(*at_ends(cv2.dilate(across * is_known, np.ones((1, _REACH), np.uint8))))
    first, last = at_ends(level)
    is_sure = (mean(squared_lengths(first - last)) < _MISMATCH * variance) & (variance > _LEAST_VARIANCE)
    share = ((places - left) / np.maximum(right - left, 1)).astype(np.float32)
    filled, back = cv2.blendLinear(first, last, 1 - share, share), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    values, sure = (
        cv2.warpAffine(plane, shear, (columns, rows), flags=back) for plane in (filled, is_sure * np.uint8(255))
    )
    return values, hole & (sure > 240)
