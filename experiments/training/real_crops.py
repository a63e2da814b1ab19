"""What all trainings on real word crops share: which to leave out, and how to show one anew."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from irseg.data.cut_out import as_words
from irseg.data.photos import PhotoSet
from irseg.data.words import WordSet
from irseg.synthesis.camera import degrade

_SAME_SHAPE = 0.3


class LeftOut:
    """Publishers cut their crops from their photos, so a training crop may show a word of a validation photo."""

    def __init__(self, sets: Mapping[str, WordSet | PhotoSet | None]) -> None:
        self._aspects: dict[str, list[float]] = defaultdict(list)
        for word in (word for data in sets.values() if data is not None for word in as_words(data)):
            self._aspects[word.text].append(word.image.shape[2] / word.image.shape[1])

    def has(self, text: str, size: Sequence[int]) -> bool:
        """Whether one of the sets has a word of this text and about the shape of this (H, W)."""
        return any(abs(math.log(aspect * size[0] / size[1])) < _SAME_SHAPE for aspect in self._aspects.get(text, ()))


def seen_anew(
    pixels: np.ndarray, rows: int, size: tuple[int, ...], margins: tuple[float, float], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A crop from a slightly different direction, in other colours, and perhaps through a worse camera.

    Args:
        rows: that it had when it was photographed. A small word is spared further harm more often.
        size: the new (H, W).
        margins: the range of what is added at each corner, as a share of the shorter side.

    Returns:
        Its pixels, and the homography that led to them.
    """
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    inset = (1 - 2 * square) * random.uniform(*margins, (4, 2)) * min(size)
    corners = (square * pixels.shape[1::-1] - 0.5, square * size[::-1] + inset - 0.5)
    warp = cv2.getPerspectiveTransform(*np.array(corners, np.float32))
    pixels = cv2.warpPerspective(pixels, warp, size[::-1], borderMode=cv2.BORDER_REPLICATE)[..., random.permutation(3)]
    pixels = 255 - pixels if random.random() < 0.2 else pixels
    if random.random() < (0.5 if rows >= 40 else 0.2):
        pixels = degrade(pixels.astype(np.float32) / 255, 0.8 * size[0], random, rows >= 40 and random.random() < 0.3)
    return np.ascontiguousarray(pixels), warp
