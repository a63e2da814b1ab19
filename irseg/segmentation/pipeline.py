"""Runs a segmenter over a stream of images of any sizes, in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from irseg.batch import batches_of_equal_size
from irseg.errors import require
from irseg.segmentation.base import Fit, Segmenter, Watcher
from irseg.segmentation.color import class_means
from irseg.segmentation.result import Segmentation
from irseg.segmentation.scaling import output_size, resize, restore_scores, working_size
from irseg.segmentation.text_scale import Look

Item = TypeVar("Item")
Result = TypeVar("Result")

# Images are gathered up to these limits, then grouped by shape.
_WINDOW_PIXELS = 16_000_000
_WINDOW_IMAGES = 1024
# Working pixels in a batch: on a CPU what stays in the cache, on a GPU what keeps it busy.
_BATCH_PIXELS = {"cpu": 300_000, "cuda": 8_000_000}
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
        window: dict[int, Tensor] = {}
        pixels = 0
        for position, image in enumerate(images):
            window[position] = image
            height, width = output_size(image.shape[1:], self.min_height)
            pixels += height * width
            if pixels >= _WINDOW_PIXELS or len(window) >= _WINDOW_IMAGES:
                yield from self._run_window(window)
                window, pixels = {}, 0
        yield from self._run_window(window)

    def _run_window(self, window: dict[int, Tensor]) -> Iterator[Segmentation]:
        results: dict[int, Segmentation] = {}
        looks: dict[int, Look] = {}
        heights = dict.fromkeys(window, self.segmenter.height)
        scale, watch = self.segmenter.text_scale, self.watch
        while heights:
            sizes = {position: working_size(window[position].shape[1:], height) for position, height in heights.items()}
            closer: dict[int, int | None] = {}
            for position, fit in self._fit_all(window, sizes, watch):
                image, height = window[position], heights[position]
                if scale is not None and height is not None:
                    look = Look.at(fit)
                    if next_height := scale.closer(look, height, image.shape[1:]):
                        closer[position] = next_height
                    if position in looks and not look.is_better_than(looks[position]):
                        continue
                    looks[position] = look
                results[position] = self._finish(fit, image)
            heights, watch = closer, None
        return (results[position] for position in window)

    def _fit_all(
        self, images: dict[int, Tensor], sizes: dict[int, tuple[int, int]], watch: Watcher | None
    ) -> Iterator[tuple[int, Fit]]:
        """The fit, on the CPU, of the image at each position in `sizes`."""
        for size, positions in batches_of_equal_size(sizes, _BATCH_PIXELS[self.device.type]):
            batch = [images[position] for position in positions]
            # Leaving inference mode lets the solver use autograd even if the caller has entered it.
            with torch.inference_mode(False), torch.no_grad():
                working = (
                    torch.stack([resize(image, size) for image in batch]).clamp_(0, 1).contiguous().to(self.device)
                )
                pixel_size = working.new_tensor(
                    [[image.shape[2] / size[1], image.shape[1] / size[0]] for image in batch]
                )
                watcher = None if watch is None else partial(_watch_at, watch, positions)
                fits = _clear_blanks(self.segmenter(working, pixel_size, watcher))
            fits = replace(fits, sharp=None, prior=None).to("cpu")
            yield from zip(positions, fits.split(), strict=True)

    def _finish(self, fit: Fit, image: Tensor) -> Segmentation:
        size = image.shape[1], image.shape[2]
        scores = restore_scores(fit, image, output_size(size, self.min_height))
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


def alongside(
    items: Iterable[Item], image_of: Callable[[Item], Tensor], stream: Callable[[Iterable[Tensor]], Iterable[Result]]
) -> Iterator[tuple[Item, Result]]:
    """Each item with the result that `stream` gives for its image. `itertools.tee` would hold on to old items."""
    pending: deque[Item] = deque()

    def images() -> Iterator[Tensor]:
        for item in items:
            pending.append(item)
            yield image_of(item)

    for result in stream(images()):
        yield pending.popleft(), result


def _watch_at(watch: Watcher, positions: list[int], fit: Fit) -> None:
    watch(replace(fit, index=fit.index.new_tensor(positions)[fit.index]))


def _clear_blanks(fit: Fit) -> Fit:
    """Give an image whose layers look alike an empty mask, and its larger layer as the background."""
    means = class_means(fit.images, fit.scores > 0)
    is_blank = means.diff(dim=1).abs().amax((1, 2)) <= _MIN_CONTRAST * means.amax((1, 2))
    fit = fit.swap_layers(is_blank & (fit.labels.mean((1, 2, 3)) > 0.5))
    return replace(fit, scores=torch.where(is_blank[:, None, None, None], -0.5, fit.scores))
