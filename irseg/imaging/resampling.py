"""Images at another size."""

import cv2
import numpy as np
from torch import Tensor

from irseg.imaging.padded import Padded


def resample(pixels: np.ndarray, size: tuple[int, ...], growing: int = cv2.INTER_CUBIC) -> np.ndarray:
    """Resample an (H, W) or (H, W, C) array: by area where it shrinks, and by OpenCV's method `growing` elsewhere."""
    shrunk = min(size[1], pixels.shape[1]), min(size[0], pixels.shape[0])
    for target, method in ((shrunk, cv2.INTER_AREA), ((size[1], size[0]), growing)):
        if pixels.shape[1::-1] != target:
            pixels = cv2.resize(pixels, target, interpolation=method)
    return pixels


def resize(image: Tensor, size: tuple[int, ...]) -> Tensor:
    """`resample` for a (C, H, W) image or a (B, C, H, W) batch of floats, on its device."""
    resized = Padded.whole(image.reshape(-1, *image.shape[-3:])).resized([tuple(size)] * image.shape[:-3].numel())
    return resized.planes.reshape(*image.shape[:-2], *size).contiguous()


def to_pixels(image: Tensor) -> np.ndarray:
    """A (C, H, W) image as an (H, W, C) array."""
    return image.cpu().numpy().transpose(1, 2, 0)


def limited(pixels: np.ndarray, max_side: int) -> np.ndarray:
    """An (H, W, ...) array, reduced by area if its longer side is above `max_side`."""
    scale = max_side / max(pixels.shape[:2])
    size = [max(1, round(scale * side)) for side in pixels.shape[1::-1]]
    return pixels if scale >= 1 else cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
