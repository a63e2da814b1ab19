"""Segments images that may be word crops or whole photographs, and tells which each is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
import torch
from torch import Tensor

from irseg.detection.base import Detector, Proposal, Sighting
from irseg.detection.joining import Joining
from irseg.detection.lines import lines_of
from irseg.detection.photos import PhotoSegmenter
from irseg.errors import require
from irseg.imaging.padded import Padded
from irseg.segmentation.base import Segmenter
from irseg.segmentation.pipeline import Pipeline
from irseg.segmentation.result import Segmentation, certainty

Layout = Literal["auto", "word", "photo"]

# An image of this shorter side and at most this aspect is shown to the detector first, and any other to the segmenter.
_PHOTO_SIDE, _PHOTO_ASPECT = 160, 2.0
# An image that is longer still, but has this shorter side, may be a panorama or a page.
_PAGE_SIDE = 400
# A crop's mask needs no second opinion from this certainty on, if one line has this share of its shorter side.
_SURE, _FILLING = 0.78, 0.45
# Where the detector finds no word, a mask stays if it has this certainty, and there is a word of this score or the
# detector sees strokes of this share of its area.
_PLAUSIBLE, _HINT, _AGREEING = 0.6, 0.1, 0.3
# The detector misses letters that fill a square image. Where it has no word of this score, a whole fit is
# taken instead from the first certainty on if the detector sees strokes, and from the second on in any case.
_SURE_WORD, _VERY_SURE = 0.6, (0.82, 0.95)
# The detector sees an image with a shorter side in this range when it is asked whether that is one line.
_GLANCE = 40, 320
# The share of an image that one line must cover for it to be a crop: of a photo's shape, and of any other.
_COVER_OF_PHOTO, _COVER_OF_STRIP = 0.45, 0.2


def segmenting(
    build: Callable[[str], Any], device: torch.device, min_height: int = 0, lenience: float = 1
) -> "Pipeline | AnyLayout":
    """What segments a stream of images as the settings say. `build` gives a part, or a setting, by its name."""
    segmenter, layout = build("segmenter"), build("layout")
    require(layout in get_args(Layout), f"layout must be auto, word or photo, not {layout!r}")
    if layout == "word":
        return Pipeline(segmenter, device, min_height)
    return AnyLayout(segmenter, device, min_height, layout, build("detector"), build("photo"), lenience)


class AnyLayout:
    """Gives a `Segmentation` for each (3, H, W) image of a stream, in order.

    Args:
        layout: `photo` finds and fits the words of each image, and `auto` fits a crop whole instead.
        min_height: enlarge masks to at least this many rows.
        lenience: a photo's words are fitted from this share of the detector's threshold on.
    """

    def __init__(
        self,
        segmenter: Segmenter,
        device: torch.device,
        min_height: int,
        layout: Layout,
        detector: Detector,
        photo: Joining,
        lenience: float = 1,
    ) -> None:
        self.segmenter = segmenter
        self.layout = layout
        self.detector = detector.to(device)
        self.words = Pipeline(segmenter, device, min_height)
        self.photos = PhotoSegmenter(segmenter, photo, device, lenience * detector.threshold, min_height)

    def __call__(self, images: Iterable[Tensor]) -> Iterator[Segmentation]:
        for window in self.words.windows(images):
            yield from self._run_window(window)

    def _run_window(self, images: dict[int, Tensor]) -> Iterator[Segmentation]:
        is_auto = self.layout == "auto"
        results = self._as_words(
            images, [key for key, image in images.items() if is_auto and not _is_photo_sized(image)]
        )
        sightings, late_words, doubtful = {}, [], []
        asked = {key: image for key, image in images.items() if key not in results or not _is_sure_word(results[key])}
        shown = [_for_a_glance(image) if is_auto else image for image in asked.values()]
        for (key, image), copy, seen in zip(asked.items(), shown, self.detector.each(shown), strict=True):
            is_whole = copy is image
            glance = seen if is_whole else _zoomed(seen, min(image.shape[1:]) / min(copy.shape[1:]))
            words = [word for word in glance.words if word.score >= self.detector.threshold]
            is_tiny = min(image.shape[1:]) < _GLANCE[0]
            if is_auto and _is_one_line(words, image):
                late_words += [] if key in results else [key]
            elif key in results and (is_tiny or (is_whole and not words)):
                results[key] = results[key] if words or _is_text(results[key], glance) else _emptied(results[key])
            else:
                sightings[key] = glance if is_whole else self.detector(image)
                if is_auto and is_whole and key not in results and all(word.score < _SURE_WORD for word in words):
                    doubtful.append(key)
        for key, fit in self._as_words(images, late_words + doubtful).items():
            if key in late_words or _is_large_letters(fit, sightings[key]):
                results[key] = fit
                sightings.pop(key, None)
        results.update(
            zip(sightings, self.photos([images[key] for key in sightings], [*sightings.values()]), strict=True)
        )
        return map(results.pop, images)

    def _as_words(self, images: dict[int, Tensor], keys: Sequence[int]) -> dict[int, Segmentation]:
        return dict(zip(keys, self.words(images[key] for key in keys), strict=True))


def _for_a_glance(image: Tensor) -> Tensor:
    """The image itself or, if it is tiny or huge, a resized copy."""
    side = min(image.shape[1:])
    if _GLANCE[0] <= side <= 4 * _GLANCE[1]:
        return image
    zoom = float(np.clip(side, *_GLANCE)) / side
    size = tuple(round(zoom * length) for length in image.shape[1:])
    return Padded.stack([image]).resized([size]).planes[0].clamp_(0, 1)


def _zoomed(seen: Sighting, zoom: float) -> Sighting:
    return replace(seen, words=[replace(word, outline=word.outline.mapped(zoom)) for word in seen.words])


def _is_photo_sized(image: Tensor) -> bool:
    short, long = sorted(image.shape[1:])
    return short >= _PHOTO_SIDE and long <= _PHOTO_ASPECT * short


def _is_sure_word(fit: Segmentation, least: float = _SURE) -> bool:
    """A segmenter without soft labels has no doubts to go by, so only the size tells."""
    if fit.soft_levels is None:
        return min(fit.size) < _PAGE_SIDE
    levels = fit.soft_levels.numpy()
    levels = levels if len(levels) <= levels.shape[1] else levels.T
    step = max(1, len(levels) // 48)
    levels = levels[::step, ::step]
    gaps = np.flatnonzero(np.concatenate([[True], levels.max(1) <= 127, [True]]))
    return np.diff(gaps).max() > _FILLING * len(levels) and certainty(levels / np.float32(255)) >= least


def _is_one_line(words: Sequence[Proposal], image: Tensor) -> bool:
    """Whether one line covers much of the image, and the other words are bits of its neighbours."""
    areas = np.array([word.outline.area for word in words])
    largest = max((areas[line].sum() for line in lines_of([word.outline for word in words])), default=0)
    cover = _COVER_OF_PHOTO if _is_photo_sized(image) else _COVER_OF_STRIP
    return bool(largest > cover * image[0].numel() and largest > 0.75 * areas.sum())


def _is_text(fit: Segmentation, seen: Sighting) -> bool:
    """Whether a crop's doubtful mask is text, though the detector found no word. Texture gives such masks too."""
    is_hinted = any(word.score > _HINT for word in seen.words) or _agrees(fit, seen)
    return seen.strokes is None or (is_hinted and certainty(fit.soft_mask.numpy()) > _PLAUSIBLE)


def _is_large_letters(fit: Segmentation, seen: Sighting) -> bool:
    """Poles and shadows give certain masks too."""
    return fit.soft_levels is not None and _is_sure_word(fit, _VERY_SURE[0 if _agrees(fit, seen) else 1])


def _agrees(fit: Segmentation, seen: Sighting) -> bool:
    return (
        seen.strokes is not None and float((seen.strokes > 0).float().mean()) > _AGREEING * fit.soft_mask.mean().item()
    )


def _emptied(fit: Segmentation) -> Segmentation:
    levels = torch.zeros_like(fit.mask, dtype=torch.uint8)
    return replace(fit, mask=levels > 0, soft_levels=levels)
