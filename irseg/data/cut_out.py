"""The words of a set of photos, as a set of words."""

import functools

import cv2
import numpy as np

from irseg.data.photo_folder import PhotoFiles
from irseg.data.photos import UNREADABLE, PhotoSet
from irseg.data.words import Word, WordSet
from irseg.errors import require
from irseg.io.images import as_image, check_size


def as_words(data: WordSet | PhotoSet) -> WordSet:
    """A set of words as it is, or the words of a set of photos."""
    return CutOutWords(data) if isinstance(data, PhotoSet) else data


class CutOutWords(WordSet):
    """Every readable word. A quadrilateral is straightened, and any other polygon gives its upright bounds."""

    def __init__(self, photos: PhotoSet) -> None:
        require(photos.has_boxes, f"{photos.name} has no word boxes to cut out")
        self.name = photos.name
        self._photos = photos
        self._load = functools.lru_cache(maxsize=1)(photos.__getitem__)
        self._words = [
            (index, number, text)
            for index in range(len(photos))
            for number, text in enumerate(self._texts_of(index))
            if text not in ("", UNREADABLE)
        ]
        require(bool(self._words), f"{photos.name} has no word with a text")

    def _texts_of(self, index: int) -> list[str]:
        if isinstance(self._photos, PhotoFiles):
            return [word.text for word in self._photos.read_words(index)]
        return list(self._photos[index].texts)

    @property
    def is_for_testing(self) -> bool:
        return self._photos.is_for_testing

    @property
    def texts(self) -> list[str]:
        return [text for _, _, text in self._words]

    @property
    def names(self) -> list[str]:
        photos = self._photos.names
        return [f"{photos[index]}-{number:02d}" for index, number, _ in self._words]

    def whole_photos(self) -> PhotoSet:
        return self._photos

    def __getitem__(self, index: int) -> Word:
        place, number, text = self._words[index]
        photo = self._load(place)
        corners = photo.outlines[number]
        if len(corners) != 4 or not self._photos.starts_at_first_letter:
            left, top, right, bottom = photo.boxes[number]
            corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        return Word(as_image(_straightened(photo.pixels, corners)), text)


def _straightened(pixels: np.ndarray, corners: np.ndarray) -> np.ndarray:
    sides = np.linalg.norm(corners - np.roll(corners, -1, 0), axis=1)
    width, height = np.maximum(1, sides.reshape(2, 2).mean(0).round()).astype(int).tolist()
    check_size(height, width)
    upright = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    # OpenCV counts from the middle of the first pixel, and outlines from its corner.
    warp = cv2.getPerspectiveTransform(upright - 0.5, corners.astype(np.float32) - 0.5)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(pixels, warp, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
