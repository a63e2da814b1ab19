"""Inverse rendering for each word of a photo, on a straightened copy."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from irseg.batch import batches_of_equal_size, constant
from irseg.imaging.outlines import Ribbon
from irseg.imaging.padded import Padded
from irseg.imaging.straightening import Straightening
from irseg.recognition.base import READING_HEIGHT
from irseg.segmentation.base import Segmenter
from irseg.segmentation.pipeline import batch_pixels, fit_batch, results_of, solving
from irseg.segmentation.result import Segmentation
from irseg.segmentation.scaling import MIN_REDUCTION, contour_guide

# Beside and above an outline, as shares of its height, so that a letter that it cuts is fitted whole.
MARGINS = 0.25, 0.16
# Each batch has a fixed cost, so a photo's few words are stretched to share a few shapes: the least, times powers.
_ASPECT_RATIO, _LEAST_ASPECT, _MOST_ASPECT = 2, 1.25, 160


@dataclass(frozen=True, eq=False)
class StraightWord:
    """A word's fit, and what it takes to bring that back into the photo.

    Attributes:
        warp: from the photo, whose `outline` is the word's with its margins.
        fit: of the straightened word, in the photo's pixels. Its mask has the height that readers want.
        guide: (4, h, w) at the working size and on the device; see `contour_guide`.
    """

    warp: Straightening
    fit: Segmentation
    guide: Tensor


def frame_margins(outline: Ribbon) -> list[float]:
    """In pixels: what is fitted beside and above a word."""
    return [share * outline.height + 1 for share in MARGINS]


def fit_words(words: Sequence[tuple[Tensor, Ribbon]], segmenter: Segmenter, device: torch.device) -> list[StraightWord]:
    """For pairs of a (3, H, W) photo and an outline in it. Words of several photos share batches."""
    frames = [outline.grown(*frame_margins(outline)) for _, outline in words]
    sizes = {index: _working_size(frame, segmenter.height) for index, frame in enumerate(frames)}
    fitted: dict[int, StraightWord] = {}
    with solving():
        for size, batch in batches_of_equal_size(sizes, batch_pixels(device)):
            warps = [Straightening(torch.from_numpy(frames[index].polygon)) for index in batch]
            images = [warp(words[index][0], size) for index, warp in zip(batch, warps, strict=True)]
            fitted.update(zip(batch, _fit(torch.stack(images).to(device), warps, segmenter), strict=True))
    return [fitted[index] for index in range(len(words))]


def _working_size(frame: Ribbon, height: int | None) -> tuple[int, int]:
    rows = height or max(8, round(frame.height))
    steps = round(math.log(min(frame.length / frame.height, _MOST_ASPECT) / _LEAST_ASPECT, _ASPECT_RATIO))
    return rows, 4 * round(rows * _LEAST_ASPECT * _ASPECT_RATIO ** max(0, steps) / 4)


def _fit(images: Tensor, warps: Sequence[Straightening], segmenter: Segmenter) -> Iterator[StraightWord]:
    rows, columns = images.shape[2:]
    sizes = [(max(1, round(warp.outline.height)), max(1, round(warp.outline.length))) for warp in warps]
    fit = fit_batch(segmenter, images, constant([(width / columns, height / rows) for height, width in sizes], images))
    mask_sizes = [(READING_HEIGHT, max(1, round(READING_HEIGHT * width / height))) for height, width in sizes]
    results = results_of(fit, [Padded.whole(fit.scores).resized(mask_sizes)], sizes, segmenter)
    # On one scale for all segmenters: from −0.5 to 0.5.
    scores = fit.scores if fit.logits is not None else fit.soft_logits().sigmoid() - 0.5
    is_reduced = [height / rows >= MIN_REDUCTION for height, _ in sizes]
    return map(StraightWord, warps, results, contour_guide(fit.images, scores, constant(is_reduced, scores)))
