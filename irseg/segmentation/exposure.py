"""Segmenting at full exposure, with results in the image's own scale."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from torch import Tensor

from irseg.io.images import Exposed
from irseg.segmentation.result import Segmentation
from irseg.streams import alongside


def dimmed(fit: Segmentation, peak: float) -> Segmentation:
    """The fit of an image, from that of the image divided by `peak`."""
    return fit if peak == 1 else replace(fit, scene=replace(fit.scene, colors=fit.scene.colors * peak))


def segment_exposed(
    stream: Callable[[Iterable[Tensor]], Iterable[Segmentation]], words: Iterable[Exposed]
) -> Iterator[Segmentation]:
    """The fits that `stream` gives, as those of the images before they were exposed."""
    return (dimmed(fit, word.peak) for word, fit in alongside(words, lambda word: word.image, stream))
