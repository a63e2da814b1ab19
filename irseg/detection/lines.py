"""Words as lines of text, in reading order."""

from collections.abc import Sequence

import numpy as np

from irseg.imaging.boxes import touching
from irseg.imaging.outlines import Ribbon

# From one word's end to the next one's start, in the higher one's heights.
_WIDEST_GAP, _MOST_OVERLAP, _MOST_OFFSET = 2.5, 0.8, 0.45
_HEIGHT_RATIO = 2.0
_LEAST_COSINE = 0.75


def lines_of(words: Sequence[Ribbon]) -> list[list[int]]:
    """The words' indices as lines, each in its direction of reading.

    The lines are ordered as on a page that is turned to make most of them upright: by rows, and along each row.
    """
    if not words:
        return []
    following = _links(words)
    lines, seen = [], set()
    # A ring of words has no first one, so any of them will do.
    for word in sorted(range(len(words)), key=set(following.values()).__contains__):
        line = []
        while word is not None and word not in seen:
            seen.add(word)
            line.append(word)
            word = following.get(word)  # type: ignore[assignment]
        lines += [line] if line else []

    ahead = sum(word.middle[-1] - word.middle[0] for word in words) + np.array([1e-6, 0])
    axes = np.array([ahead, [-ahead[1], ahead[0]]]) / np.hypot(*ahead)
    places = np.array([np.concatenate([words[word].middle for word in line]).mean(0) for line in lines]) @ axes.T
    rows, row, bottom = np.zeros(len(lines), int), 0, -np.inf
    for number in np.argsort(places[:, 1], kind="stable"):
        if places[number, 1] > bottom:
            row, bottom = row + 1, places[number, 1] + 0.4 * words[lines[number][0]].height
        rows[number] = row
    return [lines[number] for number in np.lexsort((places[:, 0], rows))]


def consensus(words: Sequence[Ribbon], votes: np.ndarray, scores: Sequence[float]) -> np.ndarray:
    """For each word, the mean vote of the words on its axis, where a vote is for or against a word's own direction."""
    angles = np.array([word.angle for word in words])
    ways = np.stack([np.cos(angles), np.sin(angles)], 1)
    weights = np.multiply(scores, [min(3, word.length / max(word.height, 1)) for word in words])
    return ways @ ((weights * votes) @ ways) / (weights.sum() + 1)


def _links(words: Sequence[Ribbon]) -> dict[int, int]:
    """For a word, the next of its line: the nearest that goes on where it ends, at its height and in its direction."""
    heights = np.array([max(word.height, 1) for word in words])
    starts, seconds, last_but_one, ends = np.array([word.middle[[0, 1, -2, -1]] for word in words]).swapaxes(0, 1)
    entering, leaving = (way / np.hypot(*way.T)[:, None].clip(1e-6) for way in (seconds - starts, ends - last_but_one))
    pairs = touching(np.array([word.box for word in words]) + _WIDEST_GAP * heights[:, None] * [-1, -1, 1, 1])
    first, second = np.concatenate([pairs, pairs[:, ::-1]]).T
    higher, lower = np.maximum(heights[first], heights[second]), np.minimum(heights[first], heights[second])
    step, way = (starts[second] - ends[first]) / higher[:, None], (leaving[first] + entering[second]) / 2
    gap, offset = (step * way).sum(1), np.abs(step[:, 0] * way[:, 1] - step[:, 1] * way[:, 0])
    fits = (gap > -_MOST_OVERLAP) & (gap < _WIDEST_GAP) & (offset < _MOST_OFFSET) & (higher < _HEIGHT_RATIO * lower)
    fits &= (leaving[first] * entering[second]).sum(1) > _LEAST_COSINE
    fits &= ((ends[second] - ends[first]) * way).sum(1) > 0
    following, taken = {}, set()
    for pair in np.flatnonzero(fits)[np.argsort((np.abs(gap) + 2 * offset)[fits], kind="stable")]:
        if first[pair] not in following and second[pair] not in taken:
            following[int(first[pair])] = int(second[pair])
            taken.add(second[pair])
    return following
