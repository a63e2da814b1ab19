"""The folders of images that `experiment=speed` times its jobs on."""

import functools
import math
import shutil
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from irseg.data.words import WordSet
from irseg.imaging.resampling import resample
from irseg.io.images import to_bytes

Kind = Literal["words", "photos", "collage", "noise"]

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

    def folder(self, kind: Kind, count: int, pixels: int | None = None) -> Path:
        """`count` images from all over the data. A single one is of median size, or enlarged to `pixels`."""
        folder = self.root / f"{kind}-{count}-{pixels}"
        if folder.exists():
            return folder
        folder.mkdir()
        if kind == "noise":
            images = [np.random.default_rng(0).integers(256, size=(*_scaled(FRAME, pixels), 3), dtype=np.uint8)]
        elif kind == "collage":
            images = [self._collage(*_scaled(FRAME, pixels))]
        else:
            images = self.words if kind == "words" else self.photos
            step = max(1, len(images) // count)
            images = images[::step][:count] if count > 1 else [sorted(images, key=np.size)[len(images) // 2]]
        for number in range(count):
            path = folder / f"{number:06d}.{'png' if kind in ('words', 'noise') else 'jpg'}"
            if number >= len(images):
                shutil.copy(path.with_stem(f"{number % len(images):06d}"), path)
                continue
            size = _scaled(FRAME if kind == "photos" else images[number].shape[:2], pixels)
            Image.fromarray(resample(images[number], size)).save(path, quality=92, compress_level=1)
        return folder

    def _collage(self, height: int, width: int) -> np.ndarray:
        """The same few photos over and over, so that the words grow with the pixels."""
        photos = [resample(self.photos[number * len(self.photos) // 4], FRAME) for number in range(4)]
        block = np.vstack([np.hstack(photos[:2]), np.hstack(photos[2:])])
        return np.tile(block, (-(-height // block.shape[0]), -(-width // block.shape[1]), 1))[:height, :width]


def _scaled(size: tuple[int, ...], pixels: int | None) -> tuple[int, ...]:
    return size if pixels is None else tuple(round(side * math.sqrt(pixels / math.prod(size))) for side in size)
