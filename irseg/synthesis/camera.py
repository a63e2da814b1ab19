"""What a camera does to a lit scene."""

import math
from typing import NamedTuple

import cv2
import numpy as np
import torch

from irseg.rendering.blur import blurred, streak_blur
from irseg.synthesis.patterns import log_uniform


class _Harm(NamedTuple):
    """The chance of each kind, and its range: blurs in ems, and the pixels that an em is reduced to."""

    defocused: float
    sigma: tuple[float, float]
    shaken: float
    streak: tuple[float, float]
    reduced: float
    em: tuple[float, float]


_USUAL = _Harm(0.6, (0.01, 0.07), 0.1, (0.06, 0.25), 0.5, (10, 50))
_SEVERE = _Harm(0.9, (0.03, 0.08), 0.4, (0.12, 0.33), 0.85, (10, 24))


def degrade(image: np.ndarray, em: float, random: np.random.Generator, is_severe: bool = False) -> np.ndarray:
    """Blur, shake, low resolution, poor exposure, noise, sharpening and JPEG. Float32 in, uint8 of the same size out.

    Args:
        em: the font's size in pixels, which bounds the blur so that most words stay legible.
        is_severe: as far or moving text looks in a video's frame.
    """
    height, width = image.shape[:2]
    harm = _SEVERE if is_severe else _USUAL
    image = _through_lens(image, em, harm, random)[0]
    if random.random() < harm.reduced:
        scale = min(1.0, log_uniform(random, *harm.em) / em)
        image = cv2.resize(
            image, (max(4, round(width * scale)), max(4, round(height * scale))), interpolation=cv2.INTER_AREA
        )
    if random.random() < 0.35:
        gain = log_uniform(random, 0.15, 1)
        image = image * np.float32(gain) + np.float32((1 - gain) * random.uniform(0, 0.8))
    image = _noisy(image, random)
    if random.random() < 0.25:
        image = image + np.float32(random.uniform(0.3, 1.5)) * (image - blurred(image, random.uniform(0.7, 2)))
    if random.random() < 0.06:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.resize(_stored(image, random), (width, height), interpolation=cv2.INTER_CUBIC)


def record(image: np.ndarray, em: float, random: np.random.Generator) -> tuple[np.ndarray, float, list[float]]:
    """`degrade` with only what leaves a scene true: blur, shake, noise and JPEG. Also returns its σ and streak."""
    image, sigma, streak = _through_lens(image, em, _USUAL, random)
    return _stored(_noisy(image, random), random), sigma, streak


def _through_lens(
    image: np.ndarray, em: float, harm: _Harm, random: np.random.Generator
) -> tuple[np.ndarray, float, list[float]]:
    image, sigma, streak = np.ascontiguousarray(image, np.float32).clip(0, 1.3), 0.0, [0.0, 0.0]
    if random.random() < harm.defocused:
        image = blurred(image, sigma := min(em, 50) * log_uniform(random, *harm.sigma))
    if random.random() < harm.shaken:
        length, angle = min(em, 50) * random.uniform(*harm.streak), random.uniform(0, np.pi)
        streak = (np.array([np.cos(angle), np.sin(angle)]) * length / 12**0.5).tolist()
        image = cv2.filter2D(image, -1, _kernel_of(streak), borderType=cv2.BORDER_REPLICATE)
    return image, sigma, streak


def _noisy(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if random.random() >= 0.7:
        return image
    shape = *image.shape[:2], 1 if random.random() < 0.5 else 3
    return image + np.float32(log_uniform(random, 0.002, 0.03)) * random.standard_normal(shape, np.float32)


def _stored(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    pixels = (image.clip(0, 1) * 255 + 0.5).astype(np.uint8)
    if random.random() >= 0.55:
        return pixels
    encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 96))])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def _kernel_of(streak: list[float]) -> np.ndarray:
    """What the renderer's streak makes of one point."""
    point = torch.nn.functional.pad(
        torch.ones(1, 1, 1, 1, dtype=torch.float64), [int(2.8 * math.hypot(*streak)) + 1] * 4
    )
    kernel = streak_blur(point, point.new_tensor([streak]))[0, 0].numpy()
    return (kernel / kernel.sum()).astype(np.float32)
