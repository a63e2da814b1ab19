"""Crops of one line with its text, for the readers: level, tilted or bent, in print, dots or seven segments."""

import functools
import math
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
from irseg.synthesis.layout import EM, Layout, bounds, neighbors, photograph, set_line
from irseg.synthesis.materials import Materials, paint
from irseg.synthesis.patterns import log_uniform

_HEIGHT, _MOST_ASPECT = 48, 9
_TRIES = 200


@dataclass(frozen=True)
class Inscribed:
    """Draws lines of `inscriptions`, each in a font that has all its characters."""

    fonts: FontSet
    inscriptions: Inscriptions
    materials: Materials

    def layout(self, random: np.random.Generator) -> tuple[Layout, str]:
        """A crop of 48 rows, and what its subject says."""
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
        left, _, right, _ = bounds(subject)
        if kind < 0.08 and len(text) > 2:
            radius = random.choice([-1, 1]) * max(1.6 * EM, (right - left) / random.uniform(0.5, 2.3))
            subject, others = [_on_arc(glyph, (left + right) / 2, radius) for glyph in subject], []

        def size_for(aspect: float) -> tuple[int, int]:
            return _HEIGHT, max(12, round(_HEIGHT * min(aspect, _MOST_ASPECT)))

        tilt = random.normal(0, 0.22) * (kind > 0.8)
        return photograph(subject, others, size_for, random, 0.6 * (random.random() < 0.04), tilt)

    def image(self, layout: Layout, random: np.random.Generator) -> np.ndarray:
        """The (H, W, 3) uint8 photograph of a layout."""
        behind, face = surfaces(layout, self.materials, random)
        if random.random() < 0.06:
            behind = paint(behind, face, self._showing_through(layout, random))
        return degrade(light(behind, face, layout.ink, random), layout.em, random)

    def _showing_through(self, layout: Layout, random: np.random.Generator) -> np.ndarray:
        """Print on the other side of the paper: mirrored, blurred and faint."""
        back = cv2.resize(self.layout(random)[0].ink, layout.ink.shape[::-1])[:, ::-1]
        back = np.roll(back, random.integers(_HEIGHT, size=2), (0, 1))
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


def _on_arc(glyph: Glyph, middle: float, radius: float) -> Glyph:
    """Turned and moved onto a circle that touches the line at x = `middle`."""
    (height, width), side = glyph.ink.shape, math.ceil(math.hypot(*glyph.ink.shape))
    angle, distance = (glyph.left + width / 2 - middle) / radius, radius - (glyph.top + height / 2 + 0.3 * EM)
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -math.degrees(angle), 1)
    turn[:, 2] += (side - width) / 2, (side - height) / 2
    ink = cv2.warpAffine(glyph.ink, turn, (side, side))
    left, top, width, height = cv2.boundingRect(ink) if ink.any() else (0, 0, 1, 1)
    x, y = distance * math.sin(angle) - side / 2, radius - distance * math.cos(angle) - side / 2
    return Glyph(ink[top : top + height, left : left + width], round(x + left), round(y + top))
