"""Gives an edit of a transparent image its transparency back."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from irseg.editing.writing import with_margin
from irseg.imaging.filling import pyramid_fill

# Less than this share of the ink's contrast is the error of the fit, and stays clear.
_HAZE = 0.04
_UNCHANGED = 0.5 / 255


@dataclass(frozen=True)
class Letters:
    """What an edit did in its window.

    Attributes:
        old, new: (H, W) shares of text, of which `new` is None where a word was only erased.
        height: the text's.
        color: the new text's RGB before the blur, in the picture's scale.
        others: (H, W) booleans, True where another word's edit has the say.
    """

    old: np.ndarray
    height: float
    new: np.ndarray | None = None
    color: np.ndarray | None = None
    others: np.ndarray | None = None


def with_alpha(
    layers: Tensor, edited: Tensor, letters: Letters, level: float, white: float
) -> tuple[Tensor, np.ndarray]:
    """The (4, H, W) image that looks as the (3, H, W) `edited` one does against the backdrop, and where it is new.

    Args:
        layers: the old image, whose last channel is alpha.
        level, white: its `backdrop`.
    """
    color, alpha = (layers[:-1] / white).expand(3, -1, -1), layers[-1] / white
    offset, level = (edited - level) / white, level / white
    is_same = (offset - alpha * (color - level)).abs().amax(0) < _UNCHANGED
    # No less opaque a pixel can be this far from the backdrop.
    contrast, old = offset.abs().amax(0), torch.from_numpy(letters.old)
    hole = torch.from_numpy(with_margin(letters.old, letters.height))
    ground, ink = pyramid_fill(alpha[None, None], (~hole).to(alpha)[None, None])[0, 0], _on_text(alpha, old)
    if _on_text(ground, old) < 0.25 * ink:
        # Ink on nothing, which is as opaque as it stands out. That also holds for its blur, outline and shadow.
        full = _on_text((alpha * (color - level)).abs().amax(0), old)
        full = full if letters.color is None else full.new_tensor(np.abs(letters.color / white - level).max())
        share = contrast / full.clamp(min=_HAZE)
        opacity = torch.where(share < _HAZE, 0, torch.maximum(ink * share.clamp(max=1), contrast))
        # The colours under clear pixels could still spell the old word.
        is_same &= ~hole | (alpha > 0)
    else:
        # A plate goes on behind the letters, which may be more or less opaque than it.
        opacity = ground if letters.new is None else torch.lerp(ground, ink, torch.from_numpy(letters.new))
        opacity = torch.where(contrast > opacity + _HAZE, contrast, opacity)
        is_same &= (opacity - alpha).abs() < _HAZE
    is_clear = (alpha == 0) & ~hole
    hidden = color[:, is_clear].median(1).values[:, None, None] if is_clear.any() else level
    unmixed = torch.where(opacity > 0, level + offset / opacity.clamp(min=1e-6), hidden)
    is_new = ~is_same.numpy() if letters.others is None else ~is_same.numpy() & ~letters.others
    return white * torch.cat([unmixed, opacity[None]]).clamp(0, 1), is_new


def _on_text(values: Tensor, labels: Tensor) -> Tensor:
    return values[labels >= 0.9 * labels.amax()].median()
