"""What every data set of whole photographs provides."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irseg.data.base import DataSet
from irseg.errors import require
from irseg.imaging.resampling import limited

# The text of a word that counts neither as a hit nor as a miss.
UNREADABLE = "###"


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    """A photograph, and where its text is.

    Attributes:
        pixels: (H, W, 3) uint8.
        boxes: (N, 4) left, top, right and bottom of each word, and `texts` what each says.
        marks: instead of boxes, (H, W) booleans: lines that were drawn through the text.
        polygons: each word's (K, 2) x and y, clockwise from the top left of its first letter, if not just its box.
        mask: (H, W) booleans, True on the strokes.
        ignored: (H, W) booleans, True where `mask` is not known.
    """

    pixels: np.ndarray
    boxes: np.ndarray
    texts: Sequence[str]
    marks: np.ndarray | None = None
    polygons: Sequence[np.ndarray] | None = None
    mask: np.ndarray | None = None
    ignored: np.ndarray | None = None

    @property
    def outlines(self) -> Sequence[np.ndarray]:
        """The polygons, or the corners of the boxes."""
        return list(self.boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]) if self.polygons is None else self.polygons

    def within(self, max_side: int) -> "LabelledPhoto":
        """The photo, reduced so that neither side is above `max_side`."""
        pixels = limited(self.pixels, max_side)
        boxes = self.boxes * np.tile(np.divide(pixels.shape[1::-1], self.pixels.shape[1::-1]), 2)
        marks = None if self.marks is None else limited(self.marks.astype(np.float32), max_side) > 0
        return LabelledPhoto(pixels, boxes, self.texts, marks)

    def lines(self) -> np.ndarray:
        """(H, W) booleans: the marks, or the line through the middle of each box."""
        if self.marks is not None:
            return self.marks
        lines = np.zeros(self.pixels.shape[:2], bool)
        for box in self.boxes:
            lines[center_line(box)] = True
        return lines


def center_line(box: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of the one-pixel line along a box, which stands in for the paper's magenta line."""
    left, top, right, bottom = box.clip(0)
    row = int((top + bottom) / 2)
    return np.s_[row : row + 1, int(left) : int(np.ceil(right))]


class PhotoSet(DataSet[LabelledPhoto]):
    """A sequence of photographs that are loaded one at a time.

    Attributes:
        is_complete: whether all the text is labelled, so that the rest of a photo is known to be no text.
        has_boxes: False for photos that only have marks.
    """

    is_complete = True
    has_boxes = True

    def whole_photos(self) -> "PhotoSet":
        """Itself, so that an experiment on photographs takes a set of either kind."""
        return self

    def require_trainable(self) -> None:
        super().require_trainable()
        require(self.is_complete, f"{self.name} labels only some of its text, so it gives no examples of what is none")
