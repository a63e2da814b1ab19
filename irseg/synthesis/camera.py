"""What a camera does to a lit scene."""

import cv2
import numpy as np
import torch

from irseg.rendering.blur import blurred, streak_blur
from irseg.synthesis.patterns import log_uniform


def degrade(image: np.ndarray, em: float, random: np.random.Generator) -> np.ndarray:
    """Blur, shake, low resolution, poor exposure, noise, sharpening and JPEG. Float32 in, uint8 of the same size out.

    Args:
        em: the font's size in pixels, which bounds the blur so that most words stay legible.
    """
    height, width = image.shape[:2]
    image = np.ascontiguousarray(image, np.float32).clip(0, 1.3)
    if random.random() < 0.6:
        image = blurred(image, min(em, 50) * log_uniform(random, 0.01, 0.07))
    if random.random() < 0.1:
        kernel = _streak(min(em, 50) * random.uniform(0.06, 0.25), random.uniform(0, np.pi))
        image = cv2.filter2D(image, -1, kernel, borderType=cv2.BORDER_REPLICATE)
    if random.random() < 0.5:
        scale = min(1.0, log_uniform(random, 10, 50) / em)
        image = cv2.resize(
            image, (max(4, round(width * scale)), max(4, round(height * scale))), interpolation=cv2.INTER_AREA
        )
    if random.random() < 0.35:
        gain = log_uniform(random, 0.15, 1)
        image = image * np.float32(gain) + np.float32((1 - gain) * random.uniform(0, 0.8))
    if random.random() < 0.7:
        channels = 1 if random.random() < 0.5 else 3
        image = image + np.float32(log_uniform(random, 0.002, 0.03)) * random.standard_normal(
            (*image.shape[:2], channels), np.float32
        )
    if random.random() < 0.25:
        image = image + np.float32(random.uniform(0.3, 1.5)) * (image - blurred(image, random.uniform(0.7, 2)))
    pixels = (image.clip(0, 1) * 255 + 0.5).astype(np.uint8)
    if random.random() < 0.06:
        pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if random.random() < 0.55:
        encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 96))])[1]
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_CUBIC)


def _streak(length: float, angle: float) -> np.ndarray:
    """The kernel of a straight motion: what the renderer's streak of the same variance makes of one point."""
    point = torch.nn.functional.pad(torch.ones(1, 1, 1, 1, dtype=torch.float64), [int(0.8 * length) + 1] * 4)
    kernel = streak_blur(point, torch.tensor([[np.cos(angle), np.sin(angle)]]) * length / 12**0.5)[0, 0].numpy()
    return (kernel / kernel.sum()).astype(np.float32)
