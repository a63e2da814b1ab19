"""Weighs the dense network's words against those of a second detector, which finds upright boxes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from irseg.detection import network
from irseg.detection.base import LOGIT_STEPS, Proposal
from irseg.detection.cores import Core
from irseg.detection.network import CORE_STRIDE, POSE_STRIDE, USUAL_HEIGHT, Maps
from irseg.imaging.outlines import Ribbon, overlaps

# Rounded coefficients of `experiment=train_fusion`, for whether an outline is right: of a word of the
# network, and of one of the second detector. `evidence` explains the names.
WEIGHTS = {
    "bias": (-6.1, -1.1),
    "logit": (0.4, 0.6),
    "agreement": (3.8, 0.5),
    "cover": (-0.9, -1.5),
    "turned_cover": (6.2, -5.3),
    "core": (1.4, 1.6),
    "turned": (0.8, -0.6),
    "height_error": (-0.7, -1.3),
    "ink": (4.7, 3.5),
    "sureness": (2.5, -0.2),
    "great_sureness": (-0.4, -1.6),
    "log_aspect": (1.3, 0.1),
    "log_height": (0.7, 0.4),
}
_BEST_HEIGHT = 50
_ROWS = 8
# From the sureness of a single character's strokes to its least score.
_SINGLE_SCORES = (0.7, 0.85), (0.2, 0.6)
# The sine of the angle up to which a word is level.
_LEVEL = 0.07
_LEAST_SCORE = 0.1


class Probe:
    """What the network's maps, of all levels, say along an outline."""

    def __init__(self, levels: Sequence[Maps], strokes: Tensor) -> None:
        self._levels = [(maps.cores.cpu().numpy(), maps.poses.cpu().numpy()) for maps in levels]
        self._zooms = [len(strokes) / len(maps.strokes) for maps in levels]
        self._strokes = strokes.cpu().numpy()

    def ink(self, outline: Ribbon) -> np.ndarray:
        """The share of text at a grid of points that covers an outline."""
        count = int(np.clip(_ROWS * outline.length / max(outline.height, 1), _ROWS, 12 * _ROWS))
        fine = outline.at((np.arange(count) + 0.5) * outline.length / count)
        points = fine.top + (fine.bottom - fine.top) * ((np.arange(_ROWS) + 0.5) / _ROWS)[:, None, None]
        return _sigmoid(_at(self._strokes, points) / LOGIT_STEPS)

    def core(self, outline: Ribbon) -> tuple[float, np.ndarray]:
        """The mean probability of a core along an outline's middle, and the mean pose there."""
        level = int(np.abs(np.log(max(outline.height, 1) / _BEST_HEIGHT / np.array(self._zooms))).argmin())
        (cores, poses), zoom = self._levels[level], self._zooms[level]
        points = outline.at(np.linspace(0.15, 0.85, 16) * outline.length).middle / zoom
        shares = _sigmoid(_at(cores, points / CORE_STRIDE).astype(float))
        pose = _at(poses, points / POSE_STRIDE) @ shares / shares.sum()
        pose[network.LOG_HEIGHT] += math.log(zoom)
        return float(shares.mean()), pose


def _at(planes: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = np.moveaxis(points.astype(int).clip(0, np.subtract(planes.shape[:-3:-1], 1)), -1, 0)
    return planes[..., y, x]


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def as_cores(boxes: Sequence[Proposal], probe: Probe) -> list[Core]:
    """The upright boxes that have a chance, with the network's say on their direction where that sees a word too."""
    probed = [(box, *probe.core(box.outline)) for box in boxes if box.score >= _LEAST_SCORE]
    return [
        Core(box.outline, box.score, float(np.interp(support, [0.2, 0.6], [1, pose[network.DIRECTION][0]])))
        for box, support, pose in probed
    ]


def evidence(own: Sequence[Core], boxes: Sequence[Core], probe: Probe) -> np.ndarray:
    """A row of features, in the order of `WEIGHTS`, for each of the network's `own` words and then the `boxes`.

    `agreement` is the other detector's score for the same word, and `cover` that of its other words over this one.
    `core` is the network's support along the middle, `turned` how far it sees that word off the horizontal, and
    `height_error` how far it disagrees with the outline's height. `ink` is the share of strokes, and `sureness` their
    mean probability.
    """
    words = [*own, *boxes]
    same, covered = np.zeros((2, len(words)))
    areas = [max(word.outline.area, 1) for word in words]
    for first, second, shared in overlaps([word.outline for word in words]):
        if first < len(own) <= second:
            is_same = np.interp(shared / (areas[first] + areas[second] - shared), [0.35, 0.6], [0, 1])
            for one, other in ((first, second), (second, first)):
                same[one] = max(same[one], is_same * words[other].score)
                covered[one] += (1 - is_same) * words[other].score * shared / areas[one]
    rows = []
    for word, agreement, cover in zip(words, same, covered.clip(max=1), strict=True):
        outline, score = word.outline, np.clip(word.score, 0.01, 0.99)
        (support, pose), ink, height = probe.core(outline), probe.ink(outline), max(outline.height, 1)
        turn = abs(math.remainder(math.atan2(*pose[network.AXIS][::-1]) / 2, math.pi))
        is_turned = support * np.interp(turn, [0.2, 0.6], [0, 1]) * min(1, np.hypot(*pose[network.AXIS]))
        misfit = abs(math.log(height / USUAL_HEIGHT) - pose[network.LOG_HEIGHT])
        sureness = (ink * ink).sum() / (ink.sum() + 1)
        shape = np.clip(math.log(outline.length / height), -0.5, 1.2), math.log(min(height, 30) / 30)
        of_maps = support, is_turned, min(misfit, 1), min(ink.mean(), 0.25), sureness, sureness**8
        rows.append([1, math.log(score / (1 - score)), agreement, cover, cover * is_turned, *of_maps, *shape])
    return np.reshape(rows, (-1, len(WEIGHTS)))


def fused(own: Sequence[Core], boxes: Sequence[Proposal], probe: Probe) -> list[Core]:
    """The words of both detectors, with scores that can be compared. They still overlap."""
    others = as_cores(boxes, probe)
    words, features = [*own, *others], evidence(own, others, probe)
    both = _sigmoid(features @ np.array(list(WEIGHTS.values())))
    scores = np.concatenate([both[: len(own), 0], both[len(own) :, 1]])
    # Photos have too few single characters to teach the regression, which takes them for clutter.
    named = dict(zip(WEIGHTS, features[: len(own)].T, strict=True))
    is_single = (named["log_aspect"] < 0.15) & (named["cover"] < 0.3)
    scores[: len(own)] = np.maximum(scores[: len(own)], is_single * np.interp(named["sureness"], *_SINGLE_SCORES, 0))
    # Where both see one level word, the box is the tighter outline.
    for mine, theirs, shared in overlaps([word.outline for word in words]):
        outline, box = words[mine].outline, words[theirs].outline
        is_level = len(outline.top) == 2 and abs(math.sin(outline.angle)) < _LEVEL
        if mine < len(own) <= theirs and is_level and 3 * shared > outline.area + box.area:
            scores[[mine, theirs]] = 0, max(scores[mine], scores[theirs])
    scored = zip(words, scores.tolist(), strict=True)
    return [replace(word, score=score) for word, score in scored if score >= _LEAST_SCORE]
