"""Gaussian blur with a σ per image, and motion blur."""

import torch
from torch import Tensor
from torch.fft import fftfreq, irfft2, rfft2, rfftfreq
from torch.nn.functional import pad

TRUNCATE = 4.0
# The kernel of any σ up to this is a single tap, so clamping to it is exact and spares a division by zero.
_SHARP_SIGMA = 0.1


def gaussian_kernel(sigma: Tensor) -> Tensor:
    """Normalised (B, 2r + 1) kernels for the (B,) `sigma`.

    Each is cut at its own 4σ, so an image's blur does not depend on the rest of its batch.
    """
    sigma = sigma.clamp(min=_SHARP_SIGMA)[:, None]
    reach = (TRUNCATE * sigma.detach() + 0.5).floor()
    radius = int(reach.max())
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
    sigma = torch.as_tensor(sigma, dtype=images.dtype, device=images.device)
    return Blur((sigma[:, None] if sigma.ndim == 1 else sigma).expand(len(images), 2))(images)


def streak_blur(images: Tensor, streak: Tensor) -> Tensor:
    """A Gaussian blur along the (B, 2) vectors, by its transfer function, as a thin line samples badly."""
    radius = int(TRUNCATE * streak.detach().abs().max()) + 1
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
    """

    def __init__(self, sigma: Tensor, streak: Tensor | None = None) -> None:
        self._taps = gaussian_kernel(sigma.flatten()).view(len(sigma), 2, -1).permute(1, 2, 0)[..., None, None, None]
        self._streak = streak

    def __call__(self, images: Tensor) -> Tensor:
        """Blur (B, C, H, W) images."""
        radius, (height, width) = self._taps.shape[1] // 2, images.shape[2:]
        if radius > 0 or self._taps.requires_grad:
            # Summing shifted copies beats a grouped convolution, which compiles a kernel for each new shape.
            images = pad(images, (radius,) * 4, mode="replicate")
            for axis, length, taps in ((2, height, self._taps[1]), (3, width, self._taps[0])):
                total = images.narrow(axis, 0, length) * taps[0]
                for shift in range(1, len(taps)):
                    total.addcmul_(images.narrow(axis, shift, length), taps[shift])
                images = total
        return images if self._streak is None else streak_blur(images, self._streak)
