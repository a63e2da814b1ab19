"""What a reader saw in a mask, and how that answers to a lexicon."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Self

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from irseg.recognition.alphabet import BASIC, Alphabet, comparison_key, signed_key
from irseg.recognition.lexicon import Lexicon

# A lexicon's word may stand for a text that has this share of its characters.
_LEAST_AGREEMENT = 0.6
# From this confidence on an answer needs no rival's. Below it, a rival's claim has to be this many times as strong.
_SETTLED, _EDGE = 0.9, 7.0
# Some short entry fits nearly any mask, so a longer one has the stronger claim.
_ODDS_OF_A_CHARACTER, _CHARACTERS_THAT_COUNT = 4.5, 6


@dataclass(frozen=True)
class Reading:
    """A mask's text, and the reader's confidence in it, from 0 to 1. A mask with nothing on it has the text ""."""

    text: str
    confidence: float


NOTHING = Reading("", 0.0)


class Evidence:
    """What a reader saw in one mask. It can answer with any number of lexicons without looking again.

    Attributes:
        upright: the probability that the mask is a line of text the right way up, from a reader that can tell.
        turns: how many quarter turns counterclockwise the mask got before it was read.
        spaces: roughly where the line's spaces are, as shares of the mask's width, from a reader that can tell.
        rivals: what was seen in the mask's other arrangements, where a lexicon may yet find its word.
        odds: of this arrangement against the usual one, before either was read.
    """

    upright: float | None = None
    turns = 0
    spaces: Sequence[float] = ()
    rivals: Sequence["Evidence"] = ()
    odds = 1.0

    def __init__(self, reading: Reading, alphabet: Alphabet = BASIC) -> None:
        self.reading, self.alphabet = reading, alphabet

    def choose(self, lexicon: Lexicon | None) -> Reading:
        """The lexicon's likeliest word if it may well be the text, or if it is forced. Otherwise the reading."""
        if lexicon is None or not (self.reading.text or lexicon.forced):
            return self.reading
        word, is_plausible = self.likeliest(lexicon)
        best = word if is_plausible or lexicon.forced else self.reading
        claim = _EDGE * self._claim(best)
        for rival in self.rivals if best.confidence < _SETTLED else ():
            word, is_plausible = rival.likeliest(lexicon)
            if (is_plausible or lexicon.forced) and (own := rival._claim(word)) > claim:
                best, claim = word, own
        return best

    def _claim(self, answer: Reading) -> float:
        return self.odds * answer.confidence * _ODDS_OF_A_CHARACTER ** min(len(answer.text), _CHARACTERS_THAT_COUNT)

    def ahead_of(self, *others: "Evidence") -> Self:
        """Itself, with the others and their rivals among its own."""
        self.rivals = [*self.rivals, *(rival for other in others for rival in (other, *other.rivals))]
        return self

    def likeliest(self, lexicon: Lexicon) -> tuple[Reading, bool]:
        """The word at the smallest edit distance, and whether it may well be the text. A number has to be the same.

        The confidence is the reading's, times the share of characters that needed no edit.
        """
        seen, keys = self.reading.text, lexicon.keys_in(self.alphabet).sorted
        if not (key := comparison_key(seen)):
            return NOTHING, False
        distances = cdist([key], keys, scorer=Levenshtein.distance)[0]
        nearest = self.break_tie([keys[index] for index in np.flatnonzero(distances == distances.min())])
        word = lexicon.spellings(nearest, seen)[0]
        agreement = Levenshtein.normalized_similarity(signed_key(seen), signed_key(word))
        return Reading(word, self.reading.confidence * agreement), agreement >= (
            1 if key.isdigit() else _LEAST_AGREEMENT
        )

    def break_tie(self, keys: Sequence[str]) -> str:
        """Of equally near keys, the nearest in length, and then the first in the alphabet."""
        length = len(comparison_key(self.reading.text))
        return min(keys, key=lambda key: abs(len(key) - length))


class Joined(Evidence):
    """Several lines or words in reading order. Letters that stand one above the other are one word."""

    def __init__(self, parts: Sequence[Evidence]) -> None:
        super().__init__(_joined([part.reading for part in parts]), parts[0].alphabet)
        self.parts = parts

    def likeliest(self, lexicon: Lexicon) -> tuple[Reading, bool]:
        """One entry for the whole text, or else one for each part."""
        whole, is_plausible = super().likeliest(lexicon)
        answers = [part.choose(lexicon) for part in self.parts]
        if lexicon.forced:
            return whole if is_plausible else max(answers, key=lambda answer: answer.confidence), True
        covers_all = len(comparison_key(whole.text)) > len(comparison_key(self.reading.text)) - min(
            len(comparison_key(answer.text)) for answer in answers
        )
        return whole if is_plausible and covers_all else _joined(answers), True


def _joined(readings: Sequence[Reading]) -> Reading:
    is_stacked = len(readings) > 2 and all(len(reading.text) == 1 and reading.text.isalpha() for reading in readings)
    text = ("" if is_stacked else " ").join(reading.text for reading in readings if reading.text)
    return Reading(text, prod(reading.confidence for reading in readings if reading.text) if text else 0.0)
