"""Traces in contour order, and the tracers that find them in one level of a pyramid."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from irseg.errors import require
from irseg.gets.edges import Traces

# The points that are kept of each outline.
SAMPLES = 32
_SQUARE = np.ones((3, 3), np.uint8)
# The windows that a speck fits into, and the ring of pixels around each.
_SPECKS = [np.ones(size, np.uint8) for size in ((1, 1), (3, 5))]
_RINGS = [np.pad(0 * speck, 1, constant_values=1) for speck in _SPECKS]
# A letter's least height and outline in pixels, and the most width for its height that a few touching ones have.
_LOWEST_LETTER, _SHORTEST_OUTLINE, _WIDEST_ASPECT = 6, 11, 12
_DARK, _LIGHT = -1, 1
# The pyramid's finest level is blurred by this σ, and traced with a factor on the threshold and a wider margin.
_FINEST_SIGMA, _FINEST_THRESHOLD_FACTOR, _FINEST_EXTRA_MARGIN = 0.55, 1.5, 1
# Nested regions count as one if their boxes are the same in steps of this many pixels.
_MSER_BOX_STEP = 2
# OpenCV refuses a smaller image.
_MSER_LEAST_SIDE = 3


@dataclass(frozen=True)
class Contours:
    """N traces, each walked once around its outside. The traces lie along the last axis, which NumPy is fastest on.

    Attributes:
        x, y: (32, N) pixels at even steps along the walk.
        boxes: (4, N) left, top, right and bottom.
        lengths: (N,) steps of the whole walk.
        holes: (N,) steps around the trace's holes.
        signs: (N,) 1 if the trace lies on the light side of its edge, and −1 if on the dark side.
    """

    x: np.ndarray
    y: np.ndarray
    boxes: np.ndarray
    lengths: np.ndarray
    holes: np.ndarray
    signs: np.ndarray

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: slice | np.ndarray) -> "Contours":
        return Contours(*(field[..., index] for field in vars(self).values()))

    def letter_sized(self) -> "Contours":
        """Those that could be a letter or a few."""
        width, height = self.boxes[2:] - self.boxes[:2]
        return self[np.flatnonzero((height >= _LOWEST_LETTER) & (width < _WIDEST_ASPECT * height))]


@dataclass(frozen=True)
class _Walks:
    """A mask's N outer contours, each (L, 1, 2) as x and y, the (N,) steps around their holes, and their sign."""

    outlines: list[np.ndarray]
    holes: np.ndarray
    sign: int


def _walk(mask: np.ndarray, sign: int, shortest: int, offset: tuple[int, int] = (0, 0)) -> _Walks:
    """The contours of at least `shortest` pixels in an (H, W) uint8 mask, moved by the x and y of `offset`."""
    found, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE, offset=offset)
    lengths = np.fromiter(map(len, found), int, len(found))
    parents = tree[0, :, 3] if found else lengths
    kept = np.flatnonzero((parents < 0) & (lengths >= shortest))
    holes = np.bincount(parents + 1, lengths, len(found) + 1)[kept + 1]
    return _Walks([found[index] for index in kept.tolist()], holes, sign)


def _sampled(walks: Sequence[_Walks]) -> Contours:
    """All the contours, each reduced to `SAMPLES` points."""
    outlines = [outline for part in walks for outline in part.outlines]
    lengths = np.fromiter(map(len, outlines), int, len(outlines))
    x, y = np.ascontiguousarray(np.concatenate([*outlines, np.zeros((0, 1, 2), np.int32)])[:, 0].T)
    starts = np.cumsum(lengths) - lengths
    low, high = ([extreme.reduceat(axis, starts) for axis in (x, y)] for extreme in (np.minimum, np.maximum))
    steps = starts + np.arange(SAMPLES)[:, None] * lengths // SAMPLES
    holes = np.concatenate([np.zeros(0), *(part.holes for part in walks)])
    signs = np.repeat([part.sign for part in walks], [len(part.outlines) for part in walks])
    return Contours(x[steps], y[steps], np.stack([*low, high[0] + 1, high[1] + 1]), lengths, holes, signs)


def without_specks(mask: np.ndarray) -> np.ndarray:
    """Clear every small window of an (H, W) uint8 mask that has an empty ring around it.

    Specks are half of all contours, and each costs as much as a letter's first thirty steps.
    """
    for speck, ring in zip(_SPECKS, _RINGS, strict=True):
        mask = cv2.bitwise_and(mask, cv2.erode(cv2.dilate(mask, ring), speck))
    return mask


def in_contour_order(traces: Traces) -> Contours:
    """The paper's traces, in their own order. They hold both sides of an edge, so all count as light."""
    owners = traces.paint(traces.owners, -1)
    contours = _sampled([_walk((owners >= 0).view(np.uint8), _LIGHT, shortest=0)])
    return contours[np.argsort(owners[contours.y[0], contours.x[0]])]


@dataclass(frozen=True)
class SidedTracer:
    """Traces the dark and the light side of the edges apart, which keeps close letters from joining in one trace.

    Attributes:
        radius: n of the adaptive threshold.
        threshold: the least range of grey levels around an edge pixel.
        margin: the least difference between a pixel and its window's mean.
    """

    radius: int = 4
    threshold: int = 12
    margin: int = 4

    def __post_init__(self) -> None:
        require(1 <= self.radius <= 1000, f"radius must be from 1 to 1000, not {self.radius}")
        require(min(self.threshold, self.margin) >= 0, "the tracer's threshold and margin cannot be negative")

    def __call__(self, grey: np.ndarray, is_finest: bool) -> Contours:
        """The traces of an (H, W) uint8 level of a pyramid."""
        threshold, margin = self.threshold, self.margin
        if is_finest:
            # The coarser levels have averaged most noise away. Here its specks would take most of the time.
            grey = cv2.GaussianBlur(grey, (3, 3), _FINEST_SIGMA)
            threshold, margin = int(_FINEST_THRESHOLD_FACTOR * threshold), margin + _FINEST_EXTRA_MARGIN
        mean = cv2.blur(grey, (2 * self.radius + 1,) * 2)
        is_edge = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _SQUARE) > threshold
        walks = []
        for difference, sign in ((cv2.subtract(mean, grey), _DARK), (cv2.subtract(grey, mean), _LIGHT)):
            side = ((difference > margin) & is_edge).view(np.uint8)
            walks.append(_walk(without_specks(side), sign, _SHORTEST_OUTLINE))
        return _sampled(walks).letter_sized()


@dataclass(frozen=True)
class MserTracer:
    """The baseline: the outlines of OpenCV's maximally stable extremal regions (Matas et al. 2002).

    The attributes are those of `cv2.MSER_create`.
    """

    delta: int = 3
    min_area: int = 12
    max_area: int = 14400

    def __post_init__(self) -> None:
        require(min(self.delta, self.min_area, self.max_area) >= 1, "MSER's delta and areas must be positive")

    def __call__(self, grey: np.ndarray, is_finest: bool) -> Contours:
        """The regions' outlines in an (H, W) uint8 level of a pyramid. All levels are treated alike."""
        finder = cv2.MSER.create(self.delta, self.min_area, self.max_area)
        # One pass at a time tells dark regions from light ones.
        finder.setPass2Only(True)
        walks = []
        for image, sign in ((~grey, _DARK), (grey, _LIGHT)) if min(grey.shape) >= _MSER_LEAST_SIDE else ():
            regions, boxes = finder.detectRegions(image)
            for index in np.unique(np.reshape(boxes, (-1, 4)) // _MSER_BOX_STEP, axis=0, return_index=True)[1]:
                left, top, width, height = map(int, boxes[index])
                points, mask = np.asarray(regions[index]), np.zeros((height, width), np.uint8)
                mask[points[:, 1] - top, points[:, 0] - left] = 1
                walks.append(_walk(mask, sign, _SHORTEST_OUTLINE, (left, top)))
        return _sampled(walks).letter_sized()
