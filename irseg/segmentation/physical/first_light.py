"""Where a physical fit starts from."""

import math
from dataclasses import dataclass

import torch

from irseg.errors import require
from irseg.rendering import Renderer
from irseg.segmentation.base import Fit
from irseg.segmentation.lighting import SampleGrid, with_first_lighting

_START_STRIDE = 4


@dataclass(frozen=True)
class LightOverBrightest:
    """Starts the light above the centre of the background's brighter part, which saves the solver most of its steps.

    Attributes:
        height: in units of the image's longer side.
    """

    height: float
    shininess: float

    def __post_init__(self) -> None:
        require(min(self.height, self.shininess) > 0, "the first height and shininess must be positive")

    def __call__(self, fit: Fit, renderer: Renderer) -> Fit:
        grid = SampleGrid(fit, _START_STRIDE)
        brightness, is_background = grid.sample(fit.images).mean(1), grid.sample(fit.scores)[:, 0] <= 0
        mean = (brightness * is_background).sum(1, keepdim=True) / is_background.sum(1, keepdim=True).clamp(min=1)
        weights = ((brightness - mean).relu() * is_background).square() + 1e-9
        x, y = ((weights * axis).sum(1) / weights.sum(1) for axis in (grid.x, grid.y))
        logarithms = (torch.full_like(x, math.log(value)) for value in (self.height, self.shininess, self.shininess))
        return with_first_lighting(fit, renderer, torch.stack([x, y, *logarithms], 1))
