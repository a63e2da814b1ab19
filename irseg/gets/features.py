"""What `detector=gets` knows of each trace: its angles, size, contrast, strokes, colours and surroundings.

A trace is a connected run of edge pixels. Below, N counts the traces, and S = 32 the points along each one's outline.
The bare factors and offsets in the lists of features only bring each to a size near 1. The shipped weights depend on
every number here.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from irseg.gets.contours import SAMPLES, Contours
from irseg.gets.edges import BUCKETS, angle_histograms

# From an (H, W) uint8 level of the pyramid, and whether it is the finest, to its traces.
Tracer = Callable[[np.ndarray, bool], Contours]

# The frequencies, in turns for one walk around the outline, at which the normal's direction is analysed.
_FREQUENCIES = np.arange(-5, 6)
_DFT = (np.exp(-2j * np.pi * _FREQUENCIES[:, None] * np.arange(SAMPLES) / SAMPLES) / SAMPLES).astype(np.complex64)
# Where the profile across the edge is sampled, in the trace's heights: outside the stroke if negative.
_PROFILE_DEPTHS = np.array([-0.25, -0.1, 0.05, 0.1, 0.16, 0.24, 0.36], np.float32)
# In units of the edge's contrast: the profile's limit, and the level above which it is still in the stroke.
_PROFILE_LIMIT, _STROKE_LEVEL = 3, -0.35
# Where the colours of the stroke and of its background are sampled, in pixels.
_COLOR_DEPTHS = np.array([0.5, -2], np.float32)
# The profile is taken at every second point of the outline, and the colours at every fourth.
_PROFILE_STEP, _COLOR_STEP = 2, 4
# A colour feature is 1 at this many grey levels.
_COLOR_UNIT = 64
# The grey patch has these rows and columns, and covers the trace's box, enlarged by a factor and then by pixels.
_PATCH_CELLS, _PATCH_ZOOM, _PATCH_MARGIN = (10, 10), 1.2, 3
# The grid of edge strengths around a trace: its rows and columns, its height, and its width beyond the trace's own,
# both in the trace's heights.
_CONTEXT_CELLS, _CONTEXT_HEIGHT, _CONTEXT_MARGIN = (5, 9), 3, 5
# The map of edge strengths is this much smaller than the level, and scaled by this to fit into bytes.
_EDGE_MAP_REDUCTION, _EDGE_MAP_GAIN = 4, 0.2
# A Sobel filter answers a step of one grey level with this.
_SOBEL_GAIN = 4
# Floors, which keep noise from being magnified: in pixels, in grey levels, and as a share of the profile.
_LEAST_HEIGHT = 8
_LEAST_GREY_RANGE, _CONTRAST_FLOOR, _GRADIENT_FLOOR = 64, 2, np.float32(0.01)
_STROKE_FLOOR = 0.1
# In pixels and in grey levels; features are relative to them.
_TYPICAL_HEIGHT, _TYPICAL_CONTRAST = 16, 30
# The arrays of this many traces stay in the cache, and below the size that `cv2.remap` takes.
_CHUNK = 2048
# A level below this size shows no letter that the one before it did not.
_SMALLEST_LEVEL = 100

_SCALARS = 18
_GRID_CELLS = math.prod(_PATCH_CELLS) + math.prod(_CONTEXT_CELLS)
FEATURES = BUCKETS + len(_FREQUENCIES) + 2 * len(_PROFILE_DEPTHS) + _SCALARS + _GRID_CELLS
STYLE_FEATURES = 9


@dataclass(frozen=True)
class Described:
    """N traces in a frame.

    Attributes:
        boxes: (N, 4) left, top, right and bottom in the frame's pixels.
        features: (N, FEATURES), each of a size near 1.
        style: (N, 9) what the letters of a word share: the colours inside and outside, the side of the edge, and the
            logarithms of stroke width and contrast.
    """

    boxes: np.ndarray
    features: np.ndarray
    style: np.ndarray

    @staticmethod
    def joined(parts: Sequence["Described"]) -> "Described":
        nothing = Described(*(np.zeros((0, width), np.float32) for width in (4, FEATURES, STYLE_FEATURES)))
        return Described(*map(np.concatenate, zip(*(vars(part).values() for part in [nothing, *parts]), strict=True)))


def describe_pyramid(frame: np.ndarray, tracer: Tracer) -> Described:
    """The traces of an (H, W, 3) uint8 frame and of its halvings."""
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    low, high = cv2.minMaxLoc(grey)[:2]
    gain = 255 / max(high - low, _LEAST_GREY_RANGE)
    levels = [cv2.convertScaleAbs(grey, alpha=gain, beta=-gain * low)]
    while min(levels[-1].shape) >= 2 and max(levels[-1].shape) >= 2 * _SMALLEST_LEVEL:
        levels.append(_reduced(levels[-1], 2))
    return Described.joined(
        [describe(frame, level, tracer(level, number == 0), 2**number) for number, level in enumerate(levels)]
    )


def describe(frame: np.ndarray, grey: np.ndarray, contours: Contours, scale: int = 1) -> Described:
    """The features of a pyramid level's traces.

    Args:
        frame: (H, W, 3) uint8 RGB.
        grey: (H / scale, W / scale) uint8, the level that the `contours` are in.
    """
    gradient = [cv2.Sobel(grey, cv2.CV_16S, *order) for order in ((1, 0), (0, 1))]
    across, down = (cv2.convertScaleAbs(axis, alpha=_EDGE_MAP_GAIN) for axis in gradient)
    edge_map = _reduced(cv2.add(across, down), _EDGE_MAP_REDUCTION)
    chunks = (contours[first : first + _CHUNK] for first in range(0, len(contours), _CHUNK))
    return Described.joined([_describe(frame, grey, gradient, edge_map, chunk, scale) for chunk in chunks])


def _describe(
    frame: np.ndarray,
    grey: np.ndarray,
    gradient: Sequence[np.ndarray],
    edge_map: np.ndarray,
    contours: Contours,
    scale: int,
) -> Described:
    """`describe`, given the level's two Sobel derivatives, by x and by y, and its reduced map of edge strengths."""
    x, y, boxes, signs, lengths, holes = (
        field.astype(np.float32)
        for field in (contours.x, contours.y, contours.boxes, contours.signs, contours.lengths, contours.holes)
    )
    width, height = boxes[2:] - boxes[:2]
    center, unit = (boxes[:2] + boxes[2:] - 1) / 2, np.maximum(height, _LEAST_HEIGHT)

    # The (S, N) unit normals. Times the sign, the gradient points into the stroke for dark and for light text.
    pixels = contours.y * grey.shape[1] + contours.x
    dx, dy = (axis.take(pixels) * (signs / _SOBEL_GAIN) for axis in gradient)
    magnitude = np.sqrt(dx * dx + dy * dy) + _GRADIENT_FLOOR
    dx, dy, contrast = dx / magnitude, dy / magnitude, magnitude.mean(0) + _CONTRAST_FLOOR
    histogram = angle_histograms(np.arctan2(dy, dx), np.arange(len(contours)), len(contours)).T
    normal = dx + 1j * dy
    # With its angle doubled, a normal is the same on both sides of a stroke.
    orientation = normal * normal

    def along_normals(depths: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The (D, S / step, N) x and y that lie (D, 1, N) or (D, 1, 1) pixels inside the outline."""
        return x[::step] + depths * dx[::step], y[::step] + depths * dy[::step]

    # The (D, S / 2, N) grey levels across the edge, relative to its own. A thick stroke stays high for longer.
    profile = _sample(grey, *along_normals(_PROFILE_DEPTHS[:, None, None] * unit, _PROFILE_STEP))
    profile = (profile - grey.take(pixels).mean(0, dtype=np.float32)) * (signs / contrast)
    profile = profile.clip(-_PROFILE_LIMIT, _PROFILE_LIMIT)
    thickness = (profile[_PROFILE_DEPTHS > 0] > _STROKE_LEVEL).mean((0, 1), dtype=np.float32) + _STROKE_FLOOR

    # The (3, N) mean colours on both sides of the edge.
    in_frame = [(axis + 0.5) * scale - 0.5 for axis in along_normals(_COLOR_DEPTHS[:, None, None], _COLOR_STEP)]
    colors = _sample(frame, in_frame[0], in_frame[1], cv2.INTER_NEAREST)
    inside, outside = colors.sum(1).transpose(0, 2, 1).copy() / (_COLOR_UNIT * colors.shape[1])

    patch = _grid(grey, center, _PATCH_ZOOM * width + _PATCH_MARGIN, _PATCH_ZOOM * height + _PATCH_MARGIN, _PATCH_CELLS)
    patch = (patch - patch.mean(0)) * signs
    patch_contrast = np.sqrt((patch * patch).mean(0)) + _CONTRAST_FLOOR
    extent = np.stack([width + _CONTEXT_MARGIN * unit, _CONTEXT_HEIGHT * unit]) / _EDGE_MAP_REDUCTION
    context = _grid(edge_map, (center + 0.5) / _EDGE_MAP_REDUCTION - 0.5, extent[0], extent[1], _CONTEXT_CELLS)

    area = np.abs((x[:-1] - x[0]) * (y[1:] - y[0]) - (x[1:] - x[0]) * (y[:-1] - y[0])).sum(0) / 2
    scalars = [
        np.log(height / _TYPICAL_HEIGHT),
        np.log(width / height),
        np.log(lengths / (2 * (width + height))),  # How much longer the outline is than its box's.
        np.log(contrast / _TYPICAL_CONTRAST),
        np.log(patch_contrast / contrast),
        area / (width * height),
        np.sqrt(holes / lengths),
        signs,
        thickness,
        3 * magnitude.std(0) / contrast,  # How uneven the edge's strength is,
        2 * magnitude.min(0) / contrast,  # and its weakest point.
        orientation.real.mean(0),  # Vertical edges against horizontal ones,
        orientation.imag.mean(0),  # one diagonal against the other,
        (orientation * orientation).real.mean(0),  # and both axes against both diagonals.
        (normal[1:] * normal[:-1].conj()).real.mean(0),  # Smoothness: the cosine of the turn from point to point.
        3 * (inside - outside).std(0),  # The saturation of the contrast, of the stroke and of the background.
        2 * inside.std(0),
        2 * outside.std(0),
    ]
    blocks = [
        6 * histogram - 0.6,
        3 * np.abs(_DFT @ normal),
        profile.mean(1),
        2 * profile.std(1),
        scalars,
        patch / patch_contrast,
        2 * np.sqrt(context / contrast) - 1,
    ]
    style = [*inside, *outside, signs, np.log(thickness * height * scale), np.log(contrast)]
    return Described(scale * boxes.T, np.concatenate(blocks, dtype=np.float32).T, np.array(style, np.float32).T)


def _reduced(image: np.ndarray, factor: int) -> np.ndarray:
    """The means of an (H, W) image's whole blocks of `factor` pixels a side, which OpenCV has a fast path for."""
    rows, columns = (max(1, side // factor) for side in image.shape)
    return cv2.resize(image[: factor * rows, : factor * columns], (columns, rows), interpolation=cv2.INTER_AREA)


def _sample(image: np.ndarray, x: np.ndarray, y: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    """The (..., N) or (..., N, 3) float32 values of an (H, W) or (H, W, 3) image at the (..., N) points x, y."""
    maps = (np.ascontiguousarray(axis, np.float32).reshape(-1, x.shape[-1]) for axis in (x, y))
    values = cv2.remap(image, next(maps), next(maps), method, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(*x.shape, *image.shape[2:]).astype(np.float32)


def _grid(
    image: np.ndarray, center: np.ndarray, width: np.ndarray, height: np.ndarray, cells: tuple[int, int]
) -> np.ndarray:
    """(rows × columns, N) values at the centres of the `cells` of N rectangles: (2, N) x and y, and (N,) sizes."""
    rows, columns = ((np.arange(count, dtype=np.float32)[:, None] + 0.5) / count - 0.5 for count in cells)
    x, y = center[0] + columns * width, center[1] + rows * height
    return _sample(image, np.tile(x, (cells[0], 1)), y.repeat(cells[1], 0))
