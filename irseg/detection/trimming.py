"""Fits a word's outline to the strokes in it, and cuts it at spaces."""

import numpy as np
import torch
from torch import Tensor

from irseg.imaging.outlines import Ribbon
from irseg.imaging.straightening import Straightening

# As shares of the outline's height: how far beyond its ends and its sides strokes are looked for.
_BESIDE, _ABOVE = 0.5, 0.25
_ROWS = 36
# In pixels: a blurred letter reaches further than its stroke.
_MARGIN = 2.0
# Lower words, and those with less ink, have no strokes to go by.
_LOWEST, _LEAST_INK = 12, 0.08
# A space is this many heights wide, and this many times the usual gap between the letters.
_SPACE, _SPACE_RATIO = 0.2, 2.0


def trimmed(outline: Ribbon, strokes: Tensor) -> list[Ribbon]:
    """The words in an outline, for the `Sighting.strokes` of its photo."""
    if outline.height < _LOWEST:
        return [outline]
    frame = outline.grown(_BESIDE * outline.height, _ABOVE * outline.height)
    step = frame.height / _ROWS
    columns = max(2, round(frame.length / step))
    is_ink = (Straightening(torch.from_numpy(frame.polygon))(strokes[None], (_ROWS, columns))[0] > 0).cpu().numpy()
    margin, (top, bottom) = round(_BESIDE * outline.height / step), _rows_of(is_ink)
    runs = np.flatnonzero(np.diff(is_ink[top:bottom].any(0), prepend=False, append=False)).reshape(-1, 2)
    # A letter belongs if it reaches into the outline.
    runs = runs[(runs[:, 1] > margin + 1) & (runs[:, 0] < columns - margin - 1)]
    if len(runs) == 0 or bottom - top < _ROWS / 3 or is_ink[top:bottom, margin:-margin].mean() < _LEAST_INK:
        return [outline]
    gaps = runs[1:, 0] - runs[:-1, 1]
    usual = np.quantile(gaps, 0.4) if len(gaps) >= 3 else np.inf
    words = []
    for letters in np.split(runs, 1 + np.flatnonzero(gaps > max(_SPACE * (bottom - top), _SPACE_RATIO * usual))):
        left, right = letters[0, 0], letters[-1, 1]
        start, end = np.array([left, right]) * frame.length / columns
        inner = frame.stations[(frame.stations > start + step) & (frame.stations < end - step)]
        part = frame.at(np.concatenate([[start], inner, [end]]))
        upper, lower = (part.top + (part.bottom - part.top) * row / _ROWS for row in _rows_of(is_ink[:, left:right]))
        words.append(Ribbon(upper, lower).grown(_MARGIN, _MARGIN))
    return [word for word in words if word.height > 0.35 * outline.height] or [outline]


def _rows_of(is_ink: np.ndarray) -> tuple[int, int]:
    """The run of rows around the middle that has ink. Another line begins where the ink is thinnest before it."""
    mass, middle = is_ink.sum(1), len(is_ink) // 2
    reach = round(len(is_ink) / (1 + 2 * _ABOVE) / 4)
    above, below = mass[: middle - reach][::-1], mass[middle + reach :]
    return middle - reach - int(above.argmin()), middle + reach + int(below.argmin())
