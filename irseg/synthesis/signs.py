"""Training scenes for the shape prior: signs that break the two-material model in the ways that real ones do."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from irseg.rendering import Phong, Renderer, Scene
from irseg.synthesis.camera import degrade
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.layout import EM, Glyph, Layout, beside, neighbors, photograph, set_line
from irseg.synthesis.materials import Materials, contrasting_color, paint, random_color
from irseg.synthesis.patterns import edge_band, log_uniform, scribble, shifted, smooth_noise, thickened
from irseg.synthesis.texts import Texts

_SCRIPTS = {
    "latin": 76,
    "hangul": 14,
    "han": 4,
    "kana": 1.5,
    "cyrillic": 1.5,
    "greek": 0.5,
    "thai": 0.8,
    "devanagari": 0.8,
    "arabic": 0.9,
}
_ASPECTS = (1, 1.5, 2, 2.5, 3, 4, 5)
# A neighbouring glyph is text if the crop shows this much of it, and clutter if it shows less.
_VISIBLE = 0.65
_RENDERER = Renderer(Phong(ambient=True))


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
        self._scripts = [script for script in _SCRIPTS if fonts.has(script)]
        self._script_odds = np.array([_SCRIPTS[script] for script in self._scripts], float)
        self._script_odds /= self._script_odds.sum()

    def draw(self, random: np.random.Generator) -> Sign:
        layout = self._layout(random)
        if random.random() < 0.015:
            layout = replace(layout, ink=0 * layout.ink)
        elif random.random() < 0.15:
            letters = cv2.dilate(layout.letters, np.ones((3, 3), np.uint8))
            heavy = thickened(layout.ink, layout.em * random.uniform(0.01, 0.035))
            layout = replace(layout, ink=heavy, letters=np.where(layout.letters > 0, layout.letters, letters))
        behind, face = self._surfaces(layout, random)
        image = _light(behind, face, layout.ink, random)
        coverage = layout.ink * (layout.visible >= _VISIBLE)[layout.letters]
        sign = Sign(degrade(image, layout.em, random), coverage)
        # Tall images are transposed for the network, which turns text that runs sideways into its mirror image.
        flip = random.random()
        axis = 0 if flip < 0.015 else 1 if flip < 0.03 else None
        return sign if axis is None else Sign(np.flip(sign.image, axis).copy(), np.flip(sign.coverage, axis).copy())

    def _layout(self, random: np.random.Generator) -> Layout:
        script = self._scripts[np.searchsorted(self._script_odds.cumsum()[:-1], random.random())]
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
            aspect = max(aspect, 1)
            nearest = min(_ASPECTS, key=lambda option: abs(math.log(option / aspect)))
            return rows, 8 * round(rows * (nearest if aspect < 1.15 * _ASPECTS[-1] else aspect) / 8)

        looseness = random.uniform(0, 1.2) if is_large else 0.8 * (random.random() < 0.04)
        layout = photograph(subject, neighbors(subject, new_line, random), size_for, random, looseness)
        # A longer line is seen through a window, so that few shapes occur.
        columns = layout.ink.shape[1]
        width = min(columns, 8 * round(rows * (1.5 if is_large else _ASPECTS[-1]) / 8))
        first = int(np.clip(random.integers(-width // 2, columns - width // 2), 0, columns - width))
        return Layout(
            layout.ink[:, first : first + width].copy(),
            layout.letters[:, first : first + width],
            layout.visible,
            layout.em,
        )

    def _surfaces(self, layout: Layout, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The (H, W, 3) colours of all that lies behind the letters, and of their faces."""
        ink, em, size = layout.ink, layout.em, layout.ink.shape
        ground = random_color(random)
        text = contrasting_color(ground, random)
        contrast = float(np.abs(text - ground).mean())
        behind = self.materials.background(size, ground, contrast, random)
        clear_of_text = 1 - thickened(ink, 1.5)
        while random.random() < 0.33:
            color = text if random.random() < 0.35 else random_color(random)
            behind = paint(behind, color, edge_band(size, random) * (clear_of_text if color is text else 1))
        while random.random() < 0.13:
            color = ground + (random_color(random) - ground) * random.uniform(0.1, 1)
            behind = paint(behind, color, scribble(size, random))

        face = self.materials.face(layout.letters, text, ground, random)
        outlined = thickened(ink, em * random.uniform(0.015, 0.08)) if random.random() < 0.17 else ink
        if random.random() < 0.3:
            behind = _raise(behind, outlined, text, em, random)
            # Raised letters need little contrast of their own.
            face = face + np.float32(random.uniform(0.3, 0.8) * (random.random() < 0.25)) * (ground - text)
        if outlined is not ink:
            behind = paint(behind, contrasting_color(text, random, least=0.2), outlined)
            if random.random() < 0.2:
                face = face + np.float32(random.uniform(0.5, 1)) * (ground - face)
        elif random.random() < 0.04:
            behind = paint(
                behind, text, random.uniform(0.4, 0.9) * cv2.GaussianBlur(ink, (0, 0), em * random.uniform(0.04, 0.15))
            )
        if random.random() < 0.11:
            bevel = ink - shifted(ink, *(em * random.normal(0, 0.025, 2)))
            bevel = bevel - shifted(bevel, 1, 1) if random.random() < 0.3 else bevel
            face = face + np.float32(random.choice([-1, 1]) * random.uniform(0.1, 0.5)) * bevel[..., None]
        return behind, face


def _raise(
    behind: np.ndarray, shape: np.ndarray, text: np.ndarray, em: float, random: np.random.Generator
) -> np.ndarray:
    """Give letters the sides of a solid, or the shadow that they cast."""
    offset, kind = em * random.normal([0, 0.025], 0.055), random.random()
    if kind > 0.35:
        cast = offset + em * random.normal([0, 0.03], 0.03)
        shadow = cv2.GaussianBlur(shifted(shape, *cast), (0, 0), em * log_uniform(random, 0.008, 0.06))
        behind = behind * (1 - np.float32(random.uniform(0.25, 0.9)) * shadow[..., None])
    if kind < 0.65:
        sides = np.maximum.reduce([shifted(shape, *(share * offset)) for share in (0.25, 0.5, 0.75, 1)])
        behind = paint(
            behind, text * random.uniform(0.05, 0.65) if random.random() < 0.75 else random_color(random), sides
        )
    return behind


def _light(behind: np.ndarray, face: np.ndarray, ink: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Light both surfaces with the renderer, then add cast shadows and reflections."""
    size = height, width = ink.shape
    image = paint(behind, face, ink)
    if random.random() < 0.55:
        unit = max(width, 2 * height)
        light = [
            random.uniform(-0.3, 1.3) * width,
            random.uniform(-1, 2) * height,
            log_uniform(random, 0.35, 2.5) * unit,
        ]
        ambient, gloss = random.uniform(0, 0.7), random.uniform(0.1, 0.9) * (random.random() < 0.4)
        # Channel 0 gathers the light that the surface's colour scales, and channel 1 the highlight.
        colors = [[[1.15 - ambient, 0], [0, gloss * share], [ambient, 0]] for share in (1, random.uniform(0.3, 1))]
        values = light, colors, [log_uniform(random, 8, 200)] * 2, 0.0
        scene = Scene(*(torch.tensor([value], dtype=torch.float32) for value in values))
        diffuse, highlight = _RENDERER(torch.from_numpy(ink)[None, None], scene)[0].numpy()[..., None]
        image = image * diffuse + highlight
    if random.random() < 0.15:
        shade = (smooth_noise(size, log_uniform(random, 15, 90), random) * log_uniform(random, 1, 12)).clip(0, 1)
        image = image * (1 - np.float32(random.uniform(0.15, 0.65)) * shade[..., None])
    if random.random() < 0.12:
        glare = smooth_noise(size, log_uniform(random, 8, 50), random, log_uniform(random, 0.2, 4)).clip(0, 2)
        image = paint(image, 0.5 + 0.5 * random_color(random), np.float32(random.uniform(0.05, 0.35)) * glare)
    return image
