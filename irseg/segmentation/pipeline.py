"""Runs a segmenter over a stream of images of any sizes, in bounded memory."""

import contextlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from irseg.batch import batches_of_equal_size
from irseg.errors import require
from irseg.imaging.color import class_means
from irseg.imaging.resampling import resize
from irseg.segmentation.base import Fit, Segmenter, Watcher
from irseg.segmentation.result import Segmentation
from irseg.segmentation.scaling import output_size, restore_scores, working_size
from irseg.streams import windows

# Working pixels in a batch: on a CPU what stays in the cache, on a GPU what keeps it busy and fits in its memory.
_CPU_BATCH_PIXELS, _GPU_BATCH_PIXELS = 200_000, 8_000_000
_GPU_BYTES_PER_PIXEL = 2000
# A GPU needs this many times the images at hand to fill its batches.
_GPU_WINDOWS = 16
# Layers whose colours differ by less than this share of their brightness are noise on a blank image.
_MIN_CONTRAST = 0.02


@dataclass(frozen=True)
class Pipeline:
    """Resamples images, fits those of equal working size together, and brings the masks back to the input's size.

    Attributes:
        min_height: enlarge masks to at least this many rows.
        watch: called after every iteration with the fit, whose `index` counts from the start of the stream.
    """

    segmenter: Segmenter
    device: torch.device
    min_height: int = 0
    watch: Watcher | None = None

    def __post_init__(self) -> None:
        require(self.min_height >= 0, f"min_height cannot be negative, as {self.min_height} is")

    def __call__(self, images: Iterable[Tensor]) -> Iterator[Segmentation]:
        """One result for each (3, H, W) image, in order."""

        def pixels_of(item: tuple[int, Tensor]) -> int:
            return math.prod(output_size(item[1].shape[1:], self.min_height))

        for window in windows(enumerate(images), pixels_of, 1 if self.device.type == "cpu" else _GPU_WINDOWS):
            yield from self._run_window(dict(window))

    def _run_window(self, window: dict[int, Tensor]) -> Iterator[Segmentation]:
        fits = dict(self._fit_all(window, self.watch))
        for position, image in window.items():
            fit = fits[position]
            scores = restore_scores(fit, image, output_size(image.shape[1:], self.min_height))
            yield self._result(fit, scores, (image.shape[1], image.shape[2]))

    def _at_size(self, images: list[Tensor], size: tuple[int, int]) -> tuple[Tensor, Tensor]:
        """The images as one batch on the device, and the size of their pixels."""
        working = torch.stack([resize(image, size) for image in images]).clamp_(0, 1).contiguous().to(self.device)
        return working, working.new_tensor([[image.shape[2] / size[1], image.shape[1] / size[0]] for image in images])

    def _fit_all(self, images: dict[Any, Tensor], watch: Watcher | None) -> Iterator[tuple[Any, Fit]]:
        """Each image's key and its fit on the CPU, in any order."""
        sizes = {key: working_size(image.shape[1:], self.segmenter.height) for key, image in images.items()}
        for size, keys in batches_of_equal_size(sizes, batch_pixels(self.device)):
            watcher = None if watch is None else partial(_watch_at, watch, keys)
            with solving():
                fits = _clear_blanks(self.segmenter(*self._at_size([images[key] for key in keys], size), watcher))
            yield from zip(keys, replace(fits, sharp=None, prior=None).to("cpu").split(), strict=True)

    def _result(self, fit: Fit, scores: np.ndarray, size: tuple[int, int]) -> Segmentation:
        soft_levels = (
            None if fit.logits is None else torch.from_numpy((256 * scores + 128).clip(0, 255).astype(np.uint8))
        )
        return Segmentation(
            mask=torch.from_numpy(scores > 0) if soft_levels is None else soft_levels > 127,
            scene=fit.scene,
            shading=self.segmenter.renderer.shading,
            size=size,
            soft_levels=soft_levels,
            explained_variance=None if fit.explained is None else float(fit.explained),
        )


def batch_pixels(device: torch.device) -> int:
    """It follows a GPU's whole memory and not what is free, so that results do not depend on other processes."""
    if device.type != "cuda":
        return _CPU_BATCH_PIXELS
    return min(_GPU_BATCH_PIXELS, torch.cuda.get_device_properties(device).total_memory // _GPU_BYTES_PER_PIXEL)


@contextlib.contextmanager
def solving() -> Iterator[None]:
    """Leaving inference mode lets the solver use autograd even if the caller has entered it."""
    with torch.inference_mode(False), torch.no_grad():
        yield


def _watch_at(watch: Watcher, positions: list[int], fit: Fit) -> None:
    watch(replace(fit, index=fit.index.new_tensor(positions)[fit.index]))


def _clear_blanks(fit: Fit) -> Fit:
    """Give an image whose layers look alike an empty mask, and its larger layer as the background."""
    means = class_means(fit.images, fit.scores > 0)
    is_blank = means.diff(dim=1).abs().amax((1, 2)) <= _MIN_CONTRAST * means.amax((1, 2))
    fit = fit.swap_layers(is_blank & (fit.labels.mean((1, 2, 3)) > 0.5))
    return replace(fit, scores=torch.where(is_blank[:, None, None, None], -0.5, fit.scores))
