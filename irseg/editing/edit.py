"""A word with its fit, ready to be changed and rendered again."""

import functools
import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import torch
from torch import Tensor

from irseg.editing.alpha import Letters
from irseg.editing.analysis import Analysis
from irseg.editing.baseline import flat_text
from irseg.editing.canvas import Mark
from irseg.editing.matching import styles_for
from irseg.editing.shapes import coverage
from irseg.errors import require
from irseg.io.images import as_image
from irseg.io.pictures import Picture
from irseg.io.saving import save_picture
from irseg.rendering import BACKGROUND, TEXT, Scene
from irseg.segmentation.pipeline import solving
from irseg.synthesis.materials import paint

Mode = Literal["faithful", "paper", "flat"]
Font = str | os.PathLike[str]

LONGEST_TEXT = 200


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
        shape: the signed distance of the letters that stand in place of the old ones; None while those are kept.
        font: the file that the new text is set in.
    """

    analysis: Analysis
    mode: Mode = "faithful"
    shape: np.ndarray | None = None
    font: Path | None = None
    changed_scene: Scene | None = None

    @property
    @solving()
    def scene(self) -> Scene:
        """The word's light, materials and blur, in the pixels of what `render` gives."""
        return self.changed_scene or self.analysis.in_canvas(self.analysis.scene)

    @property
    @solving()
    def old_text(self) -> str:
        """What the reader made of the old text; empty if it was unsure."""
        return self.analysis.line.text

    @functools.cached_property
    def labels(self) -> Tensor:
        """(H, W) share of the word in each pixel, before the blur."""
        canvas = self.analysis.site.canvas
        labels = np.zeros(canvas.picture.pixels.shape[:2], np.float32)
        labels[canvas.region][self.analysis.window] = self._labels
        return torch.from_numpy(labels)

    @functools.cached_property
    def _labels(self) -> np.ndarray:
        return self.analysis.labels if self.shape is None else coverage(self.shape, self.analysis.size)

    def with_text(self, text: str, font: Font | None = None) -> "Edit":
        """Other text, in the font that is named or else in the nearest one that has its characters."""
        return with_texts([self], [text], font)[0]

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
        require(
            0 <= sigma <= max(self.analysis.site.erased.shape), f"sigma must be from 0 to the image's size: {sigma}"
        )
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
        return replace(self, changed_scene=self.scene.swap_materials(torch.tensor([True])))

    def render(self) -> Tensor:
        """The (3, H, W) picture in [0, 1]."""
        canvas = self.analysis.site.canvas
        image = as_image(canvas.picture).clone(memory_format=torch.contiguous_format)
        image[:, *canvas.region] = torch.from_numpy(canvas.peak * _pixels_of([self])).permute(2, 0, 1).clamp(0, 1)
        return image

    def picture(self) -> Picture:
        """What `render` gives, with the original's transparency, depth and metadata. Every function takes it as an
        image, so the edits of several words chain."""
        return picture_of([self])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture to a PNG, JPEG, TIFF, BMP or WebP file. A warning names what that cannot keep."""
        save_picture(self.picture(), path)

    def _window(self) -> np.ndarray:
        """The edited window, in the canvas's scale."""
        word = self.analysis
        if self.mode == "flat":
            return flat_text(word.pixels, word.labels, self._labels, word.height)
        if self.mode == "paper":
            return word.render(self._labels, word.in_canvas(self.scene, -1))
        pixels = word.pixels if self.shape is None else word.written(self.shape) if self._labels.any() else word.erased
        if self.changed_scene is None:
            return pixels
        after, before = (word.render(self._labels, scene) for scene in (word.in_canvas(self.scene, -1), word.scene))
        return pixels + (after - before)

    @solving()
    def _mark(self) -> Mark:
        word, color, canvas = self.analysis, None, self.analysis.site.canvas
        if canvas.picture.has_alpha and (labels := self._labels).any():
            color = canvas.peak * np.median(self.with_blur(0)._window()[labels >= 0.9 * labels.max()], 0)
        others = None if word.lead is None else word.lead <= 0
        return Mark(word.window, Letters(word.labels, word.height, self._labels, color, others))

    def _terms(self, name: str) -> Tensor:
        return torch.tensor([term == name for term in self.analysis.renderer.shading.terms])

    def _with_scene(self, **fields: Tensor | None) -> Self:
        return replace(self, changed_scene=replace(self.scene, **fields))  # type: ignore[arg-type]


@solving()
def with_texts(edits: Sequence[Edit], texts: Sequence[str], font: Font | None) -> list[Edit]:
    """New texts for the words of one image."""
    words, texts = [edit.analysis for edit in edits], [*map(checked_text, texts)]
    styles = styles_for(words, texts, None if font is None else words[0].site.library.named(font))
    return [
        replace(edit, shape=word.line.set(text, style, word.room), font=style.font)
        for edit, word, text, style in zip(edits, words, texts, styles, strict=True)
    ]


@solving()
def _pixels_of(edits: Sequence[Edit]) -> np.ndarray:
    """The canvas with the edits of all its chosen words."""
    site = edits[0].analysis.site
    pixels = (site.canvas.pixels if edits[0].shape is None else site.erased).copy()
    for edit in edits:
        word, white = edit.analysis, site.canvas.white if edit.changed_scene is None else 1 / site.canvas.peak
        new = edit._window().clip(0, white)
        pixels[word.window] = new if word.say is None else paint(pixels[word.window], new, word.say)
    return pixels


def picture_of(edits: Sequence[Edit]) -> Picture:
    """The picture with the edits of all its chosen words."""
    return edits[0].analysis.site.canvas.repainted(_pixels_of(edits), [edit._mark() for edit in edits])


def mask_of(edits: Sequence[Edit]) -> Tensor:
    """(H, W) booleans, True on their letters."""
    canvas = edits[0].analysis.site.canvas
    mask = np.zeros(canvas.picture.pixels.shape[:2], bool)
    for edit in edits:
        mask[canvas.region][edit.analysis.window] |= edit._labels > 0.5
    return torch.from_numpy(mask)
