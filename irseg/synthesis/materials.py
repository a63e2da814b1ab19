"""Random colours and textures for signs. Images here are (H, W, 3) float32."""

from collections.abc import Sequence

import cv2
import numpy as np

from irseg.synthesis.patterns import Size, log_uniform, smooth_noise


def random_color(random: np.random.Generator) -> np.ndarray:
    """Greys and dull colours are more common than pure ones, as on real signs."""
    grey, hue = random.beta(0.9, 0.9), random.beta(0.6, 0.6, 3)
    saturation = random.uniform(0, 0.2) if random.random() < 0.45 else random.uniform(0.2, 1)
    return (grey + saturation * (hue - grey)).astype(np.float32)


def contrasting_color(other: np.ndarray, random: np.random.Generator, least: float = 0.2) -> np.ndarray:
    """A colour that differs from `other` by `least` in brightness, or by more in hue alone."""
    while True:
        color = random_color(random)
        if abs((color - other).mean()) > least or np.abs(color - other).max() > 2.2 * least:
            return color


def spread(color: np.ndarray, size: Size) -> np.ndarray:
    """An image of one colour, or the image that `color` already is."""
    return color if color.ndim == 3 else np.tile(color, (1, size[1], 1)).repeat(size[0], 0)


def paint(image: np.ndarray, color: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """`color`, one or an image of them, laid over `image` by the (H, W) coverage."""
    # NumPy is several times slower when it broadcasts along an axis of three.
    share = np.broadcast_to(coverage, image.shape[:2]).repeat(3, 1).reshape(image.shape)
    return image + (spread(color, image.shape) - image) * share


class Materials:
    """Backgrounds and letter faces.

    Args:
        patches: (H, W, 3) uint8 pieces of photographs that show no text. There may be none.
    """

    def __init__(self, patches: Sequence[np.ndarray] = ()) -> None:
        self.patches = patches

    def background(self, size: Size, color: np.ndarray, contrast: float, random: np.random.Generator) -> np.ndarray:
        """A surface of about this colour, whose texture is in proportion to the text's `contrast`."""
        surface = spread(color, size)
        while random.random() < 0.45:
            surface = surface + np.float32(contrast * log_uniform(random, 0.04, 0.45)) * self._texture(size, random)
        return surface

    def face(
        self, letters: np.ndarray, color: np.ndarray, ground: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """The letters' colours: one, several, a gradient, or worn."""
        size, kind = letters.shape, random.random()
        surface = spread(color, size)
        if kind < 0.11:
            palette = np.stack([color, *(contrasting_color(ground, random) for _ in range(3))])
            choice = random.integers(4, size=256) if kind < 0.025 else np.arange(256) > random.integers(1, 6)
            surface = palette[choice.astype(int)][letters]
        elif kind < 0.17:
            ramp = (np.linspace(-1, 1, size[0], dtype=np.float32) * log_uniform(random, 0.6, 8) + 0.5).clip(0, 1)
            surface = paint(surface, contrasting_color(ground, random), ramp[:, None])
        if random.random() < 0.2:
            strength = np.abs(color - ground).mean() * log_uniform(random, 0.04, 0.3)
            surface = surface + np.float32(strength) * self._texture(size, random)
        return surface

    def _texture(self, size: Size, random: np.random.Generator) -> np.ndarray:
        """Zero on average, with a deviation near 1."""
        kind = random.random()
        if kind < 0.5 and self.patches:
            patch = self.patches[int(random.integers(len(self.patches)))]
            rows = int(random.integers(patch.shape[0] // 4, patch.shape[0] + 1))
            columns = min(patch.shape[1], rows * size[1] // size[0])
            top, left = random.integers(patch.shape[0] - rows + 1), random.integers(patch.shape[1] - columns + 1)
            texture = cv2.resize(patch[top : top + rows, left : left + columns], size[::-1]).astype(np.float32)
            mean, deviation = cv2.meanStdDev(texture)
            return (texture - mean[:, 0].astype(np.float32)) * np.float32(
                random.choice([-1, 1]) / (deviation.mean() + 3)
            )
        tint = (1 + random.normal(0, 0.3, 3)).astype(np.float32)
        if kind < 0.85:
            stretch = log_uniform(random, 0.1, 15) if random.random() < 0.4 else 1.0
            return smooth_noise(size, log_uniform(random, 1.2, 25), random, stretch)[..., None] * tint
        # Bricks, slats and tiles.
        y, x = np.ogrid[: size[0], : size[1]]
        tilt, period = random.normal(0, 0.08), log_uniform(random, 4, 30)
        course, along = (y + tilt * x) / period + random.random(), (x - tilt * y) / period
        level, upright = course % 1 < 1.3 / period, (along + np.floor(course) * random.integers(2)) % 2 < 1.3 / period
        joints = (level, upright, level | upright)[random.integers(3)]
        return joints[..., None] * tint * np.float32(random.choice([-2, 2]))
