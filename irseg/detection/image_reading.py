"""Reads a stream of images, which may be crops in any direction or have several words and lines."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from irseg.detection.base import Proposal
from irseg.detection.lines import lines_of
from irseg.detection.word_reading import ReadWord, read_words
from irseg.imaging.outlines import Ribbon
from irseg.recognition.arrangements import support
from irseg.recognition.base import Reader
from irseg.recognition.evidence import NOTHING, Evidence, Joined, Reading
from irseg.recognition.lexicon import Lexicon
from irseg.segmentation.faint_print import without_faint_print
from irseg.segmentation.pipeline import Segmenting
from irseg.segmentation.result import Segmentation
from irseg.streams import alongside, windows

# For the direction that the detector gave a word.
_ODDS = 1.5
# Confidences: from the first on a reading stands, and from the second on one without faint strokes may replace it.
_BEYOND_DOUBT, _LEGIBLE = 0.97, 0.6


def read_images(
    images: Iterable[Tensor], pipeline: Segmenting, reader: Reader, lexicon: Lexicon | None
) -> Iterator[Reading]:
    """Segment each (3, H, W) image and read its mask, in order."""
    for window in windows(alongside(images, lambda image: image, pipeline), lambda pair: pair[1].mask.numel()):
        held, results = zip(*window, strict=True)
        yield from (evidence.choose(lexicon) for evidence in examine_results(held, results, pipeline, reader))


def examine_results(
    images: Sequence[Tensor], results: Sequence[Segmentation], pipeline: Segmenting, reader: Reader
) -> list[Evidence]:
    """The evidence in images that the pipeline has segmented. It may be asked for some of them again, turned."""
    seen = _examined(images, results, reader)
    return second_looks(images, seen, lambda new: _examined(new, [*pipeline(new)], reader))


def second_looks(
    images: Sequence[Tensor], seen: Sequence[Evidence], examine: Callable[[list[Tensor]], list[Evidence]]
) -> list[Evidence]:
    """Segmenters know upright letters best, so `examine` gets each crop that was found to be turned, turned back."""
    result, turned = list(seen), [index for index, evidence in enumerate(seen) if evidence.turns]
    upright = [images[index].rot90(seen[index].turns, (1, 2)) for index in turned]
    for index, again in zip(turned, examine(upright) if upright else [], strict=True):
        first, again.odds = seen[index], seen[index].odds
        is_better = again.turns == 0 or support(again) > support(first)
        result[index] = again.ahead_of(first) if is_better else first.ahead_of(again)
    return result


def examine_crops(images: Sequence[Tensor], masks: Sequence[Tensor], reader: Reader) -> list[Evidence]:
    """The evidence in the uint8 mask of each crop, without its faint strokes if it reads better so."""
    seen = reader.examine(masks)
    doubted = [index for index, e in enumerate(seen) if reader.any_arrangement and e.reading.confidence < _BEYOND_DOUBT]
    cleaned = {index: without_faint_print(images[index], masks[index].numpy()) for index in doubted}
    others = {index: torch.from_numpy(levels) for index, levels in cleaned.items() if levels is not None}
    for index, other in zip(others, reader.examine([*others.values()]), strict=True):
        if other.reading.confidence >= max(seen[index].reading.confidence, _LEGIBLE):
            seen[index] = other.ahead_of(seen[index])
    return seen


def _examined(images: Sequence[Tensor], results: Sequence[Segmentation], reader: Reader) -> list[Evidence]:
    is_crop = [result.layout == "word" for result in results]
    crops = iter(examine_crops([*compress(images, is_crop)], [r.levels for r in compress(results, is_crop)], reader))
    return [next(crops) if result.layout == "word" else _of_photo(result, reader) for result in results]


def read_lines(result: Segmentation, reader: Reader) -> list[list[ReadWord]]:
    """The words of a segmented photo, line by line."""
    words = [Proposal(Ribbon.of(np.array(word.polygon)), word.score, _ODDS) for word in result.words]
    (read,) = read_words(reader, [words], [[word.fit.levels for word in result.words]])
    return [[read[index] for index in line] for line in lines_of([word.outline for word in read])]


def _of_photo(result: Segmentation, reader: Reader) -> Evidence:
    parts = [word.evidence for line in read_lines(result, reader) for word in line]
    parts = [part for part in parts if part.reading.text] or parts[:1] or [Evidence(NOTHING)]
    return Joined(parts) if len(parts) > 1 else parts[0]
