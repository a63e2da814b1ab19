"""A word of an image, as editing needs it: where it stands, and which strokes are its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from irseg.imaging.outlines import Ribbon, Window, common_part, enclosing_window, size_of, window_around
from irseg.imaging.resampling import resample

# From this level on a pixel may be a stroke's. It is erased as one, but the letters' shape ends at a half.
FAINT = 40
# Outlines, shadows and halos reach at most this many heights and pixels from a word, and the rest is context.
_SURROUNDINGS = 0.6, 8


@dataclass(frozen=True, eq=False)
class Writing:
    """
    Attributes:
        outline: from its first letter on.
        height: of its letters, in pixels. The outline of a tilted word in a crop is higher.
        levels: (h, w) uint8 shares of its own strokes over the `window`, whose pixels they may divide.
        text: what it says, if that is known.
    """

    outline: Ribbon
    height: float
    window: Window
    levels: np.ndarray
    text: str = ""

    @staticmethod
    def joined(words: Sequence["Writing"]) -> "Writing":
        """The words of a line as one."""
        if len(words) == 1:
            return words[0]
        window = enclosing_window(word.window for word in words)
        outline = Ribbon(*(np.vstack([getattr(word.outline, side) for word in words]) for side in ("top", "bottom")))
        text = " ".join(word.text for word in words) if all(word.text for word in words) else ""
        return Writing(outline, max(word.height for word in words), window, levels_in(window, words), text)

    @cached_property
    def coarse_levels(self) -> np.ndarray:
        """`levels` in the image's own pixels."""
        return resample(self.levels, size_of(self.window))

    def surroundings(self, size: tuple[int, ...]) -> Window:
        """The part of an (H, W) image that erasing it looks at."""
        margin = _SURROUNDINGS[0] * self.height + _SURROUNDINGS[1]
        return enclosing_window([self.window, window_around(self.outline.polygon, size, margin)])


def levels_in(window: Window, words: Iterable[Writing]) -> np.ndarray:
    """The (h, w) uint8 shares of the words' strokes in a window of their image."""
    plane = np.zeros(size_of(window), np.uint8)
    for word in words:
        if parts := common_part(window, word.window):
            np.maximum(plane[parts[0]], word.coarse_levels[parts[1]], out=plane[parts[0]])
    return plane


def distance_to(mask: np.ndarray) -> np.ndarray:
    """(H, W) float32 distances to the nearest of some booleans that is True; huge if none is."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def with_margin(text: np.ndarray, height: float) -> np.ndarray:
    """Booleans for (H, W) shares of text of a `height`: its strokes, and as far around them as their blur shows."""
    return distance_to(text > 0.3) <= 0.08 * height + 1.5


def widened(mask: np.ndarray, pixels: int = 1) -> np.ndarray:
    """(H, W) booleans with so many more pixels on each side."""
    return cv2.dilate(mask.view(np.uint8), None, iterations=pixels).view(bool)  # type: ignore[call-overload]
