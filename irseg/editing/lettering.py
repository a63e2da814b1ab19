"""Measures the old text: how its line lies, where its letters are, and which fonts they resemble."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from irseg.editing.font_library import has_latin, letter_of, slant_of, thumbnail
from irseg.editing.shapes import stroke_width
from irseg.synthesis.fonts import built_in_fonts

_TURNS = np.linspace(-0.45, 0.45, 91)
_SLANTS = np.linspace(-0.4, 0.6, 51)
_DIAGONAL, _TRIED_SLANTS = "AVWXYZvwxyz47", (-0.2, -0.1, 0.0, 0.1, 0.2, 0.3)
_MOST_POINTS = 4000
_CUT_HEIGHT = 24
_ALIKE_IN_BOTH_CASES = "copsuvwxz"
# Only the fonts that suit the first few letters are compared on the others.
_FIRST_LETTERS, _SHORTLIST = 2, 80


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

    @property
    def letters(self) -> str:
        return self.text.replace(" ", "")


def _sharpest(along: np.ndarray, across: np.ndarray, slopes: np.ndarray, unit: float, doubt: float) -> float:
    """The slope at which the ink's profile has the steepest steps. `doubt` favours small slopes."""
    places = (across - slopes[:, None] * along) / unit
    places -= places.min(1, keepdims=True) - 1
    bins, shares, length = places.astype(int), places % 1, int(places.max()) + 4
    flat = (bins + length * np.arange(len(slopes))[:, None]).ravel()
    # Sharing each point between two bins keeps the pixel grid from favouring any slope.
    profiles = np.bincount(flat, 1 - shares.ravel(), length * len(slopes))
    profiles[1:] += np.bincount(flat, shares.ravel(), length * len(slopes))[:-1]
    steps = np.square(np.diff(profiles.reshape(len(slopes), length))).sum(1)
    return float(slopes[np.argmax(steps * np.exp(-doubt * np.abs(slopes)))])


def turn_and_slant(ink: np.ndarray) -> tuple[float, float]:
    """The slope of the line of (H, W) float32 ink, and the lean of its stems."""
    y, x = np.nonzero(ink > 0.5)
    height = 3.5 * y.std() + 1
    chosen = slice(None, None, len(x) // _MOST_POINTS + 1)
    # The steps of a short word's profile say little about its direction.
    turn = _sharpest(x[chosen], y[chosen], _TURNS, height / 24, 0.5 + 6 * height / (np.ptp(x) + 1))
    return turn, _sharpest((turn * x - y)[chosen], x[chosen], _SLANTS, height / 24, 0.7)


def upright(ink: np.ndarray, turn: float, slant: float) -> tuple[np.ndarray, np.ndarray, float]:
    """(H, W) float32 ink with its line level and its stems vertical, the (3, 3) map back, and the slant."""
    y, x = np.nonzero(ink > 0.5)
    to_plane = np.array([[1, slant, 0], [0, 1, 0], [0, 0, 1]]) @ np.array([[1, 0, 0], [-turn, 1, 0], [0, 0, 1]])
    points = to_plane[:2, :2] @ [x, y]
    to_plane[:2, 2] = 2 - np.floor(points.min(1))
    size = (np.ptp(points, axis=1) + 6).astype(int).tolist()
    return cv2.warpAffine(ink, to_plane[:2], size), np.linalg.inv(to_plane), slant


def cuts_between(ink: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The N + 1 columns that divide upright ink into N letters of about these relative widths, where it is thinnest."""
    step = max(1, len(ink) // _CUT_HEIGHT)
    columns = np.pad(ink.mean(0), (0, -ink.shape[1] % step)).reshape(-1, step)
    thinnest, inked = np.append(columns.min(1), 0), np.concatenate([[0], np.cumsum((columns > 0.02).mean(1))])
    # Widths count only the columns with ink, so that any spacing costs the same.
    spans, expected = inked - inked[:, None], widths * inked[-1] / widths.sum()
    costs, choices = np.where(np.arange(len(inked)) == 0, 0.0, np.inf), []
    for width in expected:
        totals = costs[:, None] + np.where(spans > 0, np.log((np.abs(spans) + 1) / (width + 1)) ** 2, 1e3)
        totals[np.tril_indices(len(inked), -1)] = np.inf
        choices.append(totals.argmin(0))
        costs = totals.min(0) + 3 * thinnest + 0.25 * (thinnest > 0.02)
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


def measure(ink: np.ndarray, to_image: np.ndarray, slant: float, text: str) -> Lettering:
    """The lettering of `upright` ink. `text` is what it says, or empty."""
    is_read = bool(text.strip())
    text = " ".join(map(with_likely_case, text.split())) or "H" * int(np.clip(ink.shape[1] / len(ink), 1, 30))
    letters = text.replace(" ", "")
    stroke = stroke_width(ink)
    # A narrow letter's width is mostly its stroke.
    plain = [letter_of(built_in_fonts()[0], character) for character in letters]
    cuts = cuts_between(ink, np.array([max(0.02, own.width - own.stroke) + 0.8 * stroke / len(ink) for own in plain]))
    boxes, shapes = [], []
    for left, right in pairwise(cuts):
        part = ink[:, left : max(right, left + 1)] if left < ink.shape[1] else ink[:, -1:]
        x, y, width, height = cv2.boundingRect((part > 0.5).view(np.uint8))
        x, y, width, height = (x, y, width, height) if width else (0, 0, *part.shape[::-1])
        boxes.append([left + x, y, left + x + width, y + height])
        shapes.append(thumbnail(part[y : y + height, x : x + width]))
    return Lettering(to_image, slant, text, is_read, np.array(boxes, float), np.array(shapes), stroke)


def _mismatch(lettering: Lettering, fonts: Sequence[Path], places: Sequence[int]) -> np.ndarray:
    """(F,) how unlike some of the letters are to each font's."""
    costs = []
    for place in places:
        own = [letter_of(font, lettering.letters[place]) for font in fonts]
        shapes = np.array([letter.shape for letter in own], np.float32)
        widths, heights, strokes = np.array([(o.width, o.bottom - o.top, o.stroke) for o in own]).T
        width, height = lettering.boxes[place, 2:] - lettering.boxes[place, :2]
        cost = 0.03 * np.abs(np.log(strokes / heights * height / lettering.stroke))
        # Of fonts that match alike, the more ordinary one is the safer guess for the letters that were not seen.
        cost += 0.25 * np.square(shapes - np.median(shapes, 0)).mean(1)
        if lettering.is_read:
            cost += np.square(shapes - lettering.shapes[place]).mean(1)
            cost += 0.03 * np.abs(np.log(widths / heights * height / width))
        costs.append(np.sqrt(cost))
    slants = np.array([slant_of(font) for font in fonts])
    return np.mean(costs, 0) + 0.25 * np.abs(slants - max(0, lettering.slant)) * (slants > 0)


def with_likely_slant(lettering: Lettering, at_slant: Callable[[float], Lettering]) -> Lettering:
    """The arms of a W pass for leaning stems, so a word with many gets the slant at which it is most like a font."""
    letters = lettering.letters
    if 4 * sum(letter in _DIAGONAL for letter in letters) < len(letters):
        return lettering
    tried = [lettering, *map(at_slant, _TRIED_SLANTS)]
    costs = np.array([_mismatch(one, built_in_fonts(), range(len(letters))).min() for one in tried])
    costs[0] *= 0.9  # The measured slant is the finer one.
    return tried[costs.argmin()]


def ranked_fonts(lettering: Lettering, fonts: Sequence[Path]) -> list[Path]:
    """The fonts, the most alike first."""
    others, fonts = [font for font in fonts if not has_latin(font)], list(filter(has_latin, fonts))
    widest_first = np.argsort(lettering.boxes[:, 0] - lettering.boxes[:, 2], kind="stable").tolist()
    distinct = list({lettering.letters[place]: place for place in widest_first}.values())
    order = np.argsort(_mismatch(lettering, fonts, distinct[:_FIRST_LETTERS]), kind="stable")
    best = [fonts[index] for index in order[:_SHORTLIST]]
    again = np.argsort(_mismatch(lettering, best, range(len(lettering.letters))), kind="stable")
    return [best[index] for index in again] + [fonts[index] for index in order[_SHORTLIST:]] + others
