"""The paper's lighting steps (section IV-A): a random start, and the fit to fixed labels and blur."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from irseg.batch import constant
from irseg.errors import require
from irseg.optim import LevenbergMarquardt, Separable
from irseg.rendering import Renderer
from irseg.segmentation.base import Fit
from irseg.segmentation.lighting import (
    LightingRange,
    SampleGrid,
    basis,
    to_parameters,
    with_first_lighting,
    with_parameters,
)


@dataclass(frozen=True)
class RandomLighting:
    """Draws θ_N uniformly. All images get the same draw, so a result does not depend on its place in a batch."""

    within: LightingRange
    seed: int = 0

    def __call__(self, fit: Fit, renderer: Renderer) -> Fit:
        generator = torch.Generator().manual_seed(self.seed)
        draw = constant(torch.rand(5, generator=generator, dtype=torch.float32).tolist(), fit.images)
        params = torch.lerp(*self.within.corners(draw), draw).expand(len(fit.images), -1)
        return with_first_lighting(fit, renderer, params)


@dataclass(frozen=True)
class LightingFit:
    """Solves the colours by least squares (equation 16), then light and shininess by Levenberg-Marquardt.

    Shading is smooth, so `G * (T A)` is taken as `(G * T) A`, and a sparse grid of pixels is enough.

    Attributes:
        within: the bounds of the light and the exponents.
        stride: use every stride-th pixel in each direction.
        ridge: see `ridge_lstsq`.
        hold_colors: keep the colours fixed while the light moves, instead of solving them at every step.
    """

    solver: LevenbergMarquardt
    within: LightingRange
    stride: int = 3
    ridge: float = 1e-6
    hold_colors: bool = True

    def __post_init__(self) -> None:
        require(self.stride >= 1 and self.ridge > 0, "the lighting fit's stride and ridge must be positive")

    def __call__(self, fit: Fit, renderer: Renderer) -> Fit:
        data = self.samples(fit, renderer)
        params, colors = self.solve(renderer, to_parameters(fit), data)
        scene = replace(with_parameters(fit, params), colors=colors.unflatten(1, (2, -1)), light_is_known=None)
        return replace(fit, scene=scene)

    def solve(self, renderer: Renderer, start: Tensor, data: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """θ_N (B, 5) and the colours (B, 2K, C) that fit `samples`."""
        model, bounds = Separable(partial(basis, renderer), self.ridge), self.within.corners(start)
        if self.hold_colors:
            colors = model.coefficients(start[..., None], *data)
            return self.solver(model.fixed_residual, start, [colors, *data], bounds).params, colors
        params = self.solver(model.residual, start, data, bounds, model.linearize).params
        return params, model.coefficients(params[..., None], *data)

    def samples(self, fit: Fit, renderer: Renderer) -> list[Tensor]:
        """What `solve` fits: x, y, the layers' coverage and the observed colours on the sparse grid."""
        grid = SampleGrid(fit, self.stride)
        text = grid.sample(renderer.blur(fit.scene, fit.pixel_size)(fit.labels))
        return [grid.x, grid.y, torch.cat([1 - text, text], 1), grid.sample(fit.images)]
