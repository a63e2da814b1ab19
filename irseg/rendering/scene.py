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
    """

    light: Tensor
    colors: Tensor
    shininess: Tensor
    sigma: Tensor

    def swap_materials(self, where: Tensor) -> "Scene":
        """Exchange text and background in the images that the (B,) booleans select."""
        return replace(
            self,
            colors=torch.where(where[:, None, None, None], self.colors.flip(1), self.colors),
            shininess=torch.where(where[:, None], self.shininess.flip(1), self.shininess),
        )
