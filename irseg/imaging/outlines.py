"""Outlines of words: (2n, 2) x and y, n points along the top from the first letter on, then n back along the bottom.

So a straight word has four corners, clockwise from its top left. The first pixel's centre is (0.5, 0.5).
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from irseg.imaging.boxes import enclosing, touching

Points = tuple[tuple[float, float], ...]
Window = tuple[slice, slice]
_SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class Ribbon:
    """An outline as a band between a `top` and a `bottom` side, each (n, 2) in the direction of reading."""

    top: np.ndarray
    bottom: np.ndarray

    @classmethod
    def of(cls, polygon: np.ndarray) -> Self:
        """
        >>> ribbon = Ribbon.of(np.array([[0, 0], [30, 0], [30, 10], [0, 10]]))
        >>> ribbon.length, ribbon.height, ribbon.angle
        (30.0, 10.0, 0.0)
        """
        top, bottom = np.asarray(polygon, float).reshape(2, -1, 2)
        return cls(top, bottom[::-1])

    @classmethod
    def of_box(cls, box: np.ndarray) -> Self:
        """Of left, top, right and bottom."""
        return cls.of(box[[[0, 1], [2, 1], [2, 3], [0, 3]]])

    @property
    def polygon(self) -> np.ndarray:
        return np.concatenate([self.top, self.bottom[::-1]])

    @property
    def middle(self) -> np.ndarray:
        """(n, 2) points of the centre line."""
        return (self.top + self.bottom) / 2

    @cached_property
    def stations(self) -> np.ndarray:
        """(n,) each point's distance from the start, along the centre line."""
        return np.concatenate([[0], np.hypot(*np.diff(self.middle, axis=0).T).clip(1e-6).cumsum()])

    @property
    def length(self) -> float:
        return float(self.stations[-1])

    @cached_property
    def height(self) -> float:
        """The mean distance between the two sides."""
        return cv2.contourArea(self.polygon.astype(np.float32)) / self.length

    @property
    def area(self) -> float:
        return self.length * self.height

    @property
    def angle(self) -> float:
        """From its start to its end, in radians clockwise from the right."""
        x, y = self.middle[-1] - self.middle[0]
        return float(np.arctan2(y, x))

    @property
    def box(self) -> np.ndarray:
        """Left, top, right and bottom of the upright box around it."""
        return np.concatenate([self.polygon.min(0), self.polygon.max(0)])

    @property
    def is_convex_in_pieces(self) -> bool:
        """Whether it bends gently enough for its inner side to keep running forward."""
        corners = np.stack([self.top[:-1], self.top[1:], self.bottom[1:], self.bottom[:-1]], 1)
        x, y = (np.roll(corners, -1, 1) - corners).transpose(2, 0, 1)
        return bool((x * np.roll(y, -1, 1) > y * np.roll(x, -1, 1)).all())

    def points(self, size: tuple[int, ...] | None = None) -> Points:
        """The polygon for users: to a hundredth of a pixel, and inside an image of `size` (H, W) if that is given."""
        polygon = self.polygon if size is None else self.polygon.clip(0, size[::-1])
        return tuple((x, y) for x, y in polygon.round(2).tolist())

    def grown(self, beside: float, above: float) -> Self:
        """With a margin in pixels at both ends and on both sides. A negative one shrinks it."""
        inner = self.stations[(self.stations > max(0, -beside)) & (self.stations < self.length + min(0, beside))]
        ribbon = self.at(np.concatenate([[-beside], inner, [self.length + beside]]))
        down = (ribbon.bottom - ribbon.top) * above / max(self.height, 1e-6)
        return type(self)(ribbon.top - down, ribbon.bottom + down)

    def at(self, stations: np.ndarray) -> Self:
        """The same band with its points at other distances from the start. Past its ends it runs straight on."""
        pieces = np.searchsorted(self.stations[1:-1], stations)
        start, end = self.stations[pieces], self.stations[pieces + 1]
        shares = ((stations - start) / (end - start))[:, None]
        inside = shares.clip(0, 1)
        along_top, along_bottom = (side[pieces + 1] - side[pieces] for side in (self.top, self.bottom))
        beyond = (shares - inside) * (along_top + along_bottom) / 2
        return type(self)(
            self.top[pieces] + inside * along_top + beyond, self.bottom[pieces] + inside * along_bottom + beyond
        )

    def between(self, start: float, stop: float) -> Self:
        """The part from one distance from the start to another."""
        inner = self.stations[(self.stations > start + 1) & (self.stations < stop - 1)]
        return self.at(np.array([start, *inner, stop]))

    def turned_around(self) -> Self:
        """The same outline, read from its other end."""
        return type(self)(self.bottom[::-1], self.top[::-1])

    def mapped(self, scale: np.ndarray | float, offset: np.ndarray | float = 0.0) -> Self:
        """Each point times `scale`, plus `offset`."""
        return type(self)(self.top * scale + offset, self.bottom * scale + offset)


def fill(canvas: np.ndarray, polygon: np.ndarray, value: int = 1) -> np.ndarray:
    """Set the pixels of an (H, W) array that a (K, 2) polygon covers or touches."""
    corners = np.round((polygon - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    return cv2.fillPoly(canvas, [corners], value, shift=_SUBPIXEL_BITS)


def window_around(polygon: np.ndarray, size: tuple[int, ...], margin: float = 0) -> Window:
    """The rows and columns of an (H, W) image that the polygon's upright box reaches, with a margin."""
    (left, top), (right, bottom) = (
        corner.clip(0, size[1::-1]).astype(int).tolist()
        for corner in (np.floor(polygon.min(0) - margin), np.ceil(polygon.max(0) + margin))
    )
    return np.s_[top:bottom, left:right]


def whole_window(size: tuple[int, ...]) -> Window:
    """All of an (H, W) image."""
    return np.s_[0 : size[0], 0 : size[1]]


def size_of(window: Window) -> tuple[int, int]:
    """Its (H, W)."""
    return window[0].stop - window[0].start, window[1].stop - window[1].start


def box_of(window: Window) -> np.ndarray:
    """Its left, top, right and bottom."""
    return np.array([window[1].start, window[0].start, window[1].stop, window[0].stop])


def enclosing_window(windows: Iterable[Window]) -> Window:
    """The smallest that holds them all."""
    left, top, right, bottom = enclosing(np.array([*map(box_of, windows)])).tolist()
    return np.s_[top:bottom, left:right]


def common_part(first: Window, second: Window) -> tuple[Window, Window] | None:
    """What two windows of an image share, as a window of each; None if that is nothing.

    >>> common_part(np.s_[0:4, 0:4], np.s_[3:9, 1:2]) == (np.s_[3:4, 1:2], np.s_[0:1, 0:1])
    True
    """
    (top, bottom), (left, right) = (
        (max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True)
    )
    one, other = (np.s_[top - y.start : bottom - y.start, left - x.start : right - x.start] for y, x in (first, second))
    return (one, other) if top < bottom and left < right else None


def overlaps(outlines: Sequence[Ribbon]) -> Iterator[tuple[int, int, float]]:
    """Indices a < b of the outlines that may overlap, in order, each with the area that they share."""
    import shapely  # A command on word crops does without its import.

    shapes = shapely.make_valid(np.array([shapely.Polygon(outline.polygon) for outline in outlines], object))
    first, second = touching(np.array([outline.box for outline in outlines]).reshape(-1, 4)).T
    areas = shapely.area(shapely.intersection(shapes[first], shapes[second]))
    return zip(first.tolist(), second.tolist(), areas.tolist(), strict=True)
