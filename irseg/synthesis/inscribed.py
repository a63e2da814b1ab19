"""Crops of one line with its text, for the readers: level, tilted or bent, in print, dots or seven segments."""

import functools
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from irseg.errors import InputError
from irseg.synthesis.appearance import light, surfaces
from irseg.synthesis.camera import degrade
from irseg.synthesis.font_inventory import lacking
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.fonts import Glyph, load_font
from irseg.synthesis.inscriptions import Inscriptions, pick
from irseg.synthesis.layout import EM, Layout, bent, neighbors, photograph, set_line
from irseg.synthesis.materials import Materials, paint
from irseg.synthesis.patterns import log_uniform

_MOST_ASPECT = 9
_TRIES = 200


@dataclass(frozen=True)
class Inscribed:
    """Draws lines of `inscriptions`, each in a font that has all its characters.

    Attributes:
        height: of a crop.
        width: of every crop, which then has no neighbouring words. None follows the line.
    """

    fonts: FontSet
    inscriptions: Inscriptions
    materials: Materials
    height: int = 48
    width: int | None = None

    def layout(self, random: np.random.Generator) -> tuple[Layout, str]:
        """A crop, and what its subject says."""
        if self.fonts.meters and random.random() < 0.045:
            return self.layout_of(
                text := self.inscriptions.meter(random), pick(random, self.fonts.meters), random
            ), text
        for _ in range(_TRIES):
            text = self.inscriptions.draw(random)
            if font := self.fonts.draw_for(text, random):
                text = text.upper() if _has_only_capitals(font) else text
                if not lacking(font, text):
                    return self.layout_of(text, font, random), text
        raise InputError(f"found no font for texts such as {text}")

    def layout_of(self, text: str, font: Path, random: np.random.Generator) -> Layout:
        """The text among other words, from some direction."""
        subject, kind = set_line(text, font, random), random.random()
        if random.random() < 0.025 and font not in self.fonts.meters:
            cell, fill = int(random.integers(4, 7)), random.uniform(0.35, 0.55)
            subject = [_dotted(glyph, cell, fill) for glyph in subject]
        words = self.inscriptions.texts.word
        others = neighbors(
            subject, lambda scale: set_line(words(random), self.fonts.draw(random), random, scale), random
        )
        if kind < 0.08 and len(text) > 2:
            subject, others = bent(subject, random), []

        def size_for(aspect: float) -> tuple[int, int]:
            return self.height, self.width or max(12, round(self.height * min(aspect, _MOST_ASPECT)))

        tilt = random.normal(0, 0.22) * (kind > 0.8)
        looseness, is_fixed = 0.6 * (random.random() < 0.04), self.width is not None
        return photograph(subject, [] if is_fixed else others, size_for, random, looseness, tilt, may_widen=is_fixed)

    def image(self, layout: Layout, random: np.random.Generator) -> np.ndarray:
        """The (H, W, 3) uint8 photograph of a layout."""
        behind, face = surfaces(layout, self.materials, random)
        if random.random() < 0.06:
            behind = paint(behind, face, self._showing_through(layout, random))
        return degrade(light(behind, face, layout.ink, random)[0], layout.em, random)

    def _showing_through(self, layout: Layout, random: np.random.Generator) -> np.ndarray:
        """Print on the other side of the paper: mirrored, blurred and faint."""
        back = cv2.resize(self.layout(random)[0].ink, layout.ink.shape[::-1])[:, ::-1]
        back = np.roll(back, random.integers(self.height, size=2), (0, 1))
        return cv2.GaussianBlur(back, (0, 0), log_uniform(random, 0.5, 2)) * np.float32(random.uniform(0.08, 0.35))


@functools.cache
def _has_only_capitals(font: Path) -> bool:
    """Display fonts often draw capitals, large or small, for the lower case. Their e is then as high as their h."""
    e, h = (load_font(font, EM).getbbox(letter, anchor="ls")[1] for letter in "eh")
    return e < 0.92 * h


def _dotted(glyph: Glyph, cell: int, fill: float) -> Glyph:
    """As on a dot-matrix display, whose rows lie on the baseline."""
    above, (height, width) = glyph.top % cell, glyph.ink.shape
    ink = np.pad(glyph.ink, [(above, -(above + height) % cell), (0, -width % cell)])
    coverage = cv2.resize(ink, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)
    offsets = np.arange(cell) + 0.5 - cell / 2
    dot = (fill * cell + 0.5 - np.hypot(offsets, offsets[:, None])).clip(0, 1)
    return Glyph(np.kron(coverage >= 0.45 * coverage.max(), 255 * dot).astype(np.uint8), glyph.left, glyph.top - above)
