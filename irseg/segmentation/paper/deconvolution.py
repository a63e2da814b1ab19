"""Blind maximum-likelihood deconvolution."""

from dataclasses import dataclass

from torch import Tensor
from torch.fft import fftfreq, irfft2, rfft2
from torch.nn.functional import pad

from irseg.batch import constant
from irseg.errors import require
from irseg.rendering.blur import gaussian_weights

# Keeps the multiplicative updates alive, and their ratios finite, where the image is black.
_PEDESTAL = 0.02
# Keeps the FFT's wrap-around away from the image. If it followed σ, an image's result would depend on its batch.
_MARGIN = 16


def _fast_length(least: int) -> int:
    """The next length of the form 2ⁿ times 1, 3, 5 or 7."""
    return min(factor << (-(-least // factor) - 1).bit_length() for factor in (1, 3, 5, 7))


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

    def __call__(self, images: Tensor, sigma: Tensor) -> Tensor:
        """Sharpen (B, C, H, W) images in [0, 1] whose blur is about the (B,) `sigma`, in pixels."""
        # A σ of 0 changes nothing. Only a CPU can be asked for free whether there is any other.
        if sigma.is_cpu and not sigma.any():
            return images
        height, width = images.shape[2:]
        size = _fast_length(height + 2 * _MARGIN), _fast_length(width + 2 * _MARGIN)
        top, left = (size[0] - height) // 2, (size[1] - width) // 2
        margins = (left, size[1] - width - left, top, size[0] - height - top)
        observed = pad(images, margins, mode="replicate") + _PEDESTAL
        offsets = (fftfreq(side, 1 / side, dtype=sigma.dtype, device=sigma.device).round() for side in size)
        down, across = (gaussian_weights(axis, sigma) for axis in offsets)
        kernel = down[:, None, :, None] * across[:, None, None, :]

        estimate, transfer = observed, rfft2(kernel)
        for number in range(1, self.iterations + 1):
            spectrum = rfft2(estimate)
            ratio = rfft2(observed / irfft2(spectrum * transfer, size).clamp_(min=_PEDESTAL / 100))
            estimate = estimate * irfft2(ratio * transfer.conj(), size).clamp_(min=0)
            if self.blind and number < self.iterations:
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
        if self.sigma == 0:
            return images
        return self.deconvolve(images, constant([self.sigma] * len(images), images)).clamp(0, 1)
