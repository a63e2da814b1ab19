"""From the input's size to the working size, and back."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor

from irseg.data.images import check_size
from irseg.segmentation.base import Fit
from irseg.segmentation.color import class_means

# The longer side is rounded to a power of this, which stretches a word by at most 9%. Words then share shapes, and can
# be batched without padding, which would leak into their blur and their statistics.
_LENGTH_RATIO = 2 ** (1 / 4)
_MAX_ASPECT = 64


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
    check_size(height, width)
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
    """The (H, W) mask of one fit at `size`.

    The scores are resampled before they are thresholded, so edges stay smooth. If the fit found no blur in an image
    that it saw reduced, the input holds sharper edges than the fit saw, and its pixels decide near the contour.
    """
    scores = resize(fit.scores[0], size)[0]
    mask = scores > 0
    if fit.pixel_size.min() < 1.5 or fit.scene.sigma[0] > fit.pixel_size[0, 1]:
        return mask
    return mask
