"""The classifiers that `experiment=gets` compares, all on the paper's traces."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as entropy

from irseg.data.photos import LabelledPhoto
from irseg.errors import require
from irseg.gets.classifiers import Kernel, Svm
from irseg.gets.contours import SidedTracer, in_contour_order
from irseg.gets.edges import EdgeTracer
from irseg.gets.features import Described, describe, describe_pyramid
from irseg.gets.network import TraceNetwork

from .draws import Example
from .loop import Trainer
from .optimizer import Optimizer
from .trace_examples import altered, as_one_frame

_FRAMES_PER_STEP = 4
_STEPS_PER_ROUND = 50


class TracedPhoto:
    """A photo's traces, and whether each crosses a line through the text."""

    def __init__(self, photo: LabelledPhoto, tracer: EdgeTracer) -> None:
        self.photo = photo
        self.grey = cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY)
        self.traces = tracer(self.grey)
        self.is_text = self.traces.crossing(photo.lines())

    @functools.cached_property
    def described(self) -> Described:
        """Our features of the very same traces and, after them, of their neighbours: our own traces at every scale."""
        own = describe(self.photo.pixels, self.grey, in_contour_order(self.traces))
        return Described.joined([own, describe_pyramid(self.photo.pixels, SidedTracer())])

    def targets(self, rarity: float) -> np.ndarray:
        """(2, N) whether each of `described` is text, and its weight. A neighbour is if a line runs along its box."""
        left, top, right, bottom = self.described.boxes[self.traces.count :].astype(int).T
        sums = cv2.integral(self.photo.lines().view(np.uint8))
        marked = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        is_text = np.concatenate([self.is_text, marked > 0.7 * (right - left)])
        return np.stack([is_text, np.concatenate([np.where(self.is_text, rarity, 1), np.ones(len(marked))])])


Scorer = Callable[[TracedPhoto], np.ndarray]


@dataclass(frozen=True)
class SvmTraining:
    """Trains one of the paper's SVMs.

    Attributes:
        scale, penalty: see `Svm.fit`.
        traces: the most to train on, half of them text if there are enough. The time grows with their square.
    """

    kernel: Kernel
    scale: float
    penalty: float
    traces: int

    def __post_init__(self) -> None:
        require(min(self.scale, self.penalty) > 0 and self.traces >= 2, "scale, penalty and traces must be positive")

    def fit(self, photos: Sequence[TracedPhoto], rotate: bool, random: np.random.Generator) -> Svm:
        histograms = np.concatenate([photo.traces.histograms(rotate) for photo in photos])
        is_text = np.concatenate([photo.is_text for photo in photos])
        text = random.permutation(np.flatnonzero(is_text))[: self.traces // 2]
        chosen = np.concatenate([text, random.permutation(np.flatnonzero(~is_text))[: self.traces - len(text)]])
        return Svm().fit(histograms[chosen], is_text[chosen], self.kernel, self.scale, self.penalty)


def svm_scorer(svm: Svm, rotate: bool) -> Scorer:
    return lambda photo: svm(torch.from_numpy(photo.traces.histograms(rotate))).numpy()


@dataclass(frozen=True)
class NetworkTraining:
    """Trains the network of `detector=gets` on the paper's traces and labels, with the two classes weighted alike.

    Attributes:
        steps: each is on four photos, every one a fresh altered copy.
    """

    steps: int
    learning_rate: float
    weight_decay: float

    def __post_init__(self) -> None:
        require(self.steps >= 1 and self.learning_rate > 0, "steps and learning_rate must be positive")

    def fit(
        self, photos: Sequence[TracedPhoto], tracer: EdgeTracer, random: np.random.Generator, device: torch.device
    ) -> Scorer:
        torch.manual_seed(seed := int(random.integers(2**31)))
        network = TraceNetwork(any_size=True).to(device)
        share = np.concatenate([photo.is_text for photo in photos]).mean()
        draw = functools.partial(_altered_frames, [photo.photo for photo in photos], tracer, (1 - share) / share)

        def loss(features: Tensor, boxes: Tensor, style: Tensor, targets: Tensor) -> Tensor:
            verdict = network(features[0].float(), boxes[0].cpu().numpy(), style[0].cpu().numpy())
            (is_text, weights), kept = targets[0], verdict.candidates
            alone = entropy(verdict.alone, is_text, weights, reduction="sum")
            return (alone + entropy(verdict.together, is_text[kept], weights[kept], reduction="sum")) / 1000

        rounds = math.ceil(self.steps / _STEPS_PER_ROUND)
        trainer = Trainer(rounds, math.ceil(self.steps / rounds), 1, 1, self.learning_rate, self.weight_decay)
        list(trainer.fit(network, Optimizer(network, self.weight_decay), draw, loss, seed))

        @torch.no_grad()
        def score(photo: TracedPhoto) -> np.ndarray:
            traces = photo.described
            verdict = network(torch.from_numpy(traces.features).to(device), traces.boxes, traces.style)
            return verdict.logits[: photo.traces.count].cpu().numpy()

        return score


def _altered_frames(
    photos: Sequence[LabelledPhoto], tracer: EdgeTracer, rarity: float, random: np.random.Generator
) -> Example:
    drawn = (photos[index] for index in random.integers(len(photos), size=_FRAMES_PER_STEP))
    copies = [TracedPhoto(altered(photo, random, (0.75, 1.3), is_camera_kept=True), tracer) for photo in drawn]
    targets = np.hstack([copy.targets(rarity) for copy in copies], dtype=np.float32)
    return *as_one_frame([copy.described for copy in copies]), torch.from_numpy(targets)


def confusion(is_text: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """The confusion matrix of the scores' signs, with its `rates`."""
    tn, fp, fn, tp = np.bincount(2 * is_text + (scores > 0), minlength=4).tolist()
    return rates(tp, fn, fp, tn)


def rates(tp: int, fn: int, fp: int, tn: int) -> dict[str, float]:
    """The counts and, in percent, what follows from them. The paper calls balanced accuracy weighted success."""
    recall = tp / max(tp + fn, 1)
    shares = {
        "accuracy": (tp + tn) / (tp + fn + fp + tn),
        "balanced_accuracy": (recall + tn / max(tn + fp, 1)) / 2,
        "precision": tp / max(tp + fp, 1),
        "recall": recall,
    }
    return {"tp": tp, "fn": fn, "fp": fp, "tn": tn} | {name: 100 * share for name, share in shares.items()}
