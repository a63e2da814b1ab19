"""Runs a segmenter over a stream of images of any sizes, in bounded memory."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor

from irseg.errors import require
from irseg.segmentation.base import Fit, Segmenter
from irseg.segmentation.color import class_means
from irseg.segmentation.result import Segmentation
from irseg.segmentation.scaling import output_size, resize, restore_mask, working_size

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
    watch: Callable[[Fit], None] | None = None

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

    def _run_window(self, window: dict[int, Tensor]) -> list[Segmentation]:
        groups = defaultdict(list)
        for position, image in window.items():
            groups[working_size(image.shape[1:], self.segmenter.height)].append(position)
        results: dict[int, Segmentation] = {}
        for size, positions in groups.items():
            count = max(1, _BATCH_PIXELS[self.device.type] // (size[0] * size[1]))
            for first in range(0, len(positions), count):
                batch = positions[first : first + count]
                results.update(zip(batch, self._run_batch([window[i] for i in batch], batch, size), strict=True))
        return [results[position] for position in window]

    def _run_batch(self, images: list[Tensor], positions: list[int], size: tuple[int, int]) -> Iterator[Segmentation]:
        # Leaving inference mode lets the solver use autograd even if the caller has entered it.
        with torch.inference_mode(False), torch.no_grad():
            working = torch.stack([resize(image, size) for image in images]).clamp(0, 1).contiguous().to(self.device)
            pixel_size = working.new_tensor([[image.shape[2] / size[1], image.shape[1] / size[0]] for image in images])
            watch = None if self.watch is None else partial(_watch_at, self.watch, positions)
            fits = _clear_blanks(self.segmenter(working, pixel_size, watch)).to("cpu")
        for row, image in enumerate(images):
            fit, input_size = fits[row : row + 1], (image.shape[1], image.shape[2])
            mask = restore_mask(fit, image, output_size(input_size, self.min_height))
            yield Segmentation(mask, fit.scene.map(torch.clone), self.segmenter.renderer.shading, input_size)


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


def _watch_at(watch: Callable[[Fit], None], positions: list[int], fit: Fit) -> None:
    watch(replace(fit, index=fit.index.new_tensor(positions)[fit.index]))


def _clear_blanks(fit: Fit) -> Fit:
    """Give an image whose layers look alike an empty mask, and its larger layer as the background."""
    means = class_means(fit.images, fit.scores > 0)
    is_blank = means.diff(dim=1).abs().amax((1, 2)) <= _MIN_CONTRAST * means.amax((1, 2))
    fit = fit.swap_layers(is_blank & (fit.labels.mean((1, 2, 3)) > 0.5))
    return replace(fit, scores=torch.where(is_blank[:, None, None, None], -1.0, fit.scores))
