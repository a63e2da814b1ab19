"""Shows an image with an alpha channel against a backdrop on which its ink can be seen."""

import torch
from torch import Tensor

_LIGHT = 0.6
# A disc fills 0.79 of its bounds, and a word about half.
_PLATE_FILL = 0.7


def flattened(layers: Tensor) -> Tensor:
    """(C, H, W) layers without their alpha, which is the last of 2 or 4 channels."""
    if len(layers) not in (2, 4):
        return layers
    level, white = backdrop(layers)
    return torch.lerp(torch.full_like(layers[:-1], level), layers[:-1], layers[-1:] / white)


def backdrop(layers: Tensor) -> tuple[float, float]:
    """The backdrop's level, and the value that stands for white and for opaque.

    The backdrop is white, or black if white would swallow more outline than it shows. Outlines count, and not areas,
    so that a dot or an emblem does not outweigh the letters. A light plate with dark marks on it may merge with white.
    """
    # With 10 or 12 bits in 16, the alpha is as low as the colours.
    white = peak if 0 < (peak := float(layers.amax())) < 0.25 else 1.0
    visible = layers[-1] > 0.5 * layers[-1].amax()
    dark = visible & (layers[:-1].mean(0) < _LIGHT * white)
    shown = _outline(dark)
    swallowed = (_outline(visible & ~dark) + _outline(visible) - shown) / 2
    is_solid = bool(visible.sum() > _PLATE_FILL * visible.any(0).sum() * visible.any(1).sum())
    is_plate = is_solid and shown > 0.1 * swallowed
    return 0.0 if swallowed > shown and not is_plate else white, white


def _outline(mask: Tensor) -> int:
    return int((mask[1:] != mask[:-1]).sum() + (mask[:, 1:] != mask[:, :-1]).sum())
