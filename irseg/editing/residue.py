"""What the two-material model leaves unexplained, split into what follows the letters and what stays behind them.

Images here are (H, W, 3) float32 arrays.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from irseg.editing.shapes import coverage
from irseg.imaging.resampling import resample
from irseg.optim import cauchy_weights
from irseg.rendering.blur import blurred

# In the text's heights: how far outlines reach from a letter's edge, and how far shadows and bevels are shifted.
_RINGS = (-0.05, -0.025, -0.01, 0, 0.012, 0.03, 0.055, 0.09)
_SHIFTS = (0.025, 0.06, 0.1)
_DIRECTIONS = np.stack([np.cos(np.arange(8) * np.pi / 4), np.sin(np.arange(8) * np.pi / 4)], 1)
_MOST_SAMPLES = 12_000
_COPIES = 40


def spread(values: np.ndarray, weights: np.ndarray, sigma: tuple[float, float]) -> np.ndarray:
    """Weighted local means of an image over `sigma` (x, y), and over ever wider areas where there is no weight."""
    height, width = weights.shape
    steps = [max(1.0, axis / 1.5) for axis in sigma]
    size = max(1, round(height / steps[1])), max(1, round(width / steps[0]))
    planes = resample(np.dstack([values * weights[..., None], weights]), size).reshape(*size, 4)
    planes = blurred(planes, (sigma[0] / steps[0], sigma[1] / steps[1]))
    sums, totals = planes[..., :3], planes[..., 3:].clip(0)
    wider = spread(values, weights, (2 * sigma[0], 2.5 * sigma[1])) if sigma[1] < height else 0 * values
    trust = np.float32(0.08 * weights.mean() + 1e-5)
    local = cv2.resize(np.dstack([sums, totals]), (width, height), interpolation=cv2.INTER_LINEAR)
    return (local[..., :3] + trust * wider) / (local[..., 3:] + trust)


def _lengths(image: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(image) @ np.ones(3, np.float32))


def _inliers(errors: np.ndarray, among: np.ndarray, scale: float) -> np.ndarray:
    """Cauchy weights of an image of errors, on the scale of the median one in a region."""
    lengths = _lengths(errors)
    typical = np.median(lengths[among]) if among.any() else lengths.mean()
    return cauchy_weights(np.square(lengths), np.float32(scale * typical + 0.004))


def _medians(image: np.ndarray, is_known: np.ndarray, axis: int, least: float) -> np.ndarray:
    """Of the known pixels along an axis, which is kept. They are 0 where no more than `least` are known."""
    counts = is_known.sum(axis, keepdims=True)[..., None]
    ordered = np.sort(np.where(is_known[..., None], image, np.inf), axis)
    middle = np.take_along_axis(ordered, counts // 2, axis)
    return np.where(counts > least, middle, 0).astype(np.float32)


def _continued(residual: np.ndarray, is_known: np.ndarray, text: np.ndarray, height: float) -> np.ndarray:
    """The background's smooth residual, continued behind the letters.

    What runs along the line, such as a rule, goes on, and so does what shows between the letters, such as a shadow.
    What only borders them, such as the sign's end, does not bleed in.
    """
    rows = _medians(residual, is_known, 1, max(3, 0.15 * residual.shape[1]))
    rows = blurred(rows, (0, 0.5))
    ink_to_the_left = np.cumsum(text > 0.5, 1)
    is_between = is_known & (ink_to_the_left > 0) & (ink_to_the_left < ink_to_the_left[:, -1:])
    rest, support = residual - rows, (is_between.sum(0, keepdims=True) / height).astype(np.float32)[..., None]
    columns = np.dstack([support * _medians(rest, is_between, 0, 0), support])
    columns = blurred(columns, (0.08 * height + 0.5, 0))
    columns = columns[..., :3] / (columns[..., 3:] + 0.01)
    weights = (is_known + 0.002 * (1 - text) ** 4).astype(np.float32)
    weights *= np.maximum(_inliers(rest, is_known, 3), _inliers(rest - columns, is_known, 3)) ** 2
    return rows + spread(rest, weights, (0.1 * height + 1, 0.025 * height + 0.5))


@dataclass(frozen=True)
class Effects:
    """Outlines, shadows, bevels and the camera's halos, as a linear function of the letters' shape.

    Attributes:
        colors: (K, 3) the colour that each of the shape's planes adds.
        height: the text's, and `sigma` its blur, both in the pixels of the (h, w) `size` that the effects are drawn at.
    """

    colors: np.ndarray
    size: tuple[int, ...]
    height: float
    sigma: float

    def planes(self, distance: np.ndarray) -> np.ndarray:
        """(K, h, w) blurred copies of a shape: thicker and thinner ones, and shifted ones behind and on its face."""
        zoom = len(distance) / self.size[0]
        rings = [coverage(distance + np.float32(zoom * self.height * ring), self.size) for ring in _RINGS]
        face = rings[_RINGS.index(0)]
        copies = [
            cv2.warpAffine(face, np.column_stack([np.eye(2), self.height * shift * direction]), self.size[::-1])
            for shift in _SHIFTS
            for direction in _DIRECTIONS
        ]
        behind, bevels = [copy * (1 - face) for copy in copies], [(1 - copy) * face for copy in copies[:8]]
        planes = [blurred(plane, self.sigma) for plane in (*rings, *behind, *bevels)]
        return np.stack([*planes, blurred(face, 0.6 * self.sigma) - blurred(face, 1.5 * self.sigma + 0.8)])

    def __call__(self, distance: np.ndarray) -> np.ndarray:
        return np.tensordot(self.planes(distance), self.colors, (0, 0))


@dataclass(frozen=True)
class Residue:
    """The residual's parts at the size that it was analysed at.

    Attributes:
        effects: what follows the letters' shape.
        hole: (h, w) from 0 to 1, where the old letters and their effects have to be painted over.
        ground, face: the smooth residual of the background and of the letters, each continued over the whole image.
        roughness: the grain on the letters, as a multiple of the background's.
    """

    effects: Effects
    hole: np.ndarray
    ground: np.ndarray
    face: np.ndarray
    roughness: float

    @staticmethod
    def of(residual: np.ndarray, distance: np.ndarray, height: float, sigma: float, contrast: float) -> "Residue":
        """`distance` is the old letters' at any size; their `height` and the blur are in the residual's pixels."""
        size = residual.shape[:2]
        away = -resample(distance, size) * np.float32(size[0] / len(distance))
        text = blurred(coverage(distance, size), sigma)
        planes = Effects(np.zeros(0), size, height, sigma).planes(distance)
        near = np.flatnonzero(away.ravel() < 0.2 * height + 2 * sigma)
        near = near[:: len(near) // _MOST_SAMPLES + 1]
        design = planes.reshape(len(planes), -1)[:, near].astype(float)
        reach = 2 * sigma + 0.025 * height + 1
        hole, effect, face = away < reach, np.zeros_like(residual), np.zeros_like(residual)
        for _ in range(2):
            # Far from the letters the residual is surely the background's own, such as a rule along the line.
            trust = (~hole * (away / (0.15 * height + 2 * sigma)).clip(0, 1) ** 2).astype(np.float32)
            ground = spread(residual - effect, trust, (0.5 * height, 0.03 * height + 0.5))
            target = residual - ground * (1 - text[..., None]) - face * text[..., None]
            weights = _inliers(target - effect, away < reach, 3).ravel()[near]
            weighted, penalty = design * weights, 0.002 * weights.sum() * np.eye(len(design))
            colors = np.linalg.solve(weighted @ design.T + penalty, weighted @ target.reshape(-1, 3)[near])
            effect = np.tensordot(planes, colors.astype(np.float32), (0, 0))
            core = (text / max(text.max(), 1e-3)) ** 4
            face = spread(residual - effect, core, (0.3 * height, 0.12 * height))
            is_strong = (_lengths(effect) > 0.05 * contrast + 0.008).view(np.uint8)
            hole = (away < reach) | (cv2.dilate(is_strong, np.ones((3, 3), np.uint8)) > 0)

        rest = residual - effect
        ground = _continued(rest, ~hole, text, height)
        grain = _lengths(rest - blurred(rest, 1.0))
        on_face, on_ground = (np.median(grain[part]) if part.sum() > 20 else np.nan for part in (-away > reach, ~hole))
        roughness = np.nan_to_num(np.clip(on_face / (on_ground + 1e-4), 0.3, 1.5), nan=0.8)
        feather = 0.012 * height + 0.4
        soft_hole = (2 * blurred(hole.astype(np.float32), feather)).clip(0, 1)
        effects = Effects(colors.astype(np.float32), size, height, sigma)
        return Residue(effects, soft_hole, ground, face, float(roughness))


def borrowed_grain(detail: np.ndarray, is_known: np.ndarray, height: float, random: np.random.Generator) -> np.ndarray:
    """An image of the background's fine texture and noise: `detail` where it is known, and elsewhere shifted copies.

    The copies move mostly along the line, which keeps bricks, slats and wood grain in their rows.
    """
    lengths = _lengths(detail)
    if is_known.sum() < 20:
        return np.zeros_like(detail)
    # A strong edge is some object's, and a piece of it would look like dirt.
    typical = np.median(lengths[is_known][:: is_known.sum() // _MOST_SAMPLES + 1])
    is_source = (is_known & (lengths <= 3 * typical + 0.004)).view(np.uint8)
    grain, is_open = detail.copy(), (~is_known).view(np.uint8)
    for turn in range(_COPIES):
        across, down = random.uniform(-1.5, 1.5) * height, random.uniform(-1, 1) * height * max(0, turn - 5) / 25
        to, origin = _overlap(is_known.shape, round(down), round(across))
        found = is_open[to] & is_source[origin]
        if found.any():
            cv2.copyTo(detail[origin], found, grain[to])
            is_open[to] ^= found
    pool = np.flatnonzero(is_source)
    rest = pool[random.integers(len(pool), size=np.count_nonzero(is_open))]
    grain[is_open > 0] = detail.reshape(-1, 3)[rest]
    return grain


def _overlap(size: tuple[int, ...], down: int, across: int) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """The part of an image that its shifted copy covers, and the part that comes to lie there."""
    steps = [(side, int(np.clip(step, -side, side))) for side, step in zip(size, (down, across), strict=True)]
    to, origin = (tuple(slice(max(0, k * step), side + min(0, k * step)) for side, step in steps) for k in (1, -1))
    return to, origin
