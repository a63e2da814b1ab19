"""The scene steps of `joint`: a start, and then light, shininess, colours and blur, fitted together."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import pad

from irseg.batch import constant
from irseg.errors import require
from irseg.optim import LevenbergMarquardt, Separable
from irseg.rendering import Renderer
from irseg.segmentation.base import Fit
from irseg.segmentation.joint.fitted_blur import MAX_FITTED_SIGMA
from irseg.segmentation.joint.robustness import Robustness
from irseg.segmentation.lighting import (
    LightingRange,
    SampleGrid,
    basis,
    to_parameters,
    with_first_lighting,
    with_parameters,
)

_START_STRIDE = 4
_LIGHTING_PARAMETERS = 5
# One step may change the blur's covariance by these multiples of its present size, within which the model holds.
_WIDEN, _NARROW, _ELONGATE = 2.0, -0.9, 0.6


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


def _basis(
    renderer: Renderer, params: Tensor, x: Tensor, y: Tensor, text: Tensor, slopes: Tensor, weights: Tensor
) -> Tensor:
    lighting, changes = params.split([_LIGHTING_PARAMETERS, slopes.shape[1]], 1)
    text = (text + (changes * slopes).sum(1, keepdim=True)) * weights
    return basis(renderer, lighting, x, y, torch.cat([weights - text, text], 1))


@dataclass(frozen=True)
class LightingAndBlurFit:
    """Weighted Levenberg-Marquardt over θ_N and the blur's covariance Σ, with the colours solved at every step.

    A Gaussian blur obeys the heat equation, `∂(G * t)/∂Σ = ½ ∇∇ᵀ (G * t)`. So near the present Σ the blurred labels
    are linear in its change, with their own second differences as slopes, and the solver never has to blur.

    Attributes:
        blur: `oriented` also fits a streak, for motion blur; `fixed` keeps the blur that the search started with.
        sharpness: scales the logits, as a soft label would otherwise explain part of the blur away.
        rounds: each blurs the labels anew, weighs the pixels by their residuals, and runs the solver.
        stride: use every stride-th pixel in each direction.
    """

    solver: LevenbergMarquardt
    within: LightingRange
    robustness: Robustness
    rounds: int
    blur: Literal["fixed", "round", "oriented"]
    sharpness: float
    stride: int
    ridge: float

    def __post_init__(self) -> None:
        require(
            min(self.rounds, self.stride, self.ridge, self.sharpness) > 0,
            "rounds, stride, ridge and sharpness must be positive",
        )

    @property
    def max_sigma(self) -> float:
        return MAX_FITTED_SIGMA

    def __call__(self, fit: Fit, renderer: Renderer) -> Fit:
        grid = SampleGrid(fit, self.stride)
        labels, pixels = (self.sharpness * fit.soft_logits()).sigmoid(), grid.sample(fit.images)
        for _ in range(self.rounds):
            fit = self._round(fit, renderer, grid, labels, pixels)
        return fit

    def _round(self, fit: Fit, renderer: Renderer, grid: SampleGrid, labels: Tensor, pixels: Tensor) -> Fit:
        text = renderer.blur(fit.scene, fit.pixel_size)(labels)
        covariance = fit.scene.covariance()
        unit = covariance[:, :2].mean(1, keepdim=True) + 0.5 * fit.pixel_size.prod(1, keepdim=True)
        count = {"fixed": 0, "round": 1, "oriented": 3}[self.blur]
        slopes = (unit[..., None] * _slopes(text, grid, fit.pixel_size))[:, :count]
        model, start = Separable(partial(_basis, renderer), self.ridge), pad(to_parameters(fit), (0, count))
        data = [grid.x, grid.y, grid.sample(text), slopes]
        weights = self.robustness.exposure_weights(pixels).sqrt()
        residual = model.residual(start[..., None], *data, weights, pixels * weights)[..., : pixels.shape[2]]
        predicted = pixels + residual / weights
        pixels = self.robustness.unclip(pixels, predicted)
        squares = (predicted - pixels).square().sum(1, keepdim=True)
        weights = weights * self.robustness.weights(squares, squares).sqrt()
        data += [weights, pixels * weights]

        lower, upper = self.within.corners(start)
        lower = torch.cat([lower, constant([_NARROW, -_ELONGATE, -_ELONGATE][:count], start)])
        upper = torch.cat([upper, constant([_WIDEN, _ELONGATE, _ELONGATE][:count], start)])
        params = self.solver(model.residual, start, data, (lower, upper), model.linearize).params
        colors = model.coefficients(params[..., None], *data).unflatten(1, (2, -1))

        size, stretch, skew = (unit * pad(params[:, _LIGHTING_PARAMETERS:], (0, 3 - count))).unbind(1)
        covariance = covariance + torch.stack([size + stretch, size - stretch, skew], 1)
        scene = replace(with_parameters(fit, params[:, :_LIGHTING_PARAMETERS]), colors=colors)
        scene = scene.with_covariance(covariance, MAX_FITTED_SIGMA * fit.pixel_size.amin(1))
        return replace(fit, scene=scene if self.blur == "oriented" else replace(scene, streak=None), sharp=None)


def _slopes(text: Tensor, grid: SampleGrid, pixel_size: Tensor) -> Tensor:
    """(B, 3, N) derivatives of the blurred labels by Σxx + Σyy, by Σxx − Σyy and by Σxy, in input pixels."""
    padded = pad(text, (1, 1, 1, 1), mode="replicate")
    height, width = text.shape[2:]
    at = [
        [grid.sample(padded[..., row : row + height, column : column + width]) for column in range(3)]
        for row in range(3)
    ]
    across, down = pixel_size[:, :, None, None].unbind(1)
    xx = (at[1][0] + at[1][2] - 2 * at[1][1]) / (2 * across**2)
    yy = (at[0][1] + at[2][1] - 2 * at[1][1]) / (2 * down**2)
    xy = (at[0][0] + at[2][2] - at[0][2] - at[2][0]) / (4 * across * down)
    return torch.cat([xx + yy, xx - yy, xy], 1)
