"""What the user gets for one image."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from irseg.errors import require
from irseg.imaging.outlines import Points
from irseg.imaging.straightening import Straightening
from irseg.rendering import Renderer, Scene, Shading


@dataclass(frozen=True, eq=False)
class Segmentation:
    """An image's text mask and its physical explanation, on the CPU.

    Attributes:
        mask: (H, W) booleans, True on text, at the input's size unless `min_height` enlarged it.
        scene: light, materials and blur in the input's pixels, as a batch of one.
        shading: the model that `scene.colors` belongs to.
        size: the input's height and width.
        soft_levels: `soft_mask` in 8 bits, from a segmenter that has soft labels.
        explained_variance: from such a segmenter, how well the model fits: the share of the image's variance that the
            re-rendering explains at the working size, from 0 to 1.
        layout: what the image was taken for. A `photo` has a scene for each of its `words`, which are in reading order.
            Its own is only two flat colours and the words' median blur.
    """

    mask: Tensor
    scene: Scene
    shading: Shading
    size: tuple[int, int]
    soft_levels: Tensor | None = None
    explained_variance: float | None = None
    layout: Literal["word", "photo"] = "word"
    words: tuple["WordFit", ...] = ()

    @property
    def soft_mask(self) -> Tensor:
        """(H, W) share of text in each pixel, from 0 to 1. `mask` is where it is above a half."""
        return self.mask.float() if self.soft_levels is None else self.soft_levels / 255

    @property
    def levels(self) -> Tensor:
        """`soft_mask` in 8 bits, from any segmenter."""
        return 255 * self.mask.byte() if self.soft_levels is None else self.soft_levels

    @property
    def sigma(self) -> float:
        """The blur's standard deviation in input pixels."""
        return float(self.scene.sigma[0])

    @property
    def light_is_known(self) -> bool | None:
        """Whether the image determines the light; see `Scene`. None from a segmenter that does not tell."""
        return None if self.scene.light_is_known is None else bool(self.scene.light_is_known[0])

    def render(self, term: str | None = None) -> Tensor:
        """The (3, H, W) image that the fit predicts, at the mask's size and not clipped.

        In a photo, each word's frame shows that word's own rendering.

        Args:
            term: render only this term of the shading model, such as "diffuse" or "specular".
        """
        scene, terms = self.scene, self.shading.terms
        if term is not None:
            require(term in terms, f"this fit has no term {term!r}, only {', '.join(terms)}")
            scene = replace(scene, colors=scene.colors * torch.tensor([[name == term] for name in terms]))
        pixel_size = scene.light.new_tensor([[self.size[1] / self.mask.shape[1], self.size[0] / self.mask.shape[0]]])
        image = Renderer(self.shading)(self.soft_mask[None, None], scene, pixel_size)[0]
        for word in self.words:
            own, warp = word.fit.render(term), Straightening(pixel_size.new_tensor(word.frame) / pixel_size)
            window, planes = warp.inverse(torch.cat([own, torch.ones_like(own[:1])]), self.mask.shape)
            image[:, *window] = torch.where(planes[3] > 0, planes[:3], image[:, *window])
        return image


@dataclass(frozen=True, eq=False)
class WordFit:
    """A word of a photo, with its own light, materials and blur.

    Attributes:
        polygon: its outline's x and y, clockwise from the top left of its first letter.
        score: the detector's, from 0 to 1.
        frame: the outline with its margins: what was straightened and fitted.
        fit: of that upright copy, whose lengths are the photo's pixels. Its mask has 48 rows.
    """

    polygon: Points
    score: float
    frame: Points
    fit: Segmentation


def certainty(shares: np.ndarray) -> float:
    """The F-score that a mask would have if its soft labels were true probabilities."""
    inside = shares[shares > 0.5]
    return float(2 * inside.sum() / (inside.size + shares.sum() + 1e-6))
