"""Which of two layers is the text."""

from typing import Literal

import cv2
import numpy as np
import torch
from torch import Tensor

from irseg.imaging.color import class_means, luminance

Polarity = Literal["auto", "dark", "light"]

# Rounded coefficients of a logistic regression on tight and loose crops of ICDAR 2003 train.
_BORDER_WEIGHT, _ENDS_WEIGHT, _CONNECTED_WEIGHT = 4.0, 1.0, 3.0


def is_inverted(images: Tensor, mask: Tensor, polarity: Polarity) -> Tensor:
    """(B,) booleans: True where the text is what lies outside the (B, 1, H, W) mask."""
    if polarity == "auto":
        layers = mask[:, 0].cpu().numpy()
        return torch.tensor([_backgroundness(layer) > _backgroundness(~layer) for layer in layers], device=mask.device)
    outside, inside = luminance(class_means(images, mask).mT)[:, 0].unbind(1)
    return inside > outside if polarity == "dark" else inside < outside


def _backgroundness(layer: np.ndarray) -> float:
    """A background holds the image's border and the line's two ends, and is in one piece. Text is many letters."""
    layer = layer if layer.shape[0] <= layer.shape[1] else layer.T
    ends = layer[:, [0, -1]].ravel()
    border = np.concatenate([layer[0], layer[-1], ends])
    pieces = cv2.connectedComponents(np.ascontiguousarray(layer).view(np.uint8), connectivity=4)[1]
    connected = np.bincount(pieces.ravel())[1:].max(initial=0) / (np.count_nonzero(layer) + 1)
    return float(_BORDER_WEIGHT * border.mean() + _ENDS_WEIGHT * ends.mean() + _CONNECTED_WEIGHT * connected)
