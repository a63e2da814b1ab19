"""The `SceneModel` of Phong shading, with its derivatives in closed form. Any other shading gets them from autograd,
which takes four times as long.

With L = log sec² θ, each of Phong's factors is `exp(−e L)`, and its exponent e is affine in the shininess. So each
derivative of a pixel's colour is a small matrix times the pixel's factors, and one product gives nearly all of them.
"""

import functools
from typing import NamedTuple

import torch
from torch import Tensor

from irseg.rendering import Phong
from irseg.rendering.shading import LOWEST_EXPONENT
from irseg.segmentation.physical.blur_family import coverage_with_slopes
from irseg.segmentation.physical.materials import Materials
from irseg.segmentation.physical.scene_model import SceneModel

# Each term's exponent: a constant, and what a unit of shininess adds.
_EXPONENTS = {"diffuse": (1.5, 0.0), "specular": (1.0, 0.5), "ambient": (0.0, 0.0)}


class _Tables(NamedTuple):
    """Constants over the 2K terms of both materials.

    Attributes:
        slopes: the offset and the matrix of an affine map, from the materials' parameters to the derivative of the
            (3, 2K) colours by each of them.
        weights: the same from the two shininesses to four weights of the terms: 1, the exponent, and the exponent's
            derivative by each log shininess.
        shares, signs: (2K, 1) the share of a term's material where there is no text, and what text adds to it.
    """

    slopes: tuple[Tensor, Tensor]
    weights: tuple[Tensor, Tensor]
    shares: Tensor
    signs: Tensor


class _Terms(NamedTuple):
    """What the colours and their derivatives share, for B scenes at N points.

    Attributes:
        offsets: (B, 2, N) x and y from the light, and (B, 1, N) the sum of their squares.
        square_distance, minus_log: (B, 1, N) from the light, and −L.
        weights: (B, 4, 1, 2K), and `by_own` (B, ·, 3 · 2K): see `_Tables`.
        factors: (B, 2K, N), and `colors` (B, 3, 2K).
    """

    offsets: tuple[Tensor, Tensor]
    square_distance: Tensor
    minus_log: Tensor
    weights: Tensor
    by_own: Tensor
    factors: Tensor
    colors: Tensor


class PhongModel(SceneModel):
    """Its parameters are the same at every point."""

    def _shaded(self, lighting: Tensor, own: Tensor, x: Tensor, y: Tensor, text: Tensor) -> Tensor:
        tables = _tables(self.renderer.shading.terms, x.dtype, x.device)
        terms = self._terms(tables, lighting.squeeze(2), own.squeeze(2), x, y)
        return terms.colors.bmm(torch.addcmul(tables.shares, tables.signs, text) * terms.factors)

    def with_slopes(self, params: Tensor, x: Tensor, y: Tensor, coefficients: Tensor) -> tuple[Tensor, Tensor]:
        """`predicted` for (B, P) parameters, and its (B, P, 3, N) derivatives by them."""
        tables, (lighting, blur, own) = _tables(self.renderer.shading.terms, x.dtype, x.device), self.parts(params)
        offsets, square_distance, minus_log, weights, by_own, factors, colors = self._terms(tables, lighting, own, x, y)
        text, by_blur = coverage_with_slopes(blur, coefficients).split_with_sizes([1, self.blurs.count], 1)
        matrices = torch.cat([(colors.unsqueeze(1) * weights).flatten(2), by_own], 1).view(
            len(x), -1, len(tables.signs)
        )
        rows = matrices.bmm(torch.addcmul(tables.shares, tables.signs, text).mul_(factors)).unflatten(1, (-1, 3))
        predicted, falling, shining, of_own = rows.split_with_sizes([1, 1, 2, own.shape[1]], 1)
        # Of −L, by the light's x, y and log height.
        by_light = torch.cat(offsets, 1).div_(square_distance).mul_(2).unsqueeze(2)
        contrast = colors.bmm(factors.mul_(tables.signs)).unsqueeze(1)
        slopes = by_light * falling, shining * minus_log.unsqueeze(2), by_blur.unsqueeze(2) * contrast, of_own
        return predicted.squeeze(1), torch.cat(slopes, 1)

    def _terms(self, tables: _Tables, lighting: Tensor, own: Tensor, x: Tensor, y: Tensor) -> _Terms:
        position, logarithms = lighting.split_with_sizes([2, 3], 1)
        height, shininess = logarithms.exp().split_with_sizes([1, 2], 1)
        offsets, square_height = torch.stack([x, y], 1) - position.unsqueeze(2), height.square().unsqueeze(2)
        square_offset = offsets.square().sum(1, keepdim=True)
        square_distance = square_offset + square_height
        minus_log = (square_height / square_distance).log()
        weights = tables.weights[0].addmm(shininess, tables.weights[1]).view(len(x), 4, 1, -1)
        factors = (weights[:, 1].mT * minus_log).clamp(min=LOWEST_EXPONENT).exp()
        by_own, linear = tables.slopes[0].addmm(own, tables.slopes[1]).view(*own.shape, -1), self.materials.linear
        colors = own[:, None, -linear:].bmm(by_own[:, -linear:]).view(len(x), 3, -1)
        return _Terms((offsets, square_offset), square_distance, minus_log, weights, by_own, factors, colors)


@functools.lru_cache(maxsize=32)
def _tables(terms: tuple[str, ...], dtype: torch.dtype, device: torch.device) -> _Tables:
    materials = Materials(Phong(*(term in terms for term in _EXPONENTS)))
    with torch.inference_mode(False):
        # The colours are linear in any one parameter, so steps of 1 give their derivatives exactly.
        steps = torch.eye(1 + sum(materials.counts), dtype=torch.float64)[:, 1:]
        colors = materials.colors((steps[:, None] + steps).flatten(0, 1)).flatten(1, 2).mT.reshape(len(steps), -1)
        slopes = colors[:, 6 * len(terms) :] - colors[:, : 6 * len(terms)].repeat(1, len(steps) - 1)
        fixed, gained = steps.new_tensor([_EXPONENTS[term] for term in terms] * 2).T
        is_own = torch.eye(2, dtype=torch.float64).repeat_interleave(len(terms), 1)
        first = torch.cat([torch.ones_like(fixed), fixed, 0 * fixed, 0 * fixed])
        more = (steps.new_tensor([[0, 1, 1, 0], [0, 1, 0, 1]])[..., None] * (is_own * gained)[:, None]).flatten(1)
        tables = slopes[0], slopes[1:] - slopes[0], first, more, is_own[:1].T, is_own.diff(dim=0).T
        moved = [table.to(device, dtype) for table in tables]
        return _Tables((moved[0], moved[1]), (moved[2], moved[3]), *moved[4:])
