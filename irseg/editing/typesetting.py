"""Sets new text as the old one was set: on its line, at its size, with its spacing and weight."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from pathlib import Path

import cv2
import numpy as np

from irseg.editing.font_library import letter_of, slant_of
from irseg.editing.lettering import Lettering
from irseg.editing.room import Room
from irseg.editing.shapes import signed_distance, stroke_width
from irseg.errors import require
from irseg.imaging.resampling import resample
from irseg.optim import cauchy_weights
from irseg.synthesis.font_inventory import lacking
from irseg.synthesis.fonts import face_for, needs_shaping, rasterize

_MEASURING_EM, _SETTING_EM = 64, 96
_LEAST_LIKENESS = 0.7
# OpenCV warps no wider page.
_LARGEST_PAGE, _WIDEST_PAGE = 12_000_000, 30_000
# Longer text is first set tighter, then narrower down to this share, and only then smaller.
_NARROWEST = 0.7


@dataclass(frozen=True)
class Page:
    """A line of ink, and the (3, 3) map from its pixels to upright ems with the baseline at y = 0."""

    ink: np.ndarray
    to_ems: np.ndarray

    @staticmethod
    @lru_cache(maxsize=2)
    def of(text: str, font: Path, em: int, tracking: float = 0.0) -> "Page":
        face, spaced = face_for(text, font, em), "" if needs_shaping(text) else text
        # The length of a pair, less the second's own, holds their kerning.
        steps = (face.getlength(first + second) - face.getlength(second) for first, second in pairwise(spaced))
        pens = [*accumulate((step + tracking * em for step in steps), initial=0.0)] if spaced else []
        line, margin = rasterize(text, face, pens), em // 6 + 1
        require(bool(line.ink.any()), f"the font {font.name} draws nothing for {text!r}")
        unslant = np.array([[1, slant_of(font), 0], [0, 1, 0], [0, 0, em]]) / em
        shift = np.array([[1, 0, 0.5 + line.left - margin], [0, 1, 0.5 + line.top - margin], [0, 0, 1]])
        return Page(np.pad(line.ink, margin) / np.float32(255), unslant @ shift)

    @cached_property
    def outline(self) -> np.ndarray:
        """(N, 2) corners of the ink's convex hull, in ems."""
        is_ink = (self.ink > 0.5 * self.ink.max()).view(np.uint8)
        points = np.concatenate(cv2.findContours(is_ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
        corners = cv2.convexHull(points).reshape(-1, 1, 2) + np.array([[-0.5, -0.5], [0.5, 0.5]])
        return _mapped(corners.reshape(-1, 2), self.to_ems)


def _mapped(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points[None].astype(float), homography)[0]


@dataclass(frozen=True)
class Style:
    """How a font has to be set to look like a `Lettering`.

    Attributes:
        to_image: the (3, 3) map from ems, with x = 0 at the old text's middle, to the mask's pixels.
        tracking: extra space between letters, and `weight` how far their outlines move outward, both in ems.
        stroke: the width of the strokes then, in ems.
        squeeze, scale: the share of its width, and then of its size, that is left so that a new text fits.
    """

    font: Path
    to_image: np.ndarray
    size: float
    tracking: float
    weight: float
    stroke: float
    squeeze: float = 1.0
    scale: float = 1.0

    @staticmethod
    def of(lettering: Lettering, font: Path) -> "Style":
        # A font for another script has no letters to compare with, and is given the usual proportions.
        is_compared = lettering.is_read and not lacking(font, lettering.text)
        own = [letter_of(font, character) for character in lettering.letters]
        heights = np.array([(letter.top, letter.bottom) if is_compared else (-0.75, 0.03) for letter in own])
        page = Page.of(lettering.text if is_compared else "Hno", font, _MEASURING_EM)
        stroke, boxes = stroke_width(page.ink) / _MEASURING_EM, lettering.boxes
        left, right = boxes[:, 0].min(), boxes[:, 2].max()
        along = (boxes[:, 0] + boxes[:, 2] - left - right) / (right - left)
        stretch, weight = 1.0, 0.0
        for _ in range(3):
            base, rise, size, growth = _line_through(boxes[:, [1, 3]], heights + np.array([-weight, weight]), along)
            if is_compared:
                widths = np.array([letter.width + 2 * weight for letter in own])
                stretch = float(np.clip((boxes[:, 2] - boxes[:, 0]).sum() / (size * widths.sum()), 0.5, 2))
            # Most strokes are upright, so they are stretched too.
            weight = float(np.clip((lettering.stroke / (size * stretch**0.6) - stroke) / 2, -0.25 * stroke, 0.05))
        tracking, span = 0.0, (right - left) / (size * stretch)
        if is_compared and len(lettering.text) > 1:
            natural = np.ptp(page.outline[:, 0]) + 2 * weight
            tracking = float(np.clip((span - natural) / (len(lettering.text) - 1), -0.06, 1.5))
        # Letters that were drawn to touch would otherwise run into each other.
        tracking = max(tracking, 2 * weight - 0.05)
        corners = [(side, up) for side in (-1, 1) for up in (-1, 0)]
        ems = np.array([(side * span / 2, up) for side, up in corners], np.float32)
        plane = [(right if s > 0 else left, base + s * rise + up * (size + s * growth)) for s, up in corners]
        to_plane = cv2.getPerspectiveTransform(ems, np.array(plane, np.float32) - 0.5)
        return Style(font, lettering.to_image @ to_plane, size, tracking, weight, stroke + 2 * weight)

    @property
    def em(self) -> np.ndarray:
        """The width and the height of an em in the middle of the old text, in the mask's pixels."""
        start, right, down = _mapped(np.array([[0, -0.3], [0.1, -0.3], [0, -0.2]]), self.to_image)
        (a, b), (c, d) = 10 * (right - start), 10 * (down - start)
        return np.array([np.hypot(a, b), abs(a * d - b * c) / np.hypot(a, b)])

    def scaled(self, across: float, down: float) -> "Style":
        """With a wider and a higher em."""
        return replace(self, to_image=self.to_image @ np.diag([across, down, 1]), size=down * self.size)

    def tightened(self, text: str, room: Room) -> "Style":
        """As tight, narrow and small as it has to be for a text to fit."""
        style, page = self, self._page(text)
        if self.tracking > 0.04 + 2 * self.weight and len(text) > 1:
            excess = np.ptp(page.outline[:, 0]) * (1 - np.prod(self._fitted(page, room)[1:]))
            style = replace(self, tracking=max(self.tracking - excess / (len(text) - 1), 0.04 + 2 * self.weight))
        _, squeeze, scale = style._fitted(style._page(text), room)
        return replace(style, squeeze=squeeze, scale=scale)

    def _page(self, text: str) -> Page:
        length = (1 + self.tracking) * len(text)
        em = min(max(1.25 * self.size, _SETTING_EM), (_LARGEST_PAGE / length) ** 0.5, _WIDEST_PAGE / 1.5 / length)
        return Page.of(text, self.font, int(em), self.tracking)

    def set(self, text: str, room: Room, size: tuple[int, ...]) -> np.ndarray:
        """The signed distance of a text on an (H, W) plane, in the old text's place and inside the room."""
        page = self._page(text)
        to_image, squeeze, scale = self._fitted(page, room)
        share, em = squeeze * scale, 1 / page.to_ems[1, 1]
        # Text that had to shrink is set a little bolder, as it still has to show through the same blur.
        weight = self.weight + min(0.015, 0.25 * (1 - share) * max(0, 0.14 - self.stroke))
        warp = to_image @ page.to_ems
        ends = _mapped(np.array([[0, 0], [0, 1.0]]) + np.array(page.ink.shape[::-1]) / 2, warp)
        zoom = float(np.linalg.norm(ends[1] - ends[0]))
        distance = (signed_distance(page.ink > 0.5) + float(weight * em)) * zoom
        # Beyond the page there is only the distance to its edge, which is far enough from the ink.
        return cv2.warpPerspective(distance, warp, size[::-1], borderValue=(-float(max(size)),))

    def aligned(self, text: str, ink: np.ndarray) -> tuple["Style", float]:
        """The style after moving the old `text` onto its (H, W) float32 `ink`, and the correlation that it reaches."""
        page = Page.of(text, self.font, _MEASURING_EM, self.tracking)
        outline, zoom = page.outline[:, 0], min(1.0, _MEASURING_EM / 2 / self.size)
        size = [max(4, round(zoom * side)) for side in ink.shape]
        across, down = size[1] / ink.shape[1], size[0] / ink.shape[0]
        to_small = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
        centering = np.array([[1, 0, -(outline.min() + outline.max()) / 2], [0, 1, 0], [0, 0, 1]])
        bold = (signed_distance(page.ink > 0.5) + float(self.weight * _MEASURING_EM)).clip(-1, 1) / 2 + 0.5
        drawn = cv2.warpPerspective(bold, to_small @ self.to_image @ centering @ page.to_ems, size[::-1])
        seen, move = resample(ink, tuple(size)), np.eye(2, 3, dtype=np.float32)
        everywhere = np.ones(seen.shape, np.uint8)
        try:
            likeness, _ = cv2.findTransformECC(drawn, seen, move, cv2.MOTION_AFFINE, (3, 12, 1e-3), everywhere, 3)
        except cv2.error:  # They are too unlike to converge.
            return self, 0.0
        if likeness < _LEAST_LIKENESS or np.abs(move[:, :2] - np.eye(2)).max() > 0.15:
            return self, min(likeness, _LEAST_LIKENESS)
        return replace(self, to_image=np.linalg.inv(to_small) @ [*move, [0, 0, 1]] @ to_small @ self.to_image), likeness

    def _fitted(self, page: Page, room: Room) -> tuple[np.ndarray, float, float]:
        """The map from the page's ems to the image that makes it fit, with its squeeze and its scale."""
        outline, box = page.outline, room.box
        middle, squeeze, scale = (outline[:, 0].min() + outline[:, 0].max()) / 2, self.squeeze, self.scale
        # Perspective is not followed far past the old text, where it would run to infinity.
        if (reach := abs(self.to_image[2, 0] / self.to_image[2, 2]) * np.ptp(outline[:, 0]) / 2) > 0.4:
            scale = min(scale, 0.4 / reach)
        while True:
            # Smaller text keeps the height of its middle, a third of an em above the baseline.
            across = scale * squeeze
            to_image = self.to_image @ [[across, 0, -across * middle], [0, scale, (scale - 1) / 3], [0, 0, 1]]
            points = _mapped(outline, to_image) + 0.5
            bulge = scale * self.weight * self.size
            low, high = points.min(0) - bulge, points.max(0) + bulge
            wide, tall = (high - low) / (box[2:] - box[:2])
            if max(wide, tall) <= 1.005:
                break
            if tall > 1.005 or squeeze <= _NARROWEST:
                scale /= max(tall, wide if squeeze <= _NARROWEST else 1)
            else:
                squeeze = max(squeeze / wide, _NARROWEST)
        # It moves along its own line, which may rise.
        ends = _mapped(outline[[outline[:, 0].argmin(), outline[:, 0].argmax()]] * [1, 0], to_image)
        along = 0 if room.anchor is None else room.anchor - (high if room.ends else low)[0]
        along += max(box[0] - low[0] - along, 0) + min(box[2] - high[0] - along, 0)
        down = along * (ends[1, 1] - ends[0, 1]) / max(ends[1, 0] - ends[0, 0], 1)
        down += max(box[1] - low[1] - down, 0) + min(box[3] - high[1] - down, 0)
        return np.array([[1, 0, along], [0, 1, down], [0, 0, 1]]) @ to_image, squeeze, scale


def _line_through(edges: np.ndarray, heights: np.ndarray, along: np.ndarray) -> np.ndarray:
    """The baseline, its rise, the em and its growth from the middle to one end, from N letters' tops and bottoms.

    `edges` are (N, 2) in pixels, `heights` the same in ems, and `along` runs from −1 to 1 over the line.
    """
    along = np.repeat(along, 2)
    design, weights = np.stack([np.ones_like(along), along, heights.ravel(), heights.ravel() * along], 1), 1 + 0 * along
    unit, doubts = np.ptp(edges), np.diag([1e-6, 0.3, 1e-6, 0.12])
    for _ in range(5):
        line = np.linalg.solve(design.T * weights @ design + doubts, design.T * weights @ edges.ravel())
        # A misread letter, such as a capital for a small one, is an outlier.
        weights = cauchy_weights((design @ line - edges.ravel()) ** 2, 0.05 * unit)
    line[2] = np.clip(line[2], 0.5 * unit, 2.6 * unit)
    line[3] = np.clip(line[3], -0.3 * line[2], 0.3 * line[2])
    return line
