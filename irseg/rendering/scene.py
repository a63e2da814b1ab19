"""Everything that the renderer needs besides the labels."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from irseg.batch import Batch

BACKGROUND, TEXT = 0, 1


@dataclass(frozen=True, eq=False)
class Scene(Batch):
    """Light, materials and blur of B images.

    Lengths are in pixels from the image's top left corner, so the first pixel's centre is (0.5, 0.5). Materials are
    in the order `BACKGROUND`, `TEXT`.

    Attributes:
        light: (B, 3) x, y and the height over the plane, which is positive.
        colors: (B, 2, K, C) colour of each material in each of the shading model's K terms, as seen straight below
            the light. That is the paper's C / (4π h²), which does not change when the image is resized.
        shininess: (B, 2) Phong exponent α of each material.
        sigma: (B,) standard deviation of the blur; 0 is sharp.
        streak: (B, 2) x and y of a further blur along one line, whose standard deviation is this vector's length. It
            models motion, which the paper does not.
        light_is_known: (B,) booleans from a physical fit. Where False, the image does not determine the light, as on
            an evenly lit sign: `light` and `shininess` are then a guess, and there is no highlight.
    """

    light: Tensor
    colors: Tensor
    shininess: Tensor
    sigma: Tensor
    streak: Tensor | None = None
    light_is_known: Tensor | None = None

    def covariance(self) -> Tensor:
        """The whole blur's (B, 3) Σxx, Σyy and Σxy."""
        x, y = torch.zeros_like(self.shininess).unbind(1) if self.streak is None else self.streak.unbind(1)
        return torch.stack([self.sigma**2 + x * x, self.sigma**2 + y * y, x * y], 1)

    def with_covariance(self, covariance: Tensor, limit: Tensor) -> "Scene":
        """The σ and the streak of the nearest blur to `covariance` whose deviations lie between 0 and `limit` (B,)."""
        xx, yy, xy = covariance.unbind(1)
        mean, spread = (xx + yy) / 2, torch.hypot((xx - yy) / 2, xy)
        least, most = (torch.minimum(variance.clamp(min=0), limit**2) for variance in (mean - spread, mean + spread))
        angle = torch.atan2(2 * xy, xx - yy) / 2
        streak = (most - least).sqrt()[:, None] * torch.stack([angle.cos(), angle.sin()], 1)
        return replace(self, sigma=least.sqrt(), streak=streak)

    def swap_materials(self, where: Tensor) -> "Scene":
        """Exchange text and background in the images that the (B,) booleans select."""
        return replace(
            self,
            colors=torch.where(where[:, None, None, None], self.colors.flip(1), self.colors),
            shininess=torch.where(where[:, None], self.shininess.flip(1), self.shininess),
        )
