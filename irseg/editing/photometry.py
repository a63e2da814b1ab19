"""Refits a segmenter's scene for editing, where the parts have to be right and not only their sum."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from irseg.editing.shapes import coverage
from irseg.errors import require
from irseg.optim import LevenbergMarquardt, cauchy_weights
from irseg.rendering import Phong, Renderer, Scene
from irseg.rendering.blur import blurred
from irseg.segmentation.base import Fit, flat_fit
from irseg.segmentation.joint.lighting import LightOverBrightest
from irseg.segmentation.lighting import LightingRange, SampleGrid, basis, to_parameters, with_parameters

RENDERER = Renderer(Phong(ambient=True))
_SAMPLES = 2500
_OFFSETS = np.linspace(-0.03, 0.02, 11)
_SIGMAS = np.concatenate([[0], np.geomspace(0.004, 0.2, 24)])


def edges_that_fit(seen: np.ndarray, distance: np.ndarray, height: float) -> tuple[float, float]:
    """How far a shape's outline has to move outward, and the σ under which it then looks most like `seen`.

    Args:
        seen: (h, w) how much like the text's colour each pixel is. σ is in its pixels.
        distance: the shape's signed distance at any size. The move and the text's `height` are in its pixels.
    """
    zoom, centered = len(seen) / len(distance), (seen - seen.mean()).ravel()

    def likeness(plane: np.ndarray) -> float:
        return float(plane.ravel() @ centered / (plane.std() + 1e-6))

    offset = sigma = 0.0
    for turn in range(3):
        if turn:
            sharp = {step: coverage(distance + np.float32(step), seen.shape) for step in height * _OFFSETS}
            offset = max(sharp, key=lambda step: likeness(blurred(sharp[step], sigma)))
        labels = coverage(distance + np.float32(offset), seen.shape)
        sigma = max(zoom * height * _SIGMAS, key=lambda option: likeness(blurred(labels, option)))
    return float(offset), float(sigma)


def _colors(params: Tensor) -> Tensor:
    """(B, 2, 3, 3, N) colours by material, term and channel, from the last nine of the parameters (B, 14, N)."""
    albedo, gloss, directed = params[:, 5:11].unflatten(1, (2, 3)), params[:, 11:13, None], params[:, 13:, None]
    return torch.stack([directed * albedo, gloss.expand_as(albedo), (1 - directed) * albedo], 2)


def _residual(stiffness: float, params: Tensor, x: Tensor, y: Tensor, *data: Tensor) -> Tensor:
    shares, pixels, weights = data
    predicted = (basis(RENDERER, params[:, :5], x, y, shares)[:, :, None] * _colors(params).flatten(1, 2)).sum(1)
    # Without this, an evenly lit sign could as well be one wide highlight.
    gloss = (stiffness * params[:, 11:13].sum(1, keepdim=True)).expand(-1, 1, x.shape[1])
    return torch.cat([(predicted - pixels) * weights, gloss], 1)


@dataclass(frozen=True)
class PhysicalRefit:
    """Fits 14 numbers: the light, two exponents, two surface colours, two strengths of a white highlight, and the share
    of the light that is not ambient. No term can be negative or change the hue, as those of the free fit can.

    Attributes:
        stiffness: what a highlight costs, as an error at every pixel for each unit of its strength.
    """

    solver: LevenbergMarquardt
    within: LightingRange
    stiffness: float

    def __post_init__(self) -> None:
        require(self.stiffness >= 0, f"stiffness cannot be negative, as {self.stiffness} is")

    def __call__(self, image: Tensor, labels: Tensor, sigma: Tensor, pixel_size: Tensor) -> Scene:
        """The scene of a (1, 3, h, w) image, for its sharp labels and its (1,) blur in input pixels."""
        flat = flat_fit(image, pixel_size, labels - 0.5)
        fit: Fit = LightOverBrightest(0.7, 40)(flat, RENDERER)
        fit = replace(fit, scene=replace(fit.scene, sigma=sigma))
        grid = SampleGrid(fit, max(1, round((labels.numel() / _SAMPLES) ** 0.5)))
        text, pixels = grid.sample(RENDERER.blur(fit.scene, pixel_size)(labels)), grid.sample(image)
        data = [grid.x, grid.y, torch.cat([1 - text, text], 1), pixels]
        start = [to_parameters(fit), flat.scene.colors.flatten(1), image.new_tensor([[0.02, 0.02, 0.3]])]
        params, weights, (low, high) = torch.cat(start, 1), torch.ones_like(text), self.within.corners(image)
        bounds = torch.cat([low, low.new_zeros(9)]), torch.cat([high, low.new_tensor([1.5] * 8 + [1])])
        residual = partial(_residual, self.stiffness)
        for _ in range(2):
            params = self.solver(residual, params, [*data, weights], bounds).params
            errors = residual(params[..., None], *data, torch.ones_like(text))[:, :3].norm(dim=1, keepdim=True)
            weights = cauchy_weights(errors.square(), 2 * errors.mean() + 1e-4).sqrt()
        return replace(with_parameters(fit, params[:, :5]), colors=_colors(params[..., None])[..., 0])
