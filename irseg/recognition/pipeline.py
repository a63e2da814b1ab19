"""Reads a stream of images."""

from collections.abc import Iterable, Iterator

from torch import Tensor

from irseg.recognition.base import Reader, Reading
from irseg.recognition.lexicon import Lexicon
from irseg.segmentation.pipeline import Pipeline

_WINDOW_MASKS = 256
_WINDOW_PIXELS = 16_000_000


def windows(masks: Iterable[Tensor]) -> Iterator[list[Tensor]]:
    """The masks in lists that are long enough to batch well and short enough to hold."""
    window: list[Tensor] = []
    pixels = 0
    for mask in masks:
        window.append(mask)
        pixels += mask.numel()
        if pixels >= _WINDOW_PIXELS or len(window) >= _WINDOW_MASKS:
            yield window
            window, pixels = [], 0
    yield window


def read_images(
    images: Iterable[Tensor], pipeline: Pipeline, reader: Reader, lexicon: Lexicon | None
) -> Iterator[Reading]:
    """Segment each (3, H, W) image and read its mask, in order."""
    for masks in windows(result.mask for result in pipeline(images)):
        yield from reader(masks, lexicon)
