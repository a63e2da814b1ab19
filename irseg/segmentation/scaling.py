"""From the input's size to the working size, and back."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor

from irseg.data.images import MAX_PIXELS, TOO_LARGE
from irseg.errors import require
from irseg.segmentation.base import Fit
from irseg.segmentation.color import class_means

# The longer side is rounded to a power of this, which stretches a word by at most 9%. Words then share shapes, and can
# be batched without padding, which would leak into their blur and their statistics.
_LENGTH_RATIO = 2 ** (1 / 4)
_MAX_ASPECT = 64
_MIN_REDUCTION = 1.25


def working_size(size: tuple[int, ...], height: int | None) -> tuple[int, int]:
    """The (H, W) at which an image of `size` is fitted. It depends on nothing else in the batch."""
    if height is None:
        return size[0], size[1]
    aspect = _LENGTH_RATIO ** round(math.log(max(size) / min(size), _LENGTH_RATIO))
    if aspect > _MAX_ASPECT:
        # Enlarging a long thin strip to the full height would multiply its cost for nothing.
        height = min(height, max(min(size), round(height * math.sqrt(_MAX_ASPECT / aspect))))
    short, long = height, 4 * math.ceil(height * aspect / 4 - 1e-6)
    return (short, long) if size[0] <= size[1] else (long, short)


def output_size(size: tuple[int, ...], min_height: int) -> tuple[int, int]:
    """The mask's (H, W): the input's, or enlarged to `min_height` rows."""
    height = max(size[0], min_height)
    width = round(size[1] * height / size[0])
    require(height * width <= MAX_PIXELS, f"enlarged to {height} rows, the mask would be {TOO_LARGE}")
    return height, width


def resize(image: Tensor, size: tuple[int, ...]) -> Tensor:
    """Resample a (C, H, W) image on the CPU: by area where it shrinks, bicubically where it grows."""
    if image.shape[1:] == size:
        return image.cpu()
    pixels: np.ndarray = image.permute(1, 2, 0).cpu().numpy()
    shrunk = min(size[1], image.shape[2]), min(size[0], image.shape[1])
    for target, method in ((shrunk, cv2.INTER_AREA), ((size[1], size[0]), cv2.INTER_CUBIC)):
        if pixels.shape[1::-1] != target:
            pixels = cv2.resize(pixels, target, interpolation=method)
    return torch.from_numpy(pixels).reshape(*size, -1).permute(2, 0, 1)


def restore_mask(fit: Fit, image: Tensor, size: tuple[int, int]) -> Tensor:
    """The (H, W) mask, at `size`, of a batch of one on the CPU.

    The scores are resampled before they are thresholded, so edges stay smooth. Where `image` was reduced for the fit,
    the detail that the reduction lost is added to the scores along the contour, which restores corners and thin ends.
    """
    scores = resize(fit.scores[0], size)[0]
    if fit.pixel_size.min() < _MIN_REDUCTION:
        return scores > 0
    contour = cv2.morphologyEx(fit.labels[0, 0].numpy(), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    near_contour = torch.from_numpy(contour) > 0
    if not near_contour.any():
        return scores > 0
    toward_text = class_means(fit.images, fit.scores > 0)[0].diff(dim=0)[0]
    guide = (image.cpu().permute(1, 2, 0) @ toward_text)[None]
    coarse = resize(guide, fit.scores.shape[2:])
    slope = fit.scores[0, 0][near_contour].std(correction=0) / (coarse[0][near_contour].std(correction=0) + 1e-12)
    # What is finer than the optical blur is noise.
    noise_scale = 0.5 + min(0.25 * float(fit.scene.sigma[0]), float(fit.pixel_size.min()))
    guide = torch.from_numpy(cv2.GaussianBlur(guide[0].numpy(), (0, 0), noise_scale))[None]
    detail = resize(guide, size)[0].sub_(resize(coarse, size)[0])
    return detail.mul_(resize(near_contour[None].float(), size)[0]).mul_(slope).add_(scores) > 0
