"""How a line of text runs: its direction, its bend and the lean of its stems."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.polynomial import Polynomial

from irseg.editing.writing import Writing
from irseg.imaging.outlines import Ribbon, box_of, size_of
from irseg.imaging.resampling import resample, to_pixels
from irseg.imaging.straightening import Straightening
from irseg.recognition.line_shapes import ink_window, likeliest_course

_STEEPEST_TURN, _SLANTS = 0.45, np.linspace(-0.6, 0.6, 61)
_MOST_POINTS = 3000
# In heights: a line is straight up to this sagitta, and level up to this rise. In radians: and up to this angle.
_STRAIGHT, _LEVEL_RISE, _LEVEL_ANGLE = 0.16, 0.6, 0.3
_FLAT_ROWS, _PIECES = 72, 12


def frame_of(word: Writing, beside: float, above: float) -> Ribbon | None:
    """A band along a word that is turned or bent, with margins in heights; None for a level word."""
    guide, height = word.outline, word.height
    scale, origin = np.divide(word.levels.shape, size_of(word.window))[::-1], box_of(word.window)[:2]
    band, flat = Ribbon.of_box(box_of(word.window)), resample(word.levels, _flat_size(*size_of(word.window)))
    if len(guide.top) > 2 or abs(guide.angle) > _LEVEL_ANGLE:
        band = _band(guide.middle, 0.4 * height, 0.5 * guide.height + 0.3 * height)
        warp = Straightening(torch.from_numpy(band.mapped(scale, -origin * scale).polygon))
        shares = warp(torch.from_numpy(word.levels)[None], _flat_size(band.height, band.length))[0]
        flat = (255 * shares.clamp(0, 1)).byte().numpy()
    if (flat > 127).sum() < 8:
        return None
    x, y, thickness = _centre_line(flat)
    ribs = band.at(x * band.length)
    middle, height = ribs.top + y[:, None] * (ribs.bottom - ribs.top), min(thickness * band.height, 1.3 * height)
    chord = complex(*(middle[-1] - middle[0]))
    if np.abs((((middle - middle[0]) @ [1, 1j]) / chord).imag).max() * abs(chord) < _STRAIGHT * height:
        middle = Polynomial.fit(x, middle @ [1, 1j], 1)(x[[0, -1]]).view(float).reshape(2, 2)
        if abs(chord.imag) < _LEVEL_RISE * height and abs(np.angle(chord)) < _LEVEL_ANGLE:
            return None
    return _band(middle, beside * height, (0.5 + above) * height)


def _flat_size(height: float, length: float) -> tuple[int, int]:
    return _FLAT_ROWS, int(np.clip(_FLAT_ROWS * length / height, 8, 4000))


def _centre_line(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """x and y of points along the middle of a mask's ink, and its thickness, all as shares of the mask's sides."""
    rows, columns = ink_window(levels)
    height, width = (ink := levels[rows, columns]).shape
    y, x = _points(ink > 127)
    along, stations = 2 * (x + 0.5) / width - 1, np.linspace(-1, 1, 9)
    tilt, bend = height * np.array(likeliest_course(ink) or (0, 0))
    for _ in range(2 * bool(bend)):
        unit = np.ptp(rest := y - tilt * along - bend * along**2) / 24 + 0.5
        bend += (step := sharpest(along**2, rest, unit * np.linspace(-4, 4, 17), unit, 0))
        tilt += sharpest(along, rest - step * along**2, unit * np.linspace(-3, 3, 13), unit, 0)
    top, bottom = np.percentile(y - tilt * along - bend * along**2, [1, 99])
    middle = rows.start + 0.5 + (top + bottom) / 2 + tilt * stations + bend * stations**2
    places = columns.start + (stations + 1) * width / 2
    return places / levels.shape[1], middle / len(levels), (bottom - top + 1) / len(levels)


def _band(middle: np.ndarray, beside: float, half: float) -> Ribbon:
    """A smooth band along (n, 2) points, which goes on past their ends as it bends between them."""
    points = middle @ [1, 1j]
    stations = np.append(0, np.abs(np.diff(points)).clip(1e-3).cumsum())
    count = 1 if len(points) == 2 else _PIECES
    path = Polynomial.fit(stations, points, min(len(points) - 1, 4))(np.linspace(0, stations[-1], count + 1))
    headings, step = np.unwrap(np.angle(np.diff(path))), stations[-1] / count
    if count == 1:
        path = path + beside * np.exp(1j * headings) * [-1, 1]
    else:
        bend = (headings[-1] - headings[0]) / (count - 1)
        # The two ends must not meet.
        more = np.arange(1, 1 + min(math.ceil(beside / step), int((5.2 / max(abs(bend), 1e-3) - count) / 2)))
        before, after = (
            step * np.exp(1j * turns).cumsum() for turns in (headings[0] - bend * more, headings[-1] + bend * more)
        )
        path = np.concatenate([path[0] - before[::-1], path, path[-1] + after])
        # Nor may its inner side fold over.
        half = min(half, 0.8 * step / max(np.abs(np.diff(headings)).max(), 1e-3))
    down = 1j * (way := np.gradient(path)) / np.abs(way) * half
    return Ribbon(*(side.view(float).reshape(-1, 2) for side in (path - down, path + down)))


@dataclass(frozen=True)
class Course:
    """Between a plane and a flat one, on which a line of it is about level. Without a `warp` they are the same."""

    size: tuple[int, ...]
    warp: Straightening | None = None

    def flat(self, planes: np.ndarray) -> np.ndarray:
        """(H, W, C) float32 planes, whose edges are repeated beyond them."""
        if self.warp is None:
            return planes
        size = max(2, round(self.warp.outline.height)), max(2, round(self.warp.outline.length))
        return np.ascontiguousarray(to_pixels(self.warp(torch.from_numpy(planes).permute(2, 0, 1), size)))

    def placed(self, distance: np.ndarray) -> np.ndarray:
        """A flat shape's signed distance on the plane."""
        if self.warp is None:
            return distance
        far = np.float32(max(self.size))
        window, values = self.warp.inverse(torch.from_numpy(distance + far)[None], self.size)
        plane = np.full(self.size, -far)
        plane[window] += values[0].numpy()
        return plane


def _points(is_ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    y, x = np.nonzero(is_ink)
    step = len(x) // max(_MOST_POINTS, 5 * is_ink.shape[1]) + 1
    return y[::step], x[::step]


def sharpest(along: np.ndarray, across: np.ndarray, slopes: np.ndarray, unit: float, doubt: float) -> float:
    """The slope at which the ink's profile has the steepest steps. `doubt` favours small slopes."""
    places = (across / unit).astype(np.float32) - (slopes / unit).astype(np.float32)[:, None] * along.astype(np.float32)
    places -= places.min(1, keepdims=True) - 1
    bins, length = places.astype(np.intp), int(places.max()) + 4
    shares, flat = (places - bins).ravel(), (bins + length * np.arange(len(slopes))[:, None]).ravel()
    # Sharing each point between two bins keeps the pixel grid from favouring any slope.
    upper = np.bincount(flat, shares, length * len(slopes))
    profiles = np.bincount(flat, minlength=len(upper)) - upper
    profiles[1:] += upper[:-1]
    steps = np.square(np.diff(profiles.reshape(len(slopes), length))).sum(1)
    return float(slopes[np.argmax(steps * np.exp(-doubt * np.abs(slopes)))])


def _sharpest_of_many(along: np.ndarray, across: np.ndarray, slopes: np.ndarray, unit: float, doubt: float) -> float:
    """Every third slope first, and then those around the best."""
    rough = sharpest(along, across, slopes[::3], unit, doubt)
    return sharpest(along, across, slopes[np.abs(slopes - rough) < 2.5 * (slopes[1] - slopes[0])], unit, doubt)


def turn_and_slant(is_ink: np.ndarray) -> tuple[float, float]:
    """The slope of the line of (H, W) booleans, and the lean of its stems."""
    y, x = _points(is_ink)
    height, width = 3.5 * y.std() + 1, np.ptp(x) + 1
    turns = min(_STEEPEST_TURN, np.ptp(y) / width) * np.linspace(-1, 1, 61)
    # The steps of a short word's profile say little about its direction.
    turn = _sharpest_of_many(x, y, turns, height / 24, 0.5 + 6 * height / width) if turns[-1] else 0.0
    return turn, _sharpest_of_many(turn * x - y, x, _SLANTS, height / 24, 0.7)


def upright(ink: np.ndarray, turn: float, slant: float) -> tuple[np.ndarray, np.ndarray, float]:
    """(H, W) float32 ink with its line level and its stems vertical, the (3, 3) map back, and the slant."""
    corners = np.concatenate(
        cv2.findContours((ink > 0.5).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    )
    to_plane = np.array([[1, slant, 0], [0, 1, 0], [0, 0, 1]]) @ np.array([[1, 0, 0], [-turn, 1, 0], [0, 0, 1]])
    points = to_plane[:2, :2] @ corners[:, 0].T
    to_plane[:2, 2] = 2 - np.floor(points.min(1))
    size = (np.ptp(points, axis=1) + 6).astype(int).tolist()
    return cv2.warpAffine(ink, to_plane[:2], size), np.linalg.inv(to_plane), slant
