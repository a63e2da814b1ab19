"""From a photograph to word boxes."""

from typing import Self

import cv2
import numpy as np
import torch

from irseg.boxes import enclosing
from irseg.data.photos import limited
from irseg.errors import require
from irseg.gets.classifiers import Svm
from irseg.gets.edges import EdgeTracer, Traces
from irseg.gets.features import Tracer, describe_pyramid
from irseg.gets.grouping import group_into_words, neighbor_pairs, without_overlaps
from irseg.gets.network import TraceNetwork
from irseg.weights import frozen

# Words with a lower score are of no use even to a precision-recall curve.
_LEAST_SCORE = 0.02


class Detector:
    """Finds words in (H, W, 3) uint8 photographs. A subclass defines `propose`.

    Args:
        max_side: a photo with a longer side is reduced to this first.
        threshold: the least score of a word that is reported.
    """

    def __init__(self, max_side: int = 2048, threshold: float = 0.5) -> None:
        require(32 <= max_side <= 16384, f"max_side must be from 32 to 16384, not {max_side}")
        require(0 <= threshold <= 1, f"threshold must be from 0 to 1, not {threshold}")
        self.max_side = max_side
        self.threshold = threshold
        self.device = torch.device("cpu")

    def __call__(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, 4) boxes in whole pixels inside the photo, and their (N,) scores, whatever the threshold."""
        frame = limited(pixels, self.max_side)
        with torch.inference_mode():
            boxes, scores = self.propose(frame)
        extent = np.tile(pixels.shape[1::-1], 2)
        boxes = (boxes * extent / np.tile(frame.shape[1::-1], 2)).round().clip(0, extent).astype(int)
        kept = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(1) & (scores >= min(_LEAST_SCORE, self.threshold)))
        kept = kept[without_overlaps(boxes[kept], scores[kept])]
        return boxes[kept], scores[kept]

    def propose(self, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, 4) boxes as left, top, right and bottom, and (N,) scores from 0 to 1. The boxes may overlap."""
        raise NotImplementedError

    def to(self, device: torch.device) -> Self:
        """Choose where the classifier runs. Tracing is on the CPU."""
        self.device = device
        return self


class NetworkDetector(Detector):
    """Traces at several scales, judged and linked by `TraceNetwork`.

    Args:
        kind: the name of the weights, which are trained for one tracer.
        weights: a file from `experiment=train_detector`; None takes the shipped one.
    """

    def __init__(
        self, tracer: Tracer, kind: str, weights: str | None = None, max_side: int = 2048, threshold: float = 0.5
    ) -> None:
        super().__init__(max_side, threshold)
        self.tracer = tracer
        self.kind = kind
        self.weights = weights
        self.network: TraceNetwork | None = None

    def to(self, device: torch.device) -> Self:
        self.network = frozen(TraceNetwork, self.kind, self.weights, device)
        return super().to(device)

    def propose(self, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        network = self.network or frozen(TraceNetwork, self.kind, self.weights)
        traces = describe_pyramid(frame, self.tracer)
        verdict = network(torch.from_numpy(traces.features).to(self.device), traces.boxes, traces.style)
        boxes, logits = network.words(verdict, traces.boxes)
        return boxes.cpu().numpy(), logits.sigmoid().cpu().numpy()


class HistogramDetector(Detector):
    """The paper's method: an SVM on each trace's angle histogram. The paper ends there, so rules link the traces.

    Args:
        rotate: start each histogram at its fullest bucket. The weights must have been trained the same way.
        weights: a file from `experiment=gets`; None takes the shipped one.
        word_gap: a gap wider than this share of the letters' height ends a word.
        lowest: the least height of a letter, in the reduced frame's pixels.
    """

    def __init__(
        self,
        tracer: EdgeTracer,
        rotate: bool,
        word_gap: float,
        lowest: int,
        weights: str | None = None,
        max_side: int = 640,
        threshold: float = 0.5,
    ) -> None:
        super().__init__(max_side, threshold)
        self.tracer = tracer
        self.rotate = rotate
        self.word_gap = word_gap
        self.lowest = lowest
        self.weights = weights
        self.svm = frozen(Svm, "svm", weights)

    def to(self, device: torch.device) -> Self:
        self.svm = frozen(Svm, "svm", self.weights, device)
        return super().to(device)

    def classify(self, frame: np.ndarray) -> tuple[Traces, np.ndarray]:
        """The frame's traces, and their scores, which are positive for text."""
        traces = self.tracer(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))
        histograms = torch.from_numpy(traces.histograms(self.rotate)).to(self.device)
        return traces, self.svm(histograms).cpu().numpy()

    def propose(self, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        traces, scores = self.classify(frame)
        boxes = traces.boxes().astype(np.float32)
        width, height = (boxes[:, 2:] - boxes[:, :2]).T
        is_letter = (scores > 0) & (height >= self.lowest) & (height < 0.5 * max(frame.shape)) & (width < 10 * height)
        boxes, scores, height = boxes[is_letter], scores[is_letter], height[is_letter]
        first, second = pairs = neighbor_pairs(boxes)
        is_close = boxes[second, 0] - boxes[first, 2] < self.word_gap * np.maximum(height[first], height[second])
        words = group_into_words(boxes, pairs[:, is_close], np.ones(is_close.sum()))
        around, counts = enclosing(boxes, words), np.bincount(words)
        aspects = (around[:, 2] - around[:, 0]) / (around[:, 3] - around[:, 1])
        # A word has clear traces, and is wider than high.
        clarity = np.bincount(words, np.tanh(scores)) / counts
        return around, clarity * np.tanh(aspects / 2)
