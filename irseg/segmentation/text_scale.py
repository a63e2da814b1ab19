"""Chooses the working size from the text that a fit found, for crops that hold more than one tight line."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from irseg.errors import require
from irseg.segmentation.base import Fit

_LEAST_ZOOM, _MOST_ZOOM = 1.4, 3.0
# A closer look replaces the last one unless it is this much less sure.
_MARGIN = 0.03


@dataclass(frozen=True)
class Look:
    """What one fit says of its own scale.

    Attributes:
        letter_height: in working pixels; 0 for an empty mask.
        certainty: the F-score that the mask would have if its soft labels were true probabilities.
    """

    letter_height: float
    certainty: float

    @classmethod
    def at(cls, fit: Fit) -> "Look":
        """Of a batch of one on the CPU, with soft labels."""
        shares = fit.scores.numpy()[0, 0] + 0.5
        mask = shares > 0.5
        stats = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:]
        if len(stats) == 0:
            return cls(0.0, 0.0)
        # The upper quartile by ink: many scripts build a letter from several lower pieces.
        heights, areas = stats[np.argsort(stats[:, cv2.CC_STAT_HEIGHT])][:, [cv2.CC_STAT_HEIGHT, cv2.CC_STAT_AREA]].T
        letter_height = heights[np.searchsorted(np.cumsum(areas), 0.75 * areas.sum())]
        return cls(float(letter_height), float(2 * shares[mask].sum() / (areas.sum() + shares.sum())))

    def is_better_than(self, farther: "Look") -> bool:
        return self.certainty > max(0.0, farther.certainty - _MARGIN)


@dataclass(frozen=True)
class TextScale:
    """Asks for another fit at a larger size while the letters are too small, or too uncertain, and the input has more.

    Attributes:
        least_height: letters lower than this, in working pixels, get a closer look.
        wanted_height: the height that the closer look gives them.
        least_certainty: a mask less certain than this gets a closer look too.
        max_pixels: the largest working size.
    """

    least_height: float
    wanted_height: float
    least_certainty: float
    max_pixels: int

    def __post_init__(self) -> None:
        require(0 <= self.least_height <= self.wanted_height, "least_height must be from 0 to wanted_height")
        require(self.max_pixels > 0, "max_pixels must be positive")

    def closer(self, look: Look, height: int, size: tuple[int, ...]) -> int | None:
        """The working height to try after `height` for an input of `size`, or None to stop."""
        if look.letter_height < self.least_height:
            zoom = min(_MOST_ZOOM, self.wanted_height / max(1, look.letter_height))
        elif look.certainty < self.least_certainty:
            zoom = 2
        else:
            return None
        largest = min(2 * min(size), math.sqrt(self.max_pixels * min(size) / max(size)))
        # Multiples of 16, so that closer looks share shapes too.
        closer = 16 * int(min(zoom * height + 8, largest) / 16)
        return closer if closer >= _LEAST_ZOOM * height else None
