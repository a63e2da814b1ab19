"""Pieces of annotated photographs that show no text, as texture for synthetic signs."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from irseg.data.boxed_words import Photo
from irseg.io.pictures import decode

_SIZE = 256, 64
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
