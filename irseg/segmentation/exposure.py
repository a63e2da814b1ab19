"""Segmenting at full exposure, with results in the image's own scale."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from irseg.io.images import Exposed
from irseg.segmentation.pipeline import Segmenting
from irseg.segmentation.result import Segmentation
from irseg.streams import alongside


def dimmed(fit: Segmentation, peak: float) -> Segmentation:
    """The fit of an image, from that of the image divided by `peak`."""
    if peak == 1:
        return fit
    words = tuple(replace(word, fit=dimmed(word.fit, peak)) for word in fit.words)
    return replace(fit, scene=replace(fit.scene, colors=fit.scene.colors * peak), words=words)


def segment_exposed(stream: Segmenting, words: Iterable[Exposed]) -> Iterator[Segmentation]:
    """The fits that `stream` gives, as those of the images before they were exposed."""
    return (dimmed(fit, word.peak) for word, fit in alongside(words, lambda word: word.image, stream))
