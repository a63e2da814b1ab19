"""`experiment=solver`: our Levenberg-Marquardt against SciPy's `least_squares` on each word's first lighting fit."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.optimize import least_squares

from irseg import settings
from irseg.data.words import WordSet
from irseg.errors import require
from irseg.imaging.resampling import resize
from irseg.optim import LevenbergMarquardt
from irseg.segmentation.base import flat_fit
from irseg.segmentation.lighting import to_parameters
from irseg.segmentation.paper.lighting import LightingFit

from .runner.runs import Run
from .timing.conditions import one_thread


def numpy_residual(
    step: LightingFit, start: np.ndarray, x: np.ndarray, y: np.ndarray, coverage: np.ndarray, pixels: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """One word's residual, written for SciPy in NumPy, as torch's cost per call would handicap it."""
    penalty = step.ridge * len(x)

    def basis(params: np.ndarray) -> np.ndarray:
        log_cosine = -0.5 * np.log1p(((x - params[0]) ** 2 + (y - params[1]) ** 2) * np.exp(-2 * params[2]))
        diffuse, specular = np.exp(3 * log_cosine), np.exp((np.exp(params[3:, None]) + 2) * log_cosine)
        return np.concatenate([coverage * diffuse, coverage * specular])

    def colors(columns: np.ndarray) -> np.ndarray:
        return np.linalg.solve(columns @ columns.T + penalty * np.eye(4), columns @ pixels.T).T

    held = colors(basis(start))

    def residual(params: np.ndarray) -> np.ndarray:
        columns = basis(params)
        if step.hold_colors:
            return (held @ columns - pixels).ravel()
        best = colors(columns)
        return np.concatenate([best @ columns - pixels, penalty**0.5 * best], 1).ravel()

    return residual


def run(run: Run, size: Sequence[int], solver: LevenbergMarquardt) -> dict[str, float]:
    method, words = settings.build(run.config.segmenter), settings.build(run.config.data)
    errors, metrics = compare_with_scipy(method, words, size, solver)
    run.save_items({"error": error, "scipy_error": scipy_error} for error, scipy_error in errors)
    return metrics


def compare_with_scipy(
    method: Any, words: WordSet, size: Sequence[int], solver: LevenbergMarquardt
) -> tuple[np.ndarray, dict[str, float]]:
    """Each word's final error with our solver and with SciPy's, and the metrics. Both run on one thread of the CPU."""
    is_paper = isinstance(getattr(method, "lighting", None), LightingFit)
    require(
        is_paper and method.renderer.shading.terms == ("diffuse", "specular"),
        "experiment=solver needs segmenter=paper, with its own shading",
    )
    step = replace(method.lighting, solver=solver)
    images = torch.stack([resize(word.image, tuple(size)) for word in words])
    fit = method.first_lighting(
        flat_fit(images, images.new_ones(len(images), 2), method.start(images)), method.renderer
    )
    start, data = to_parameters(fit), step.samples(fit, method.renderer)
    starts = start.double().numpy()
    residuals = [numpy_residual(step, starts[i], *(t[i].double().numpy() for t in data)) for i in range(len(start))]
    bounds = [corner.numpy() for corner in step.within.corners(start.double())]

    with one_thread():
        step.solve(method.renderer, start[:2], [tensor[:2] for tensor in data])
        began = time.perf_counter()
        ours = step.solve(method.renderer, start, data)[0].double().numpy()
        between = time.perf_counter()
        theirs = [least_squares(residual, x, bounds=bounds).x for residual, x in zip(residuals, starts, strict=True)]
        ended = time.perf_counter()

    errors = np.array([[np.sum(f(x) ** 2) for x in pair] for f, *pair in zip(residuals, ours, theirs, strict=True)])
    return errors, {
        "words": len(errors),
        "seconds": between - began,
        "scipy_seconds": ended - between,
        "speed_up": (ended - between) / (between - began),
        "median_error_percent_of_scipy": 100 * float(np.median(errors[:, 0]) / np.median(errors[:, 1])),
        "percent_no_worse_than_scipy_plus_1_percent": 100 * float(np.mean(errors[:, 0] <= 1.01 * errors[:, 1])),
    }
