"""What every data set of whole photographs provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from irseg.data.base import DataSet
from irseg.errors import require
from irseg.imaging.resampling import limited

# The text of a word that counts neither as a hit nor as a miss.
UNREADABLE = "###"
_CORNERS = np.array([[0, 1], [2, 1], [2, 3], [0, 3]])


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
        erased: (H, W, 3) uint8, the same photo without its text.
    """

    pixels: np.ndarray
    boxes: np.ndarray
    texts: Sequence[str]
    marks: np.ndarray | None = None
    polygons: Sequence[np.ndarray] | None = None
    mask: np.ndarray | None = None
    ignored: np.ndarray | None = None
    erased: np.ndarray | None = None

    @classmethod
    def from_polygons(
        cls,
        pixels: np.ndarray,
        polygons: Sequence[np.ndarray],
        texts: Sequence[str],
        mask: np.ndarray | None = None,
        ignored: np.ndarray | None = None,
    ) -> "LabelledPhoto":
        """With the polygons' bounds, cut to the photo, as the boxes."""
        boxes = np.array([[*polygon.min(0), *polygon.max(0)] for polygon in polygons], float).reshape(-1, 4)
        return cls(pixels, boxes.clip(0, pixels.shape[1::-1] * 2), texts, None, polygons, mask, ignored)

    @property
    def outlines(self) -> Sequence[np.ndarray]:
        """The polygons, or the corners of the boxes."""
        return list(self.boxes[:, _CORNERS]) if self.polygons is None else self.polygons

    @property
    def is_readable(self) -> np.ndarray:
        """(N,) booleans, False for the words that are `UNREADABLE`."""
        return np.array([text != UNREADABLE for text in self.texts], bool)

    def within(self, max_side: int) -> "LabelledPhoto":
        """The photo, reduced so that neither side is above `max_side`."""

        def reduced(layer: np.ndarray | None, least: float) -> np.ndarray | None:
            return None if layer is None else limited(layer.astype(np.float32), max_side) > least

        pixels = limited(self.pixels, max_side)
        scale = np.divide(pixels.shape[1::-1], self.pixels.shape[1::-1])
        polygons = None if self.polygons is None else [polygon * scale for polygon in self.polygons]
        marks, mask, ignored = reduced(self.marks, 0), reduced(self.mask, 0.5), reduced(self.ignored, 0)
        erased = None if self.erased is None else limited(self.erased, max_side)
        return LabelledPhoto(pixels, self.boxes * np.tile(scale, 2), self.texts, marks, polygons, mask, ignored, erased)

    def without_unreadable(self) -> "LabelledPhoto":
        """The photo with its `UNREADABLE` words painted over, for a method that must call every place text or not."""
        if self.is_readable.all():
            return self
        covered, kept = np.zeros(self.pixels.shape[:2], np.uint8), np.flatnonzero(self.is_readable).tolist()
        for index in np.argsort(self.is_readable, kind="stable").tolist():
            cv2.fillPoly(covered, [self.outlines[index].round().astype(np.int32)], int(index not in kept))
        return replace(
            self,
            pixels=cv2.inpaint(self.pixels, covered, 2, cv2.INPAINT_TELEA),
            boxes=self.boxes[kept],
            texts=[self.texts[index] for index in kept],
            polygons=[self.outlines[index] for index in kept],
            mask=None if self.mask is None else self.mask & (covered == 0),
        )

    def lines(self) -> np.ndarray:
        """(H, W) booleans: the marks, or the line through the middle of each word, or without words the mask."""
        if self.marks is not None:
            return self.marks
        if self.mask is not None and len(self.boxes) == 0:
            return self.mask
        lines = np.zeros(self.pixels.shape[:2], np.uint8)
        for box, outline in zip(self.boxes, self.outlines, strict=True):
            if np.array_equal(outline, box[_CORNERS]):
                lines[center_line(box)] = 1
            else:
                middle = (outline + outline[::-1])[: (len(outline) + 1) // 2] / 2
                cv2.polylines(lines, [middle.astype(np.int32)], False, 1)
        return lines.view(bool)


def center_line(box: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of the one-pixel line along a box, which stands in for the paper's magenta line."""
    left, top, right, bottom = box.clip(0)
    row = int((top + bottom) / 2)
    return np.s_[row : row + 1, int(left) : int(np.ceil(right))]


class PhotoSet(DataSet[LabelledPhoto]):
    """A sequence of photographs that are loaded one at a time.

    Attributes:
        is_complete: whether all the text is labelled, so that the rest of a photo is known to be no text.
        has_boxes: False for photos that only have marks or masks.
        has_masks: whether every photo has a `mask`.
        starts_at_first_letter: False if a polygon may start at any of its corners.
    """

    is_complete = True
    has_boxes = True
    has_masks = False
    starts_at_first_letter = True

    def whole_photos(self) -> "PhotoSet":
        """Itself, so that an experiment on photographs takes a set of either kind."""
        return self

    def without_unreadable(self) -> "PhotoSet":
        """The same photos with their `UNREADABLE` words painted over."""
        return ChangedPhotos(self, lambda photo, _: photo.without_unreadable())

    def require_trainable(self) -> None:
        super().require_trainable()
        require(self.is_complete, f"{self.name} labels only some of its text, so it gives no examples of what is none")


class ChangedPhotos(PhotoSet):
    """Another set's photos, each passed through `change` with its index."""

    def __init__(self, photos: PhotoSet, change: Callable[[LabelledPhoto, int], LabelledPhoto]) -> None:
        self.name, self.is_complete = photos.name, photos.is_complete
        self.has_boxes, self.has_masks = photos.has_boxes, photos.has_masks
        self.starts_at_first_letter = photos.starts_at_first_letter
        self._photos = photos
        self._change = change

    @property
    def names(self) -> list[str]:
        return self._photos.names

    @property
    def is_for_testing(self) -> bool:
        return self._photos.is_for_testing

    def __len__(self) -> int:
        return len(self._photos)

    def __getitem__(self, index: int) -> LabelledPhoto:
        return self._change(self._photos[index], index)
