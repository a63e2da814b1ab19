"""Runs a segmenter over a stream of images of any sizes, in bounded memory."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import torch
from torch import Tensor

from irseg.batch import batches_of_equal_size, constant, runs_to_pad
from irseg.errors import require
from irseg.imaging.color import class_means
from irseg.imaging.padded import Padded, Size
from irseg.layers import without_autocast
from irseg.segmentation.base import Fit, Segmenter, Watcher
from irseg.segmentation.result import Segmentation
from irseg.segmentation.scaling import output_size, restore_scores, working_size
from irseg.streams import windows

# Working pixels in a batch: on a CPU what stays in the cache, on a GPU what keeps it busy and fits in its memory.
_CPU_BATCH_PIXELS, _GPU_BATCH_PIXELS = 360_000, 8_000_000
_GPU_BYTES_PER_PIXEL = 2000
# Pixels of the inputs that a CPU pads to one size and resamples together.
_CPU_RUN_PIXELS = 100_000
# A GPU needs many times the images at hand to fill its batches: as many as it has room for, but fewer on the host.
_GPU_BYTES_PER_WINDOW, _MAX_WINDOWS, _MAX_HOST_WINDOWS = 1_200_000_000, 64, 16
# Layers whose colours differ by less than this share of their brightness are noise on a blank image.
_MIN_CONTRAST = 0.02

# From (3, H, W) images to their results, in order.
Segmenting = Callable[[Iterable[Tensor]], Iterable[Segmentation]]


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
        """One result for each (3, H, W) image, in order. An image is floats in [0, 1] or bytes, on any device."""
        for window in self.windows(images):
            yield from self._run_window(window)

    def windows(self, images: Iterable[Tensor]) -> Iterator[dict[int, Tensor]]:
        """As many images at a time as batch well and fit in memory, by their places in the stream."""
        scale = max(1, min(_MAX_WINDOWS, _gpu_memory(self.device) // _GPU_BYTES_PER_WINDOW))
        host_weight = max(1, scale // _MAX_HOST_WINDOWS)

        def pixels_of(item: tuple[int, Tensor]) -> int:
            height, width = output_size(item[1].shape[1:], self.min_height)
            # With its result, an image of bytes takes two fifths of the memory of one in float32.
            return height * width * (item[1].element_size() + 1) // 5 * (host_weight if item[1].is_cpu else 1)

        for window in windows(enumerate(images), pixels_of, scale):
            yield (held := dict(window))
            held.clear()

    def on_device(self, images: Sequence[Tensor], watch: Watcher | None = None) -> tuple[Fit, list[Padded]]:
        """The fit of images of one working size, and their full-size scores in runs, both still on the device.

        Neighbours are padded to one size, so images in the order of their size waste the least.
        """
        shapes = [image.shape[1:] for image in images]
        size, outputs = (
            working_size(shapes[0], self.segmenter.height),
            [output_size(s, self.min_height) for s in shapes],
        )
        runs = list(runs_to_pad(outputs, _CPU_RUN_PIXELS if self.device.type == "cpu" else batch_pixels(self.device)))
        with torch.inference_mode(), without_autocast():
            inputs = [Padded.stack(images[run], self.device) for run in runs]
            working = [part.resized([size] * len(part.sizes)).planes for part in inputs]
        with solving():
            pixel_size = constant([(width / size[1], height / size[0]) for height, width in shapes], working[0])
            fit = fit_batch(self.segmenter, torch.cat(working), pixel_size, watch)
        with torch.inference_mode(), without_autocast():
            return fit, [restore_scores(fit[run], part, outputs[run]) for run, part in zip(runs, inputs, strict=True)]

    def _run_window(self, window: dict[int, Tensor]) -> Iterator[Segmentation]:
        by_size = sorted(window, key=lambda position: window[position].numel())
        sizes = {position: working_size(window[position].shape[1:], self.segmenter.height) for position in by_size}
        results: dict[int, Segmentation] = {}
        for _, positions in batches_of_equal_size(sizes, batch_pixels(self.device)):
            watch = None if self.watch is None else partial(_watch_at, self.watch, positions)
            images = [window[position] for position in positions]
            fitted = results_of(*self.on_device(images, watch), [image.shape[1:] for image in images], self.segmenter)
            results.update(zip(positions, fitted, strict=True))
        return map(results.pop, window)


def fit_batch(segmenter: Segmenter, images: Tensor, pixel_size: Tensor, watch: Watcher | None = None) -> Fit:
    """Fit (B, 3, H, W) images that are at a working size, on their device. A blank image gets an empty mask.

    Args:
        pixel_size: (B, 2) width and height of a pixel in the units that the scene is to have.
    """
    # A program may let float32 products round to TF32 or bfloat16. That setting is its own, and float64 escapes it.
    is_exact = (torch.backends.cuda if images.is_cuda else torch.backends.mkldnn).matmul.fp32_precision in (
        "none",
        "ieee",
    )
    dtype = torch.float32 if is_exact else torch.float64
    _keep_freed_memory()
    with solving():
        fit = _clear_blanks(segmenter(images.to(dtype).contiguous().clamp(0, 1), pixel_size.to(dtype), watch))
        return fit.map(lambda tensor: tensor.float() if tensor.is_floating_point() else tensor)


def results_of(fit: Fit, runs: Sequence[Padded], sizes: Sequence[Size], segmenter: Segmenter) -> Iterator[Segmentation]:
    """A batch's results on the CPU, from its scores at the masks' sizes, in `runs`, and the inputs' `sizes`."""
    masks = [pair for scores in runs for pair in _masks(scores, fit.logits is not None)]
    explained = [None] * len(sizes) if fit.explained is None else fit.explained.tolist()
    for size, (mask, levels), scene, share in zip(sizes, masks, fit.scene.to("cpu").split(), explained, strict=True):
        yield Segmentation(mask, scene, segmenter.renderer.shading, (size[0], size[1]), levels, share)


def batch_pixels(device: torch.device) -> int:
    """It follows a GPU's whole memory and not what is free, so that results do not depend on other processes."""
    return min(_GPU_BATCH_PIXELS, _gpu_memory(device) // _GPU_BYTES_PER_PIXEL) or _CPU_BATCH_PIXELS


@contextlib.contextmanager
def solving() -> Iterator[None]:
    """Undoes the caller's autocast and inference mode in this thread: the solver needs float32 and autograd."""
    with torch.inference_mode(False), torch.no_grad(), without_autocast():
        yield


@cache
def _keep_freed_memory() -> None:
    """glibc hands a freed block back to the system unless it has freed a larger one before, up to 32 MB. Getting
    those pages again for each batch would take a tenth of the time."""
    torch.empty(31_000_000, dtype=torch.uint8, device="cpu")


def _gpu_memory(device: torch.device) -> int:
    return torch.cuda.get_device_properties(device).total_memory if device.type == "cuda" else 0


def _masks(scores: Padded, are_soft: bool) -> Iterator[tuple[Tensor, Tensor | None]]:
    """Each image's mask and, if its scores are soft labels minus a half, their 8 bits. One transfer brings them all."""
    levels = (256 * scores.planes).add_(128).clamp_(0, 255).byte() if are_soft else scores.planes > 0
    # NumPy cuts them out several times faster, and the copy keeps a result from holding on to its batch.
    for plane, (height, width) in zip(levels[:, 0].contiguous().cpu().numpy(), scores.sizes, strict=True):
        own = plane[:height, :width].copy()
        yield (torch.from_numpy(own > 127), torch.from_numpy(own)) if are_soft else (torch.from_numpy(own), None)


def _watch_at(watch: Watcher, positions: list[int], fit: Fit) -> None:
    watch(replace(fit, index=constant(positions, fit.index)[fit.index]))


def _clear_blanks(fit: Fit) -> Fit:
    """Give an image whose layers look alike an empty mask, and its larger layer as the background."""
    means = class_means(fit.images, fit.scores > 0)
    is_blank = means.diff(dim=1).abs().amax((1, 2)) <= _MIN_CONTRAST * means.amax((1, 2))
    if is_blank.is_cpu and not is_blank.any():
        return fit
    fit = fit.swap_layers(is_blank & (fit.labels.mean((1, 2, 3)) > 0.5))
    return replace(fit, scores=torch.where(is_blank[:, None, None, None], -0.5, fit.scores))
