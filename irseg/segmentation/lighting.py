"""The lighting steps of the EM loop (section IV-A): a start, and the fit to fixed labels and blur."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from irseg.batch import constant
from irseg.errors import require
from irseg.optim import LevenbergMarquardt, Separable
from irseg.rendering import Renderer, Scene
from irseg.rendering.renderer import pixel_centers
from irseg.segmentation.base import Fit, frame

_START_STRIDE = 4


@dataclass(frozen=True)
class LightingRange:
    """A box of lights and exponents. Lengths are in units of the image's longer side, from its centre.

    Attributes:
        reach: the largest offset of the light in x and in y.
        height: the light's lowest and highest position.
        shininess: the smallest and the largest exponent.
    """

    reach: float
    height: Sequence[float]
    shininess: Sequence[float]

    def __post_init__(self) -> None:
        require(self.reach >= 0, f"reach cannot be negative, as {self.reach} is")
        for name, span in (("height", self.height), ("shininess", self.shininess)):
            require(len(span) == 2 and 0 < span[0] <= span[1], f"{name} must be [low, high] and positive, not {span}")

    def corners(self, like: Tensor) -> tuple[Tensor, Tensor]:
        """The lowest and the highest parameters, as `to_parameters` orders them."""
        lower, upper = (
            constant([reach, reach, math.log(height), math.log(shininess), math.log(shininess)], like)
            for reach, height, shininess in zip((-self.reach, self.reach), self.height, self.shininess, strict=True)
        )
        return lower, upper


def to_parameters(fit: Fit) -> Tensor:
    """θ_N as (B, 5) numbers of similar scale: the light's x, y and log height, and the two log exponents."""
    center, unit = frame(fit.images, fit.pixel_size)
    position, height = fit.scene.light.split([2, 1], 1)
    return torch.cat([(position - center) / unit, (height / unit).log(), fit.scene.shininess.log()], 1)


def with_parameters(fit: Fit, params: Tensor) -> Scene:
    """The fit's scene with θ_N replaced."""
    center, unit = frame(fit.images, fit.pixel_size)
    light = torch.cat([center + unit * params[:, :2], unit * params[:, 2:3].exp()], 1)
    return replace(fit.scene, light=light, shininess=params[:, 3:].exp())


@dataclass(frozen=True)
class RandomLighting:
    """Draws θ_N uniformly. All images get the same draw, so a result does not depend on its place in a batch."""

    within: LightingRange
    seed: int = 0

    def __call__(self, fit: Fit, renderer: Renderer) -> Fit:
        draw = torch.rand(5, generator=torch.Generator().manual_seed(self.seed)).to(fit.images)
        params = torch.lerp(*self.within.corners(draw), draw).expand(len(fit.images), -1)
        return _started(fit, renderer, params)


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
        return _started(fit, renderer, torch.stack([x, y, *logarithms], 1))


def _started(fit: Fit, renderer: Renderer, params: Tensor) -> Fit:
    # The colours are solved in closed form before they are first used.
    colors = fit.images.new_zeros(len(fit.images), 2, len(renderer.shading.terms), fit.images.shape[1])
    return replace(fit, scene=replace(with_parameters(fit, params), colors=colors))


class SampleGrid:
    """Every stride-th pixel in each direction. `x` and `y` (B, N) are in the units of `to_parameters`."""

    def __init__(self, fit: Fit, stride: int) -> None:
        size = fit.images.shape[2:]
        self._stride = min(stride, max(1, min(size) // 4))
        center, unit = frame(fit.images, fit.pixel_size)
        x, y = map(self.sample, torch.broadcast_tensors(*pixel_centers(size, fit.pixel_size)))
        self.x, self.y = (x - center[:, :1]) / unit, (y - center[:, 1:]) / unit

    def sample(self, planes: Tensor) -> Tensor:
        """(..., N) values of (..., H, W) planes."""
        return planes[..., self._stride // 2 :: self._stride, self._stride // 2 :: self._stride].flatten(-2)


def basis(renderer: Renderer, params: Tensor, x: Tensor, y: Tensor, coverage: Tensor) -> Tensor:
    """The columns of B in equation 16, (B, 2K, N), at N points that each layer covers by `coverage` (B, 2, N)."""
    position, logarithms = params.split([2, 3], 1)
    height, shininess = logarithms.exp().split([1, 2], 1)
    return (renderer.geometry(x, y, torch.cat([position, height], 1), shininess) * coverage[:, :, None]).flatten(1, 2)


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
        return replace(fit, scene=replace(with_parameters(fit, params), colors=colors.unflatten(1, (2, -1))))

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
