"""The slope of a line of text, and the lean of its stems."""

import cv2
import numpy as np

_STEEPEST_TURN, _SLANTS = 0.45, np.linspace(-0.6, 0.6, 61)
_MOST_POINTS = 3000


def points_of(is_ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The y and x of a sample of its pixels."""
    y, x = np.nonzero(is_ink)
    step = len(x) // max(_MOST_POINTS, 5 * is_ink.shape[1]) + 1
    return y[::step], x[::step]


def profiles(along: np.ndarray, across: np.ndarray, slopes: np.ndarray, unit: float) -> np.ndarray:
    """For each slope, how many of some points lie in each strip of that slope and a `unit`'s width."""
    places = (across / unit).astype(np.float32) - (slopes / unit).astype(np.float32)[:, None] * along.astype(np.float32)
    places -= places.min(1, keepdims=True) - 1
    bins, length = places.astype(np.intp), int(places.max()) + 4
    shares, flat = (places - bins).ravel(), (bins + length * np.arange(len(slopes))[:, None]).ravel()
    # Sharing each point between two bins keeps the pixel grid from favouring any slope.
    upper = np.bincount(flat, shares, length * len(slopes))
    counts = np.bincount(flat, minlength=len(upper)) - upper
    counts[1:] += upper[:-1]
    return counts.reshape(len(slopes), length)


def sharpest(along: np.ndarray, across: np.ndarray, slopes: np.ndarray, unit: float, doubt: float) -> float:
    """The slope at which the ink's profile has the steepest steps. `doubt` favours small slopes."""
    steps = np.square(np.diff(profiles(along, across, slopes, unit))).sum(1)
    return float(slopes[np.argmax(steps * np.exp(-doubt * np.abs(slopes)))])


def _sharpest_of_many(along: np.ndarray, across: np.ndarray, slopes: np.ndarray, unit: float, doubt: float) -> float:
    """Every third slope first, and then those around the best."""
    rough = sharpest(along, across, slopes[::3], unit, doubt)
    return sharpest(along, across, slopes[np.abs(slopes - rough) < 2.5 * (slopes[1] - slopes[0])], unit, doubt)


def turn_and_slant(is_ink: np.ndarray) -> tuple[float, float]:
    """The slope of the line of (H, W) booleans, and the lean of its stems."""
    y, x = points_of(is_ink)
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
