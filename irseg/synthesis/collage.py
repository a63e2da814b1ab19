"""Flat pictures, pasted in perspective onto a labelled photo."""

import math

import cv2
import numpy as np

from irseg.data.photos import UNREADABLE, LabelledPhoto
from irseg.imaging.outlines import Ribbon, fill, window_around

_PLACES_TRIED = 6
_LEAST_HEIGHT = 5.5
_STROKE_COVERAGE = 0.45


class Collage:
    """A labelled photo, onto which flat pictures are pasted where they cover none of its words."""

    def __init__(self, backdrop: LabelledPhoto) -> None:
        size = backdrop.pixels.shape[:2]
        self.pixels = backdrop.pixels.copy()
        self.polygons, self.texts = list(backdrop.outlines), list(backdrop.texts)
        self.mask = np.zeros(size, bool) if backdrop.mask is None else backdrop.mask.copy()
        self.ignored = np.zeros(size, bool) if backdrop.ignored is None else backdrop.ignored.copy()
        self.pasted = np.zeros(size, bool)
        self._taken = self.mask.astype(np.uint8)
        for polygon in self.polygons:
            fill(self._taken, polygon)

    def place(
        self, size: tuple[int, ...], view: np.ndarray, may_jut: bool, random: np.random.Generator
    ) -> np.ndarray | None:
        """The homography `view` of an (H, W) picture, moved to a free place, if one is found."""
        corners = projected(Ribbon.of_box(np.array([0, 0, size[1], size[0]])).polygon, view)
        extent = np.ptp(corners, axis=0)
        overhang = 0.3 * extent * may_jut
        for _ in range(_PLACES_TRIED):
            shift = random.random(2) * (self.pixels.shape[1::-1] - extent + 2 * overhang) - overhang - corners.min(0)
            rows, columns = window = window_around(corners + shift, self.pixels.shape)
            if self._taken[window].size:
                covered = fill(np.zeros_like(self._taken[window]), corners + shift - [columns.start, rows.start])
                if not (covered & self._taken[window]).any():
                    self._taken[window] |= covered
                    return moved(*shift) @ view
        return None

    def window(self, size: tuple[int, ...], warp: np.ndarray) -> tuple[slice, slice]:
        """Where an (H, W) picture comes to lie."""
        return window_around(
            projected(Ribbon.of_box(np.array([0, 0, size[1], size[0]])).polygon, warp), self.pixels.shape
        )

    def paste(
        self, color: np.ndarray, alpha: np.ndarray, ink: np.ndarray | None, warp: np.ndarray, blur: float = 0.0
    ) -> None:
        """Paste (H, W, 3) colours in [0, 1] by their (H, W) opacity. `ink` is their strokes' coverage, if known."""
        rows, columns = window = self.window(alpha.shape, warp)
        size = columns.stop - columns.start, rows.stop - rows.start
        warp = moved(-columns.start - 0.5, -rows.start - 0.5) @ warp @ moved(0.5, 0.5)
        layer = cv2.warpPerspective(cv2.merge([*(plane * alpha for plane in cv2.split(color)), alpha]), warp, size)
        *planes, opacity = cv2.split(cv2.GaussianBlur(layer, (0, 0), blur) if blur else layer)
        behind = cv2.split(self.pixels[window])
        mixed = cv2.merge([255 * plane + (1 - opacity) * old + 0.5 for plane, old in zip(planes, behind, strict=True)])
        self.pixels[window] = mixed.clip(0, 255)
        if ink is None:
            self.ignored[window] |= opacity > 0.9
        else:
            self.mask[window] |= cv2.warpPerspective(ink, warp, size) > _STROKE_COVERAGE
        self.pasted[window] |= opacity > 0.1

    def add_word(self, outline: Ribbon, text: str, warp: np.ndarray) -> Ribbon:
        """Label a word of a pasted picture. Returns its outline in the photo."""
        pasted = Ribbon.of(projected(outline.polygon, warp))
        self.polygons.append(pasted.polygon)
        self.texts.append(text if pasted.height >= _LEAST_HEIGHT else UNREADABLE)
        return pasted

    def photo(self) -> LabelledPhoto:
        return LabelledPhoto.from_polygons(self.pixels, self.polygons, self.texts, self.mask, self.ignored)


def projected(points: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """(K, 2) points under a homography."""
    return cv2.perspectiveTransform(points[None].astype(float), warp)[0]


def moved(right: float, down: float) -> np.ndarray:
    """The homography of a shift."""
    return np.array([[1, 0, right], [0, 1, down], [0, 0, 1]])


def random_view(
    size: tuple[int, ...], random: np.random.Generator, any_pose: bool, obliqueness: float = 1.0
) -> np.ndarray:
    """A homography that shows an (H, W) plane from some direction, with its centre at the origin."""
    kind = random.random() if any_pose else 1.0
    angle = random.normal(0, 0.3 if kind < 0.45 else 0.03)
    if kind < 0.25:
        angle = random.uniform(-math.pi, math.pi) if kind < 0.18 else random.integers(1, 4) * math.pi / 2
    slant = obliqueness * (1.0 if any_pose else 0.3) * (random.random() < 0.45)
    squeeze, tilt = math.exp(random.normal(0, 0.1) - 0.35 * slant * abs(random.normal())), slant * random.normal(0, 0.2)
    keystone = slant * random.uniform(-1, 1, 2) * [0.55, 0.2] / max(size[:2])
    # Seen from the side, a sign's lines tilt while its verticals stay upright.
    side = np.array([[squeeze, random.normal(0, 0.02 + 0.07 * slant), 0], [squeeze * tilt, 1, 0], [*keystone, 1]])
    turn = np.array([[math.cos(angle), -math.sin(angle), 0], [math.sin(angle), math.cos(angle), 0], [0, 0, 1]])
    return turn @ side @ moved(-size[1] / 2, -size[0] / 2)
