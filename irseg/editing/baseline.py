"""The baseline of text replacement: flat text on an inpainted background, with no light and no blur."""

import numpy as np

from irseg.editing.writing import with_margin
from irseg.imaging.filling import inpainted
from irseg.synthesis.materials import paint


def flat_text(pixels: np.ndarray, old: np.ndarray, new: np.ndarray, height: float) -> np.ndarray:
    """An (H, W, 3) image with the (H, W) `old` labels inpainted, and `new` ones in the old text's mean colour."""
    weights, hole = old**4, with_margin(old, height)
    ink = np.tensordot(weights, pixels, 2) / weights.sum()
    # Where bold letters leave nothing to inpaint from, the hole stays as narrow as they are.
    return paint(inpainted(pixels, hole if hole.mean() < 0.97 else old > 0.1), ink, new)
