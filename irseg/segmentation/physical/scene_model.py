"""A physical scene as one vector of parameters: what it predicts, its bounds, and what is believed of it beforehand."""

import functools
import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from irseg.batch import constant
from irseg.rendering import Renderer, Scene
from irseg.segmentation.base import Fit
from irseg.segmentation.lighting import LightingRange, SampleGrid, basis, to_parameters, with_parameters
from irseg.segmentation.physical.blur_family import BlurFamily, coverage
from irseg.segmentation.physical.materials import Materials

_LIGHTING = 5
# Means and deviations: of θ_N, and of the `Parts` of the materials. The blur's parameters are nearly free.
_LIGHT = (0, 0, 0, math.log(30), math.log(30)), (0.6, 0.6, 0.5, 0.8, 0.8)
_MATERIAL_MEANS = 0.8, 0, 0, 0.4
_SHARE_DEVIATION, _GLOSS_DEVIATION, _SURFACE_DEVIATION, _BLUR_DEVIATION = 0.3, 0.6, 2.0, 3.0
# The deviations of the differences between the two materials: in the log exponent, and in gloss.
_EXPONENTS_APART, _GLOSSES_APART = 0.8, 0.1
# Without a highlight to start from, nothing would tell the solver where the light is.
_FIRST_GLOSS = 0.3


@dataclass(frozen=True, eq=False)
class SceneModel:
    """The parameters are θ_N, then those of the `blurs`, then those of the `materials`.

    Attributes:
        tint: the deviation of the light's red and blue from its green.
    """

    renderer: Renderer
    materials: Materials
    blurs: BlurFamily
    tint: float

    def parts(self, params: Tensor) -> tuple[Tensor, ...]:
        return params.split_with_sizes([_LIGHTING, self.blurs.count, sum(self.materials.counts)], 1)

    def predicted(self, params: Tensor, x: Tensor, y: Tensor, coefficients: Tensor) -> Tensor:
        """(B, 3, N) colours. Shading is smooth, so `G * (T A)` is taken as `(G * T) A`."""
        lighting, blur, own = self.parts(params)
        return self._shaded(lighting, own, x, y, coverage(blur, coefficients))

    def unevenness(self, params: Tensor, grid: SampleGrid) -> Tensor:
        """(B,) how much the colour of a sign that is half text varies over the image."""
        lighting, _, own = self.parts(params[..., None])
        colors = self._shaded(lighting, own, grid.x, grid.y, torch.full_like(own[:, :1], 0.5))
        return colors.var(2, correction=0).sum(1).sqrt()

    def _shaded(self, lighting: Tensor, own: Tensor, x: Tensor, y: Tensor, text: Tensor) -> Tensor:
        factors = basis(self.renderer, lighting, x, y, torch.cat([1 - text, text], 1))
        return self.materials.shaded(own, factors.unflatten(1, (2, -1)))

    def start(self, fit: Fit, coefficients: Tensor, observed: Tensor) -> Tensor:
        """The fit's light and blur, some highlight, and each layer's mean colour."""
        text = coverage((blur := self.blurs.start())[..., None], coefficients)
        shares = torch.cat([1 - text, text], 1).square() + 1e-8
        means = (shares @ observed.mT / shares.sum(2, keepdim=True)).flatten(1)
        others = constant(self.materials.each(_MATERIAL_MEANS[0], 0, _FIRST_GLOSS, 0)[: -means.shape[1]], means)
        return torch.cat([to_parameters(fit), blur, others.expand(len(means), -1), means], 1)

    def scene(self, params: Tensor, fit: Fit) -> Scene:
        lighting, blur, own = self.parts(params)
        return self.blurs.blurred(blur, replace(with_parameters(fit, lighting), colors=self.materials.colors(own)))

    def recentred(self, params: Tensor) -> tuple["SceneModel", Tensor]:
        """The model whose blurs lie around that of the parameters, and the same scene's parameters in it."""
        lighting, blur, own = self.parts(params)
        blurs = replace(self.blurs, scene=self.blurs.blurred(blur, self.blurs.scene))
        return replace(self, blurs=blurs), torch.cat([lighting, blurs.start(), own], 1)

    def bounds(self, within: LightingRange, like: Tensor) -> tuple[Tensor, Tensor]:
        """The (P,) lowest and highest parameters."""
        (dark, bright), (lowest, highest), reach = within.corners(like), self.materials.bounds(), self.blurs.reach
        lower = torch.cat([dark, constant([*(-limit for limit in reach), *lowest], like)])
        return lower, torch.cat([bright, constant([*reach, *highest], like)])

    def is_gloss(self, like: Tensor) -> Tensor:
        """(P,) booleans."""
        return constant([0] * (_LIGHTING + self.blurs.count) + self.materials.each(0, 0, 1, 0), like) > 0

    def beliefs(self, like: Tensor) -> Tensor:
        """(R, P + 1) rows that give how far (params, 1) lies from what is believed, in deviations."""
        means = *_LIGHT[0], *[0] * self.blurs.count, *self.materials.each(*_MATERIAL_MEANS)
        of_materials = self.materials.each(_SHARE_DEVIATION, self.tint, _GLOSS_DEVIATION, _SURFACE_DEVIATION)
        deviations = *_LIGHT[1], *[_BLUR_DEVIATION] * self.blurs.count, *of_materials
        first = len(means) - self.materials.linear
        return constant(_rows(means, deviations, range(first, first + self.materials.counts[2], 2)), like)


@functools.lru_cache(maxsize=16)
def _rows(means: tuple[float, ...], deviations: tuple[float, ...], glosses: range) -> np.ndarray:
    unit = np.eye(len(means) + 1)
    alone = (unit[:-1] - np.outer(means, unit[-1])) / np.array(deviations)[:, None]
    pairs = [(_LIGHTING - 2, _EXPONENTS_APART), *((place, _GLOSSES_APART) for place in glosses)]
    return np.vstack([alone, *((unit[place] - unit[place + 1]) / deviation for place, deviation in pairs)])
