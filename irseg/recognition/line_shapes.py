"""The geometry of lettering in an (H, W) uint8 mask: its tilt and bend, and its lines."""

import functools
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from irseg.imaging.resampling import resample

# Fainter pixels are seen by a reader, but do not count as ink.
INK_LEVEL = 80
# A line's course is searched on a grid of this many cells over its ink.
_ROWS, _COLUMNS = 40, 16
# How much more a course must gather the ink than a level one does: this much, over the line's length in heights.
_LEAST_GAIN, _COST_OF_BEND = 0.25, 1.0
_LEAST_ASPECT, _STEEPEST = 1.3, 1.6
_MOST_ROWS = 128
# A row parts two lines if it has less than this share of the ink of the fullest rows on both sides.
_VALLEY = 0.16
# A lower band, as a share of the highest, is accents or specks.
_LOWEST_LINE = 0.3


def ink_window(levels: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns around its ink, of which it may have none."""
    left, top, width, height = cv2.boundingRect((levels >= INK_LEVEL).view(np.uint8))
    return np.s_[top : top + height, left : left + width]


def ink_of(levels: np.ndarray) -> np.ndarray:
    """The mask cropped to its ink."""
    return levels[ink_window(levels)]


def _course(tilt: float | np.ndarray, bend: float | np.ndarray, along: np.ndarray) -> np.ndarray:
    return tilt * along + bend * (along**2 - 0.5)


@functools.cache
def _courses() -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) tilts and bends in the ink's heights, the level course first, and each one's (N, columns) first rows."""
    courses = np.array([(0, 0), *product(np.arange(-10, 11) / 25, np.arange(-7, 8) / 9)])
    offsets = _course(courses[:, :1], courses[:, 1:], np.linspace(-1, 1, 2 * _COLUMNS + 1)[1::2])
    fits = np.ptp(offsets, axis=1) < 0.82
    offsets -= (offsets.max(1, keepdims=True) + offsets.min(1, keepdims=True)) / 2
    return courses[fits], np.round(_ROWS * (offsets[fits] + 0.5)).astype(int)


def likeliest_course(ink: np.ndarray) -> tuple[float, float] | None:
    """The tilt and bend of the parabola that gathers cropped ink into the fewest rows, or None if that is level."""
    if min(ink.shape) < 8:
        return None
    (height, width), (courses, starts) = ink.shape, _courses()
    cells = np.zeros((_COLUMNS, 3 * _ROWS), np.float32)
    cells[:, _ROWS:-_ROWS] = resample(ink, (_ROWS, _COLUMNS), cv2.INTER_LINEAR).T
    windows = np.lib.stride_tricks.sliding_window_view(cells, 2 * _ROWS, 1)
    profiles = windows[np.arange(_COLUMNS)[:, None], starts.T].sum(0)
    gathered = np.einsum("ij,ij->i", profiles, profiles)
    # A letter or two can be made to look like any slope, so a short line needs a greater gain.
    aspects = width / height * _ROWS * gathered / (cells.sum() ** 2 * 1.2)
    gains = np.log(gathered / gathered[0]) - _LEAST_GAIN * (1 + _COST_OF_BEND * (courses[:, 1] != 0)) / aspects - 0.02
    steepness = (np.abs(courses) @ [1, 2]) * 2 * height / width
    gains[
        (aspects * np.hypot(1, courses[:, 0] * 2 * height / width) ** 2 < _LEAST_ASPECT) | (steepness > _STEEPEST)
    ] = 0
    return tuple(courses[gains.argmax()].tolist()) if gains.max() > 0 else None


def straightened(levels: np.ndarray) -> np.ndarray:
    """The mask unrolled along its `likeliest_course`, or as it is if that is level."""
    height, width = (ink := ink_of(levels)).shape
    if (course := likeliest_course(ink)) is None:
        return levels
    if height > _MOST_ROWS:
        ink = resample(ink, (_MOST_ROWS, max(1, round(width * _MOST_ROWS / height))))
    # A turned word's letters lean with it, and those of a sign seen from the side stay upright.
    options = [_unrolled(ink, *course, turns) for turns in (False, True)]
    return max(
        options, key=lambda option: np.square(np.diff(option.sum(0, dtype=np.float32))).sum() / option.sum() ** 2
    )


def _unrolled(ink: np.ndarray, tilt: float, bend: float, turns: bool) -> np.ndarray:
    height, width = ink.shape
    along = np.linspace(-1, 1, 65) * (1 + 0.5 * height / width)
    x, y = along * width / 2, height * _course(tilt, bend, along)
    stations = np.concatenate([[0], np.hypot(np.diff(x), np.diff(y)).cumsum()])
    along = np.interp(np.arange(min(stations[-1], 32000)), stations, along)
    lean = np.arctan((tilt * turns + 2 * bend * along) * 2 * height / width)
    across = np.arange(-0.8 * height, 0.8 * height)[:, None]
    x = (along + 1) * width / 2 - across * np.sin(lean) - 0.5
    y = height * (0.5 + _course(tilt, bend, along)) + across * np.cos(lean) - 0.5
    return cv2.remap(ink, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)


class Band(NamedTuple):
    """Rows of a mask that may be one line of text."""

    top: int
    bottom: int


def bands_of(levels: np.ndarray) -> list[Band]:
    """The level mask's rows, parted wherever they hold little ink. Accents and dots join the nearest band."""
    profile = (levels >= INK_LEVEL).sum(1)
    above, below = np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1]
    is_full = profile > _VALLEY * np.minimum(above, below) * (profile < np.minimum(above, below))
    runs = np.flatnonzero(np.diff(is_full, prepend=False, append=False)).reshape(-1, 2)
    heights = runs[:, 1] - runs[:, 0]
    lines = runs[heights >= _LOWEST_LINE * heights.max(initial=0)]
    cuts = []
    for (_, start), (stop, _) in pairwise(lines):
        # In the widest stretch of the emptiest rows.
        emptiest = np.diff(profile[start:stop] == profile[start:stop].min(), prepend=False, append=False)
        cuts.append(int(start + max(np.flatnonzero(emptiest).reshape(-1, 2), key=np.ptp).mean()))
    return [Band(*rows) for rows in pairwise([0, *cuts, len(levels)])]
