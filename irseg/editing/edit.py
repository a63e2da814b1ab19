"""A word image with its fit, ready to be changed and rendered again."""

import functools
import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import torch
from torch import Tensor

from irseg.editing.alpha import with_alpha
from irseg.editing.analysis import Analysis
from irseg.editing.baseline import flat_text
from irseg.editing.shapes import coverage
from irseg.errors import require
from irseg.imaging.resampling import resample
from irseg.io.images import as_layers, as_picture
from irseg.io.pictures import Picture
from irseg.io.saving import quantized, save_picture
from irseg.rendering import BACKGROUND, TEXT, Scene
from irseg.rendering.blur import blurred
from irseg.segmentation.pipeline import solving
from irseg.synthesis.materials import paint

Mode = Literal["faithful", "paper", "flat"]

LONGEST_TEXT = 200
# Channels that differ by less than this share of the peak are grey.
_GREY = 0.02


def checked_text(text: str) -> str:
    """The text on one line, in the composed form that fonts have glyphs for."""
    require(isinstance(text, str), f"the new text must be a string, not {text!r}")
    text = unicodedata.normalize("NFC", text).strip()
    require(any(unicodedata.category(char)[0] not in "CZ" for char in text), "the new text is empty")
    require(len(text) <= LONGEST_TEXT, f"the new text has {len(text)} characters, and the limit is {LONGEST_TEXT}")
    has_control = any(unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in text)
    require(not has_control, "the new text must be one line, without tabs or control characters")
    return text


@dataclass(frozen=True, eq=False)
class Edit:
    """Each method returns a changed copy, so they chain. `render` gives the picture.

    Attributes:
        scene: light, materials and blur, in the pixels of the image or of its box.
        shape: the signed distance of the letters that stand in place of the old ones; None while those are kept.
        font: the file that the new text is set in.
        peak: the image's brightest value. The analysis is of the image divided by it.
        original: the image or its box, with the channels, depth and metadata that `save` keeps.
    """

    analysis: Analysis
    scene: Scene
    mode: Mode = "faithful"
    shape: np.ndarray | None = None
    font: Path | None = None
    peak: float = 1.0
    original: Picture | None = field(default=None, repr=False)

    @property
    @solving()
    def old_text(self) -> str:
        """What the reader made of the old text; empty if it was unsure."""
        return self.analysis.lettering.text if self.analysis.lettering.is_read else ""

    @functools.cached_property
    def labels(self) -> Tensor:
        """(H, W) share of text in each pixel, before the blur."""
        shape = self.analysis.distance if self.shape is None else self.shape
        return torch.from_numpy(coverage(shape, self.analysis.image.shape[1:]))

    @solving()
    def with_text(self, text: str, font: str | os.PathLike[str] | None = None) -> Self:
        """Other text, in the font that is named or else in the nearest one that has its characters."""
        text, analysis = checked_text(text), self.analysis
        style = analysis.style_for(text, None if font is None else analysis.library.named(font))
        return replace(self, shape=style.set(text, analysis.room, analysis.distance.shape), font=style.font)

    def erased(self) -> Self:
        """No text."""
        return replace(self, shape=np.full_like(self.analysis.distance, -1e4), font=None)

    def without_highlight(self) -> Self:
        """Matte materials."""
        colors = self.scene.colors.clone()
        colors[:, :, self._terms("specular")] = 0
        return self._with_scene(colors=colors)

    def with_blur(self, sigma: float) -> Self:
        """Another σ, in pixels. 0 removes the blur."""
        require(0 <= sigma <= max(self.analysis.image.shape[1:]), f"sigma must be from 0 to the image's size: {sigma}")
        return self._with_scene(sigma=self.scene.sigma.new_tensor([sigma]), streak=None)

    def with_light(self, x: float | None = None, y: float | None = None, height: float | None = None) -> Self:
        """The light at another place, in pixels. What is not given stays."""
        before = self.scene.light[0].tolist()
        light = [old if new is None else new for old, new in zip(before, (x, y, height), strict=True)]
        require(bool(np.isfinite(light).all()) and light[2] > 0, f"the light must be above the plane, not at {light}")
        return self._with_scene(light=self.scene.light.new_tensor([light]))

    def with_material(
        self,
        layer: Literal["text", "background"],
        color: Sequence[float] | None = None,
        gloss: float | None = None,
        shininess: float | None = None,
    ) -> Self:
        """One layer in another material. What is not given stays.

        Args:
            color: RGB from 0 to 1, straight below the light.
            gloss: the brightness that the highlight adds there.
        """
        require(layer in ("text", "background"), f"layer must be text or background, not {layer!r}")
        colors, exponents = self.scene.colors.clone(), self.scene.shininess.clone()
        index, is_matte = TEXT if layer == "text" else BACKGROUND, ~self._terms("specular")
        if color is not None:
            require(len(color) == 3 and all(0 <= c <= 1 for c in color), f"color is RGB from 0 to 1, not {color}")
            # The matte terms keep their shares of the light.
            shares = colors[0, :, is_matte].abs().sum((0, 2)) + 1e-9
            colors[0, index, is_matte] = (shares / shares.sum())[:, None] * colors.new_tensor(color)
        if gloss is not None:
            require(0 <= gloss <= 10, f"gloss must be from 0 to 10, not {gloss}")
            colors[0, index, ~is_matte] = gloss
        if shininess is not None:
            require(0 < shininess < 1e6, f"shininess must be positive, not {shininess}")
            exponents[0, index] = shininess
        return self._with_scene(colors=colors, shininess=exponents)

    def with_materials_swapped(self) -> Self:
        """The text in the background's material, and the background in the text's."""
        return replace(self, scene=self.scene.swap_materials(torch.tensor([True])))

    @solving()
    def render(self) -> Tensor:
        """The (3, H, W) picture in [0, 1]."""
        analysis = self.analysis
        if self.mode == "flat":
            return self.peak * flat_text(analysis.image, analysis.labels, self.labels, analysis.height)
        picture = analysis.render(self.labels, self.scene)
        if self.mode == "faithful":
            picture += self.peak * self._unexplained()
        return picture.clamp_(0, 1)

    @solving()
    def picture(self) -> Picture:
        """What `render` gives, with the original's transparency, depth and metadata. Grey stays grey unless painted."""
        layers, original = self.render(), self.original
        if original is None:
            return as_picture(layers)
        is_painted = (layers.amax(0) - layers.amin(0)).amax() > _GREY * self.peak
        if original.has_alpha:
            sharp, old = self.with_blur(0).render(), self.analysis.labels
            layers = with_alpha(as_layers(original), layers, sharp, old, self.labels, self.analysis.height)
        if original.pixels.shape[2] < 3 and not is_painted:
            layers = torch.cat([layers[:3].mean(0, keepdim=True), layers[3:]])
        dtype = np.uint8 if original.pixels.dtype == bool else original.pixels.dtype
        return replace(original, pixels=quantized(layers, dtype))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture to a PNG, JPEG, TIFF, BMP or WebP file. A warning names what that cannot keep."""
        save_picture(self.picture(), path)

    def _unexplained(self) -> Tensor:
        analysis = self.analysis
        if self.shape is None:
            return analysis.image - analysis.render(analysis.labels, analysis.scene)
        residue, size = analysis.residue, analysis.image.shape[1:]
        sigma = float(self.scene.sigma) * len(residue.hole) / size[0]
        text = resample(blurred(coverage(self.shape, residue.hole.shape), sigma), size).clip(0, 1)
        ground, grain = analysis.background
        unexplained = paint(ground, resample(residue.face, size) + residue.roughness * grain, text)
        unexplained += resample(residue.effects(self.shape), size)
        return torch.from_numpy(unexplained).permute(2, 0, 1)

    def _terms(self, name: str) -> Tensor:
        return torch.tensor([term == name for term in self.analysis.renderer.shading.terms])

    def _with_scene(self, **fields: Tensor | None) -> Self:
        return replace(self, scene=replace(self.scene, **fields))  # type: ignore[arg-type]
