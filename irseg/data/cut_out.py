"""The words of a set of photos, as a set of words."""

import functools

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
            corners = Ribbon.of_box(photo.boxes[number]).polygon
        outline = Ribbon.of(corners)
        check_size(*(size := (max(1, round(outline.height)), max(1, round(outline.length)))))
        pixels = channels_first(photo.pixels)
        return Word(Straightening(torch.from_numpy(outline.polygon))(pixels, size).clamp_(0, 1), text)
