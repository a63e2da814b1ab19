"""What every detector takes and returns."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from irseg.errors import require
from irseg.imaging.boxes import without_overlaps
from irseg.imaging.outlines import Ribbon
from irseg.imaging.resampling import limited
from irseg.io.images import to_bytes

# Words with a lower score are of no use even to a precision-recall curve.
_LEAST_SCORE = 0.02
# Logits over a whole photo are stored as int8, in steps of one over this.
LOGIT_STEPS = 12


@dataclass(frozen=True)
class Proposal:
    """What may be a word, with a score from 0 to 1. `direction_odds` favour its outline over that turned around."""

    outline: Ribbon
    score: float
    direction_odds: float = math.inf


@dataclass(frozen=True)
class Sighting:
    """What a detector sees in a photo.

    Attributes:
        words: whatever their scores.
        strokes: (H, W) int8 logits, times `LOGIT_STEPS`, if the detector predicts strokes.
    """

    words: list[Proposal]
    strokes: Tensor | None = None


class Detector:
    """Finds words in photographs. A subclass defines `propose` for upright boxes, or else `__call__`.

    Args:
        max_side: a photo with a longer side is reduced to this first; None takes it as it is.
        threshold: the least score of a word that is reported.
    """

    def __init__(self, max_side: int | None = 2048, threshold: float = 0.5) -> None:
        require(max_side is None or 32 <= max_side <= 16384, f"max_side must be from 32 to 16384, not {max_side}")
        require(0 <= threshold <= 1, f"threshold must be from 0 to 1, not {threshold}")
        self.max_side = max_side
        self.threshold = threshold
        self.device = torch.device("cpu")

    def __call__(self, photo: Tensor) -> Sighting:
        """For a (3, H, W) photo of bytes, or of floats in [0, 1], on any device."""
        pixels = to_bytes(photo) if photo.is_floating_point() else photo.permute(1, 2, 0).contiguous().cpu().numpy()
        boxes, scores = self.boxes(pixels)
        return Sighting([Proposal(Ribbon.of_box(box), float(score)) for box, score in zip(boxes, scores, strict=True)])

    def each(self, photos: Sequence[Tensor]) -> Iterator[Sighting]:
        """The sighting of each photo. A detector may have small ones share batches."""
        return map(self, photos)

    def boxes(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, 4) boxes in whole pixels inside an (H, W, 3) uint8 photo, and their (N,) scores, however low."""
        frame = limited(pixels, self.max_side or max(pixels.shape))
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
        """Choose where the detector's model runs."""
        self.device = device
        return self
