"""Photos turned by any angle, with their truth."""

from dataclasses import replace

import cv2
import numpy as np

from irseg.data.photos import ChangedPhotos, LabelledPhoto, PhotoSet
from irseg.errors import require


def turned(photo: LabelledPhoto, degrees: float) -> LabelledPhoto:
    """Turned clockwise, on a canvas that holds all of it and has its mean colour in the corners."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    rotation, extent = np.array([[cos, -sin], [sin, cos]]), np.array(photo.pixels.shape[1::-1])
    size = np.ceil(np.abs(rotation) @ extent - 1e-6).astype(int)
    offset = (size - rotation @ extent) / 2
    # OpenCV counts from the middle of the first pixel, and outlines from its corner.
    warp = np.column_stack([rotation, offset + rotation.sum(1) / 2 - 0.5])

    def layer(booleans: np.ndarray | None, least: int) -> np.ndarray | None:
        return None if booleans is None else cv2.warpAffine(booleans * np.uint8(255), warp, size.tolist()) > least

    color = cv2.mean(photo.pixels)
    pixels = cv2.warpAffine(photo.pixels, warp, size.tolist(), flags=cv2.INTER_CUBIC, borderValue=color)
    polygons = [outline @ rotation.T + offset for outline in photo.outlines]
    mask, ignored = layer(photo.mask, 127), layer(photo.ignored, 127)
    return replace(
        LabelledPhoto.from_polygons(pixels, polygons, photo.texts, mask, ignored), marks=layer(photo.marks, 50)
    )


def randomly_turned(photos: PhotoSet, most: float, seed: int) -> PhotoSet:
    """Each photo turned by an angle between −`most` and `most` degrees that depends only on `seed` and its index."""
    require(0 <= most <= 180, f"turn must be from 0 to 180 degrees, not {most}")
    if most == 0:
        return photos
    return ChangedPhotos(photos, lambda p, index: turned(p, np.random.default_rng([seed, index]).uniform(-most, most)))
