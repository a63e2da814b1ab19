"""The words of a segmented photo, each with its own strokes."""

import math
from collections.abc import Sequence

import numpy as np

from irseg.detection.word_strokes import strokes_of_words
from irseg.editing.writing import FAINT, Writing
from irseg.imaging.components import components_of
from irseg.imaging.outlines import Ribbon, box_of, fill, window_around
from irseg.odds import log_odds

# Editing also looks at the words that have this share of the score that the detector asks for.
DOUBTFUL = 0.3
# A logistic model of whether an outline is text, from the detector's logit and the mean of its strokes' shares.
_SCORE_WEIGHT, _LEVEL_WEIGHT, _BIAS = 0.68, 2.0, -1.1
# Erasing what is no text does the more harm the larger that is. These logits are needed at these shares of the photo.
_AREAS, _LEAST_LOGITS = (5e-4, 1e-2), (-1.1, 0.25)
_SCORE_OF_A_LONE_STROKE = 0.15
# A stroke that lies mostly outside a word and this many heights around it needs this mean level.
_MARGIN, _SURE_LEVEL = 0.2, 160


def is_credible(levels: np.ndarray, outline: Ribbon, score: float) -> bool:
    """Whether an outline in a photo's soft mask is worth erasing."""
    part = levels[window := window_around(outline.polygon, levels.shape)]
    inside = fill(np.zeros_like(part), outline.polygon - box_of(window)[:2]) if part.size else part
    return _is_worth_it(part[(inside > 0) & (part >= FAINT)], score, levels.size)


def _is_worth_it(strokes: np.ndarray, score: float, pixels: int) -> bool:
    if not strokes.size:
        return False
    least = np.interp(math.log(strokes.size / pixels), np.log(_AREAS), _LEAST_LOGITS)
    return bool(_SCORE_WEIGHT * log_odds(score) + _LEVEL_WEIGHT * strokes.mean() / 255 + _BIAS > least)


def _strokes(levels: np.ndarray, outlines: Sequence[Ribbon]) -> np.ndarray:
    """Booleans. A faint stroke counts only in a word, as beside one it is mostly an arrow or an ornament."""
    mask, is_near = levels >= FAINT, np.zeros_like(levels)
    for outline in outlines:
        fill(is_near, outline.grown(*[_MARGIN * outline.height] * 2).polygon)
    labels, _, areas, _ = components_of(mask)
    inside, total = (np.bincount(labels[mask], plane[mask], len(areas) + 1)[1:] for plane in (is_near, levels))
    mask[mask] = ((2 * inside > areas) | (total > _SURE_LEVEL * areas))[labels[mask] - 1]
    return mask


def writings_in(levels: np.ndarray, outlines: Sequence[Ribbon], texts: Sequence[str] = ()) -> list[Writing]:
    """One for each outline in a photo's soft mask, and then one for each stroke that is far from them all."""
    writings, rest = [], (mask := _strokes(levels, outlines)).copy()
    shares = strokes_of_words(mask, [outline.polygon for outline in outlines])
    for outline, text, (window, own) in zip(outlines, texts or [""] * len(outlines), shares, strict=True):
        writings.append(Writing(outline, max(outline.height, 1), window, levels[window] * own, text))
        rest[window] &= ~own
    pieces, boxes, _, _ = components_of(rest)
    for number in np.unique(pieces[rest & (levels > 127)]):
        box = boxes[number - 1]
        window, (short, long) = window_around(box.reshape(2, 2), mask.shape), sorted(box[2:] - box[:2])
        own = levels[window] * (pieces[window] == number)
        if _is_worth_it(own[own > 0], _SCORE_OF_A_LONE_STROKE, levels.size):
            writings.append(Writing(Ribbon.of_box(box), float(min(long, 3 * short + 8)), window, own))
    return writings
