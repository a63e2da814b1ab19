"""What every detector takes and returns."""

from typing import Self

import numpy as np
import torch

from irseg.errors import require
from irseg.imaging.boxes import without_overlaps
from irseg.imaging.resampling import limited

# Words with a lower score are of no use even to a precision-recall curve.
_LEAST_SCORE = 0.02


class Detector:
    """Finds words in (H, W, 3) uint8 photographs. A subclass defines `propose`.

    Args:
        max_side: a photo with a longer side is reduced to this first.
        threshold: the least score of a word that is reported.
    """

    def __init__(self, max_side: int = 2048, threshold: float = 0.5) -> None:
        require(32 <= max_side <= 16384, f"max_side must be from 32 to 16384, not {max_side}")
        require(0 <= threshold <= 1, f"threshold must be from 0 to 1, not {threshold}")
        self.max_side = max_side
        self.threshold = threshold
        self.device = torch.device("cpu")

    def __call__(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, 4) boxes in whole pixels inside the photo, and their (N,) scores, whatever the threshold."""
        frame = limited(pixels, self.max_side)
        with torch.inference_mode():
            boxes, scores = self.propose(frame)
        extent = np.tile(pixels.shape[1::-1], 2)
        boxes = (boxes * extent / np.tile(frame.shape[1::-1], 2)).round().clip(0, extent).astype(int)
        kept = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(1) & (scores >= min(_LEAST_SCORE, self.threshold)))
        kept = kept[without_overlaps(boxes[kept], scores[kept])]
        return boxes[kept], scores[kept]

    def propose(self, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, 4) boxes as left, top, right and bottom, and (N,) scores from 0 to 1. The boxes may overlap."""
        raise NotImplementedError

    def to(self, device: torch.device) -> Self:
        """Choose where the classifier runs. Tracing is on the CPU."""
        self.device = device
        return self
