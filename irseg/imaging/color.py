"""Colour statistics that several segmenters share."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate

from irseg.rendering import gaussian_blur


def channels_first(pixels: np.ndarray) -> Tensor:
    """(H, W, C) pixels as a (C, H, W) tensor, which shares their memory unless they are read-only."""
    return torch.from_numpy(np.require(pixels, requirements="W")).permute(2, 0, 1)


def channel_sums(pixels: np.ndarray) -> np.ndarray:
    """The sums over the last axis of (..., 3) floats. As a product, since NumPy sums a short axis slowly."""
    return pixels @ np.ones(3, np.float32)


def squared_lengths(pixels: np.ndarray) -> np.ndarray:
    """Of (..., 3) colours or their differences.

    >>> squared_lengths(np.array([[1.0, -2, 2], [0, 3, 4]])).tolist()
    [9.0, 25.0]
    """
    return channel_sums(np.square(pixels))


def as_floats(image: Tensor) -> Tensor:
    """Floats as they are, and bytes with 1 for white."""
    return image if image.is_floating_point() else image.float().div_(255)


def luminance(colors: Tensor) -> Tensor:
    """BT.601 grey of (B, 3, ...) as (B, 1, ...)."""
    red, green, blue = colors.split(1, 1)
    return 0.299 * red + 0.587 * green + 0.114 * blue


def class_means(images: Tensor, mask: Tensor) -> Tensor:
    """(B, 2, C) mean colours outside and inside a (B, 1, H, W) mask. An empty class gets the image's mean."""
    pixels, inside = images.flatten(2), mask.flatten(2).to(images.dtype)
    members = torch.cat([1 - inside, inside], 1)
    counts, sums = members.sum(2, keepdim=True), members.bmm(pixels.mT)
    return torch.where(counts > 0, sums / counts.clamp(min=1), sums.sum(1, keepdim=True) / pixels.shape[2])


def nearer_second(images: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """Half of `|image − first|² − |image − second|²`, summed over channels: positive where `second` is nearer."""
    return ((second - first) * (images - 0.5 * (first + second))).sum(1, keepdim=True)


def flatten_light(images: Tensor, share: float) -> Tensor:
    """Remove uneven light: subtract a copy whose blur is `share` of the shorter side. A share of 0 changes nothing."""
    if share == 0:
        return images
    sigma = share * min(images.shape[2:])
    # Blurring a reduced copy keeps the cost from growing with σ.
    factor = max(1, int(sigma / 3))
    small = avg_pool2d(images, [min(factor, side) for side in images.shape[2:]], ceil_mode=True)
    return images - interpolate(gaussian_blur(small, sigma / factor), images.shape[2:], mode="bilinear")
