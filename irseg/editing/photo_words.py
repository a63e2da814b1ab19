"""The words of a segmented photo, each with its own strokes."""

import math
from collections.abc import Sequence

import numpy as np

from irseg.detection.word_strokes import strokes_of_words
from irseg.editing.writing import FAINT, Writing
from irseg.imaging.boxes import areas as box_areas
from irseg.imaging.components import components_of
from irseg.imaging.outlines import Ribbon, box_of, fill, window_around
from irseg.odds import log_odds
from irseg.recognition.line_shapes import ink_of
from irseg.segmentation.result import WordFit, certainty

# Editing also looks at the words that have this share of the score that the detector asks for.
DOUBTFUL = 0.3
# A logistic model of whether an outline is text, from the detector's logit and the mean of its strokes' shares.
_SCORE_WEIGHT, _LEVEL_WEIGHT, _BIAS = 0.68, 2.0, -1.1
# Erasing what is no text does the more harm the larger that is. These logits are needed at these shares of the photo.
_AREAS, _LEAST_LOGITS = (5e-4, 1e-2), (-1.1, 0.25)
# A large word needs this much more for each unit that its fit's certainty is below the usual one.
_DOUBT_WEIGHT, _USUAL_CERTAINTY = 2.0, 0.8
_SCORE_OF_A_LONE_STROKE = 0.15
# Stripes are at least this many bars, which fill this share of their boxes.
_BARS, _SOLID = 6, 0.75
# A stroke that lies mostly outside a word and this many heights around it needs this mean level.
_MARGIN, _SURE_LEVEL = 0.2, 160


def is_credible(levels: np.ndarray, word: WordFit) -> bool:
    """Whether a word of a photo, which has this soft mask, is worth erasing."""
    part = levels[window := window_around(polygon := np.array(word.polygon), levels.shape)]
    inside = fill(np.zeros_like(part), polygon - box_of(window)[:2]) if part.size else part
    doubt = _DOUBT_WEIGHT * max(0, _USUAL_CERTAINTY - certainty(word.fit.soft_mask.numpy()))
    strokes = part[(inside > 0) & (part >= FAINT)]
    return _is_worth_it(strokes, word.score, levels.size, doubt) and not _is_stripes(word.fit.levels.numpy())


def _is_worth_it(strokes: np.ndarray, score: float, pixels: int, doubt: float = 0) -> bool:
    if not strokes.size:
        return False
    least = np.interp(math.log(strokes.size / pixels), np.log(_AREAS), np.add(_LEAST_LOGITS, (0, doubt)))
    return bool(_SCORE_WEIGHT * log_odds(score) + _LEVEL_WEIGHT * strokes.mean() / 255 + _BIAS > least)


def _is_stripes(levels: np.ndarray) -> bool:
    """Whether a level mask is many plain bars, as of a fence or an awning."""
    is_ink = ink_of(levels) > 127
    middle = is_ink[len(is_ink) // 8 : len(is_ink) - len(is_ink) // 8]
    if not middle.any():
        return False
    _, boxes, areas, _ = components_of(np.ascontiguousarray(middle))
    is_bar = (boxes[:, 3] - boxes[:, 1] == len(middle)) & (areas > _SOLID * box_areas(boxes))
    # Narrow bars may be the ones of a number.
    is_wide = np.median(boxes[:, 2] - boxes[:, 0]) > 0.2 * len(is_ink)
    return bool(is_bar.sum() >= _BARS and areas[is_bar].sum() > 0.9 * areas.sum() and is_wide)


def _strokes(levels: np.ndarray, outlines: Sequence[Ribbon]) -> np.ndarray:
    """Booleans. A faint stroke counts only in a word, as beside one it is mostly an arrow or an ornament."""
    mask, is_near = levels >= FAINT, np.zeros_like(levels)
    for outline in outlines:
        fill(is_near, outline.grown(*[_MARGIN * outline.height] * 2).polygon)
    parts = components_of(mask)
    is_kept = (2 * parts.sums(mask, is_near) > parts.areas) | (parts.sums(mask, levels) > _SURE_LEVEL * parts.areas)
    mask[mask] = is_kept[parts.labels[mask] - 1]
    return mask


def _in_line(strokes: np.ndarray, outline: Ribbon) -> np.ndarray:
    """Those that lie along the outline, and the small ones, such as dots and accents."""
    along = fill(np.zeros(strokes.shape, np.uint8), outline.grown(outline.height, 0).polygon)
    parts = components_of(strokes)
    is_kept = (parts.sums(strokes, along) > 0.3 * parts.areas) | (parts.areas < 0.04 * outline.height**2)
    return np.append(False, is_kept)[parts.labels]


def writings_in(
    levels: np.ndarray, outlines: Sequence[Ribbon], texts: Sequence[str] = (), is_strict: bool = False
) -> list[Writing]:
    """One for each outline in a photo's soft mask, and then one for each stroke that is far from them all.

    Args:
        is_strict: a word does not get the letters above or below it either, which are of a line that was missed.
    """
    writings, rest = [], (mask := _strokes(levels, outlines)).copy()
    shares = strokes_of_words(mask, [outline.polygon for outline in outlines])
    for outline, text, (window, own) in zip(outlines, texts or [""] * len(outlines), shares, strict=True):
        own = _in_line(own, outline.mapped(1, -box_of(window)[:2])) if is_strict and own.any() else own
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
