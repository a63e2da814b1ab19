"""Some words of an image, reduced to the size at which they are erased."""

from collections.abc import Sequence

import cv2
import numpy as np

from irseg.editing.eraser_network import HIGHEST_TEXT
from irseg.editing.writing import FAINT, Writing, distance_to, levels_in, widened
from irseg.imaging.components import components_of
from irseg.imaging.outlines import Window, box_of, fill, size_of
from irseg.imaging.resampling import resample

# In heights: how far from a word's strokes or outline anything is painted.
FARTHEST = 0.4
# A reduced pixel is a stroke's from this level on, so that thin ones are not lost.
_STROKE_LEVEL = 90


def zoom_for(height: float) -> float:
    """For words of this height."""
    return min(1.0, HIGHEST_TEXT / max(height, 1))


class View:
    """A window with its `own` words, those that are erased `later`, and those that are `kept`.

    Attributes:
        pixels: (h, w, 3). All its planes have that size.
        height, lowest: the highest own word's and the lowest's, in those pixels.
        strokes, insides: booleans, True on the strokes and in the outlines of all the words.
        own: booleans, True on the own words' strokes.
        is_near: booleans, True where painting is up to the own words.
    """

    def __init__(
        self,
        image: np.ndarray,
        window: Window,
        own: Sequence[Writing],
        later: Sequence[Writing],
        kept: Sequence[Writing],
    ) -> None:
        heights, others = [word.height for word in own], [*later, *kept]
        self._window, self._kept, self._levels, zoom = window, kept, levels_in(window, own), zoom_for(max(heights))
        self.pixels = resample(image[window], tuple(max(1, round(zoom * side)) for side in size_of(window)))
        self.height, self.lowest, self.size = zoom * max(heights), zoom * min(heights), self.pixels.shape[:2]
        self.own, foreign = self._strokes(self._levels), self._strokes(levels_in(window, others))
        inside, elsewhere, away = self._insides(own), self._insides(others), distance_to(self.own)
        self.strokes, self.insides = self.own | foreign, inside | elsewhere
        self.is_near = self._insides(own, FARTHEST) | (away <= FARTHEST * self.lowest)
        if others:
            self.is_near &= (away <= distance_to(foreign | elsewhere)) | (inside & ~widened(foreign, 2))

    @property
    def ink(self) -> np.ndarray:
        """The mean colour of the own strokes."""
        return np.array(cv2.mean(self.pixels, self.own.view(np.uint8))[:3])

    def confined(self, hole: np.ndarray) -> np.ndarray:
        """The hole without those of its parts that have no stroke and lead away from the own words."""
        parts = components_of(hole)
        is_kept = (parts.sums(self.strokes) > 0) | (parts.sums(~self.is_near) == 0)
        return np.append(False, is_kept)[parts.labels]

    def share(self, hole: np.ndarray) -> np.ndarray:
        """How much of each of the window's own pixels is painted, for a hole in the view."""
        share = (2 * resample((hole & self.is_near).astype(np.float32), self._levels.shape, cv2.INTER_LINEAR)).clip(
            0, 1
        )
        share[self._levels > 127] = 1
        if self._kept:
            share[widened(levels_in(self._window, self._kept) >= FAINT) & (self._levels <= 127)] = 0
        return share

    def _strokes(self, levels: np.ndarray) -> np.ndarray:
        return resample((levels >= FAINT) * np.uint8(255), self.size) > _STROKE_LEVEL

    def _insides(self, words: Sequence[Writing], margin: float = 0) -> np.ndarray:
        plane, scale = np.zeros(self.size, np.uint8), np.divide(self.size, size_of(self._window))[::-1]
        for word in words:
            outline = word.outline.grown(*[margin * word.height + 2] * 2) if margin else word.outline
            fill(plane, (outline.polygon - box_of(self._window)[:2]) * scale)
        return plane.view(bool)
