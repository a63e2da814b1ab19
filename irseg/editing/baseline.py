"""The baseline of text replacement: flat text on an inpainted background, with no light and no blur."""

import cv2
import numpy as np
import torch
from torch import Tensor

from irseg.io.images import to_bytes


def flat_text(image: Tensor, old: Tensor, new: Tensor, height: float) -> Tensor:
    """A (3, H, W) image with the (H, W) `old` labels inpainted, and `new` ones in the old text's mean colour."""
    weights = old**4
    ink = (image * weights).sum((1, 2), keepdim=True) / weights.sum()
    return torch.lerp(inpainted(image, hole_around(old, height)), ink, new)


def hole_around(labels: Tensor, height: float) -> np.ndarray:
    """The (H, W) uint8 mask of text of this height, with a margin."""
    radius = round(0.08 * height) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    hole = cv2.dilate((labels > 0.3).numpy().view(np.uint8), disc)
    # Where bold letters leave nothing to inpaint from, the hole stays as narrow as they are.
    return hole if hole.mean() < 0.97 else (labels > 0.1).numpy().view(np.uint8)


def inpainted(image: Tensor, hole: np.ndarray) -> Tensor:
    """A (3, H, W) image, in 8 bits, with the hole filled from its edge."""
    return torch.from_numpy(cv2.inpaint(to_bytes(image), hole, 3, cv2.INPAINT_TELEA)).permute(2, 0, 1).float() / 255
