"""Pieces of annotated photographs that show no text, as texture for signs and as what must read as nothing."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from PIL import Image

from irseg.data.boxed_words import Photo
from irseg.data.photos import LabelledPhoto
from irseg.imaging.boxes import intersections
from irseg.io.pictures import decode

_SIZE = 256, 64
# The ranges of a patch's height, and of its width over that.
Shape = tuple[tuple[float, float], tuple[float, float]]
CROP, VIEW = ((24, 160), (1, 5)), ((160, 480), (0.8, 1.6))
_TRIES = 60
_MIN_DEVIATION = 6


def textless_patches(photos: Sequence[Photo], random: np.random.Generator) -> list[np.ndarray]:
    """(64, 256, 3) uint8 patches that touch no word box and are not flat."""
    patches = []
    for photo in photos:
        picture = decode(photo.path, upright=False).convert("RGB")
        for _ in range(_TRIES):
            width = int(picture.width * random.uniform(0.1, 0.5))
            height = max(1, min(picture.height, width * _SIZE[1] // _SIZE[0]))
            x, y = int(random.integers(picture.width - width + 1)), int(random.integers(picture.height - height + 1))
            if not any(
                b.x < x + width and x < b.x + b.width and b.y < y + height and y < b.y + b.height for b in photo.boxes
            ):
                patch = np.asarray(picture.resize(_SIZE, Image.Resampling.BILINEAR, (x, y, x + width, y + height)))
                if patch.std((0, 1)).mean() > _MIN_DEVIATION:
                    patches.append(patch)
    return patches


def textless_crops(
    photos: Iterable[LabelledPhoto], count: int, random: np.random.Generator, shape: Shape = CROP
) -> Iterator[np.ndarray]:
    """Up to `count` (H, W, 3) uint8 pieces of each photo that touch no box and are not flat."""
    for photo in photos:
        found = 0
        for _ in range(_TRIES):
            height = int(np.exp(random.uniform(*np.log(shape[0]))))
            size = np.array([int(height * random.uniform(*shape[1])), height])
            if found < count and (room := photo.pixels.shape[1::-1] - size).min() > 0:
                x, y = corner = random.integers(room)
                crop, box = photo.pixels[y : y + height, x : x + size[0]], np.append(corner - 4, corner + size + 4)
                if not intersections(box[None], photo.boxes).any() and crop.std((0, 1)).mean() > _MIN_DEVIATION:
                    found += 1
                    yield crop.copy()
