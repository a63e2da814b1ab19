"""Labels under every blur at once, so that the solver can move the blur without ever blurring.

At a pixel, the blurred label is a smooth function of log σ. A polynomial through a few true blurs stands in for it. A
change of the blur's shape follows the heat equation, `∂(G * t)/∂Σ = ½ ∇∇ᵀ (G * t)`, and is taken as linear.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from irseg.batch import fixed_constant
from irseg.rendering import Renderer, Scene
from irseg.rendering.blur import gaussian_kernel, streak_blur
from irseg.rendering.filtering import filter_axis
from irseg.segmentation.lighting import SampleGrid

BlurKind = Literal["fixed", "round", "oriented"]

# In pixels: a kernel of this σ is as good as a single tap.
_SHARP = 0.3
# Up to this parameter the kernel is still that, and σ is given as 0.
_LEAST_BLURRED = -0.95
_NODES = -np.cos(np.linspace(0, np.pi, 7))
_TO_POWERS = tuple(map(tuple, np.linalg.inv(np.vander(_NODES))))
# The exponents and then the factors: of a polynomial's terms, and of its derivative's.
_POWERS = tuple(reversed(range(len(_NODES))))
_POWERS_AND_SLOPES = (_POWERS, (*_POWERS[1:], 0)), ((1,) * len(_POWERS), _POWERS)
# The blur's shape may change by this share of its size, within which the linear model holds.
_MOST_RESHAPING = 0.6


@dataclass(frozen=True, eq=False)
class BlurFamily:
    """The blurs that one run of the solver can reach from a scene's. Their parameters are the log of σ, from −1 to 1,
    and the two of a change of shape: none of those for the kind `fixed`, and only the first for `round`.

    Attributes:
        max_sigma: in the smaller side of a pixel.
    """

    kind: BlurKind
    max_sigma: float
    scene: Scene
    pixel_size: Tensor

    @property
    def count(self) -> int:
        """Of its parameters."""
        return {"fixed": 0, "round": 1, "oriented": 3}[self.kind]

    @property
    def reach(self) -> list[float]:
        """How far from 0 each parameter may go."""
        return [1, _MOST_RESHAPING, _MOST_RESHAPING][: self.count]

    def start(self) -> Tensor:
        """(B, count) parameters of the scene's own blur."""
        sigma = (self.scene.sigma / self.pixel_size.amin(1)).clamp(min=_SHARP)
        return pad(2 * (sigma[:, None] / _SHARP).log() / math.log(self.max_sigma / _SHARP) - 1, (0, 2))[:, : self.count]

    def blurred(self, params: Tensor, scene: Scene) -> Scene:
        """Another scene with the blur of (B, count) parameters."""
        if self.kind == "fixed":
            return scene
        pixel = self.pixel_size.amin(1)
        scene = replace(scene, sigma=torch.where(params[:, 0] > _LEAST_BLURRED, self._sigma(params[:, 0]) * pixel, 0))
        if self.kind == "round":
            return replace(scene, streak=None)
        stretch, skew = (self._size() * params[:, 1:]).unbind(1)
        covariance = replace(scene, streak=self.scene.streak).covariance() + torch.stack([stretch, -stretch, skew], 1)
        return scene.with_covariance(covariance, self.max_sigma * pixel)

    def coefficients(self, labels: Tensor, grid: SampleGrid, renderer: Renderer) -> Tensor:
        """What `coverage` needs of (B, 1, H, W) labels: (B, planes, powers, N)."""
        if self.kind == "fixed":
            return grid.sample(renderer.blur(self.scene, self.pixel_size)(labels))[:, :, None]
        if self.kind == "oriented":
            if self.scene.streak is not None:
                labels = streak_blur(labels, self.scene.streak / self.pixel_size, self.max_sigma)
            labels = torch.cat([labels, self._size()[..., None, None] * _slopes(labels, self.pixel_size)], 1)
        (count, planes), nodes = labels.shape[:2], len(_NODES)
        per_axis = self.pixel_size.amin(1, keepdim=True) / self.pixel_size
        sigmas = per_axis[..., None] * self._sigma(fixed_constant(tuple(_NODES), labels))
        across, down = gaussian_kernel(sigmas.flatten(), self.max_sigma).view(count, 2, nodes, 1, -1).unbind(1)
        offsets = torch.arange(down.shape[3], device=labels.device) - down.shape[3] // 2
        rows, columns = (
            (torch.arange(side, device=labels.device)[grid.lines, None] + offsets).clamp_(0, side - 1)
            for side in labels.shape[2:]
        )
        each = filter_axis(labels, 2, rows.repeat(nodes, 1), down.expand(-1, -1, len(rows), -1).flatten(1, 2))
        each = each.unflatten(2, (nodes, -1)).transpose(1, 2).flatten(0, 1)
        each = filter_axis(each, 3, columns, across.flatten(0, 1)).reshape(count, nodes, -1)
        return (fixed_constant(_TO_POWERS, labels) @ each).unflatten(2, (planes, -1)).transpose(1, 2).contiguous()

    def _sigma(self, param: Tensor) -> Tensor:
        return _SHARP * ((param + 1) * (math.log(self.max_sigma / _SHARP) / 2)).exp()

    def _size(self) -> Tensor:
        """(B, 1) the present blur's mean variance, and at least half a pixel's."""
        return self.scene.covariance()[:, :2].mean(1, keepdim=True) + 0.5 * self.pixel_size.prod(1, keepdim=True)


def coverage(params: Tensor, coefficients: Tensor) -> Tensor:
    """The (B, 1, N) blurred labels for a `BlurFamily`'s parameters, (B, count, N) or (B, count, 1)."""
    if params.shape[1] == 0:
        return coefficients[:, 0]
    size, (planes, *lower) = params if params.shape[1] == 1 else params[:, :1], coefficients.unbind(2)
    for coefficient in lower:
        planes = torch.addcmul(coefficient, planes, size)
    return planes if params.shape[1] == 1 else planes[:, :1] + (planes[:, 1:] * params[:, 1:]).sum(1, keepdim=True)


def coverage_with_slopes(params: Tensor, coefficients: Tensor) -> Tensor:
    """(B, 1 + count, N) `coverage` for (B, count) parameters, and its derivative by each of them."""
    if params.shape[1] == 0:
        return coefficients[:, 0]
    exponents, factors = fixed_constant(_POWERS_AND_SLOPES, params)
    planes = (params[:, :1, None] ** exponents * factors).unsqueeze(1) @ coefficients
    if params.shape[1] == 1:
        return planes[:, 0]
    return torch.cat([planes[:, 0] + (planes[:, 1:] * params[:, 1:, None, None]).sum(1), planes[:, 1:, 0]], 1)


def _slopes(labels: Tensor, pixel_size: Tensor) -> Tensor:
    """(B, 2, H, W) derivatives of the labels by Σxx − Σyy and by Σxy, in the scene's units."""
    padded, (across, down) = pad(labels, (1, 1, 1, 1), mode="replicate"), pixel_size[:, :, None, None, None].unbind(1)
    xx, yy = padded[:, :, 1:-1].diff(n=2, dim=3) / across**2, padded[..., 1:-1].diff(n=2, dim=2) / down**2
    rise = padded[:, :, 2:] - padded[:, :, :-2]
    return torch.cat([(xx - yy) / 2, (rise[..., 2:] - rise[..., :-2]) / (4 * across * down)], 1)
