"""Noise and fine texture for what was painted smooth. Images are (H, W, 3) float32 arrays."""

import cv2
import numpy as np

from irseg.editing.writing import widened
from irseg.imaging.color import channel_sums
from irseg.imaging.resampling import resample
from irseg.rendering.blur import blurred

_COPIES = 24
# Grain is taken from where the colour differs by less than this, and this much more with each copy that was tried.
_ALIKE, _LENIENCE = 0.04, 0.01
# Detail of this many times the usual strength is some object's edge, and a piece of it would look like dirt.
_STRONGEST = 1.8


def borrowed_grain(
    pixels: np.ndarray, smooth: np.ndarray, is_open: np.ndarray, height: float, random: np.random.Generator
) -> np.ndarray:
    """The fine detail of `pixels`, moved from places of the same colour to those that are open.

    The copies move mostly sideways, which keeps bricks, slats and wood grain in their rows.

    Args:
        smooth: the image with the open places painted, at the size of `is_open`, which may be smaller.
        height: the text's, at that size.
    """
    (rows, columns), size = is_open.shape, pixels.shape[:2]
    detail = pixels - resample(blurred(smooth, 0.9 if size == is_open.shape else 0.5), size)
    strength = cv2.blur(resample(cv2.cvtColor(np.abs(detail), cv2.COLOR_RGB2GRAY), is_open.shape), (3, 3))
    is_source = ~widened(is_open, 2)
    if not (is_near := is_source & widened(is_open, 6)).any():
        return np.zeros_like(detail)
    is_source &= strength <= _STRONGEST * np.median(strength[is_near]) + 0.001
    places, colors = np.flatnonzero(widened(is_open)), smooth.reshape(-1, 3)
    # What finds no source is taken from far outside the image, where there is nothing.
    moves = np.full((rows * columns, 2), 2 * max(rows, columns), np.float32)
    for turn in range(_COPIES):
        move = (random.uniform(-1, 1, 2) * (height + 4) * [1.5, min(1.2, turn / 10)]).round().astype(int)
        y, x = np.divmod(places, columns) + move[::-1, None]
        origins = y.clip(0, rows - 1) * columns + x.clip(0, columns - 1)
        is_found = is_source.ravel()[origins] & (origins == y * columns + x) & (x >= 0) & (x < columns)
        change = colors[places[is_found]] - colors[origins[is_found]]
        is_found[is_found] = channel_sums(np.abs(change)) < 3 * (_ALIKE + _LENIENCE * turn)
        moves[places[is_found]] = move
        if not len(places := places[~is_found]):
            break
    steps = (moves.reshape(rows, columns, 2) * np.divide(size, is_open.shape)[::-1]).round()
    return _moved(detail, resample(steps.astype(np.float32), size, cv2.INTER_NEAREST))


def _moved(image: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Each pixel from (H, W, 2) whole `steps` away, and 0 from outside. `cv2.remap` takes no side over 32,767."""
    rows, columns = image.shape[:2]
    y, x = np.nonzero(steps[..., 0] < columns)
    across, down = steps[y, x].astype(int).T
    moved = np.zeros_like(image)
    moved[y, x] = image[(y + down).clip(0, rows - 1), (x + across).clip(0, columns - 1)]
    return moved
