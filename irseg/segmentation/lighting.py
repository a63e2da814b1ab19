"""What every lighting step shares: the parameters θ_N, their bounds, and the columns of equation 16."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from irseg.batch import constant
from irseg.errors import require
from irseg.rendering import Renderer, Scene
from irseg.rendering.renderer import pixel_centers
from irseg.segmentation.base import Fit, frame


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


def with_first_lighting(fit: Fit, renderer: Renderer, params: Tensor) -> Fit:
    """The fit with θ_N, and colours of the right shape. They are solved in closed form before they are first used."""
    colors = fit.images.new_zeros(len(fit.images), 2, len(renderer.shading.terms), fit.images.shape[1])
    return replace(fit, scene=replace(with_parameters(fit, params), colors=colors))


class SampleGrid:
    """Every stride-th pixel in each direction. `lines` selects them along either axis, and `x` and `y` (B, N) are in
    the units of `to_parameters`."""

    def __init__(self, fit: Fit, stride: int) -> None:
        size = fit.images.shape[2:]
        stride = min(stride, max(1, min(size) // 4))
        self.lines = slice(stride // 2, None, stride)
        center, unit = frame(fit.images, fit.pixel_size)
        x, y = map(self.sample, torch.broadcast_tensors(*pixel_centers(size, fit.pixel_size)))
        self.x, self.y = (x - center[:, :1]) / unit, (y - center[:, 1:]) / unit

    def sample(self, planes: Tensor) -> Tensor:
        """(..., N) values of (..., H, W) planes."""
        return planes[..., self.lines, self.lines].flatten(-2)


def basis(renderer: Renderer, params: Tensor, x: Tensor, y: Tensor, coverage: Tensor) -> Tensor:
    """The columns of B in equation 16, (B, 2K, N), at N points that each layer covers by `coverage` (B, 2, N)."""
    position, logarithms = params.split_with_sizes([2, 3], 1)
    height, shininess = logarithms.exp().split_with_sizes([1, 2], 1)
    return (renderer.geometry(x, y, torch.cat([position, height], 1), shininess) * coverage[:, :, None]).flatten(1, 2)
