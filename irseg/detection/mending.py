"""Joins the pieces of a word that the dense network has cut."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from irseg.detection.base import Proposal
from irseg.detection.lines import lines_of
from irseg.imaging.outlines import Ribbon

# Each core is lengthened by what a word's end takes. Where it was cut with no space there, the outlines then overlap:
# by this many heights and pixels. Small words' outlines do so by chance.
_LEAST_OVERLAP = 0.1, 8
_HEIGHT_RATIO = 1.4


def mended(words: Sequence[Proposal]) -> list[Proposal]:
    """The words, with each run of straight pieces as one."""
    whole: list[Proposal] = []
    for first, *others in lines_of([word.outline for word in words]):
        whole.append(words[first])
        for word in map(words.__getitem__, others):
            if both := _spanning(whole[-1].outline, word.outline):
                whole[-1] = replace(max(whole[-1], word, key=lambda piece: piece.score), outline=both)
            else:
                whole.append(word)
    return whole


def _spanning(before: Ribbon, after: Ribbon) -> Ribbon | None:
    """The outline of both, if they are pieces of one word."""
    both = Ribbon(np.stack([before.top[0], after.top[-1]]), np.stack([before.bottom[0], after.bottom[-1]]))
    (lower, higher), overlap = sorted((before.height, after.height)), before.length + after.length - both.length
    are_alike = len(before.top) == len(after.top) == 2 and higher < _HEIGHT_RATIO * lower
    return both if are_alike and overlap > _LEAST_OVERLAP[0] * higher + _LEAST_OVERLAP[1] else None
