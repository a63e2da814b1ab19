"""The folders of images that `experiment=speed` times its jobs on."""

import functools
import math
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from irseg.data.words import WordSet
from irseg.imaging.resampling import resample
from irseg.io.images import to_bytes

FRAME = 480, 640
_MOST_WORDS, _MOST_PHOTOS = 1000, 250


class SpeedInputs:
    """Makes each folder when it is first asked for. Images repeat where the data has too few."""

    def __init__(self, words: WordSet, root: Path) -> None:
        self._data = words
        self.root = root

    @functools.cached_property
    def words(self) -> list[np.ndarray]:
        return [to_bytes(self._data[index].image) for index in range(min(len(self._data), _MOST_WORDS))]

    @functools.cached_property
    def photos(self) -> list[np.ndarray]:
        photos = self._data.whole_photos()
        return [photos[index].within(2048).pixels for index in range(min(len(photos), _MOST_PHOTOS))]

    def copies_of_one(self, kind: str, count: int) -> Path:
        """The single image of `folder`, `count` times."""
        single, folder = next(self.folder(kind, 1).iterdir()), Path(tempfile.mkdtemp(dir=self.root))
        for number in range(count):
            shutil.copy(single, folder / f"{number:06d}{single.suffix}")
        return folder

    def folder(self, kind: str, count: int, pixels: int | None = None) -> Path:
        """`count` words, photos or images of noise. A single one is of median size, or enlarged to `pixels`."""
        folder = self.root / f"{kind}-{count}-{pixels}"
        if folder.exists():
            return folder
        folder.mkdir()
        if kind == "noise":
            images = [np.random.default_rng(0).integers(256, size=(*_scaled(FRAME, pixels), 3), dtype=np.uint8)]
        else:
            images = self.words if kind == "words" else self.photos
            images = images[:count] if count > 1 else [sorted(images, key=np.size)[len(images) // 2]]
        for number in range(count):
            path = folder / f"{number:06d}.{'jpg' if kind == 'photos' else 'png'}"
            if number >= len(images):
                shutil.copy(path.with_stem(f"{number % len(images):06d}"), path)
                continue
            size = _scaled(FRAME if kind == "photos" else images[number].shape[:2], pixels)
            Image.fromarray(resample(images[number], size)).save(path, quality=92, compress_level=1)
        return folder


def _scaled(size: tuple[int, ...], pixels: int | None) -> tuple[int, ...]:
    return size if pixels is None else tuple(round(side * math.sqrt(pixels / math.prod(size))) for side in size)
