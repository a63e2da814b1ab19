"""Photographs in which someone has drawn magenta lines through the text, as Newhouse did."""

from pathlib import Path

import cv2
import numpy as np

from irseg.data.folder import FileIndex
from irseg.data.photos import LabelledPhoto, PhotoSet
from irseg.errors import require
from irseg.io.images import as_image, list_images, to_bytes

_LAYOUT = (
    "Set data.root to a folder of photos with magenta lines through their text or, better, to one that holds those in "
    "marked/ and their unmarked originals, under the same names, in images/."
)
# JPEG stores colour at half size, which leaves a one-pixel line a third of its magenta or less.
_FAINT, _CLEAR = 30, 55
_SHORTEST_LINE = 10
_SQUARE = np.ones((5, 5), np.uint8)


def _magenta(pixels: np.ndarray) -> np.ndarray:
    """From −255 for green to 255 for magenta. Red and blue are 0."""
    return np.minimum(pixels[..., 0], pixels[..., 2]).astype(np.int16) - pixels[..., 1]


def find_marks(marked: np.ndarray, original: np.ndarray | None = None) -> np.ndarray:
    """(H, W) booleans, True on the lines in an (H, W, 3) uint8 photo.

    A line is more magenta than the original or, without one, than what lies beside it, and is long and thin.
    """
    magenta = _magenta(marked)
    if original is None:
        widest = np.ones((max(15, max(magenta.shape) // 40) | 1,) * 2, np.uint8)
        around = cv2.morphologyEx(magenta, cv2.MORPH_OPEN, widest)
        # The rim of a round magenta thing stands out too, and so does grey between two greens.
        gain = np.minimum(magenta - cv2.dilate(around, _SQUARE, iterations=2), 2 * magenta)
    else:
        # JPEG smears the original's own colours over their edges.
        gain = magenta - cv2.dilate(_magenta(original), _SQUARE)
    # The second test trims the colour that JPEG has bled to both sides.
    is_line = ((gain > _FAINT) & (2 * gain > cv2.dilate(gain, _SQUARE))).view(np.uint8)
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(is_line)
    kept = np.bincount(pieces[gain > _CLEAR], minlength=count) > 0
    if original is None:
        length = np.hypot(stats[:, 2], stats[:, 3])
        kept &= (length >= _SHORTEST_LINE) & (5 * stats[:, 4] < length**2)
    kept[0] = False
    return kept[pieces]


class MarkedPhotos(PhotoSet):
    """Without originals the lines are inpainted, as they would otherwise be the strongest edges in the photo."""

    has_boxes = False

    def __init__(self, root: str | None) -> None:
        require(root is not None, f"data.root is not set. {_LAYOUT}")
        folder = Path(str(root)).expanduser()
        marked = folder / "marked" if (folder / "marked").is_dir() else folder
        self.name = folder.resolve().name
        self._marked = list_images(marked) if marked.is_dir() else []
        require(bool(self._marked), f"found no photos in {marked}. {_LAYOUT}")
        self._originals = None
        if marked != folder and (folder / "images").is_dir():
            originals = FileIndex(folder / "images", "marked/")
            self._originals = [originals.find(path.name) for path in self._marked]

    @property
    def names(self) -> list[str]:
        return [path.name for path in self._marked]

    def __len__(self) -> int:
        return len(self._marked)

    def __getitem__(self, index: int) -> LabelledPhoto:
        marked = to_bytes(as_image(self._marked[index]))
        if self._originals is None:
            marks = find_marks(marked)
            pixels = cv2.inpaint(marked, cv2.dilate(marks.view(np.uint8), _SQUARE), 2, cv2.INPAINT_TELEA)
        else:
            pixels = to_bytes(as_image(self._originals[index]))
            require(pixels.shape == marked.shape, f"{self._marked[index]}: its size differs from its original's")
            marks = find_marks(marked, pixels)
        return LabelledPhoto(pixels, np.zeros((0, 4)), [], marks)
