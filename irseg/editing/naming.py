"""Which of a photo's words a text or a box names."""

import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from irseg.errors import InputError, require
from irseg.imaging.boxes import areas, intersections
from irseg.imaging.outlines import Ribbon, Window
from irseg.recognition.alphabet import comparison_key, signed_key
from irseg.recognition.evidence import NOTHING, Evidence
from irseg.recognition.lexicon import Lexicon

# A word's text, or its box: x, y, width and height.
Name = str | Sequence[int]

MAX_EDITED_PIXELS = 12_500_000
# A word may be the one that is asked for if the reader finds that at least this share as likely as its own reading.
_LIKELY, _LEAST_CONFIDENCE = 0.015, 0.002
# From this many letters on, hardly another word passes for the text.
_LONG = 5
# A box names a word that has the first share of its length in it. Below the second share, it names only that part.
_INSIDE, _WHOLE = 0.5, 0.7
# From this overlap on, a box is the word's own, whatever else lies in it.
_SAME_BOX = 0.7
_MOST_LISTED = 40


@dataclass(frozen=True, eq=False)
class SeenWord:
    """A word of a photo. A list of them is in reading order. One that is not sure has a low score."""

    outline: Ribbon
    line: int
    evidence: Evidence
    is_sure: bool = True


def window_of(box: Sequence[int], size: Sequence[int]) -> Window:
    """The rows and columns of the box x, y, width, height in an image of `size` (H, W)."""
    box = tuple(box)
    is_whole = all(isinstance(value, numbers.Real) and float(value).is_integer() for value in box)
    require(len(box) == 4 and is_whole, f"a box is four whole numbers, x, y, width and height, not {box}")
    x, y, width, height = map(int, box)
    require(min(width, height) > 0, f"the box {x},{y},{width},{height} has no area; it is x, y, width and height")
    require(
        0 <= x <= size[1] - width and 0 <= y <= size[0] - height,
        f"the box {x},{y},{width},{height} reaches outside the image, which is {size[1]} × {size[0]}",
    )
    limit = f"over the limit of {MAX_EDITED_PIXELS / 1e6} megapixels for editing; name one word by its text or its box"
    require(width * height <= MAX_EDITED_PIXELS, f"{width} × {height} is {limit}")
    return np.s_[y : y + height, x : x + width]


def runs_that_read(words: Sequence[SeenWord], text: str) -> tuple[list[range], list[range]]:
    """The runs of a line's words that read as the text, whatever their case, and those that well may. If there are
    none of either, a long text is looked for less strictly."""
    key, exact = comparison_key(text), []
    for first in range(len(words)):
        so_far = ""
        for last in range(first, len(words)):
            own = comparison_key(words[last].evidence.reading.text)
            if not own or words[last].line != words[first].line or not key.startswith(so_far := so_far + own):
                break
            exact += [range(first, last + 1)] * (so_far == key)
    # 1.50 is not 150, where the photo has both.
    exact = [run for run in exact if signed_key(_text_of(words, run)) == signed_key(text)] or exact
    taken = {number for run in exact for number in run}
    likely = [run for run in _runs_that_may_read(words, text, _LIKELY) if taken.isdisjoint(run)]
    is_lost = not exact and not likely and key.isalpha() and len(key) >= _LONG
    return exact, [*_runs_that_may_read(words, text, 0)] if is_lost else likely


def _runs_that_may_read(words: Sequence[SeenWord], text: str, least: float) -> Iterator[range]:
    def may_be(word: SeenWord, piece: str) -> bool:
        reading, (guess, is_plausible) = word.evidence.reading, word.evidence.likeliest(Lexicon([piece]))
        is_possessive = comparison_key(reading.text.casefold().removesuffix("'s")) == comparison_key(piece)
        return is_possessive or (
            is_plausible and guess.confidence >= max(least * reading.confidence, _LEAST_CONFIDENCE)
        )

    parts = [part for part in text.split() if comparison_key(part)]
    for pieces in [parts, [text]][: 1 + (len(parts) > 1)]:
        for first in range(len(words) - len(pieces) + 1):
            run = words[first : first + len(pieces)]
            if run[0].line == run[-1].line and all(map(may_be, run, pieces)):
                yield range(first, first + len(run))


def _text_of(words: Sequence[SeenWord], run: Sequence[int]) -> str:
    return " ".join(words[number].evidence.reading.text for number in run)


def missing(words: Sequence[SeenWord], text: str) -> InputError:
    """The error for a text that no word has, which lists those that there are."""
    found = [[number] for number, word in enumerate(words) if word.is_sure and word.evidence.reading.text]
    return InputError(f"found no {text!r}, " + (f"but {listed(words, found)}" if found else "and no other text"))


def listed(words: Sequence[SeenWord], runs: Sequence[Sequence[int]]) -> str:
    """Each run's text and its box."""
    entries = []
    for run in runs[:_MOST_LISTED]:
        points = np.vstack([words[number].outline.polygon for number in run]).clip(0)
        box = [*np.floor(points.min(0)), *(np.floor(points.max(0)) - np.floor(points.min(0))).clip(1)]
        entries.append(f"{_text_of(words, run)!r} at {','.join(f'{value:.0f}' for value in box)}")
    return "; ".join(entries) + (f"; and {len(runs) - _MOST_LISTED} more" if len(runs) > _MOST_LISTED else "")


def _stretch_in(outline: Ribbon, box: np.ndarray) -> tuple[float, float]:
    """From where to where its centre line lies in a box, as shares of its length."""
    shares = np.linspace(0, 1, 201)
    points = outline.at(shares * outline.length).middle
    inside = shares[((points >= box[:2]) & (points <= box[2:])).all(1)]
    return (inside[0], inside[-1]) if len(inside) else (0, 0)


def cut_by(box: np.ndarray, words: Sequence[SeenWord]) -> Iterator[SeenWord]:
    """The words, of which one that runs through the box and well beyond is in parts, as a line without spaces is."""
    for word in words:
        outline, (start, stop) = word.outline, _stretch_in(word.outline, box)
        least = 0.6 * outline.height / outline.length
        fills_box = (stop - start) * outline.length > _INSIDE * (box[2:] - box[:2]).max()
        cuts = [0, *[start] * bool(start > least), *[stop] * bool(stop < 1 - least), 1]
        if not fills_box or stop - start >= _WHOLE or len(cuts) == 2:
            yield word
            continue
        for first, last in pairwise(np.multiply(cuts, outline.length)):
            yield replace(word, outline=outline.between(first, last), evidence=Evidence(NOTHING))


def lines_in(box: np.ndarray, words: Sequence[SeenWord]) -> list[list[int]]:
    """The words that lie in a box, line by line, the largest line first. A word's own box holds it alone."""
    inside = [number for number, word in enumerate(words) if np.ptp(_stretch_in(word.outline, box)) >= _INSIDE]
    lines = [[n for n in inside if words[n].line == line] for line in dict.fromkeys(words[n].line for n in inside)]
    lines.sort(key=lambda line: -sum(words[number].outline.area for number in line))
    if len(lines) > 1:
        boxes = np.array([words[number].outline.box for number in inside])
        shared = intersections(box[None], boxes)[0]
        if (overlaps := shared / (areas(box) + areas(boxes) - shared)).max() >= _SAME_BOX:
            return [[inside[overlaps.argmax()]]]
    return lines
