"""Random (H, W) float32 patterns, from which damage and backgrounds are made."""

import math

import cv2
import numpy as np

Size = tuple[int, ...]


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    """A number whose logarithm is uniform."""
    return math.exp(random.uniform(math.log(low), math.log(high)))


def smooth_noise(size: Size, grain: float, random: np.random.Generator, stretch: float = 1.0) -> np.ndarray:
    """Noise of deviation near 1, with features `grain` pixels high and `stretch` times as wide."""
    cells = int(size[0] / grain) + 2, int(size[1] / (grain * stretch)) + 2
    return cv2.resize(random.standard_normal(cells, np.float32), size[1::-1], interpolation=cv2.INTER_CUBIC)


def shifted(plane: np.ndarray, right: float, down: float) -> np.ndarray:
    """The plane moved by a fraction of a pixel or more, with zeros coming in."""
    return cv2.warpAffine(plane, np.array([[1, 0, right], [0, 1, down]], float), plane.shape[1::-1])


def thickened(plane: np.ndarray, radius: float) -> np.ndarray:
    """Coverage grown outward by `radius` pixels."""
    whole = math.ceil(radius)
    inner, outer = (
        cv2.dilate(plane, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * r + 1,) * 2)) for r in (whole - 1, whole)
    )
    return inner + (outer - inner) * np.float32(radius - whole + 1)


def edge_band(size: Size, random: np.random.Generator) -> np.ndarray:
    """A rule, or the end of the sign, near one of the crop's edges and not quite parallel to it."""
    is_level = random.random() < 0.7
    across, along = (size[0], size[1]) if is_level else (size[1], size[0])
    course = np.linspace(-1, 1, along, dtype=np.float32)
    depth = size[0] * (random.uniform(0, 0.2) + random.normal(0, 0.05) * course + random.normal(0, 0.02) * course**2)
    distance = depth - np.arange(across, dtype=np.float32)[:, None]
    band = distance.clip(0, 1)
    if random.random() < 0.5:
        band = band - (distance - size[0] * random.uniform(0.02, 0.1)).clip(0, 1)
    band = band[::-1] if random.random() < 0.5 else band
    return np.ascontiguousarray(band if is_level else band.T, np.float32)


def scribble(size: Size, random: np.random.Generator) -> np.ndarray:
    """One line, ellipse or polygon anywhere in the crop."""
    canvas = np.zeros(size[:2], np.uint8)
    center = random.random(2) * size[1::-1]
    points = (center + random.normal(0, size[0] * random.uniform(0.15, 1), (4, 2))).astype(np.int32)
    kind, pen = random.random(), int(random.integers(1, 4))
    if kind < 0.45:
        cv2.line(canvas, (3 * points[0] - 2 * points[1]).tolist(), points[1].tolist(), 255, pen, cv2.LINE_AA)
    elif kind < 0.7:
        axes = (size[0] * random.uniform(0.1, 1.2, 2)).astype(int).tolist()
        pen = pen if random.random() < 0.4 else cv2.FILLED
        cv2.ellipse(canvas, center.astype(int).tolist(), axes, random.uniform(0, 180), 0, 360, 255, pen, cv2.LINE_AA)
    else:
        cv2.fillConvexPoly(canvas, cv2.convexHull(points), 255, cv2.LINE_AA)
    return canvas.astype(np.float32) / 255
