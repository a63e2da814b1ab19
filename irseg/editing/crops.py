"""Finds the line of text in a word image."""

import numpy as np

from irseg.editing.writing import Writing, widened
from irseg.errors import require
from irseg.imaging.boxes import chains, enclosing
from irseg.imaging.components import components_of
from irseg.imaging.outlines import Ribbon, whole_window
from irseg.recognition.alphabet import comparison_key
from irseg.recognition.evidence import Evidence, Reading
from irseg.segmentation.result import Segmentation, certainty

NO_TEXT = "found no text in the image"
SEVERAL_LINES = "the image has several lines of text; name the word to change by its text, or by its box"
# Below the first certainty a mask is no text, and above the second it is. Between them it has to be readable.
_CERTAINTIES = 0.5, 0.7
_LEAST_CONFIDENCE_OF_A_LETTER = 0.4
# Any way up, a shape or two read as something.
_LEAST_TO_TURN, _SHORTEST_TURNED = 0.5, 3
# So many pieces for each square of the mask's shorter side are a texture.
_MOST_PIECES = 500
# Another line is no rival below this share of the main one's ink.
RIVAL = 0.4


def shows_text(fit: Segmentation, reading: Reading) -> bool:
    """Foliage and patterns give a mask too, but one with unsure labels that does not read as anything."""
    sureness = certainty(fit.soft_mask.numpy())
    if not _CERTAINTIES[0] <= sureness < _CERTAINTIES[1]:
        return sureness >= _CERTAINTIES[1]
    return len(reading.text) >= 2 and reading.confidence >= _LEAST_CONFIDENCE_OF_A_LETTER ** len(reading.text)


def writing_of(levels: np.ndarray, size: tuple[int, ...], turns: int = 0, text: str = "") -> Writing:
    """All the ink of a word image of `size`, which reads level after some quarter turns counterclockwise."""
    boxes = components_of(levels > 127).boxes * np.tile(np.divide(size, levels.shape)[::-1], 2)
    outline = Ribbon.of(np.roll(Ribbon.of_box(enclosing(boxes)).polygon, -turns, 0))
    return Writing(
        outline, float((boxes[:, 2:] - boxes[:, :2])[:, 1 - turns % 2].max()), whole_window(size), levels, text
    )


def main_line(fit: Segmentation, evidence: Evidence) -> tuple[Writing, list[Writing]]:
    """The line of a word image, and any other ink, such as that of neighbours which its edges cut."""
    require(shows_text(fit, evidence.reading), NO_TEXT)
    is_sure = (
        evidence.reading.confidence >= _LEAST_TO_TURN and len(comparison_key(evidence.reading.text)) >= _SHORTEST_TURNED
    )
    turns = evidence.turns if is_sure else 0
    levels = fit.levels.numpy()
    is_own = np.ascontiguousarray(np.rot90(_line_in(np.ascontiguousarray(np.rot90(levels > 127, turns))), -turns))
    is_other = (levels > 127) & ~is_own
    is_all = np.count_nonzero(is_other) < 0.05 * np.count_nonzero(is_own)
    text = legible_text(evidence.reading) if is_all and turns == evidence.turns else ""
    line = writing_of(levels * (widened(is_own, 2) & ~is_other), fit.size, turns, text)
    return line, [writing_of(levels * is_other, fit.size)] if is_other.any() else []


def legible_text(reading: Reading) -> str:
    """Empty where it is more likely to mislead the choice of a font than to help it."""
    return reading.text if reading.confidence >= 0.08 else ""


def letters_in(is_ink: np.ndarray) -> np.ndarray:
    """A level line's (H, W) booleans without the small marks that stand beside its letters."""
    pieces, boxes, _, _ = components_of(is_ink)
    heights = boxes[:, 3] - boxes[:, 1]
    is_under = np.zeros(is_ink.shape[1] + 1, int)
    for left, _, right, _ in boxes[heights >= 0.3 * heights.max(initial=0)]:
        is_under[left + 1 : right + 1] = 1
    count = is_under.cumsum()
    return np.append(False, count[boxes[:, 2]] > count[boxes[:, 0]])[pieces]


def _line_in(is_ink: np.ndarray) -> np.ndarray:
    pieces, boxes, inks, _ = components_of(is_ink)
    require(0 < len(boxes) <= _MOST_PIECES * max(3, is_ink.shape[1] / len(is_ink)), NO_TEXT)
    lines = sorted(chains(boxes, reach=4), key=lambda line: -inks[line].sum())
    is_cut, heights = (boxes[:, 1] == 0) | (boxes[:, 3] == len(is_ink)), boxes[:, 3] - boxes[:, 1]
    line = _with_stacked_parts(enclosing(boxes[lines[0]]), boxes, is_cut)
    middles, tall = (boxes[:, 1] + boxes[:, 3]) / 2, line[3] - line[1]
    is_level = (middles > line[1]) & (middles < line[3])
    # Dots and accents lie just outside the letters' rows.
    is_mark = (heights < 0.35 * tall) & (middles > line[1] - 0.4 * tall) & (middles < line[3] + 0.15 * tall)
    is_mark &= boxes[:, 2] - boxes[:, 0] < 0.6 * tall
    require(inks[~is_level & ~is_mark & ~is_cut].sum() < RIVAL * inks[is_level].sum(), SEVERAL_LINES)
    return letters_in(np.append(False, is_level | is_mark)[pieces]) | np.append(False, is_level)[pieces]


def _with_stacked_parts(line: np.ndarray, boxes: np.ndarray, is_cut: np.ndarray) -> np.ndarray:
    """The line's box with the parts that reach well into its rows, as those of Hangul and Han characters do."""
    for _ in range(3):
        shared = np.minimum(boxes[:, 3], line[3]) - np.maximum(boxes[:, 1], line[1])
        parts = boxes[shared > np.where(is_cut, 0.5, 0.25) * (boxes[:, 3] - boxes[:, 1])]
        line = enclosing(np.vstack([line, parts]))
    return line
