"""What every reader takes and returns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from torch import Tensor

from irseg.layers import without_autocast
from irseg.recognition.alphabet import comparison_key
from irseg.recognition.lexicon import Lexicon

# Masks of small words are enlarged to this many rows for reading, which keeps their sub-pixel edges.
READING_HEIGHT = 48


@dataclass(frozen=True)
class Reading:
    """A mask's text, and the reader's confidence in it, from 0 to 1. A mask with nothing on it has the text ""."""

    text: str
    confidence: float


class Evidence:
    """What a reader saw in one mask. It can answer with any number of lexicons without looking again."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading

    def choose(self, lexicon: Lexicon | None) -> Reading:
        """The lexicon's word at the smallest edit distance, or the reading itself without a lexicon.

        The confidence is the reading's, times the share of characters that needed no edit.
        """
        if lexicon is None:
            return self.reading
        key = comparison_key(self.reading.text)
        if not key:
            return Reading("", 0.0)
        distances = cdist([key], lexicon.keys, scorer=Levenshtein.distance)[0]
        nearest = self.break_tie([lexicon.keys[index] for index in np.flatnonzero(distances == distances.min())])
        agreement = Levenshtein.normalized_similarity(key, nearest)
        return Reading(lexicon.spell(nearest, self.reading.text), self.reading.confidence * agreement)

    def break_tie(self, keys: Sequence[str]) -> str:
        """Of equally near keys, the nearest in length, and then the first in the alphabet."""
        length = len(comparison_key(self.reading.text))
        return min(keys, key=lambda key: abs(len(key) - length))


class Reader:
    """Reads (H, W) boolean masks, True on text. A subclass defines `look`."""

    def __call__(self, masks: Sequence[Tensor], lexicon: Lexicon | None = None) -> list[Reading]:
        return [evidence.choose(lexicon) for evidence in self.examine(masks)]

    def examine(self, masks: Sequence[Tensor]) -> list[Evidence]:
        """The evidence in each mask."""
        arrays = [mask.cpu().numpy() for mask in masks]
        has_text = [array.any() for array in arrays]
        with torch.inference_mode(), without_autocast():
            seen = iter(self.look([array for array, keep in zip(arrays, has_text, strict=True) if keep]))
        return [next(seen) if keep else Evidence(Reading("", 0.0)) for keep in has_text]

    def look(self, masks: Sequence[np.ndarray]) -> Sequence[Evidence]:
        """The evidence in masks that are not empty."""
        raise NotImplementedError

    def to(self, device: torch.device) -> "Reader":
        """Move the reader's model, if it runs anywhere but on the CPU."""
        return self
