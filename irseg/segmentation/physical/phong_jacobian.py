"""The derivatives of a `SceneModel` with Phong shading, in closed form. Any other shading gets them from autograd,
which takes four times as long.

With L = log sec² θ, each of Phong's factors is `exp(−e L)`, and its exponent e is affine in the shininess. So each
derivative of a pixel's colour is a small matrix times the pixel's factors, and one product gives nearly all of them.
"""

import functools

import torch
from torch import Tensor

from irseg.rendering import Phong
from irseg.rendering.shading import LOWEST_EXPONENT
from irseg.segmentation.physical.blur_family import coverage_with_slopes
from irseg.segmentation.physical.materials import Materials
from irseg.segmentation.physical.scene_model import SceneModel

# Each term's exponent: a constant, and what a unit of shininess adds.
_EXPONENTS = {"diffuse": (1.5, 0.0), "specular": (1.0, 0.5), "ambient": (0.0, 0.0)}


def predicted_with_slopes(
    model: SceneModel, params: Tensor, x: Tensor, y: Tensor, coefficients: Tensor
) -> tuple[Tensor, Tensor]:
    """`model.predicted` for (B, P) parameters, and its (B, P, 3, N) derivatives by them."""
    count, points, linear = len(params), x.shape[1], model.materials.linear
    tables = _tables(model.renderer.shading.terms, params.dtype, params.device)
    first_slopes, more_slopes, first_weights, more_weights, signs, shares = tables
    position, logarithms, blur, own = params.split_with_sizes([2, 3, model.blurs.count, len(more_slopes)], 1)
    height, shininess = logarithms.exp().split_with_sizes([1, 2], 1)

    offsets, square_height = torch.stack([x, y], 1) - position.unsqueeze(2), height.square().unsqueeze(2)
    square_offset = offsets.square().sum(1, keepdim=True)
    square_distance = square_offset + square_height
    minus_log = (square_height / square_distance).log()
    # Of −L, by the light's x, y and log height.
    by_light = torch.cat([offsets, square_offset], 1).div_(square_distance).mul_(2)

    weights = torch.addmm(first_weights, shininess, more_weights).view(count, 4, 1, -1)
    factors = (weights[:, 1].mT * minus_log).clamp_(min=LOWEST_EXPONENT).exp_()
    text, by_blur = coverage_with_slopes(blur, coefficients).split_with_sizes([1, model.blurs.count], 1)
    by_own = torch.addmm(first_slopes, own, more_slopes).view(count, len(more_slopes), -1)
    colors = own[:, None, -linear:].bmm(by_own[:, -linear:]).view(count, 1, 3, -1)

    matrices = torch.cat([(colors * weights).flatten(2), by_own], 1).view(count, -1, len(signs))
    rows = matrices.bmm(torch.addcmul(shares, signs, text).mul_(factors)).view(count, -1, 3, points)
    predicted, falling, shining, of_own = rows.split_with_sizes([1, 1, 2, len(more_slopes)], 1)
    contrast = colors[:, 0].bmm(factors.mul_(signs)).unsqueeze(1)
    slopes = by_light.unsqueeze(2) * falling, shining * minus_log.unsqueeze(2), by_blur.unsqueeze(2) * contrast, of_own
    return predicted[:, 0], torch.cat(slopes, 1)


@functools.lru_cache(maxsize=32)
def _tables(terms: tuple[str, ...], dtype: torch.dtype, device: torch.device) -> list[Tensor]:
    """The constants, over the 2K terms of both materials. The first four are the offsets and matrices of affine maps.

    1. From the materials' parameters to the (3, 2K) colours' derivatives by each. The colours are linear in any one
       parameter, so steps of 1 give those exactly.
    2. From the shininess to four weights of the terms: 1, the exponent, and its derivative by each log shininess.
    3. How the share of a term's material changes with the share of text, and what it is without text.
    """
    materials = Materials(Phong(*(term in terms for term in _EXPONENTS)))
    with torch.inference_mode(False):
        steps = torch.eye(1 + sum(materials.counts), dtype=torch.float64)[:, 1:]
        colors = materials.colors((steps[:, None] + steps).flatten(0, 1)).flatten(1, 2).mT.reshape(len(steps), -1)
        slopes = colors[:, 6 * len(terms) :] - colors[:, : 6 * len(terms)].repeat(1, len(steps) - 1)
        fixed, gained = steps.new_tensor([_EXPONENTS[term] for term in terms] * 2).T
        is_own = torch.eye(2, dtype=torch.float64).repeat_interleave(len(terms), 1)
        first = torch.cat([torch.ones_like(fixed), fixed, 0 * fixed, 0 * fixed])
        more = (steps.new_tensor([[0, 1, 1, 0], [0, 1, 0, 1]])[..., None] * (is_own * gained)[:, None]).flatten(1)
        tables = slopes[0], slopes[1:] - slopes[0], first, more, is_own.diff(dim=0).T, is_own[:1].T
        return [table.to(device, dtype) for table in tables]
