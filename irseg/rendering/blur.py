"""Gaussian blur with a σ per image, and motion blur."""

import torch
from torch import Tensor
from torch.fft import fftfreq, irfft2, rfft2, rfftfreq
from torch.nn.functional import conv2d, pad

from irseg.batch import constant

TRUNCATE = 4.0
# The kernel of any σ up to this is a single tap, so clamping to it is exact and spares a division by zero.
_SHARP_SIGMA = 0.1


def _largest(values: Tensor, bound: float | None) -> float:
    """Reading a GPU's tensor waits for all its work, so there a known bound stands in."""
    return float(values.detach().abs().max()) if bound is None or values.is_cpu else bound


def gaussian_kernel(sigma: Tensor, max_sigma: float | None = None) -> Tensor:
    """Normalised (B, 2r + 1) kernels for the (B,) `sigma`.

    Each is cut at its own 4σ, so an image's blur does not depend on the rest of its batch.
    """
    sigma = sigma.clamp(min=_SHARP_SIGMA)[:, None]
    reach = (TRUNCATE * sigma.detach() + 0.5).floor()
    radius = int(_largest(reach, None if max_sigma is None else TRUNCATE * max_sigma + 0.5))
    offsets = torch.arange(-radius, radius + 1, dtype=sigma.dtype, device=sigma.device)
    weights = torch.exp(-0.5 * (offsets / sigma).square()) * (offsets.abs() <= reach)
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


def streak_blur(images: Tensor, streak: Tensor, max_sigma: float | None = None) -> Tensor:
    """A Gaussian blur along the (B, 2) vectors, by its transfer function, as a thin line samples badly."""
    radius = int(TRUNCATE * _largest(streak, max_sigma)) + 1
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
        self._taps = gaussian_kernel(sigma.flatten(), max_sigma).view(len(sigma), 2, -1)
        self._streak = streak
        self._max_sigma = max_sigma

    def __call__(self, images: Tensor) -> Tensor:
        """Blur (B, C, H, W) images."""
        radius = self._taps.shape[2] // 2
        if radius > 0 or self._taps.requires_grad:
            padded = pad(images, (radius,) * 4, mode="replicate")
            images = (sum_of_shifts if images.is_cpu else grouped_convolution)(padded, self._taps)
        return images if self._streak is None else streak_blur(images, self._streak, self._max_sigma)


def sum_of_shifts(padded: Tensor, taps: Tensor) -> Tensor:
    """Filter by (B, 2, K) taps for x and y. On a CPU this beats a convolution, which is compiled for each new shape."""
    for axis, weights in zip((2, 3), taps.permute(1, 2, 0)[..., None, None, None].unbind()[::-1], strict=True):
        length = padded.shape[axis] - len(weights) + 1
        total = padded.narrow(axis, 0, length) * weights[0]
        for shift in range(1, len(weights)):
            total.addcmul_(padded.narrow(axis, shift, length), weights[shift])
        padded = total
    return padded


def grouped_convolution(padded: Tensor, taps: Tensor) -> Tensor:
    """The same in two calls, as on a GPU each call costs more than its arithmetic."""
    planes, taps = padded.flatten(0, 1)[None], taps[:, None].expand(-1, padded.shape[1], -1, -1).flatten(0, 1)
    for kernels in (taps[:, 1, None, :, None], taps[:, 0, None, None, :]):
        planes = conv2d(planes, kernels, groups=len(taps))
    return planes[0].unflatten(0, padded.shape[:2])
