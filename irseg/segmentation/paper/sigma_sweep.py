"""The search for σ around the EM iterations (sections IV-C and IV-D)."""

from dataclasses import dataclass, replace

import torch

from irseg.errors import require
from irseg.rendering import Renderer
from irseg.segmentation.base import Fit, Iterate


@dataclass(frozen=True)
class SigmaSweep:
    """Raises σ from 0 in even steps, each started from the last, and returns the fit with the lowest error.

    Attributes:
        sharp_iterations: EM iterations at σ = 0.
        iterations: EM iterations at each later σ.
        step: the distance between two σ, in working pixels.
        max_sigma: the last σ, in working pixels; 0 switches the blur off.
        stop_on_rise: stop for an image as soon as its error rises.
    """

    sharp_iterations: int = 10
    iterations: int = 3
    step: float = 1.0
    max_sigma: float = 10.0
    stop_on_rise: bool = True

    def __post_init__(self) -> None:
        require(min(self.sharp_iterations, self.iterations) >= 1, "the sweep needs at least one iteration at each σ")
        require(self.step > 0 and self.max_sigma >= 0, "the sweep's step must be positive, and max_sigma not negative")

    def __call__(self, fit: Fit, renderer: Renderer, iterate: Iterate) -> Fit:
        best = fit = iterate(fit, self.sharp_iterations)
        lowest = fit.error(renderer)
        rows = torch.arange(len(lowest), device=lowest.device)
        for level in range(1, int(self.max_sigma / self.step + 1e-6) + 1):
            scene = replace(fit.scene, sigma=level * self.step * fit.pixel_size[:, 1])
            fit = iterate(replace(fit, scene=scene, sharp=None), self.iterations)
            error = fit.error(renderer)
            # The sweep's one wait for a GPU at each σ.
            (fell,) = (error < lowest[rows]).nonzero(as_tuple=True)
            best = best.with_items(rows[fell], fit[fell])
            lowest[rows[fell]] = error[fell]
            if self.stop_on_rise:
                fit, rows = fit[fell], rows[fell]
            if len(rows) == 0:
                break
        return best
