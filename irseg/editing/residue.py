"""What the two-material model leaves unexplained of the letters: their effects, and the shades of their faces.

Images here are (H, W, 3) float32 arrays.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from irseg.editing.shapes import coverage
from irseg.imaging.color import squared_lengths
from irseg.imaging.resampling import resample
from irseg.optim import cauchy_weights
from irseg.rendering.blur import blurred

# In the text's heights: how far outlines reach from a letter's edge, and how far shadows and bevels are shifted.
_RINGS = (0, -0.05, -0.025, -0.01, 0.012, 0.03, 0.055, 0.09)
_SHIFTS = (0.025, 0.06, 0.1)
_DIRECTIONS = np.stack([np.cos(np.arange(8) * np.pi / 4), np.sin(np.arange(8) * np.pi / 4)], 1)
_MOST_SAMPLES = 4000
_RIDGE = 0.002


def spread(values: np.ndarray, weights: np.ndarray, sigma: tuple[float, float]) -> np.ndarray:
    """Weighted local means of an image over `sigma` (x, y), and over ever wider areas where there is no weight."""
    steps = [max(1.0, axis / 1.5) for axis in sigma]
    size = max(1, round(len(weights) / steps[1])), max(1, round(weights.shape[1] / steps[0]))
    planes = resample(np.dstack([values * weights[..., None], weights]), size).reshape(*size, 4)
    totals, trust = planes.sum((0, 1)), np.float32(0.08 * weights.mean() + 1e-5)
    means = totals[:3] / (totals[3] + 1e-6)
    for widening in (6, 2.5, 1):
        local = blurred(planes, (widening * sigma[0] / steps[0], widening * sigma[1] / steps[1]))
        means = (local[..., :3] + trust * means) / (local[..., 3:] + trust)
    return resample(means, weights.shape, cv2.INTER_LINEAR).reshape(values.shape)


def _lengths(image: np.ndarray) -> np.ndarray:
    return np.sqrt(squared_lengths(image))


@dataclass(frozen=True)
class Effects:
    """Outlines, shadows, bevels and the camera's halos, as a linear function of the letters' shape.

    Attributes:
        colors: (K, 3) the colour that each of the shape's planes adds.
        height: the text's, and `sigma` its blur, both in the pixels of the (h, w) `size` that the effects are drawn at.
    """

    colors: np.ndarray
    size: tuple[int, ...]
    height: float
    sigma: float

    def planes(self, distance: np.ndarray) -> np.ndarray:
        """(K, h, w) copies of a shape: thicker and thinner ones, and shifted ones behind and on its face. All but the
        last are yet to be blurred."""
        zoom = len(distance) / self.size[0]
        rings = [coverage(distance + np.float32(zoom * self.height * ring), self.size) for ring in _RINGS]
        face, steps = rings[0], (self.height * np.array(_SHIFTS)[:, None, None] * _DIRECTIONS).reshape(-1, 2)
        middle = (np.array(self.size[::-1]) - 1) / 2
        copies = np.array([cv2.getRectSubPix(face, self.size[::-1], middle - step) for step in steps])
        halo = blurred(face, 0.6 * self.sigma) - blurred(face, 1.5 * self.sigma + 0.8)
        return np.concatenate([rings, copies * (1 - face), (1 - copies[:8]) * face, [halo]])

    def drawn(self, planes: np.ndarray) -> np.ndarray:
        """The image that they add, from a shape's `planes`."""
        sharp = np.tensordot(planes[:-1], self.colors[:-1], (0, 0))
        return blurred(sharp, self.sigma) + np.tensordot(planes[-1:], self.colors[-1:], (0, 0))


@dataclass(frozen=True)
class Residue:
    """The residual's parts at the size that it was analysed at.

    Attributes:
        effects: what follows the letters' shape.
        face: the smooth residual of the letters, continued over the whole image.
    """

    effects: Effects
    face: np.ndarray

    @staticmethod
    def of(residual: np.ndarray, distance: np.ndarray, height: float, sigma: float) -> "Residue":
        """`distance` is the old letters' at any size; their `height` and the blur are in the residual's pixels."""
        size = residual.shape[:2]
        away = -resample(distance, size) * np.float32(size[0] / len(distance))
        near = np.flatnonzero(away.ravel() < 0.2 * height + 2 * sigma)
        near = near[:: len(near) // _MOST_SAMPLES + 1]
        effects = Effects(np.zeros(0), size, height, sigma)
        planes = effects.planes(distance)
        design = np.array([*(blurred(plane, sigma).ravel()[near] for plane in planes[:-1]), planes[-1].ravel()[near]])
        text, face, weights = blurred(planes[0], sigma), np.zeros_like(residual), np.ones(len(near), np.float32)
        # The face's own colour is not held toward the model's.
        penalty = np.diag([1e-3, *np.ones(len(design) - 1)]) * _RIDGE * len(near)
        for _ in range(2):
            target = residual.reshape(-1, 3)[near] - face.reshape(-1, 3)[near] * design[:1].T
            for _ in range(2):
                weighted = design * weights
                colors = np.linalg.solve(weighted @ design.T + penalty, weighted @ target).astype(np.float32)
                errors = _lengths(target - design.T @ colors)
                weights = cauchy_weights(np.square(errors), np.float32(3 * np.median(errors) + 0.004))
            effects, core = replace(effects, colors=colors), (text / max(text.max(), 1e-3)) ** 4
            face = spread(residual - effects.drawn(planes), core, (0.3 * height, 0.12 * height))
        return Residue(effects, face)
