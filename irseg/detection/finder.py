"""From photographs to words: their outlines and, through the segmenter and the reader, their texts and masks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from irseg.detection.base import Detector, Proposal, Sighting
from irseg.detection.joining import Joining
from irseg.detection.lines import lines_of
from irseg.detection.result import Detection, FoundWord
from irseg.detection.word_fits import StraightWord, fit_words
from irseg.detection.word_reading import ReadWord, read_words
from irseg.errors import require
from irseg.imaging.color import channels_first
from irseg.imaging.outlines import Ribbon
from irseg.odds import log_odds, logistic
from irseg.recognition.alphabet import comparison_key
from irseg.recognition.base import Reader, Reading
from irseg.recognition.lexicon import Lexicon
from irseg.segmentation.base import Segmenter
from irseg.segmentation.result import Segmentation, certainty
from irseg.streams import windows

_USUAL_CERTAINTY = 0.9
_CHARACTERS_THAT_COUNT = 4


@dataclass(frozen=True)
class Checker:
    """A logistic model of whether an outline is a word, from the detector's logit, the first few characters that were
    read times the reader's confidence, and the `certainty` of the segmenter's fit."""

    detector_weight: float
    reader_weight: float
    fit_weight: float
    bias: float

    def __call__(self, score: float, reading: Reading, fit: Segmentation) -> float:
        if not fit.mask.any():
            return 0.0
        sureness = _USUAL_CERTAINTY if fit.soft_levels is None else certainty(fit.soft_mask.numpy())
        logit = self.detector_weight * log_odds(score, 1e-4, 1 - 1e-4) + self.bias
        read = min(len(comparison_key(reading.text)), _CHARACTERS_THAT_COUNT) * reading.confidence
        logit += self.reader_weight * read + self.fit_weight * (sureness - _USUAL_CERTAINTY)
        return logistic(logit)


@dataclass(frozen=True)
class Candidate:
    """An outline with its score, and what the segmenter and the reader made of it."""

    outline: Ribbon
    score: float
    fitted: StraightWord | None = None
    reading: Reading | None = None


class Finder:
    """Gives a `Detection` for each (H, W, 3) uint8 photo of a stream.

    With a `segmenter` it also has a mask, joined as `photo` says. With a `reader` too, it has texts.
    """

    def __init__(
        self,
        detector: Detector,
        device: torch.device,
        segmenter: Segmenter | None = None,
        photo: Joining | None = None,
        reader: Reader | None = None,
        checker: Checker | None = None,
        lexicon: Lexicon | None = None,
    ) -> None:
        self.detector = detector.to(device)
        self.device = device
        self.segmenter = segmenter
        self.joining = photo or Joining()
        self.reader = None if reader is None else reader.to(device)
        self.checker = checker
        self.lexicon = lexicon
        if reader is not None and lexicon is not None:
            lexicon.check(reader.alphabet)

    @classmethod
    def from_parts(
        cls,
        build: Callable[[str], Any],
        read: bool,
        device: torch.device,
        lexicon: Lexicon | None = None,
        mask: bool = False,
    ) -> Self:
        """`build` gives a part by its name. Only those are built that reading, or the `mask` alone, needs."""
        require(read or lexicon is None, "a lexicon is of use only when the words are read")
        names = ("segmenter", "photo", "reader", "checker")[: 4 if read else 2 if mask else 0]
        return cls(build("detector"), device, lexicon=lexicon, **{name: build(name) for name in names})

    def __call__(self, photos: Iterable[np.ndarray]) -> Iterator[Detection]:
        for photo, sighting, candidates in self._examined(photos):
            kept = [candidate for candidate in candidates if candidate.score >= self.detector.threshold]
            size, mask = (photo.shape[1], photo.shape[2]), None
            words = [
                FoundWord.of(kept[index].outline, kept[index].score, line, kept[index].reading, size)
                for line, members in enumerate(lines_of([word.outline for word in kept]))
                for index in members
            ]
            if self.segmenter is not None:
                # The parts of an outline share its fit.
                fits = [*dict.fromkeys(word.fitted for word in kept if word.fitted)]
                mask = self.joining(photo, sighting.strokes, fits) > 127
            yield Detection(words, size, mask)

    def candidates(self, photos: Iterable[np.ndarray]) -> Iterator[list[Candidate]]:
        """Each photo's words, whatever their scores."""
        return (candidates for _, _, candidates in self._examined(photos))

    def _examined(self, photos: Iterable[np.ndarray]) -> Iterator[tuple[Tensor, Sighting, list[Candidate]]]:
        tensors = map(channels_first, photos)
        sighted = ((photo, self.detector(photo)) for photo in tensors)
        if self.segmenter is None:
            for photo, sighting in sighted:
                yield photo, sighting, [Candidate(word.outline, word.score) for word in sighting.words]
            return
        # The words of several photos share batches.
        for window in windows(sighted, lambda pair: pair[0][0].numel()):
            words = [(photo, word.outline) for photo, sighting in window for word in sighting.words]
            fitted = iter(fit_words(words, self.segmenter, self.device))
            proposals = [sighting.words for _, sighting in window]
            fits = [[next(fitted) for _ in own] for own in proposals]
            for (photo, sighting), candidates in zip(window, self._candidates(proposals, fits), strict=True):
                yield photo, sighting, candidates

    def _candidates(self, photos: list[list[Proposal]], fits: list[list[StraightWord]]) -> Iterator[list[Candidate]]:
        if self.reader is None:
            for words, own in zip(photos, fits, strict=True):
                yield [Candidate(word.outline, word.score, fit) for word, fit in zip(words, own, strict=True)]
            return
        read = read_words(self.reader, photos, [[word.fit.levels for word in own] for own in fits])
        for words, own, parts in zip(photos, fits, read, strict=True):
            yield [self._checked(part, words[part.number].score, own[part.number]) for part in parts]

    def _checked(self, word: ReadWord, score: float, fitted: StraightWord) -> Candidate:
        score = self.checker(score, word.evidence.reading, fitted.fit) if self.checker else score
        return Candidate(word.outline, score, fitted, word.evidence.choose(self.lexicon))
