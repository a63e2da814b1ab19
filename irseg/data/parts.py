"""Parts of data sets, and the one that is kept back to validate a training on."""

from collections.abc import Sequence
from typing import overload

from irseg.data.photos import LabelledPhoto, PhotoSet
from irseg.data.words import Word, WordSet
from irseg.errors import require

# One item in this many is kept back, up to the second number of them.
_KEPT_BACK, _MOST_KEPT_BACK = 10, 200


class _SomeWords(WordSet):
    def __init__(self, words: WordSet, places: Sequence[int]) -> None:
        self.name, self._words, self._places = words.name, words, places

    @property
    def texts(self) -> list[str]:
        return list(map(self._words.texts.__getitem__, self._places))

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> Word:
        return self._words[self._places[index]]


class _SomePhotos(PhotoSet):
    def __init__(self, photos: PhotoSet, places: Sequence[int]) -> None:
        self.name, self._photos, self._places = photos.name, photos, places
        self.is_complete, self.has_boxes, self.has_masks = photos.is_complete, photos.has_boxes, photos.has_masks
        self.starts_at_first_letter = photos.starts_at_first_letter

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> LabelledPhoto:
        return self._photos[self._places[index]]


@overload
def split_off(data: PhotoSet) -> tuple[PhotoSet, PhotoSet]: ...
@overload
def split_off(data: WordSet) -> tuple[WordSet, WordSet]: ...
def split_off(data: WordSet | PhotoSet) -> tuple[WordSet | PhotoSet, WordSet | PhotoSet]:
    """The part to train on, and the evenly spaced items that are kept back: a tenth, from 1 to 200."""
    data.require_trainable()
    require(len(data) >= 2, f"{data.name} needs two images or more, as one is kept back for validation")
    step = max(min(_KEPT_BACK, len(data)), -(-len(data) // _MOST_KEPT_BACK))
    trained, kept = [place for place in range(len(data)) if (place + 1) % step], range(step - 1, len(data), step)
    if isinstance(data, PhotoSet):
        return _SomePhotos(data, trained), _SomePhotos(data, kept)
    return _SomeWords(data, trained), _SomeWords(data, kept)
