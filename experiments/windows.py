"""`experiment=windows`: the sliding window as a classifier of text, and its cost beside that of GETS."""

from collections.abc import Sequence
from statistics import fmean

import cv2
import numpy as np
import torch
from sklearn.metrics import average_precision_score
from torch import Tensor
from torch.nn.functional import cross_entropy

from irseg import settings
from irseg.data.photos import LabelledPhoto
from irseg.errors import require
from irseg.gets.edges import adaptive_threshold, edge_pixels, haar_differences
from irseg.gets.windows import SIDE, WindowNetwork, trace_reads, window_reads
from irseg.imaging.boxes import intersections
from irseg.imaging.resampling import resample
from irseg.synthesis.patterns import log_uniform

from .runner.runs import Run
from .timing.conditions import milliseconds_each, one_thread
from .training.draws import Example
from .training.loop import Trainer
from .training.trace_classifiers import confusion
from .training.trace_examples import training_and_test

_PAPERS_FRAME = 384, 512
_PHOTO_SIDE = 640
_TRIES = 100


class Windows:
    """Draws squares that a word's height fills, and as many squares that touch no word."""

    def __init__(self, photos: Sequence[LabelledPhoto]) -> None:
        self.photos = [(cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY), photo.boxes) for photo in photos]
        self.words = [(grey, box) for grey, boxes in self.photos for box in boxes if (box[2:] - box[:2]).min() >= 4]
        require(bool(self.words), "the photos need word boxes, both in their first four fifths and in the rest")

    def draw(self, random: np.random.Generator) -> Example:
        is_text = random.random() < 0.5
        grey, center, side = self._word(random) if is_text else self._background(random)
        window = resample(cv2.getRectSubPix(grey, (round(side),) * 2, center.tolist()), (SIDE, SIDE))
        return torch.from_numpy(window), torch.tensor(int(is_text))

    def _word(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
        grey, (left, top, right, bottom) = self.words[int(random.integers(len(self.words)))]
        inset, height = min(bottom - top, right - left) / 2, bottom - top
        x, y = left + inset + random.random() * (right - left - 2 * inset), top + height * random.uniform(0.4, 0.6)
        return grey, np.minimum([x, y], np.subtract(grey.shape[::-1], 1)), height * log_uniform(random, 1, 1.6)

    def _background(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
        for _ in range(_TRIES):
            grey, boxes = self.photos[int(random.integers(len(self.photos)))]
            center, side = random.random(2) * np.subtract(grey.shape[::-1], 1), log_uniform(random, 12, 120)
            if not intersections(np.concatenate([center - side / 2, center + side / 2])[None], boxes).any():
                break
        return grey, center, side


def run(run: Run, scored: int, frames: int, strides: Sequence[int], trainer: Trainer) -> dict[str, float]:
    require(scored >= 20 and min([frames, *strides]) >= 1, "scored must be at least 20; frames and strides positive")
    source, test = training_and_test(run.config.data)
    photos = [photo.within(_PHOTO_SIDE) for photo in source]
    if test is not None:
        held_out = [photo.within(_PHOTO_SIDE) for photo in test]
    else:
        photos, held_out = photos[: 4 * len(photos) // 5], photos[4 * len(photos) // 5 :]
    network, random, unseen = WindowNetwork(2), np.random.default_rng([run.config.seed, 0]), Windows(held_out)

    def loss(windows: Tensor, is_text: Tensor) -> Tensor:
        is_inverted = torch.rand(len(windows), 1, 1).to(windows.device) < 0.5
        return cross_entropy(network(torch.where(is_inverted, ~windows, windows) / 255), is_text, reduction="sum")

    metrics = trainer.train(run, network, "windows", Windows(photos).draw, loss, dict)
    windows, is_text = map(torch.stack, zip(*(unseen.draw(random) for _ in range(scored)), strict=True))
    scores, truth = network(windows.to(run.device) / 255).diff()[:, 0].detach().cpu().numpy(), is_text.numpy() > 0
    metrics["balanced_accuracy"] = confusion(truth, scores)["balanced_accuracy"]
    metrics["average_precision"] = 100 * average_precision_score(truth, scores)
    shown = [resample(photo.pixels, _PAPERS_FRAME) for photo in held_out]
    return metrics | _costs(network.cpu(), shown, frames, strides)


def _costs(network: WindowNetwork, frames: list[np.ndarray], timed: int, strides: Sequence[int]) -> dict[str, float]:
    """At one scale, on one thread of the CPU. The window's time does not depend on the frame, so a few are enough."""
    detector = settings.build(settings.compose("detect", ["detector=paper"]).detector)
    greys, tracer = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames], detector.tracer
    edges = (edge_pixels(*haar_differences(adaptive_threshold(g, tracer.radius)), tracer.threshold) for g in greys)
    reads = {"GETS": trace_reads(fmean(is_edge.mean() for is_edge in edges))}
    with one_thread():
        times = {"GETS": milliseconds_each(detector.classify, frames)}
        for stride in strides:
            name, few = f"window, stride {stride}", [(torch.from_numpy(grey) / 255, stride) for grey in greys[:timed]]
            reads[name], times[name] = window_reads(stride), milliseconds_each(lambda job: network.slide(*job), few)
    return {
        f"cost/{name}/{column}": value
        for name in reads
        for column, value in {
            "reads_per_pixel": reads[name],
            "reads_of_gets": reads[name] / reads["GETS"],
            "milliseconds": times[name],
            "time_of_gets": times[name] / times["GETS"],
        }.items()
    }
