"""How a layout of lettering looks: its surfaces, and the light on them."""

import cv2
import numpy as np
import torch

from irseg.rendering import Phong, Renderer, Scene
from irseg.synthesis.layout import Layout
from irseg.synthesis.materials import Materials, contrasting_color, paint, random_color
from irseg.synthesis.patterns import edge_band, log_uniform, scribble, shifted, smooth_noise, thickened

_RENDERER = Renderer(Phong(ambient=True))


def surfaces(layout: Layout, materials: Materials, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W, 3) colours of all that lies behind the letters, and of their faces."""
    ink, em, size = layout.ink, layout.em, layout.ink.shape
    ground = random_color(random)
    text = contrasting_color(ground, random)
    contrast = float(np.abs(text - ground).mean())
    behind = materials.background(size, ground, contrast, random)
    clear_of_text = 1 - thickened(ink, 1.5)
    while random.random() < 0.33:
        color = text if random.random() < 0.35 else random_color(random)
        behind = paint(behind, color, edge_band(size, random) * (clear_of_text if color is text else 1))
    while random.random() < 0.13:
        color = ground + (random_color(random) - ground) * random.uniform(0.1, 1)
        behind = paint(behind, color, scribble(size, random))

    face = materials.face(layout.letters, text, ground, random)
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


def light(behind: np.ndarray, face: np.ndarray, ink: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Light both surfaces with the renderer, then add cast shadows and reflections."""
    size = height, width = ink.shape
    image = paint(behind, face, ink)
    if random.random() < 0.55:
        unit = max(width, 2 * height)
        position = [
            random.uniform(-0.3, 1.3) * width,
            random.uniform(-1, 2) * height,
            log_uniform(random, 0.35, 2.5) * unit,
        ]
        ambient, gloss = random.uniform(0, 0.7), random.uniform(0.1, 0.9) * (random.random() < 0.4)
        # Channel 0 gathers the light that the surface's colour scales, and channel 1 the highlight.
        colors = [[[1.15 - ambient, 0], [0, gloss * share], [ambient, 0]] for share in (1, random.uniform(0.3, 1))]
        values = position, colors, [log_uniform(random, 8, 200)] * 2, 0.0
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
