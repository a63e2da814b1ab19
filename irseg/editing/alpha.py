"""Gives an edit of a transparent image its transparency back."""

import torch
from torch import Tensor

from irseg.editing.baseline import hole_around, inpainted
from irseg.io.transparency import backdrop, flattened

# Less than this share of the ink's contrast is the error of the fit, and stays clear.
_HAZE = 0.04
_UNCHANGED = 0.5 / 255


def with_alpha(layers: Tensor, edited: Tensor, sharp: Tensor, old: Tensor, new: Tensor, height: float) -> Tensor:
    """The (4, H, W) image that looks as `edited` does against the backdrop on which the old one was shown.

    Args:
        layers: the old image, whose last channel is alpha.
        edited, sharp: (3, H, W), with and without the blur.
        old, new: (H, W) shares of text.
        height: the text's.
    """
    level, white = backdrop(layers)
    is_same = (edited - flattened(layers)).abs().amax(0) < _UNCHANGED * white
    color, alpha = (layers[:-1] / white).expand(3, -1, -1), layers[-1] / white
    offset, level = (edited - level) / white, level / white
    # No less opaque a pixel can be this far from the backdrop.
    contrast = offset.abs().amax(0)
    hole = hole_around(old, height)
    ground, ink = inpainted(alpha.expand(3, -1, -1), hole)[0], _on_text(alpha, old)
    if _on_text(ground, old) < 0.25 * ink:
        # Ink on nothing, which is as opaque as it stands out. That also holds for its blur, outline and shadow.
        inked, labels = (sharp / white - level, new) if new.any() else (alpha * (color - level), old)
        full = _on_text(inked.abs().amax(0), labels)
        share = contrast / full.clamp(min=_HAZE)
        opacity = torch.where(share < _HAZE, 0, torch.maximum(ink * share.clamp(max=1), contrast))
    else:
        # A plate goes on behind the letters, which may be more or less opaque than it.
        opacity = torch.lerp(ground, ink, new)
        opacity = torch.where(contrast > opacity + _HAZE, contrast, opacity)
        is_same &= (opacity - alpha).abs() < _HAZE
    unmixed = torch.where(opacity > 0, level + offset / opacity.clamp(min=1e-6), color)
    return white * torch.where(is_same, torch.cat([color, alpha[None]]), torch.cat([unmixed, opacity[None]])).clamp(
        0, 1
    )


def _on_text(values: Tensor, labels: Tensor) -> Tensor:
    return values[labels >= 0.9 * labels.amax()].median()
