"""Reads the words of photos, each the way up that it and its neighbours speak for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from torch import Tensor

from irseg.detection.base import Proposal
from irseg.detection.lines import consensus
from irseg.detection.word_fits import frame_margins
from irseg.imaging.outlines import Ribbon
from irseg.recognition.arrangements import cost_of_turning, is_plainly_upright, support
from irseg.recognition.base import Reader
from irseg.recognition.evidence import Evidence
from irseg.recognition.line_shapes import ink_window

# In nats: the most that one word says for or against turning, which is also what one says that is surely upright.
_MOST_SAY = 4.0
# The confidence from which the reader's spaces count.
_LEAST_TO_PART = 0.05
# In heights: how far from a space the emptiest column is looked for, and the margin of a part.
_SEARCH, _BESIDE = 0.25, 0.06


@dataclass(frozen=True)
class ReadWord:
    """The proposal with this `number`, or a part of it, from its first letter on."""

    number: int
    outline: Ribbon
    mask: Tensor
    evidence: Evidence


def read_words(
    reader: Reader, photos: Sequence[Sequence[Proposal]], masks: Sequence[Sequence[Tensor]]
) -> list[list[ReadWord]]:
    """For each photo's words, and the soft masks of their straightened frames. The photos share batches."""
    words, planes = [*chain(*photos)], [*chain(*masks)]
    upright = reader.examine(planes, as_they_are=True)
    doubted = [
        index
        for index, (word, seen) in enumerate(zip(words, upright, strict=True))
        if word.direction_odds < math.inf and not is_plainly_upright(seen)
    ]
    turned = dict(zip(doubted, reader.examine([planes[i].flip(0, 1) for i in doubted], as_they_are=True), strict=True))
    gains = np.full(len(words), -_MOST_SAY)
    gains[doubted] = [support(turned[i]) - support(upright[i]) - cost_of_turning(upright[i]) for i in doubted]
    gains = gains.clip(-_MOST_SAY, _MOST_SAY)

    results, first = [], 0
    for own in photos:
        votes = gains[first : first + len(own)]
        votes = votes + consensus([word.outline for word in own], votes, [word.score for word in own])
        directed = [
            ReadWord(index - first, word.outline.turned_around(), planes[index].flip(0, 1), turned[index])
            if index in turned and vote > math.log(word.direction_odds)
            else ReadWord(index - first, word.outline, planes[index], upright[index])
            for index, (word, vote) in enumerate(zip(own, votes, strict=True), first)
        ]
        results.append([part for word in directed for part in _parted(word, reader)])
        first += len(own)
    return results


def _parted(word: ReadWord, reader: Reader) -> list[ReadWord]:
    """Cut at the spaces that the reader saw, as close words often get one outline."""
    if not word.evidence.spaces or word.evidence.reading.confidence < _LEAST_TO_PART:
        return [word]
    (rows, width), outline = word.mask.shape, word.outline
    reach, ink = round(_SEARCH * rows), word.mask[rows // 5 : -rows // 5].sum(0).numpy()
    ink, cuts = np.convolve(ink, np.hanning(reach), "same"), {0, width}
    for share in word.evidence.spaces:
        first = max(0, round(share * width) - reach)
        cuts.add(first + int(ink[first : first + 2 * reach].argmin()))
    spans = [*pairwise(sorted(cuts))]
    masks = [word.mask[:, start:stop] for start, stop in spans]
    margin, parts = frame_margins(outline)[0], []
    for (start, _), mask, evidence in zip(spans, masks, reader.examine(masks, as_they_are=True), strict=True):
        columns = ink_window(mask.numpy())[1]
        ends = (start + np.array([columns.start, columns.stop])) / width * (outline.length + 2 * margin) - margin
        before, after = ends[0] - _BESIDE * outline.height, ends[1] + _BESIDE * outline.height
        if evidence.reading.text:
            parts.append(ReadWord(word.number, outline.between(before, after), mask, evidence))
    return parts or [word]
