"""Measures the old text: where its letters are, and what they look like."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from irseg.editing.font_library import letter_of, thumbnail
from irseg.editing.shapes import stroke_width
from irseg.synthesis.fonts import built_in_fonts

_CUT_HEIGHT = 24
_ALIKE_IN_BOTH_CASES = "copsuvwxz"
# In heights: a longer line is read and measured in pieces, and a gap this wide between two is a space.
_LONGEST_PIECE, _SPACE = 14, 0.2


@dataclass(frozen=True)
class Lettering:
    """A line of text, stood upright.

    Attributes:
        to_image: the (3, 3) map from the upright plane to the mask's pixels.
        slant: how far the stems lean to the right for each unit of height.
        text: what it says or, if that is not known, as many H as would fill it.
        boxes: (N, 4) of the text's letters in the upright plane, and `shapes` their (N, 400) thumbnails.
        stroke: the strokes' width.
    """

    to_image: np.ndarray
    slant: float
    text: str
    is_read: bool
    boxes: np.ndarray
    shapes: np.ndarray
    stroke: float

    @cached_property
    def letters(self) -> str:
        return self.text.replace(" ", "")


def pieces_of(ink: np.ndarray) -> list[slice]:
    """The columns of upright ink in pieces that are short enough to read, cut at the widest gaps."""
    is_inked, pieces, longest = ink.max(0) > 0.5, [], _LONGEST_PIECE * len(ink)
    start, end = 0, ink.shape[1]
    while end - start > longest:
        first, stop = start + longest // 3, min(start + longest, end - longest // 3)
        gaps = first + np.flatnonzero(np.diff(~is_inked[first:stop], prepend=False, append=False)).reshape(-1, 2)
        cut, after = (
            max(gaps.tolist(), key=np.ptp) if len(gaps) else [first + int(ink[:, first:stop].sum(0).argmin())] * 2
        )
        pieces.append(slice(start, cut))
        start = after
    return [*pieces, slice(start, end)]


def text_of(pieces: Sequence[slice], texts: Sequence[str], height: float) -> str:
    """The pieces' texts as one."""
    gaps = [0, *(second.start - first.stop for first, second in pairwise(pieces))]
    return " ".join(
        "".join(" " * (gap > _SPACE * height) + text for gap, text in zip(gaps, texts, strict=True)).split()
    )


def cuts_between(ink: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The N + 1 columns that divide upright ink into N letters of about these relative widths, where it is thinnest."""
    step = max(1, len(ink) // _CUT_HEIGHT)
    columns = np.pad(ink.mean(0), (0, -ink.shape[1] % step)).reshape(-1, step)
    thinnest, inked = np.append(columns.min(1), 0), np.concatenate([[0], np.cumsum((columns > 0.02).mean(1))])
    # Widths count only the columns with ink, so that any spacing costs the same.
    spans, expected = (inked[:, None] - inked).astype(np.float32), widths * inked[-1] / widths.sum()
    logs, ends = np.log(np.abs(spans) + 1), np.arange(len(inked))
    barred = np.where(ends > ends[:, None], np.inf, np.where(spans > 0, 0, 1e3)).astype(np.float32)
    costs, choices = np.where(ends == 0, 0, np.inf), []
    for width in expected:
        totals = np.square(logs - np.float32(np.log(width + 1))) + barred + costs.astype(np.float32)
        choices.append(totals.argmin(1))
        costs = totals[ends, choices[-1]] + 3 * thinnest + 0.25 * (thinnest > 0.02)
    cuts = [len(inked) - 1]
    for choice in reversed(choices):
        cuts.append(choice[cuts[-1]])
    places = np.array(cuts[::-1])
    return places * step + np.append(columns.argmin(1), 0)[places] * (places > 0)


def with_likely_case(word: str) -> str:
    """The word with the letters whose two cases look alike, but for its first, in the case that the others have.

    >>> with_likely_case("SYsTEMS"), with_likely_case("WroXCOm"), with_likely_case("McDonald")
    ('SYSTEMS', 'Wroxcom', 'McDonald')
    """
    clear = [char.isupper() for char in word[1:] if char.isalpha() and char.lower() not in _ALIKE_IN_BOTH_CASES]
    case = str.upper if 2 * sum(clear) > len(clear) else str.lower
    return word[:1] + "".join(case(c) if clear and c.lower() in _ALIKE_IN_BOTH_CASES else c for c in word[1:])


def _comparable(text: str) -> str:
    """Its letters and digits, as every font has them."""
    kept = (char for char in unicodedata.normalize("NFKD", text) if char == " " or (char.isascii() and char.isalnum()))
    return " ".join(map(with_likely_case, "".join(kept).split()))


def measure(
    ink: np.ndarray, to_image: np.ndarray, slant: float, pieces: Sequence[slice], texts: Sequence[str]
) -> Lettering:
    """The lettering of `upright` ink. `texts` are what its `pieces` say, or empty."""
    texts, stroke = [*map(_comparable, texts)], stroke_width(ink)
    is_read = 2 * sum(map(bool, texts)) > len(texts)
    counts = [max(1, (piece.stop - piece.start) // len(ink)) for piece in pieces]
    texts = [text if is_read and text else "H" * count for text, count in zip(texts, counts, strict=True)]
    boxes, shapes, font = [], [], built_in_fonts()[0]
    for piece, text in zip(pieces, texts, strict=True):
        # A narrow letter's width is mostly its stroke.
        plain = [letter_of(font, character) for character in text.replace(" ", "")]
        widths = np.array([max(0.02, own.width - own.stroke) + 0.8 * stroke / len(ink) for own in plain])
        for left, right in pairwise(piece.start + cuts_between(ink[:, piece], widths)):
            part = ink[:, left : max(right, left + 1)] if left < ink.shape[1] else ink[:, -1:]
            x, y, width, height = cv2.boundingRect((part > 0.5).view(np.uint8))
            x, y, width, height = (x, y, width, height) if width else (0, 0, *part.shape[::-1])
            boxes.append([left + x, y, left + x + width, y + height])
            shapes.append(thumbnail(part[y : y + height, x : x + width]))
    text = text_of(pieces, texts, len(ink))
    return Lettering(to_image, slant, text, is_read, np.array(boxes, float), np.array(shapes), stroke)
