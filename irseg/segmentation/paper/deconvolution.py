"""Blind maximum-likelihood deconvolution."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.fft import irfft2, rfft2
from torch.nn.functional import pad

from irseg.errors import require
from irseg.rendering.blur import gaussian_kernel

# Keeps the multiplicative updates alive, and their ratios finite, where the image is black.
_PEDESTAL = 0.02


def _fast_length(least: int) -> int:
    """The next length of the form 2ⁿ, 3 · 2ⁿ or 5 · 2ⁿ."""
    return min(factor << (-(-least // factor) - 1).bit_length() for factor in (1, 3, 5))


@dataclass(frozen=True)
class RichardsonLucy:
    """Richardson-Lucy iterations on the image and its kernel, which starts as a Gaussian.

    Attributes:
        iterations: how many updates of each.
        blind: whether to update the kernel.
    """

    iterations: int = 10
    blind: bool = True

    def __post_init__(self) -> None:
        require(self.iterations >= 0, "the deconvolution's iterations cannot be negative")

    def __call__(self, images: Tensor, sigma: float) -> Tensor:
        """Sharpen (B, C, H, W) images in [0, 1] whose blur is about `sigma` pixels."""
        taps = gaussian_kernel(images.new_tensor([sigma]))[0]
        radius = len(taps) // 2
        if radius == 0:
            return images
        height, width = images.shape[2:]
        # The margin keeps the FFT's wrap-around away from the image.
        size = _fast_length(height + 2 * radius), _fast_length(width + 2 * radius)
        top, left = (size[0] - height) // 2, (size[1] - width) // 2
        margins = (left, size[1] - width - left, top, size[0] - height - top)
        observed = pad(images, margins, mode="replicate") + _PEDESTAL
        kernel = pad(taps[:, None] * taps, (0, size[1] - len(taps), 0, size[0] - len(taps)))
        kernel = kernel.roll((-radius, -radius), (0, 1))[None, None]

        estimate, transfer = observed, rfft2(kernel)
        for _ in range(self.iterations):
            spectrum = rfft2(estimate)
            ratio = rfft2(observed / irfft2(spectrum * transfer, size).clamp_(min=_PEDESTAL / 100))
            estimate = estimate * irfft2(ratio * transfer.conj(), size).clamp_(min=0)
            if self.blind:
                kernel = kernel * irfft2((ratio * spectrum.conj()).sum(1, keepdim=True), size).clamp_(min=0)
                kernel = kernel / kernel.sum((2, 3), keepdim=True)
                transfer = rfft2(kernel)
        return estimate[..., top : top + height, left : left + width] - _PEDESTAL


@dataclass(frozen=True)
class Deblur:
    """Deconvolves from one fixed σ, in working pixels: the "deblur beforehand" that the paper argues against."""

    deconvolve: RichardsonLucy
    sigma: float

    def __call__(self, images: Tensor) -> Tensor:
        return torch.clamp(self.deconvolve(images, self.sigma), 0, 1)
