"""What `detector=gets` knows of each trace: its angles, size, contrast, strokes, colours and surroundings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from irseg.gets.contours import SAMPLES, Contours
from irseg.gets.edges import BUCKETS, angle_histograms

Tracer = Callable[[np.ndarray, bool], Contours]

_ORDERS = np.arange(-5, 6)
_FOURIER = (np.exp(-2j * np.pi * _ORDERS[:, None] * np.arange(SAMPLES) / SAMPLES) / SAMPLES).astype(np.complex64)
# Distances across the edge, in the trace's heights: two outside, then five into the stroke.
_DEPTHS = np.array([-0.25, -0.1, 0.05, 0.1, 0.16, 0.24, 0.36], np.float32)[:, None, None]
_OUTSIDE = 2
_PATCH, _SURROUNDINGS = (10, 10), (5, 9)
_REDUCTION = 4
# The arrays of this many traces stay in the cache, and below the size that `cv2.remap` takes.
_CHUNK = 2048
# A level below this size shows no letter that the one before it did not.
_SMALLEST_LEVEL = 100

FEATURES = BUCKETS + len(_ORDERS) + 2 * len(_DEPTHS) + 18 + int(np.prod(_PATCH) + np.prod(_SURROUNDINGS))


@dataclass(frozen=True)
class Described:
    """N traces in a frame.

    Attributes:
        boxes: (N, 4) in the frame's pixels.
        features: (N, FEATURES), each of a size near 1.
        style: (N, 9) what the letters of a word share: the colours inside and outside, the side of the edge, and the
            logarithms of stroke width and contrast.
    """

    boxes: np.ndarray
    features: np.ndarray
    style: np.ndarray

    @staticmethod
    def joined(parts: Sequence["Described"]) -> "Described":
        nothing = Described(*(np.zeros((0, width), np.float32) for width in (4, FEATURES, 9)))
        return Described(*map(np.concatenate, zip(*(vars(part).values() for part in [nothing, *parts]), strict=True)))


def describe_pyramid(frame: np.ndarray, tracer: Tracer) -> Described:
    """The traces of an (H, W, 3) uint8 frame and of its halvings."""
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    low, high = cv2.minMaxLoc(grey)[:2]
    gain = 255 / max(high - low, 64)
    levels = [cv2.convertScaleAbs(grey, alpha=gain, beta=-gain * low)]
    while min(levels[-1].shape) >= 2 and max(levels[-1].shape) >= 2 * _SMALLEST_LEVEL:
        levels.append(_reduced(levels[-1], 2))
    return Described.joined(
        [describe(frame, level, tracer(level, number == 0), 2**number) for number, level in enumerate(levels)]
    )


def describe(frame: np.ndarray, grey: np.ndarray, contours: Contours, scale: int = 1) -> Described:
    """The features of contours in `grey`, which is the frame reduced by `scale`."""
    gradient = [cv2.Sobel(grey, cv2.CV_16S, *order) for order in ((1, 0), (0, 1))]
    across, down = (cv2.convertScaleAbs(axis, alpha=0.2) for axis in gradient)
    steepness = _reduced(cv2.add(across, down), _REDUCTION)
    chunks = (contours[first : first + _CHUNK] for first in range(0, len(contours), _CHUNK))
    return Described.joined([_describe(frame, grey, gradient, steepness, chunk, scale) for chunk in chunks])


def _describe(
    frame: np.ndarray,
    grey: np.ndarray,
    gradient: Sequence[np.ndarray],
    steepness: np.ndarray,
    contours: Contours,
    scale: int,
) -> Described:
    x, y, boxes, signs, lengths, holes = (
        field.astype(np.float32)
        for field in (contours.x, contours.y, contours.boxes, contours.signs, contours.lengths, contours.holes)
    )
    width, height = boxes[2:] - boxes[:2]
    center = (boxes[:2] + boxes[2:] - 1) / 2
    at = contours.y * grey.shape[1] + contours.x
    # Times the sign, the gradient points into the stroke for dark and for light text.
    dx, dy = (axis.take(at) * (signs / 4) for axis in gradient)
    slope = np.sqrt(dx * dx + dy * dy) + np.float32(0.01)
    dx, dy, contrast = dx / slope, dy / slope, slope.mean(0) + 2
    histogram = angle_histograms(np.arctan2(dy, dx), np.arange(len(contours)), len(contours)).T
    turning = dx + 1j * dy
    doubled = turning * turning

    on_edge = grey.take(at).mean(0, dtype=np.float32)
    reach = _DEPTHS * np.maximum(height, 8)
    across = _probe(grey, x[::2] + reach * dx[::2], y[::2] + reach * dy[::2])
    across = ((across - on_edge) * (signs / contrast)).clip(-3, 3)
    stroke = (across[_OUTSIDE:] > -0.35).mean((0, 1), dtype=np.float32) + 0.1
    steps = np.array([0.5, -2], np.float32)[:, None, None]
    sides = ((axis[::4] + steps * slant[::4] + 0.5) * scale - 0.5 for axis, slant in ((x, dx), (y, dy)))
    inside, outside = _probe(frame, next(sides), next(sides), cv2.INTER_NEAREST).sum(1).transpose(0, 2, 1).copy() / 512

    patch = _grid(grey, center, 1.2 * width + 3, 1.2 * height + 3, _PATCH)
    patch = (patch - patch.mean(0)) * signs
    spread = _rms(patch) + 2
    span = np.maximum(height, 8) / _REDUCTION
    around = _grid(steepness, (center + 0.5) / _REDUCTION - 0.5, width / _REDUCTION + 5 * span, 3 * span, _SURROUNDINGS)
    area = np.abs((x[:-1] - x[0]) * (y[1:] - y[0]) - (x[1:] - x[0]) * (y[:-1] - y[0])).sum(0) / 2
    scalars = [
        *np.log([height / 16, width / height, lengths / (2 * (width + height)), contrast / 30, spread / contrast]),
        area / (width * height),
        np.sqrt(holes / lengths),
        signs,
        stroke,
        3 * slope.std(0) / contrast,
        2 * slope.min(0) / contrast,
        doubled.real.mean(0),
        doubled.imag.mean(0),
        (doubled * doubled).real.mean(0),
        (turning[1:] * turning[:-1].conj()).real.mean(0),
        (inside - outside).std(0) * 3,
        inside.std(0) * 2,
        outside.std(0) * 2,
    ]
    blocks = [
        6 * histogram - 0.6,
        3 * np.abs(_FOURIER @ turning),
        across.mean(1),
        2 * across.std(1),
        scalars,
        patch / spread,
        2 * np.sqrt(around / contrast) - 1,
    ]
    style = [*inside, *outside, signs, np.log(stroke * height * scale), np.log(contrast)]
    return Described(scale * boxes.T, np.concatenate(blocks, dtype=np.float32).T, np.array(style, np.float32).T)


def _reduced(image: np.ndarray, factor: int) -> np.ndarray:
    """Means of whole blocks, which OpenCV has a fast path for."""
    rows, columns = (max(1, side // factor) for side in image.shape)
    return cv2.resize(image[: factor * rows, : factor * columns], (columns, rows), interpolation=cv2.INTER_AREA)


def _probe(image: np.ndarray, x: np.ndarray, y: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    """The image's values at (..., N) points."""
    maps = (np.ascontiguousarray(axis, np.float32).reshape(-1, x.shape[-1]) for axis in (x, y))
    values = cv2.remap(image, next(maps), next(maps), method, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(*x.shape, *image.shape[2:]).astype(np.float32)


def _grid(
    image: np.ndarray, center: np.ndarray, width: np.ndarray, height: np.ndarray, cells: tuple[int, int]
) -> np.ndarray:
    """(rows × columns, N) values on a grid over each of N rectangles."""
    rows, columns = ((np.arange(count, dtype=np.float32)[:, None] + 0.5) / count - 0.5 for count in cells)
    x, y = center[0] + columns * width, center[1] + rows * height
    return _probe(image, np.tile(x, (cells[0], 1)), y.repeat(cells[1], 0))


def _rms(values: np.ndarray) -> np.ndarray:
    return np.sqrt((values * values).mean(0))
