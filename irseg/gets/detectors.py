"""The detectors that stand on edge traces."""

from typing import Self

import cv2
import numpy as np
import torch

from irseg.detection.base import Detector
from irseg.gets.classifiers import Svm
from irseg.gets.edges import EdgeTracer, Traces
from irseg.gets.features import Tracer, describe_pyramid
from irseg.gets.grouping import group_into_words, neighbor_pairs
from irseg.gets.network import TraceNetwork
from irseg.imaging.boxes import enclosing
from irseg.weights import frozen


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
        with torch.autocast(self.device.type, enabled=False):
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
        with torch.autocast(self.device.type, enabled=False):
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
