"""Boxes for photos that have only masks, so that what learns from words can learn from them too."""

from dataclasses import replace

import cv2
import numpy as np

from irseg.data.photos import UNREADABLE, ChangedPhotos, LabelledPhoto, PhotoSet
from irseg.imaging.components import components_of

# Strokes belong together across a gap of this share of their size.
_GAP = 0.5
_LEAST_SIDE = 5


def with_boxes(photos: PhotoSet) -> PhotoSet:
    """The set as it is or, if it has only masks, with an `UNREADABLE` box around each group of close strokes."""
    if photos.has_boxes or not photos.has_masks:
        return photos
    boxed = ChangedPhotos(photos, _boxed)
    boxed.has_boxes = True
    return boxed


def _boxed(photo: LabelledPhoto, index: int) -> LabelledPhoto:
    assert photo.mask is not None
    covered = np.zeros(photo.mask.shape, np.uint8)
    for left, top, right, bottom in components_of(photo.mask).boxes.tolist():
        reach = round(_GAP * (bottom - top) / 2)
        cv2.rectangle(covered, (left - reach, top), (right - 1 + reach, bottom - 1), 1, cv2.FILLED)
    boxes = components_of(covered.view(bool)).boxes.astype(float)
    boxes = boxes[(boxes[:, 2:] - boxes[:, :2]).min(1) >= _LEAST_SIDE]
    return replace(photo, boxes=boxes, texts=[UNREADABLE] * len(boxes), polygons=None)
