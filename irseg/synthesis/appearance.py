"""How a layout of lettering looks: its surfaces, and the light on them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import torch

from irseg.rendering import Scene
from irseg.rendering.renderer import PHYSICAL_RENDERER
from irseg.synthesis.layout import Layout
from irseg.synthesis.materials import Materials, contrasting_color, paint, random_color
from irseg.synthesis.patterns import edge_band, log_uniform, scribble, shifted, smooth_noise, thickened


def surfaces(layout: Layout, materials: Materials, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W, 3) colours of all that lies behind the letters, and of their faces."""
    ink, size = layout.ink, layout.ink.shape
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
    return lettered(layout, behind, ground, text, materials, random)


def lettered(
    layout: Layout,
    behind: np.ndarray,
    ground: np.ndarray,
    text: np.ndarray,
    materials: Materials,
    random: np.random.Generator,
    depth: float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """A background of about the colour `ground` with the letters' outlines, shadows and glow, and their faces.

    Args:
        depth: above 1, letters are raised more often, and higher.
    """
    ink, em = layout.ink, layout.em
    face = materials.face(layout.letters, text, ground, random)
    outlined = thickened(ink, em * random.uniform(0.015, 0.08)) if random.random() < 0.17 else ink
    if random.random() < 0.3 * depth:
        behind = _raise(behind, outlined, text, depth * em, random)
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


def on_band(behind: np.ndarray, layout: Layout, materials: Materials, random: np.random.Generator) -> np.ndarray:
    """The background as a narrow band that follows the lettering, on another surface."""
    reach = layout.em * random.uniform(0.08, 0.35)
    closed = cv2.GaussianBlur(thickened(layout.ink, 0.4 * layout.em), (0, 0), 0.25 * layout.em)
    inside = cv2.distanceTransform((closed > 0.5).view(np.uint8), cv2.DIST_L2, 3)
    band = np.maximum((inside - 0.4 * layout.em + reach).clip(0, 1), thickened(layout.ink, 0.5 * reach))
    return paint(materials.background(band.shape, random_color(random), 0.5, random), behind, band)


def embossed(layout: Layout, materials: Materials, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """`surfaces` for letters that are pressed or carved into one material, which only their slopes' light shows."""
    color, angle = 0.2 + 0.6 * random_color(random), random.uniform(0, 2 * np.pi)
    relief = cv2.GaussianBlur(layout.ink, (0, 0), layout.em * log_uniform(random, 0.012, 0.04))
    down, across = np.gradient(relief)
    slopes = np.cos(angle) * across + np.sin(angle) * down - random.uniform(0, 0.6) * np.hypot(down, across)
    shade = (slopes * random.uniform(0.15, 0.5) / (np.abs(slopes).max() + 1e-6)).astype(np.float32)
    surface = materials.background(relief.shape, color, 0.1, random) + shade[..., None]
    return surface, surface + np.float32(random.normal(0, 0.06))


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


def light(
    behind: np.ndarray, face: np.ndarray, ink: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, Scene]:
    """Light both surfaces with the renderer, then add cast shadows and reflections. Also returns the `scene_of` it."""
    size = height, width = ink.shape
    image, lamp = paint(behind, face, ink), None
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
        lamp = _scene(position, colors, log_uniform(random, 8, 200))
        diffuse, highlight = PHYSICAL_RENDERER(torch.from_numpy(ink)[None, None], lamp)[0].numpy()[..., None]
        image = image * diffuse + highlight
    if random.random() < 0.15:
        shade = (smooth_noise(size, log_uniform(random, 15, 90), random) * log_uniform(random, 1, 12)).clip(0, 1)
        image = image * (1 - np.float32(random.uniform(0.15, 0.65)) * shade[..., None])
    if random.random() < 0.12:
        glare = smooth_noise(size, log_uniform(random, 8, 50), random, log_uniform(random, 0.2, 4)).clip(0, 2)
        image = paint(image, 0.5 + 0.5 * random_color(random), np.float32(random.uniform(0.05, 0.35)) * glare)
    return image, scene_of(behind, face, ink, lamp)


def scene_of(behind: np.ndarray, face: np.ndarray, ink: np.ndarray, lamp: Scene | None = None) -> Scene:
    """The two surfaces' mean colours under a lamp, or evenly lit. It knows nothing of textures, outlines or shadows."""
    (height, width), is_text = ink.shape, (ink > 0.5).view(np.uint8)
    means = [
        cv2.mean(np.asarray(layer, np.float32), mask=part)[:3]
        for layer, part in ((behind, 1 - is_text), (face, is_text))
    ]
    lit = lamp or _scene([width / 2, height / 2, max(width, height)], [[[0, 0], [0, 0], [1, 0]]] * 2, 30)
    matte, glossy = lit.colors.split(1, 3)
    colors = matte * matte.new_tensor(means).clamp(min=0)[:, None] + glossy
    return replace(lit, colors=colors, light_is_known=torch.tensor([lamp is not None]))


def _scene(position: Sequence[float], colors: Sequence[Any], shininess: float) -> Scene:
    return Scene(*(torch.tensor([value], dtype=torch.float32) for value in (position, colors, [shininess] * 2, 0)))
