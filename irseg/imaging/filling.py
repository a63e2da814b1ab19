"""Smooth surfaces through the known pixels of an image."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate


def pyramid_fill(images: Tensor, known: Tensor) -> Tensor:
    """(B, C, H, W) images in which what is not `known` comes from ever coarser means of what is: push-pull
    interpolation (Gortler et al. 1996). `known` is (B, 1, H, W), from 0 to 1.

    >>> pyramid_fill(torch.tensor([[[[2.0, 9.0, 9.0, 2.0]]]]), torch.tensor([[[[1.0, 0.0, 0.0, 1.0]]]])).flatten()
    tensor([2., 2., 2., 2.])
    """
    if max(images.shape[2:]) == 1:
        return images
    weights = avg_pool2d(known, 2, ceil_mode=True)
    means = avg_pool2d(images * known, 2, ceil_mode=True) / weights.clamp(min=1e-6)
    coarse = interpolate(pyramid_fill(means, (2 * weights).clamp(max=1)), scale_factor=2, mode="bilinear")
    return torch.lerp(coarse[..., : images.shape[2], : images.shape[3]], images, known)


def inpainted(pixels: np.ndarray, hole: np.ndarray, method: int = cv2.INPAINT_TELEA) -> np.ndarray:
    """An (H, W, 3) float32 image, rounded to 8 bits, with an (H, W) hole filled from its edge by OpenCV."""
    return cv2.inpaint(cv2.convertScaleAbs(pixels, alpha=255), hole.view(np.uint8), 3, method) / np.float32(255)
