"""From the dense network's maps to words: each connected core is one, and its poses give the outline."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval

from irseg.detection import network
from irseg.detection.network import CORE_STRIDE, POSE_STRIDE, USUAL_HEIGHT, word_length
from irseg.imaging.components import components_of
from irseg.imaging.outlines import Ribbon

# The least probability of a core's cell, and of their mean.
_CORE_THRESHOLD, _LEAST_MEAN = 0.45, 0.52
# A word that is cut in two stays so, while a reader can still part two that were joined.
_END_THRESHOLD = 0.6
_MOST_CELLS = 4000
# In heights: a shorter core gives no direction of its own, and one whose middle sags less is straight.
_SHORTEST_LINE, _LEAST_SAG = 1.6, 0.24
_MOST_PIECES = 10
# The logarithm of the most that a word's height may change from its middle to an end.
_MOST_TAPER = 0.3


@dataclass(frozen=True)
class Core:
    """A word whose outline may start at either end. `forward`, from −1 to 1, speaks for the present one."""

    outline: Ribbon
    score: float
    forward: float


def cores_in(chances: np.ndarray, poses: np.ndarray) -> Iterator[Core]:
    """For the (2, H / 2, W / 2) probabilities of a band and of an end, and the (6, H / 4, W / 4) poses."""
    shares, ends = chances
    found = components_of((shares > _CORE_THRESHOLD) & (ends < _END_THRESHOLD), connectivity=4)
    for number in np.flatnonzero(found.areas >= 2).tolist():
        left, top, right, bottom = found.boxes[number].tolist()
        rows, columns = np.nonzero(found.labels[top:bottom, left:right] == number + 1)
        # An odd step, so that it does not keep to a few columns.
        step = len(rows) // _MOST_CELLS | 1
        rows, columns = rows[::step] + top, columns[::step] + left
        points, ratio = CORE_STRIDE * (np.stack([columns, rows], 1) + 0.5), POSE_STRIDE // CORE_STRIDE
        if (own := shares[rows, columns].astype(float)).mean() >= _LEAST_MEAN:
            yield _core(points, own, poses[:, rows // ratio, columns // ratio].astype(float))


def _core(points: np.ndarray, shares: np.ndarray, poses: np.ndarray) -> Core:
    """(N, 2) places of a core's cells, their (N,) probabilities and their (6, N) poses."""
    weights = shares / shares.sum()
    pose, center = poses @ weights, weights @ points
    height = USUAL_HEIGHT * np.exp(np.clip(pose[network.LOG_HEIGHT], -2, 3))
    spreads, axes = np.linalg.eigh((points - center).T * weights @ (points - center))
    angle = np.arctan2(*pose[network.AXIS][::-1]) / 2
    is_long = np.sqrt(12 * spreads[1]) > _SHORTEST_LINE * height
    axis = axes[:, 1] if is_long else np.array([np.cos(angle), np.sin(angle)])
    frame = np.array([axis, [-axis[1], axis[0]]])
    along, across = frame @ (points - center).T
    half, shear = np.abs(along).max() + CORE_STRIDE / 2, np.clip(pose[network.SHEAR], -1, 1)

    def fitted(values: np.ndarray, degree: int) -> np.ndarray:
        powers = np.vander(along / half, degree + 1, increasing=True)
        return np.linalg.solve(powers.T * weights @ powers + 1e-6 * np.eye(degree + 1), powers.T * weights @ values)

    taper = np.clip(fitted(poses[network.LOG_HEIGHT], 1)[1], -_MOST_TAPER, _MOST_TAPER) * is_long

    def outline(middle: np.ndarray, pieces: int) -> Ribbon:
        # Where each cell's upright stroke would meet the middle line.
        aside, slopes = across - polyval(along / half, middle), polyval(along / half, polyder(middle)) / half
        feet = along + aside * (shear + slopes) / (1 + slopes**2)
        # The outermost cells of a short core are mostly noise, so its length follows from its spread.
        reach = np.sqrt(3 * weights @ feet**2 + CORE_STRIDE**2 / 4)
        ends = (feet.min() - 0.5, feet.max() + 0.5) if is_long else (-reach, reach)
        places = np.linspace(*ends, pieces + 1)
        slopes = polyval(places / half, polyder(middle)) / half
        ahead = np.stack([np.ones_like(slopes), slopes], 1) / np.hypot(1, slopes)[:, None]
        up = ahead[:, ::-1] * [1, -1] + shear * ahead
        up *= height / 2 * np.exp(taper * places / half)[:, None]
        line = np.stack([places, polyval(places / half, middle)], 1)
        core = Ribbon((line + up) @ frame + center, (line - up) @ frame + center)
        return core.grown((word_length(core.length, height) - core.length) / 2, 0)

    word = outline(np.zeros(2), 1)
    if is_long and 2 * half > 2 * height:
        curve = fitted(across, 3 if 2 * half > 4 * height else 2)
        if np.ptp(polyval(np.linspace(-0.9, 0.9, 9), curve)) > _LEAST_SAG * height:
            bent = outline(curve, int(np.clip(2 * half / height + 1, 3, _MOST_PIECES)))
            word = bent if bent.grown(0, height / 4).is_convex_in_pieces else word
    return Core(word, float(shares.mean()), float(pose[network.DIRECTION] @ axis))
