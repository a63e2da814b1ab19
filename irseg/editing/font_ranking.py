"""Which fonts the letters of a line resemble."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from irseg.editing.font_library import THUMBNAIL, has_latin, letter_of, slant_of
from irseg.editing.lettering import Lettering
from irseg.synthesis.fonts import built_in_fonts

_DIAGONAL, _TRIED_SLANTS = "AVWXYZvwxyz47", (-0.2, -0.1, 0.0, 0.1, 0.2, 0.3)
# All fonts are compared on a few letters, and only the best of them on more. Drawing a letter in every font is slow,
# so those that many words have are preferred, and that tell fonts apart.
_FIRST_LETTERS, _SHORTLIST, _MOST_LETTERS = 2, 48, 12
_PREFERRED = "eaERAnrSsNtTH"


class Specimens:
    """The letters of some fonts in arrays, which fill as they are asked for.

    Attributes:
        fonts: those with Latin letters, and `others` the rest.
    """

    def __init__(self, fonts: Sequence[Path]) -> None:
        self.fonts, self.others = [*filter(has_latin, fonts)], [font for font in fonts if not has_latin(font)]
        self._slants = np.array([slant_of(font) for font in self.fonts])
        self._letters: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def mismatch(self, lettering: Lettering, rows: np.ndarray, places: Sequence[int]) -> np.ndarray:
        """How unlike the letters in some places are to those of the fonts in some rows."""
        total = np.zeros(len(rows))
        for place in places:
            shapes, (energy, oddness, stroke, aspect) = self._of(lettering.letters[place], rows)
            (width, height), seen = lettering.boxes[place, 2:] - lettering.boxes[place, :2], lettering.shapes[place]
            # Of fonts that match alike, the more ordinary one is the safer guess for the letters that were not seen.
            cost = 0.03 * np.abs(stroke - np.log(lettering.stroke / height)) + 0.25 * oddness
            if lettering.is_read:
                cost += np.abs(energy + (seen @ seen - 2 * (shapes @ seen)) / len(seen))
                cost += 0.03 * np.abs(aspect - np.log(width / height))
            total += np.sqrt(cost)
        slants = self._slants[rows]
        return total / len(places) + 0.25 * np.abs(slants - max(0, lettering.slant)) * (slants > 0)

    def _of(self, character: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = len(self.fonts)
        empty = np.zeros((count, THUMBNAIL**2), np.float32), np.zeros((count, 4), np.float32)
        shapes, measures = self._letters.setdefault(character, empty)
        for row in rows[measures[rows, 0] == 0]:
            own = letter_of(self.fonts[row], character)
            shapes[row], height = own.shape, own.bottom - own.top
            squares = np.square([shapes[row], shapes[row] - _ordinary(character)]).mean(1)
            measures[row] = *squares, *np.log([own.stroke / height, own.width / height])
        return (shapes, measures.T) if len(rows) == count else (shapes[rows], measures[rows].T)


@functools.lru_cache(maxsize=4)
def specimens_of(fonts: tuple[Path, ...]) -> Specimens:
    """Shared between calls."""
    return Specimens(fonts)


@functools.cache
def _ordinary(character: str) -> np.ndarray:
    return np.median([letter_of(font, character).shape.astype(np.float32) for font in built_in_fonts()], 0)


def _telling_places(lettering: Lettering) -> list[int]:
    """Of its distinct letters, the preferred and then the widest first."""
    letters, widths = lettering.letters, lettering.boxes[:, 2] - lettering.boxes[:, 0]
    order = sorted(range(len(letters)), key=lambda n: ((_PREFERRED + letters[n]).index(letters[n]), -widths[n]))
    firsts = dict.fromkeys({letters[place]: place for place in reversed(order)}.values())
    return sorted(order, key=lambda place: place not in firsts)[:_MOST_LETTERS]


def ranked_fonts(letterings: Sequence[Lettering], specimens: Specimens) -> tuple[list[Path], float]:
    """The fonts, the most alike to all the lines first, and the mean mismatch of that one."""
    places = [*map(_telling_places, letterings)]

    def costs(rows: np.ndarray, count: int) -> np.ndarray:
        return np.mean(
            [specimens.mismatch(one, rows, own[:count]) for one, own in zip(letterings, places, strict=True)], 0
        )

    order = np.argsort(costs(np.arange(len(specimens.fonts)), _FIRST_LETTERS), kind="stable")
    best = np.sort(order[:_SHORTLIST])
    order[:_SHORTLIST] = best[np.argsort(finer := costs(best, _MOST_LETTERS), kind="stable")]
    return [specimens.fonts[row] for row in order.tolist()] + specimens.others, float(finer.min())


def with_likely_slant(lettering: Lettering, at_slant: Callable[[float], Lettering]) -> Lettering:
    """The arms of a W pass for leaning stems, so a word with many gets the slant at which it is most like a font."""
    letters, plain = lettering.letters, specimens_of(tuple(built_in_fonts()))
    if 4 * sum(letter in _DIAGONAL for letter in letters) < len(letters) or len(letters) > _MOST_LETTERS:
        return lettering
    tried, rows = [lettering, *map(at_slant, _TRIED_SLANTS)], np.arange(len(plain.fonts))
    costs = np.array([plain.mismatch(one, rows, range(len(letters))).min() for one in tried])
    costs[0] *= 0.9  # The measured slant is the finer one.
    return tried[costs.argmin()]
