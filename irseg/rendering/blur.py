"""Gaussian blur with a σ per image, and motion blur."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual
from torch.fft import fftfreq, irfft2, rfft2, rfftfreq
from torch.nn.functional import conv2d, pad

from irseg.batch import constant
from irseg.rendering.filtering import AxisFilter

TRUNCATE = 4.0
# The kernel of any σ up to this is a single tap, so clamping to it is exact and spares a division by zero.
_SHARP_SIGMA = 0.1


def largest(values: Tensor, bound: float | None) -> float:
    """Reading a GPU's tensor waits for all its work, so there a known bound stands in."""
    return float(values.detach().abs().max()) if bound is None or values.is_cpu else bound


def gaussian_kernel(sigma: Tensor, max_sigma: float | None = None) -> Tensor:
    """Normalised (B, 2r + 1) kernels for the (B,) `sigma`.

    Each is cut at its own 4σ, so an image's blur does not depend on the rest of its batch.
    """
    radius = int(largest(TRUNCATE * sigma + 0.5, None if max_sigma is None else TRUNCATE * max_sigma + 0.5))
    return gaussian_weights(torch.arange(-radius, radius + 1, dtype=sigma.dtype, device=sigma.device), sigma)


def gaussian_weights(offsets: Tensor, sigma: Tensor) -> Tensor:
    """Normalised (B, K) weights at (K,) whole offsets, for the (B,) `sigma`."""
    sigma = sigma.clamp(min=_SHARP_SIGMA)[:, None]
    exponents = (-0.5 * (offsets / sigma).square()).clamp(min=-36)
    weights = exponents.exp() * (offsets.abs() <= TRUNCATE * sigma.detach() + 0.5)
    return weights / weights.sum(1, keepdim=True)


def gaussian_blur(images: Tensor, sigma: Tensor | float) -> Tensor:
    """Equation 12, with the edge pixels repeated outside the image. Differentiable in both arguments.

    Args:
        images: (B, C, H, W).
        sigma: in pixels: a number, (B,), or (B, 2) for x and y. 0 leaves an image as it is.

    >>> gaussian_blur(torch.tensor([[[[0.0, 0.0, 1.0, 0.0, 0.0]]]]), 1.0).flatten()
    tensor([0.0540, 0.2420, 0.3989, 0.2420, 0.0540])
    """
    bound = None if isinstance(sigma, Tensor) else sigma
    sigma = sigma.to(images) if isinstance(sigma, Tensor) else constant(sigma, images)
    return Blur((sigma[:, None] if sigma.ndim == 1 else sigma).expand(len(images), 2), max_sigma=bound)(images)


def blurred(pixels: np.ndarray, sigma: float | tuple[float, float]) -> np.ndarray:
    """`gaussian_blur` for one (H, W) or (H, W, C) array, which OpenCV filters four times faster. σ may be (x, y)."""
    x, y = (max(float(axis), _SHARP_SIGMA) for axis in (sigma if isinstance(sigma, tuple) else (sigma, sigma)))
    size = [2 * int(TRUNCATE * axis + 0.5) + 1 for axis in (x, y)]
    return cv2.GaussianBlur(pixels, size, x, sigmaY=y, borderType=cv2.BORDER_REPLICATE).reshape(pixels.shape)


def streak_blur(images: Tensor, streak: Tensor, max_sigma: float | None = None) -> Tensor:
    """A Gaussian blur along the (B, 2) vectors, by its transfer function, as a thin line samples badly."""
    # The margin shows faintly in the result, so with a bound it does not follow the batch.
    radius = int(TRUNCATE * (largest(streak, None) if max_sigma is None else max_sigma)) + 1
    padded = pad(images, (radius,) * 4, mode="replicate")
    height, width = padded.shape[2:]
    x, y = streak[:, :, None, None, None].unbind(1)
    cycles = (
        x * rfftfreq(width, dtype=x.dtype, device=x.device)
        + y * fftfreq(height, dtype=x.dtype, device=x.device)[:, None]
    )
    transfer = (-2 * (torch.pi * cycles).square()).clamp(min=-36).exp()
    return irfft2(rfft2(padded) * transfer, (height, width))[..., radius:-radius, radius:-radius]


class Blur:
    """The blur of B images with its kernels ready, to apply many times.

    Args:
        sigma: (B, 2) for x and y, in pixels.
        streak: (B, 2) see `Scene.streak`.
        max_sigma: a bound on both, if one is known.
    """

    def __init__(self, sigma: Tensor, streak: Tensor | None = None, max_sigma: float | None = None) -> None:
        self._kernels = gaussian_kernel(sigma.flatten(), max_sigma).view(len(sigma), 2, -1)
        self._streak = streak
        self._max_sigma = max_sigma
        self._filters: dict[tuple[torch.Size, torch.dtype], list[AxisFilter]] = {}

    def __call__(self, images: Tensor) -> Tensor:
        """Blur (B, C, H, W) images."""
        radius = self._kernels.shape[2] // 2
        if any(part.requires_grad or unpack_dual(part).tangent is not None for part in (images, self._kernels)):
            images = _convolved(pad(images, (radius,) * 4, mode="replicate"), self._kernels)
        elif radius > 0:
            if (kind := (images.shape, images.dtype)) not in self._filters:
                self._filters[kind] = [*self._filters_for(images)]
            down, across = self._filters[kind]
            images = across(down(images)).contiguous()
        return images if self._streak is None else streak_blur(images, self._streak, self._max_sigma)

    def _filters_for(self, images: Tensor) -> Iterator[AxisFilter]:
        width = self._kernels.shape[2]
        for axis in (2, 3):
            lines = torch.arange(-(width // 2), images.shape[axis] + width // 2, device=images.device)
            taps = lines.clamp_(0, images.shape[axis] - 1).unfold(0, width, 1)
            yield AxisFilter(images, axis, taps, self._kernels[:, 3 - axis, None])


def _convolved(padded: Tensor, kernels: Tensor) -> Tensor:
    """Filter by (B, 2, K) kernels for x and y. Slower than `filter_axis`, but autograd can do all it knows with it."""
    planes, kernels = padded.flatten(0, 1)[None], kernels.repeat_interleave(padded.shape[1], 0)
    for weights in (kernels[:, 1, None, :, None], kernels[:, 0, None, None, :]):
        planes = conv2d(planes, weights, groups=len(kernels))
    return planes[0].unflatten(0, padded.shape[:2])
