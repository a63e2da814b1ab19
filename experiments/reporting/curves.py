"""Curves for TensorBoard."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from irseg.segmentation.base import Fit, Segmenter
from irseg.segmentation.pipeline import Pipeline

_BINS = 5


def log_errors(board: SummaryWriter, segmenter: Segmenter, device: torch.device, images: Sequence[Tensor]) -> None:
    """The mean squared error of the re-rendering after each iteration, and at the end of each σ.

    A word that has stopped keeps its last error, so every point is a mean over the same words.
    """
    traces: dict[int, list[tuple[float, float]]] = defaultdict(list)

    def watch(fit: Fit) -> None:
        sigmas, errors = (fit.scene.sigma / fit.pixel_size[:, 1]).tolist(), fit.error(segmenter.renderer).tolist()
        for index, sigma, error in zip(fit.index.tolist(), sigmas, errors, strict=True):
            traces[index].append((round(sigma, 1), error))

    list(Pipeline(segmenter, device, watch=watch)(images))
    for step in range(max(map(len, traces.values()), default=0)):
        errors = (trace[min(step, len(trace) - 1)][1] for trace in traces.values())
        board.add_scalar("error/per_iteration", fmean(errors), step + 1)
    for level in sorted({sigma for trace in traces.values() for sigma, _ in trace}):
        errors = (next((e for sigma, e in reversed(trace) if sigma <= level), trace[0][1]) for trace in traces.values())
        board.add_scalar("error/per_tenth_of_sigma", fmean(errors), round(10 * level))


def log_f_against(board: SummaryWriter, items: Sequence[Mapping[str, Any]], key: str, label: str) -> None:
    """Mean pixel F in five even bins of `key`: as a plot, and as scalars, which TensorBoard overlays across runs."""
    causes, scores = (np.array([item[name] for item in items]) for name in (key, "f"))
    edges = np.histogram_bin_edges(causes, _BINS)
    bins = np.digitize(causes, edges[1:-1])
    curve = [(causes[bins == number].mean(), scores[bins == number].mean()) for number in np.unique(bins)]
    for cause, score in curve:
        board.add_scalar(f"f/per_hundredth_of_{key}", score, round(100 * cause))
    figure = Figure(figsize=(5, 3.5))
    axes = figure.add_axes((0.13, 0.14, 0.84, 0.77))  # A layout engine would take longer than the drawing.
    axes.scatter(causes, scores, s=6, alpha=0.3)
    axes.plot(*zip(*curve, strict=True), "o-", color="black")
    axes.set(xlabel=label, ylabel="pixel F", ylim=(0, 102), title="Synthetic words")
    board.add_figure(f"f/against_{key}", figure, close=False)
