"""Training scenes for the shape prior: signs that break the two-material model in the ways that real ones do."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from irseg.synthesis.appearance import embossed, light, on_band, surfaces
from irseg.synthesis.camera import degrade
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.layout import EM, Glyph, Layout, bent, beside, neighbors, photograph, set_line
from irseg.synthesis.materials import Materials
from irseg.synthesis.patterns import thickened
from irseg.synthesis.texts import Texts

_ASPECTS = (1, 1.5, 2, 2.5, 3, 4, 5)
WIDEST = _ASPECTS[-1]


def nearest_aspect(aspect: float) -> float:
    """Of the few ratios of width to height that signs have, so that they batch."""
    return min(_ASPECTS, key=lambda option: abs(math.log(option / aspect)))


@dataclass(frozen=True)
class Sign:
    """An (H, W, 3) uint8 image, and the (H, W) share of each pixel that is text."""

    image: np.ndarray
    coverage: np.ndarray


class Signs:
    """Draws signs whose shorter side is `height` pixels or, for several lines and wide margins, twice that."""

    def __init__(self, fonts: FontSet, texts: Texts, materials: Materials, height: int) -> None:
        self.fonts = fonts
        self.texts = texts
        self.materials = materials
        self.height = height

    def draw(self, random: np.random.Generator) -> Sign:
        layout = self._layout(random)
        if random.random() < 0.015:
            layout = replace(layout, ink=0 * layout.ink)
        elif random.random() < 0.15:
            letters = cv2.dilate(layout.letters, np.ones((3, 3), np.uint8))
            heavy = thickened(layout.ink, layout.em * random.uniform(0.01, 0.035))
            layout = replace(layout, ink=heavy, letters=np.where(layout.letters > 0, layout.letters, letters))
        is_embossed = random.random() < 0.04
        behind, face = (embossed if is_embossed else surfaces)(layout, self.materials, random)
        if random.random() < 0.1 and not is_embossed:
            behind = on_band(behind, layout, self.materials, random)
        image = light(behind, face, layout.ink, random)[0]
        sign = Sign(degrade(image, layout.em, random, is_severe=random.random() < 0.25), layout.coverage)
        # Tall images are transposed for the network, which turns text that runs sideways into its mirror image.
        flip = random.random()
        axis = 0 if flip < 0.015 else 1 if flip < 0.03 else (0, 1) if flip < 0.08 else None
        return sign if axis is None else Sign(np.flip(sign.image, axis).copy(), np.flip(sign.coverage, axis).copy())

    def _layout(self, random: np.random.Generator) -> Layout:
        script = self.fonts.draw_script(random)
        font, stacked = self.fonts.draw(random, script), random.random() < 0.03

        def new_line(scale: float) -> list[Glyph]:
            own_font = font if random.random() < 0.6 else self.fonts.draw(random, script)
            return set_line(self.texts.phrase(random, script), own_font, random, scale, stacked)

        subject = set_line(self.texts.phrase(random, script), font, random, stacked=stacked)
        if random.random() < 0.08:
            subject += beside(new_line(random.uniform(0.5, 1)), subject, "right", EM * random.uniform(0.2, 1.5))
        is_large = random.random() < 0.06
        for _ in range(random.integers(4) if is_large else random.random() < 0.04):
            subject += beside(new_line(random.uniform(0.5, 1.2)), subject, "below", EM * random.uniform(0.1, 0.5))
        rows = 2 * self.height if is_large else self.height

        def size_for(aspect: float) -> tuple[int, int]:
            return rows, 8 * round(rows * (nearest_aspect(aspect) if aspect < 1.15 * WIDEST else aspect) / 8)

        looseness = random.uniform(0, 1.2) if is_large else 0.8 * (random.random() < 0.04)
        others, pose = neighbors(subject, new_line, random), random.random()
        if pose < 0.08 and len(subject) > 2 and not is_large:
            subject, others = bent(subject, random), []
        layout = photograph(subject, others, size_for, random, looseness, random.normal(0, 0.2) * (pose > 0.85))
        # A longer line is seen through a window, so that few shapes occur.
        columns = layout.ink.shape[1]
        width = min(columns, 8 * round(rows * (1.5 if is_large else WIDEST) / 8))
        first = int(np.clip(random.integers(-width // 2, columns - width // 2), 0, columns - width))
        window = np.s_[:, first : first + width]
        return Layout(layout.ink[window].copy(), layout.letters[window], layout.visible, layout.em)
