"""From photographs to words: their boxes and, through the segmenter and the reader, their texts and masks."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch

from irseg.detection.base import Detector
from irseg.detection.lines import lines_of
from irseg.detection.result import Detection, FoundWord
from irseg.errors import require
from irseg.imaging.resampling import resample
from irseg.io.images import as_image
from irseg.recognition.base import READING_HEIGHT, Reader, Reading
from irseg.recognition.lexicon import Lexicon
from irseg.segmentation.base import Segmenter
from irseg.segmentation.pipeline import Pipeline
from irseg.segmentation.result import Segmentation, certainty
from irseg.streams import alongside, windows

# Beside and above a box, as shares of its height, so that a letter that the box cuts is read whole.
_MARGINS = np.array([0.08, 0.04])
_READ_AT_ONCE = 256
_USUAL_CERTAINTY = 0.9


@dataclass(frozen=True)
class Checker:
    """A logistic model of whether a box is a word, from the detector's logit, the logarithm of the reader's confidence,
    and the `certainty` of the segmenter's fit."""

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
    """A box as left, top, right and bottom, with its score and what the segmenter and the reader made of it."""

    box: np.ndarray
    score: float
    reading: Reading | None = None
    window: tuple[slice, slice] | None = None
    mask: np.ndarray | None = None

    @property
    def polygon(self) -> np.ndarray:
        return self.box[[[0, 1], [2, 1], [2, 3], [0, 3]]]


class Finder:
    """Gives a `Detection` for each (H, W, 3) uint8 photo of a stream. With a segmenter and a reader it also reads."""

    def __init__(
        self,
        detector: Detector,
        device: torch.device,
        segmenter: Segmenter | None = None,
        reader: Reader | None = None,
        checker: Checker | None = None,
        lexicon: Lexicon | None = None,
    ) -> None:
        self.detector = detector.to(device)
        self.pipeline = None if segmenter is None else Pipeline(segmenter, device, READING_HEIGHT)
        self.reader = None if reader is None else reader.to(device)
        self.checker = checker
        self.lexicon = lexicon

    @classmethod
    def from_parts(
        cls, build: Callable[[str], Any], read: bool, device: torch.device, lexicon: Lexicon | None = None
    ) -> Self:
        """`build` gives a part by its name. Those for reading are built only if they are needed."""
        require(read or lexicon is None, "a lexicon is of use only when the words are read")
        reading = {name: build(name) for name in ("segmenter", "reader", "checker")} if read else {}
        return cls(build("detector"), device, lexicon=lexicon, **reading)

    def __call__(self, photos: Iterable[np.ndarray]) -> Iterator[Detection]:
        for pixels, candidates in alongside(photos, lambda pixels: pixels, self.candidates):
            yield self.result(candidates, (pixels.shape[0], pixels.shape[1]))

    def candidates(self, photos: Iterable[np.ndarray]) -> Iterator[list[Candidate]]:
        """Each photo's words, whatever their scores."""
        if self.pipeline is None:
            yield from map(self._boxes, photos)
            return
        # The words of several photos share batches.
        for window in windows(photos, lambda pixels: pixels.size // 3):
            found = [self._boxes(pixels) for pixels in window]
            read = self._read([(pixels, word) for pixels, words in zip(window, found, strict=True) for word in words])
            yield from ([next(read) for _ in words] for words in found)

    def result(self, candidates: Sequence[Candidate], size: tuple[int, int]) -> Detection:
        """The candidates that reach the detector's threshold, in reading order."""
        kept = [candidate for candidate in candidates if candidate.score >= self.detector.threshold]
        mask = None if self.pipeline is None else np.zeros(size, bool)
        words = []
        for line, members in enumerate(lines_of(np.array([candidate.box for candidate in kept]).reshape(-1, 4))):
            for word in (kept[member] for member in members):
                left, top, right, bottom = word.box.tolist()
                reading = vars(word.reading) if word.reading else {}
                polygon = (left, top), (right, top), (right, bottom), (left, bottom)
                words.append(
                    FoundWord((left, top, right - left, bottom - top), polygon, 0.0, word.score, line, **reading)
                )
                if mask is not None and word.mask is not None:
                    mask[word.window] |= word.mask
        return Detection(words, size, None if mask is None else torch.from_numpy(mask))

    def _boxes(self, pixels: np.ndarray) -> list[Candidate]:
        return [Candidate(box, float(score)) for box, score in zip(*self.detector(pixels), strict=True)]

    def _read(self, words: Sequence[tuple[np.ndarray, Candidate]]) -> Iterator[Candidate]:
        assert self.pipeline is not None
        assert self.reader is not None
        for first in range(0, len(words), _READ_AT_ONCE):
            batch = words[first : first + _READ_AT_ONCE]
            fits = list(self.pipeline(as_image(pixels[_window(word.box)]) for pixels, word in batch))
            for (_, word), fit, seen in zip(batch, fits, self.reader.examine([fit.mask for fit in fits]), strict=True):
                score = word.score
                if self.checker is not None:
                    score = self.checker(score, seen.reading.confidence, fit)
                yield Candidate(word.box, score, seen.choose(self.lexicon), _window(word.box), _at_input_size(fit))


def _window(box: np.ndarray) -> tuple[slice, slice]:
    margins = np.ceil(_MARGINS * (box[3] - box[1])).astype(int)
    left, top, right, bottom = (box + np.concatenate([-margins, margins])).clip(0).tolist()
    return np.s_[top:bottom, left:right]


def _at_input_size(fit: Segmentation) -> np.ndarray:
    return fit.mask.numpy() if fit.mask.shape == fit.size else resample(fit.soft_mask.numpy(), fit.size) > 0.5
