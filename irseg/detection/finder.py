"""From photographs to words: their outlines and, through the segmenter and the reader, their texts and masks."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from irseg.detection.base import Detector, Proposal, Sighting
from irseg.detection.joining import Joining
from irseg.detection.lines import consensus, lines_of
from irseg.detection.result import Detection, FoundWord
from irseg.detection.word_fits import StraightWord, fit_words
from irseg.errors import require
from irseg.imaging.color import channels_first
from irseg.imaging.outlines import Ribbon
from irseg.recognition.base import Evidence, Reader, Reading
from irseg.recognition.lexicon import Lexicon
from irseg.segmentation.base import Segmenter
from irseg.segmentation.result import Segmentation, certainty
from irseg.streams import windows

_USUAL_CERTAINTY = 0.9
# A confidence this low says nothing of which way up a word is.
_UNREADABLE = 0.03
# What the reader sees in a word as it is, and turned around.
BothWays = tuple[Evidence, Evidence]


@dataclass(frozen=True)
class Checker:
    """A logistic model of whether an outline is a word, from the detector's logit, the logarithm of the reader's
    confidence, and the `certainty` of the segmenter's fit."""

    detector_weight: float
    reader_weight: float
    fit_weight: float
    bias: float

    def __call__(self, score: float, confidence: float, fit: Segmentation) -> float:
        if not fit.mask.any():
            return 0.0
        score = min(max(score, 1e-4), 1 - 1e-4)
        sureness = _USUAL_CERTAINTY if fit.soft_levels is None else certainty(fit.soft_mask.numpy())
        logit = self.detector_weight * math.log(score / (1 - score)) + self.bias
        logit += self.reader_weight * math.log(confidence + 0.01) + self.fit_weight * (sureness - _USUAL_CERTAINTY)
        return (1 + math.tanh(logit / 2)) / 2


@dataclass(frozen=True)
class Candidate:
    """An outline with its score, and what the segmenter and the reader made of it."""

    outline: Ribbon
    score: float
    fitted: StraightWord | None = None
    reading: Reading | None = None

    @property
    def polygon(self) -> np.ndarray:
        return self.outline.polygon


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
                mask = self.joining(photo, sighting.strokes, [word.fitted for word in kept if word.fitted]) > 127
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
            words = [(photo, word) for photo, sighting in window for word in sighting.words]
            fits = fit_words([(photo, word.outline) for photo, word in words], self.segmenter, self.device)
            seen = iter(zip(fits, self._readings([word for _, word in words], fits), strict=True))
            for photo, sighting in window:
                yield photo, sighting, self._candidates(sighting.words, [next(seen) for _ in sighting.words])

    def _readings(self, words: Sequence[Proposal], fits: Sequence[StraightWord]) -> list[BothWays | None]:
        if self.reader is None:
            return [None] * len(words)
        masks, may_turn = [fit.fit.mask for fit in fits], [word.direction_odds < math.inf for word in words]
        turned = iter(self.reader.examine([mask.flip(0, 1) for mask in compress(masks, may_turn)]))
        upright = self.reader.examine(masks)
        return [(seen, next(turned) if turns else seen) for seen, turns in zip(upright, may_turn, strict=True)]

    def _candidates(
        self, words: Sequence[Proposal], seen: Sequence[tuple[StraightWord, BothWays | None]]
    ) -> list[Candidate]:
        """Of one photo."""
        confidences = np.array([[way.reading.confidence for way in ways or ()] or [0, 0] for _, ways in seen])
        gains = np.diff(np.log(confidences.reshape(-1, 2) + _UNREADABLE))[:, 0]
        gains += consensus([word.outline for word in words], gains, [word.score for word in words])
        candidates = []
        for word, (fit, ways), gain in zip(words, seen, gains, strict=True):
            candidate, turns = Candidate(word.outline, word.score, fit), bool(gain > math.log(word.direction_odds))
            if ways is not None:
                outline, evidence = word.outline.turned_around() if turns else word.outline, ways[turns]
                score = self.checker(word.score, evidence.reading.confidence, fit.fit) if self.checker else word.score
                candidate = Candidate(outline, score, fit, evidence.choose(self.lexicon))
            candidates.append(candidate)
        return candidates
