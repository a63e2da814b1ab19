"""Reads a stream of images."""

from collections.abc import Iterable, Iterator

from torch import Tensor

from irseg.recognition.base import Reader, Reading
from irseg.recognition.lexicon import Lexicon
from irseg.segmentation.pipeline import Segmenting
from irseg.streams import windows


def read_images(
    images: Iterable[Tensor], pipeline: Segmenting, reader: Reader, lexicon: Lexicon | None
) -> Iterator[Reading]:
    """Segment each (3, H, W) image and read its mask, in order."""
    for masks in windows((result.mask for result in pipeline(images)), Tensor.numel):
        yield from reader(masks, lexicon)
