"""The words of a set of photos, as a set of words."""

import functools

import numpy as np
import torch

from irseg.data.photo_folder import PhotoFiles
from irseg.data.photos import UNREADABLE, PhotoSet
from irseg.data.words import Word, WordSet
from irseg.errors import require
from irseg.imaging.color import channels_first
from irseg.imaging.outlines import Ribbon
from irseg.imaging.straightening import Straightening
from irseg.io.pictures import check_size


def as_words(data: WordSet | PhotoSet) -> WordSet:
    """A set of words as it is, or the words of a set of photos."""
    return CutOutWords(data) if isinstance(data, PhotoSet) else data


class CutOutWords(WordSet):
    """Every readable word, with its part of the photo's mask. A quadrilateral is straightened, and any other polygon
    gives its upright bounds.

    Args:
        margin: around each word, as a share of its height.
        with_unreadable: also take those words, with the text "".
    """

    def __init__(self, photos: PhotoSet, margin: float = 0, with_unreadable: bool = False) -> None:
        require(photos.has_boxes, f"{photos.name} has no word boxes to cut out")
        self.name = photos.name
        self._photos, self._margin = photos, margin
        self._load = functools.lru_cache(maxsize=1)(photos.__getitem__)
        self._words = [
            (index, number, "" if text == UNREADABLE else text)
            for index in range(len(photos))
            for number, text in enumerate(self._texts_of(index))
            if with_unreadable or text not in ("", UNREADABLE)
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
            corners = Ribbon.of_box(photo.boxes[number]).polygon
        outline = Ribbon.of(corners)
        if self._margin and min(outline.height, outline.length) >= 1:
            outline = outline.grown(*[self._margin * min(outline.height, outline.length)] * 2)
        check_size(*(size := (max(1, round(outline.height)), max(1, round(outline.length)))))
        warp = Straightening(torch.from_numpy(outline.polygon))
        mask, ignored = (
            None if plane is None else warp(torch.from_numpy(plane * np.uint8(255))[None], size)[0] > 0.5
            for plane in (photo.mask, photo.ignored)
        )
        return Word(warp(channels_first(photo.pixels), size).clamp_(0, 1), text, mask, ignored=ignored)
