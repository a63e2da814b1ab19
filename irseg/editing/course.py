"""How a line of text runs: its direction and its bend."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.polynomial import Polynomial

from irseg.editing.slopes import points_of, sharpest
from irseg.editing.writing import Writing
from irseg.imaging.outlines import Ribbon, box_of, size_of
from irseg.imaging.resampling import resample
from irseg.recognition.line_shapes import ink_window, likeliest_course

# In heights: a line is straight up to this sagitta, and level up to this rise. In radians: and up to this angle.
_STRAIGHT, _LEVEL_RISE, _LEVEL_ANGLE = 0.16, 0.6, 0.3
_FLAT_ROWS, _PIECES = 72, 48
# In radians: how far a band may turn, as its ends must not meet.
_MOST_TURNING = 5.4
# The sagitta, as a share of the length.
_GENTLE = 0.1


@dataclass(frozen=True, eq=False)
class Band:
    """A smooth strip along a line of text. Its points are complex numbers, x + iy.

    A `Straightening`'s homographies would break the letters of a tight arc at their seams.

    Attributes:
        path: equally spaced points of its centre line.
        half: the distance from that to each side.
    """

    path: np.ndarray
    half: float

    @staticmethod
    def along(points: np.ndarray, beside: float, half: float) -> "Band":
        """Through some points, and on past their ends as it bends between them."""
        stations = np.append(0, np.abs(np.diff(points)).clip(1e-3).cumsum())
        # A parabola does for a gentle bend, where more freedom would only follow the points' errors.
        degree = min(len(points) - 1, 4 if _sagitta(points) > _GENTLE * stations[-1] else 2)
        curve = Polynomial.fit(stations, points, degree)(np.linspace(0, stations[-1], _PIECES + 1))
        headings, step = np.unwrap(np.angle(np.diff(curve))), max(np.abs(np.diff(curve)).mean(), 1e-3)
        bend = (headings[-1] - headings[0]) / (_PIECES - 1)
        more = np.arange(1, 1 + min(beside / step, (_MOST_TURNING / max(abs(bend), 1e-6) - _PIECES) / 2, 20 * _PIECES))
        headings = np.concatenate([headings[0] - bend * more[::-1], headings, headings[-1] + bend * more])
        path = np.append(0, step * np.exp(1j * headings).cumsum())
        path += (curve - path[len(more) :][: len(curve)]).mean()
        # Its inner side must not fold over.
        return Band(path, min(half, 0.9 * step / max(np.abs(np.diff(headings)).max(), 1e-6)))

    @property
    def length(self) -> float:
        return float(abs(self.path[1] - self.path[0]) * (len(self.path) - 1))

    @property
    def outline(self) -> Ribbon:
        along = np.linspace(0, 1, 25)
        return Ribbon(*(self.at(along, side).view(float).reshape(-1, 2) for side in (0, 1)))

    @property
    def size(self) -> tuple[int, int]:
        """The (H, W) that it has when it is flat."""
        return max(2, round(2 * self.half)), max(2, round(self.length))

    def mapped(self, origin: np.ndarray, zoom: float) -> "Band":
        """On a plane that starts at the x and y of `origin`."""
        return Band((self.path - complex(*origin)) * zoom, self.half * zoom)

    def at(self, along: np.ndarray, down: np.ndarray | float) -> np.ndarray:
        """The points at these shares of its length, and of its height."""
        middle, way = self._rib(along)
        return middle + 1j * way * (2 * down - 1) * self.half

    def _rib(self, along: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stations = np.linspace(0, 1, len(self.path))
        return np.interp(along, stations, self.path), np.interp(along, stations, self._ways)

    @cached_property
    def _ways(self) -> np.ndarray:
        return (ways := np.gradient(self.path)) / np.abs(ways)

    def flat(self, planes: np.ndarray) -> np.ndarray:
        """Its part of an (H, W) or (H, W, C) image, whose edges are repeated beyond it."""
        down, along = ((np.arange(side) + 0.5) / side for side in self.size)
        points = (self.at(along, down[:, None]) - 0.5 - 0.5j).astype(np.complex64)
        return cv2.remap(
            planes, points.real.copy(), points.imag.copy(), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )

    def placed(self, distance: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        """The signed distance of a flat shape on the (H, W) plane."""
        # The map is smooth, so it is solved on a coarse grid.
        y, x = ((np.arange(side // 4 + 2) + 0.5) * side / (side // 4 + 2) for side in size)
        points, starts = x + 1j * y[:, None], np.linspace(0, 1, 17)
        along = starts[np.abs(points[..., None] - self._rib(starts)[0]).argmin(2)]
        for _ in range(4):
            (middle, way), ahead = self._rib(along), self._rib(along + 0.01)[1]
            offset = (points - middle) / way
            # Outside a bend, a step along the line is longer.
            stretch = (1 - offset.imag * np.angle(ahead / way) / (0.01 * self.length)).clip(0.3)
            along = along.clip(0, 1) + offset.real / stretch / self.length
        places = np.dstack([along * distance.shape[1], (offset.imag / self.half + 1) / 2 * len(distance)]) - 0.5
        is_far = (np.abs(along - 0.5) > 0.5) | (np.abs(offset.imag) > self.half)
        fine = resample(np.dstack([places, is_far]).astype(np.float32), size, cv2.INTER_LINEAR)
        values = cv2.remap(distance, fine[..., :2].copy(), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.where(fine[..., 2] > 0.9, np.float32(-max(size)), values)


def _sagitta(points: np.ndarray) -> float:
    """How far they lie from the line through the first and the last."""
    return float(np.abs(((points - points[0]) * np.exp(-1j * np.angle(points[-1] - points[0]))).imag).max())


def band_of(word: Writing, beside: float, above: float) -> Band | None:
    """Along a word that is turned or bent, with margins in heights; None for a level word."""
    guide, height, window = word.outline, word.height, box_of(word.window)
    band = Band(window[[0, 2]] + 1j * window[[1, 3]].mean(), size_of(word.window)[0] / 2)
    points = guide.middle @ [1, 1j]
    # Whether a nearly straight outline is bent, the ink tells better.
    is_bent = _sagitta(points) > 2 * _STRAIGHT * height
    if is_turned := is_bent or abs(guide.angle) > _LEVEL_ANGLE:
        band = Band.along(points if is_bent else points[[0, -1]], 0.4 * height, 0.5 * guide.height + 0.5 * height)
    zoom = min(_FLAT_ROWS / (2 * band.half), 4000 / max(band.length, *size_of(word.window)))
    flat = resample(word.levels, tuple(max(1, round(zoom * side)) for side in size_of(word.window)))
    flat = band.mapped(window[:2], zoom).flat(np.pad(flat, ((0, 1), (0, 1)))) if is_turned else flat
    if (flat > 127).sum() < 8:
        return None
    x, y, thickness = _centre_line(flat, is_bent)
    middle, height = band.at(x, y), min(thickness * 2 * band.half, 1.3 * height)
    chord = middle[-1] - middle[0]
    if _sagitta(middle) < _STRAIGHT * height:
        middle = Polynomial.fit(x, middle, 1)(x[[0, -1]])
        if abs(chord.imag) < _LEVEL_RISE * height and abs(np.angle(chord)) < _LEVEL_ANGLE:
            return None
    return Band.along(middle, beside * height, (0.5 + above) * height)


def _centre_line(levels: np.ndarray, is_bent: bool) -> tuple[np.ndarray, np.ndarray, float]:
    """x and y of points along the middle of a mask's ink, and its thickness, all as shares of the mask's sides."""
    rows, columns = ink_window(levels)
    height, width = (ink := levels[rows, columns]).shape
    y, x = points_of(ink > 127)
    along, stations = 2 * (x + 0.5) / width - 1, np.linspace(-1, 1, 9)
    tilt, bend = height * np.array(likeliest_course(ink) or (0, 0))
    for _ in range(2 * bool(bend or is_bent)):
        unit = np.ptp(rest := y - tilt * along - bend * along**2) / 24 + 0.5
        bend += (step := sharpest(along**2, rest, unit * np.linspace(-4, 4, 17), unit, 0))
        tilt += sharpest(along, rest - step * along**2, unit * np.linspace(-3, 3, 13), unit, 0)
    top, bottom = np.percentile(y - tilt * along - bend * along**2, [1, 99])
    middle = rows.start + 0.5 + (top + bottom) / 2 + tilt * stations + bend * stations**2
    places = columns.start + (stations + 1) * width / 2
    return places / levels.shape[1], middle / len(levels), (bottom - top + 1) / len(levels)
