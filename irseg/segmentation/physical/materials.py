"""What keeps a scene physical: one surface colour for each material, and highlights in the light's colour."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from irseg.rendering import Shading

# How far the light's red and blue may be from its green.
MOST_TINT = 0.6


class Parts(NamedTuple):
    """The parameters of the materials, each (B, ·, N). The last two are linear.

    Attributes:
        shares: of the light that is left, what each matte term but the last takes. For Phong, what is not ambient.
        tint: the light's red and blue, less 1.
        gloss: for each material, the strength of each highlight term.
        surface: for each material, its red, green and blue straight below the light.
    """

    shares: Tensor
    tint: Tensor
    gloss: Tensor
    surface: Tensor


class Materials:
    """Turns parameters into the colours of a shading model's terms. None is negative if no parameter is."""

    def __init__(self, shading: Shading) -> None:
        self.is_glossy = [term in shading.highlights for term in shading.terms]
        if all(self.is_glossy):
            self.is_glossy[0] = False
        highlights = sum(self.is_glossy)
        self.counts = [len(shading.terms) - highlights - 1, 2 * bool(highlights), 2 * highlights, 6]

    @property
    def linear(self) -> int:
        """How many of the last parameters the colours are linear in."""
        return sum(self.counts[2:])

    def each(self, shares: float, tint: float, gloss: float, surface: float) -> list[float]:
        """One value for each parameter, from one for each of the `Parts`."""
        values = shares, tint, gloss, surface
        return [value for value, count in zip(values, self.counts, strict=True) for _ in range(count)]

    def bounds(self) -> tuple[list[float], list[float]]:
        """The lowest and the highest parameters."""
        return self.each(0, -MOST_TINT, 0, 0), self.each(1, MOST_TINT, math.inf, math.inf)

    def parts(self, params: Tensor) -> Parts:
        return Parts(*params.split_with_sizes(self.counts, 1))

    def shaded(self, params: Tensor, factors: Tensor) -> Tensor:
        """The (B, 3, N) colour of points that see each material's terms by (B, 2, K, N) factors.

        It is `colors` summed by the factors, without every product in between.
        """
        parts, terms = self.parts(params), factors.unbind(2)
        matte = [term for term, is_glossy in zip(terms, self.is_glossy, strict=True) if not is_glossy]
        light = matte.pop()
        for number in reversed(range(len(matte))):
            light = torch.lerp(light, matte[number], parts.shares[:, number, None])
        color = (light[:, :, None] * parts.surface.unflatten(1, (2, 3))).sum(1)
        if glossy := [term for term, is_glossy in zip(terms, self.is_glossy, strict=True) if is_glossy]:
            highlight = (torch.cat(glossy, 1) * parts.gloss).sum(1, keepdim=True)
            red, blue = parts.tint.chunk(2, 1)
            color = torch.addcmul(color, highlight, 1 + torch.cat([red, torch.zeros_like(red), blue], 1))
        return color

    def colors(self, params: Tensor) -> Tensor:
        """`Scene.colors`, for (B, ·) parameters."""
        terms = len(self.is_glossy)
        alone = torch.eye(2 * terms, dtype=params.dtype, device=params.device).view(1, 2, terms, -1)
        return self.shaded(params[..., None], alone.expand(len(params), -1, -1, -1)).mT.unflatten(1, (2, terms))
