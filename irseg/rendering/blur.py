"""Gaussian blur with a σ per image."""

import torch
from torch import Tensor
from torch.nn.functional import conv2d, pad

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
    batch, channels, height, width = images.shape
    sigma = torch.as_tensor(sigma, dtype=images.dtype, device=images.device)
    sigma = (sigma[:, None] if sigma.ndim == 1 else sigma).expand(batch, 2)
    kernels = gaussian_kernel(sigma.flatten()).view(batch, 2, -1).repeat_interleave(channels, 0)
    radius = kernels.shape[-1] // 2
    if radius == 0 and not sigma.requires_grad:
        return images
    planes = pad(images.reshape(1, -1, height, width), (radius,) * 4, mode="replicate")
    planes = conv2d(planes, kernels[:, None, 1, :, None], groups=batch * channels)
    planes = conv2d(planes, kernels[:, None, 0, None, :], groups=batch * channels)
    return planes.reshape(images.shape)
