"""Real photos and word crops, with their labels brought into the form that the dense network learns from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from irseg import settings
from irseg.data.photos import UNREADABLE, LabelledPhoto, PhotoSet
from irseg.data.words import WordSet
from irseg.errors import require
from irseg.imaging.boxes import areas
from irseg.imaging.outlines import Ribbon, fill, window_around
from irseg.io.images import to_bytes
from irseg.segmentation.pipeline import Pipeline
from irseg.segmentation.result import certainty

_LARGEST_PHOTO = 1280
# One line is at least this many heights long for each character. Two lines are half as long and twice as high.
_NARROWEST_LETTER = 0.33
_STEEPEST_LINE = 0.6
# A gap of this many heights may or may not end a word.
_DOUBTFUL_GAP = 0.2
_LEAST_CERTAINTY = 0.72


@dataclass(frozen=True)
class RealPhotos:
    """A data set to train on.

    Attributes:
        share: its weight among the sets.
        is_rough: its boxes may hold whole lines and it leaves some text out, as KAIST does. It needs masks.
    """

    data: PhotoSet | WordSet
    share: float = 1.0
    is_rough: bool = False

    def load(self) -> list[LabelledPhoto]:
        """Each photo with a `mask`, `ignored` where that is not known, and polygons that are `Ribbon`s."""
        photos = self.data.whole_photos()
        require(self.share > 0 and photos.has_boxes, f"{photos.name} needs word boxes, and a positive share")
        require(photos.has_masks or not self.is_rough, f"{photos.name} is rough, so it needs masks")
        return [(_with_lines if self.is_rough else _with_words)(photo.within(_LARGEST_PHOTO)) for photo in photos]


def _with_words(photo: LabelledPhoto) -> LabelledPhoto:
    polygons, texts, unknown = [], [], np.zeros(photo.pixels.shape[:2], np.uint8)
    for polygon, text in zip(photo.outlines, photo.texts, strict=True):
        if len(polygon) % 2:
            polygon, text = cv2.boxPoints(cv2.minAreaRect(polygon.astype(np.float32))), UNREADABLE
        outline = Ribbon.of(polygon)
        # Stacked letters are labelled from the top left, but read downward.
        is_stacked = len(polygon) == 4 and len(text) >= 3 and outline.height > 1.5 * outline.length
        polygons.append(np.roll(polygon, -int(is_stacked), 0))
        texts.append(text)
        margin = 2 + 0.15 * min(outline.height, outline.length)
        fill(unknown, outline.grown(margin, margin).polygon)
    if photo.mask is None:
        photo = replace(photo, mask=np.zeros_like(unknown, bool), ignored=unknown.view(bool))
    return replace(photo, polygons=polygons, texts=texts)


def _with_lines(photo: LabelledPhoto) -> LabelledPhoto:
    """The strokes in a box give its line's outline. Where a word may end, or there are several lines, is unknown."""
    assert photo.mask is not None
    words: list[tuple[np.ndarray, str]] = []
    # A large box often holds a smaller line too, which takes its strokes first.
    free = photo.mask.copy()
    for index in np.argsort(areas(photo.boxes), kind="stable").tolist():
        polygon, text = photo.outlines[index], photo.texts[index]
        rows, columns = window = window_around(polygon, free.shape)
        points = np.argwhere(free[window])[:, ::-1] + [columns.start + 0.5, rows.start + 0.5]
        free[window] = False
        if len(text) == 1 and len(points) >= 10:
            words.append((Ribbon.of_box(np.concatenate([points.min(0) - 1, points.max(0) + 1])).polygon, text))
            continue
        line = None if text == UNREADABLE else _line_around(points, text)
        if line is None:
            words.append((polygon, UNREADABLE))
            continue
        places = np.unique(((points - line.middle[0]) @ [np.cos(line.angle), np.sin(line.angle)]).round())
        gaps = np.flatnonzero(np.diff(places) > _DOUBTFUL_GAP * line.height + 2)
        words.append((line.polygon, text))
        words += [(line.at(places[gap : gap + 2]).grown(0.3 * line.height, 0).polygon, UNREADABLE) for gap in gaps]
    polygons, texts = [polygon for polygon, _ in words], [text for _, text in words]
    return LabelledPhoto.from_polygons(photo.pixels, polygons, texts, photo.mask, photo.ignored)


def _line_around(points: np.ndarray, text: str) -> Ribbon | None:
    """The least rectangle around (N, 2) stroke pixels, if they can be one roughly level line of this text."""
    if len(points) < 10:
        return None
    corners = cv2.boxPoints(cv2.minAreaRect(points.astype(np.float32)))
    line = min((Ribbon.of(np.roll(corners, turn, 0)) for turn in range(4)), key=lambda line: abs(line.angle))
    least = max(1.3, _NARROWEST_LETTER * len(text.replace(" ", "")))
    if abs(line.angle) > _STEEPEST_LINE or line.length < least * line.height or line.height < 4:
        return None
    cos, sin = np.cos(line.angle), np.sin(line.angle)
    along, across = ((points - line.top[0]) @ [[cos, -sin], [sin, cos]] / line.height).clip(0).T
    spans = [np.ptp(across[along.astype(int) == square]) for square in np.unique(along.astype(int))]
    has_empty_rows = np.histogram(across, 8, (0.2, 0.8))[0].min() < 0.015 * len(points)
    return None if has_empty_rows or np.quantile(spans, 0.3) < 0.6 else line.grown(1, 1)


@dataclass(frozen=True)
class RealWord:
    """An (H, W, 3) uint8 crop, the outline of its word, and the colour behind that."""

    pixels: np.ndarray
    text: str
    outline: Ribbon
    ground: list[float]


def outlined_words(words: WordSet, left_out: set[str], device: torch.device) -> Iterator[RealWord]:
    """The crops whose outline can be told from the default segmenter's mask, but for those with a `left_out` text."""
    words.require_trainable()
    kept = [words[index] for index, text in enumerate(words.texts) if text not in left_out]
    pipeline = Pipeline(settings.build(settings.compose("segment").segmenter), device)
    for word, fit in zip(kept, pipeline(word.image for word in kept), strict=True):
        mask = fit.mask.numpy()
        line = _line_around(np.argwhere(mask)[:, ::-1] + 0.5, word.text)
        if line is None or mask.all() or certainty(fit.soft_mask.numpy()) < _LEAST_CERTAINTY:
            continue
        if np.ptp(line.polygon[:, 0]) > 0.7 * mask.shape[1]:
            pixels = to_bytes(word.image)
            outline = line.grown(0.05 * line.height, 0.05 * line.height)
            yield RealWord(pixels, word.text, outline, np.median(pixels[~mask], 0).tolist())


class CropsAsPhotos(PhotoSet):
    """Each of the `outlined_words` as a small photo."""

    def __init__(self, words: WordSet, device: torch.device) -> None:
        self.name, self._words = words.name, list(outlined_words(words, set(), device))
        require(bool(self._words), f"no word that was kept back of {words.name} is clear enough to outline; add more")

    def __len__(self) -> int:
        return len(self._words)

    def __getitem__(self, index: int) -> LabelledPhoto:
        word = self._words[index]
        return LabelledPhoto.from_polygons(word.pixels, [word.outline.polygon], [word.text])
