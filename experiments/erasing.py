"""`experiment=erasing`: what can still be read of a photo's words, and how true it is to its twin without them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from irseg import settings
from irseg.data.photos import UNREADABLE, LabelledPhoto
from irseg.detection.image_reading import read_images
from irseg.editing.erasing import Erasing, erasure
from irseg.editing.photo_words import writings_in
from irseg.editing.results import Erasure
from irseg.editing.surveyor import Request, Survey
from irseg.editing.writing import distance_to
from irseg.errors import InputError, require
from irseg.imaging.color import as_floats, channels_first
from irseg.imaging.outlines import Ribbon, fill, window_around
from irseg.io.pictures import Picture
from irseg.recognition.alphabet import comparison_key
from irseg.recognition.base import READING_HEIGHT
from irseg.segmentation.metrics import psnr, ssim
from irseg.segmentation.panels import contact_sheet, thumbnails
from irseg.segmentation.pipeline import Pipeline

from .runner.blocks import Item
from .runner.runs import Run

# In a word's heights: what is near its outline. All else is away from it.
_NEAR = 0.5
# In a set without outlines, near the text is this many pixels around where a pair's photos differ by these levels.
_NEAR_PIXELS, _DIFFERENT = 8, 25
_SHORTEST_WORD = 3


def run(run: Run, true_masks: bool, panels: int) -> dict[str, float]:
    require(panels >= 0, "panels cannot be negative")
    photos = settings.build(run.config.data).whole_photos()
    require(not true_masks or (photos.has_masks and photos.has_boxes), f"{photos.name} lacks masks or outlines")
    erasing, reader = Erasing.from_parts(run.config.part, run.device, False), run.config.part("reader").to(run.device)
    pipeline = Pipeline(erasing.surveyor.segmenter, run.device, READING_HEIGHT)
    shown: list[dict[str, Tensor]] = []

    def erased(photo: LabelledPhoto) -> Erasure:
        request = Request.of(Picture(photo.pixels))
        if photo.mask is not None and true_masks:
            words = writings_in(photo.mask * np.uint8(255), [*map(Ribbon.of, photo.outlines)])
            return erasure(request.canvas, Survey(words, []), erasing.eraser)
        if isinstance(result := next(erasing([request])), InputError):
            raise result
        return result

    def read(crops: Sequence[np.ndarray]) -> list[str]:
        if reader.sees_pictures:
            return [reader.look_at_picture(np.ascontiguousarray(crop)).reading.text for crop in crops]
        images = (as_floats(channels_first(crop)) for crop in crops)
        return [reading.text for reading in read_images(images, pipeline, reader, None)]

    def measure(block: range) -> Iterator[Item]:
        for photo in map(photos.__getitem__, block):
            after = erased(photo).picture.pixels
            words = _legible(photo)
            texts = (read([pixels[window] for _, window in words]) for pixels in (photo.pixels, after))
            item: Item = {"words": [[text, *seen] for (text, _), *seen in zip(words, *texts, strict=True)]}
            if len(shown) < panels:
                row = {"photo": photo.pixels, "erased": after, "truth": photo.erased}
                shown.append(thumbnails({k: as_floats(channels_first(v)) for k, v in row.items() if v is not None}))
            yield item | _fidelity(photo, after, photos.is_complete)

    items = run.collect(photos.names, measure, "Erasing")
    if shown:
        run.board.add_image("erased", contact_sheet(shown))
    return summarize(list(items.values()))


def _legible(photo: LabelledPhoto) -> list[tuple[str, tuple[slice, slice]]]:
    """The words that are long enough not to be read by chance, with their boxes."""
    windows = (window_around(box.reshape(2, 2), photo.pixels.shape) for box in photo.boxes)
    return [
        (text, window)
        for text, window in zip(photo.texts, windows, strict=True)
        if text != UNREADABLE and len(comparison_key(text)) >= _SHORTEST_WORD and photo.pixels[window].size
    ]


def _near_text(photo: LabelledPhoto) -> np.ndarray:
    if not len(photo.boxes) and photo.erased is not None:
        differences = cv2.blur(cv2.absdiff(photo.pixels, photo.erased).max(2), (3, 3))
        return distance_to(differences > _DIFFERENT) <= _NEAR_PIXELS
    near = np.zeros(photo.pixels.shape[:2], np.uint8)
    for polygon in photo.outlines:
        margin = _NEAR * min(cv2.minAreaRect(polygon.astype(np.float32))[1])
        rows, columns = window = window_around(polygon, near.shape, margin)
        if near[window].size:
            inside = fill(np.zeros_like(near[window]), polygon - [columns.start, rows.start])
            near[window] |= distance_to(inside.view(bool)) <= margin
    return near.view(bool)


def _fidelity(photo: LabelledPhoto, after: np.ndarray, is_complete: bool) -> Item:
    """Only a set that labels all its text tells what is away from it."""
    near, item = _near_text(photo), Item()
    if is_complete:
        item |= {"away": int((~near).sum()), "changed": int((after != photo.pixels)[~near].any(1).sum())}
    if photo.erased is not None and near.any():
        ours, truth = (as_floats(channels_first(pixels)) for pixels in (after, photo.erased))
        is_near = torch.from_numpy(near)
        item["pair"] = {"psnr_near_text": psnr(ours[:, is_near], truth[:, is_near])}
        item["pair"] |= {"psnr": psnr(ours, truth), "ssim": 100 * ssim(ours, truth)}
    return item


def summarize(items: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Words and pixels are pooled, and the pairs' scores averaged over the photos that have text."""
    words = [[*map(comparison_key, word)] for item in items for word in item["words"]]
    metrics: dict[str, float] = {"photos": len(items)}
    if still_read := [after == truth for truth, before, after in words if before == truth]:
        metrics |= {"words_read_before": len(still_read), "still_read": 100 * fmean(still_read)}
    if away := sum(item.get("away", 0) for item in items):
        metrics["unchanged_away"] = 100 * (1 - sum(item["changed"] for item in items) / away)
    scores = defaultdict(list)
    for pair in (item["pair"] for item in items if "pair" in item):
        for name, score in pair.items():
            scores[name].append(score)
    return metrics | {name: fmean(values) for name, values in scores.items()}
