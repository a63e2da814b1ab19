"""All that is measured of a word image before it is edited. Each part is worked out when it is first needed."""

from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from irseg.editing.font_library import FontLibrary, first_that_sets, has_lower_case
from irseg.editing.lettering import (
    Lettering,
    measure,
    ranked_fonts,
    turn_and_slant,
    upright,
    with_likely_slant,
)
from irseg.editing.old_text import NO_TEXT, is_whole_photo, main_line, room_around, shows_text
from irseg.editing.photometry import RENDERER, edges_that_fit, refitted
from irseg.editing.residue import Residue, borrowed_grain
from irseg.editing.shapes import coverage, signed_distance
from irseg.editing.typesetting import Style
from irseg.errors import require
from irseg.imaging.resampling import resample, resize, to_pixels
from irseg.recognition.base import Reader
from irseg.rendering import Renderer, Scene
from irseg.rendering.blur import blurred
from irseg.segmentation.physical.scene_fit import PhysicalFit
from irseg.segmentation.result import Segmentation
from irseg.synthesis.font_inventory import lacking
from irseg.synthesis.materials import paint

# Light and effects are measured with the text at most this high, and the image at most this large.
_SMALL_HEIGHT, _SMALL_PIXELS = 80, 300_000
# Below this confidence a reading is more likely to mislead the choice of a font than to help it.
_LEAST_CONFIDENCE = 0.08
_LONGEST_READING = 60
_FONTS_TRIED = 6
_FINEST_SIGMA = 3.0


class Analysis:
    """A (3, H, W) image on the CPU, with a segmenter's fit of it.

    Attributes:
        distance: the old line's signed distance, on a plane of its own size.
        height: the old line's, in the image's pixels.
    """

    def __init__(
        self,
        image: Tensor,
        fit: Segmentation,
        reader: Reader,
        library: FontLibrary,
        refit: PhysicalFit | None,
        seed: int,
        is_boxed: bool,
    ) -> None:
        require(shows_text(fit, reader), NO_TEXT)
        self.image, self.library, self._reader, self._seed = image, library, reader, seed
        self._styles: dict[Path, tuple[Style, float]] = {}
        line, self._letters = main_line(fit)
        advice = "this looks like a whole photograph; give the box of one word, which irseg detect can find"
        require(is_boxed or not is_whole_photo(fit, self._letters, reader), advice)
        self.distance = signed_distance(line)
        ink = blurred(self._letters.astype(np.float32), 0.5)
        turn, slant = turn_and_slant(ink)
        self._at_slant = partial(upright, ink, turn)
        self._upright = self._at_slant(slant)
        plane_height, (rows, columns) = max(4, len(self._upright[0]) - 5), image.shape[1:]
        self.height = plane_height * rows / len(line)
        self._zoom = min(1, _SMALL_HEIGHT / self.height, (_SMALL_PIXELS / (rows * columns)) ** 0.5)
        size = max(1, round(self._zoom * rows)), max(1, round(self._zoom * columns))
        self._small = resize(image, size).contiguous()
        self._pixel_size = image.new_tensor([[columns / size[1], rows / size[0]]])
        self.renderer, self.scene, self._offset = Renderer(fit.shading), fit.scene, 0.0
        if refit is not None:
            background, text = self._layers()
            contrast = text - background
            seen = ((self._small - background) * contrast).sum(0) / (contrast.square().sum(0).mean() + 1e-6)
            self._offset, sigma = edges_that_fit(seen.numpy(), self.distance, plane_height)
            self.distance += np.float32(self._offset)
            blur = image.new_tensor([sigma / self._zoom])
            self.renderer = RENDERER
            self.scene = refitted(refit, self._small[None], self._small_labels()[None, None], blur, self._pixel_size)

    def render(self, labels: Tensor, scene: Scene) -> Tensor:
        """The (3, H, W) rendering of (H, W) labels. A wide blur leaves no detail, so it is rendered small."""
        step = max(1.0, float(scene.sigma) / _FINEST_SIGMA)
        small = resize(labels[None], tuple(max(1, round(side / step)) for side in labels.shape))
        pixel_size = labels.new_tensor([[labels.shape[1] / small.shape[2], labels.shape[0] / small.shape[1]]])
        return resize(self.renderer(small[None], scene, pixel_size)[0], labels.shape)

    @cached_property
    def labels(self) -> Tensor:
        """The old line's (H, W) share of each pixel."""
        return torch.from_numpy(coverage(self.distance, self.image.shape[1:]))

    @cached_property
    def lettering(self) -> Lettering:
        # An italic that was stood upright is not always the easier one to read.
        readings = self._reader([torch.from_numpy(self._upright[0] > 0.5), torch.from_numpy(self._letters)])
        reading = max(readings, key=lambda reading: reading.confidence)
        text = "".join(char for char in reading.text if char == " " or (char.isascii() and char.isalnum()))
        is_usable = reading.confidence >= _LEAST_CONFIDENCE and len(text) <= _LONGEST_READING

        def measured(ink: np.ndarray, to_image: np.ndarray, slant: float) -> Lettering:
            refined = coverage(signed_distance(ink > 0.5) + np.float32(self._offset), ink.shape)
            return measure(refined if refined.max() > 0.5 else ink, to_image, slant, text if is_usable else "")

        return with_likely_slant(measured(*self._upright), lambda slant: measured(*self._at_slant(slant)))

    def style_for(self, text: str, font: Path | None) -> Style:
        """The font as it has to be set or, for None, the nearest that has the text's characters."""
        if font is not None:
            return self._style(first_that_sets([font], text))[0]
        wants_lower = any("a" <= character <= "z" for character in text)
        alike = (font for font in self._fonts[: 4 * _FONTS_TRIED] if not wants_lower or has_lower_case(font))
        able = list(islice((font for font in alike if not lacking(font, text)), _FONTS_TRIED))
        styles = [self._style(font) for font in able or [first_that_sets(self._fonts, text)]]
        # The letters' ranking keeps some say, as spacing is all that the whole word adds to it.
        return styles[int(np.argmax([likeness - 0.004 * rank for rank, (_, likeness) in enumerate(styles)]))][0]

    def _style(self, font: Path) -> tuple[Style, float]:
        if font not in self._styles:
            style, text = Style.of(self.lettering, font), self.lettering.text
            can_compare = self.lettering.is_read and not lacking(font, text)
            self._styles[font] = style.aligned(text, self._letters_ink) if can_compare else (style, 0.0)
        return self._styles[font]

    @cached_property
    def _letters_ink(self) -> np.ndarray:
        return coverage(signed_distance(self._letters) + np.float32(self._offset), self._letters.shape)

    @cached_property
    def _fonts(self) -> list[Path]:
        return ranked_fonts(self.lettering, self.library.fonts)

    @cached_property
    def room(self) -> np.ndarray:
        """The box on the plane of `distance` that new text may fill."""
        left, top, width, height = cv2.boundingRect(self._letters.view(np.uint8))
        is_busy = (np.linalg.norm(self._small_residual, axis=2) > 0.45 * self._contrast) * (1 - self.residue.hole)
        is_busy = resample(is_busy.astype(np.float32), self.distance.shape) > 0.5
        return room_around(np.array([left, top, left + width, top + height]), is_busy)

    @cached_property
    def residue(self) -> Residue:
        sigma = self._zoom * float(self.scene.sigma)
        return Residue.of(self._small_residual, self.distance, self._zoom * self.height, sigma, self._contrast)

    @cached_property
    def background(self) -> tuple[np.ndarray, np.ndarray]:
        """What the background has besides its shading, with the old letters painted over, and its fine grain alone."""
        size = self.image.shape[1:]
        residual = to_pixels(self.image - self.render(self.image.new_zeros(size), self.scene))
        hole, smooth = resample(self.residue.hole, size).clip(0, 1), resample(self.residue.ground, size)
        detail = np.subtract(residual, smooth, order="C")
        grain = borrowed_grain(detail, hole < 0.5, self.height, np.random.default_rng(self._seed))
        return smooth + paint(detail, grain, hole), grain

    def _layers(self) -> Tensor:
        return self.renderer.layers(self.scene, self._small.shape[1:], self._pixel_size)[0]

    def _small_labels(self) -> Tensor:
        return torch.from_numpy(coverage(self.distance, self._small.shape[1:]))

    @cached_property
    def _small_residual(self) -> np.ndarray:
        rendering = self.renderer(self._small_labels()[None, None], self.scene, self._pixel_size)[0]
        return np.ascontiguousarray(to_pixels(self._small - rendering))

    @cached_property
    def _contrast(self) -> float:
        return float(self._layers().diff(dim=0).norm(dim=1).mean())
