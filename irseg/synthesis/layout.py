"""Random crops of lettering: spacing, weight, neighbouring text, perspective and margins."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from irseg.imaging.outlines import Ribbon
from irseg.synthesis.fonts import Glyph, load_font, rasterize

EM = 56
# A neighbouring glyph is text if the crop shows this much of it, and clutter if it shows less.
_VISIBLE = 0.65
# A crop that has to be much wider than its line gets wider margins, and not wider letters.
_MOST_STRETCH = 1.2


@dataclass(frozen=True)
class Layout:
    """A crop of lettering.

    Attributes:
        ink: (H, W) float32 coverage of every glyph, the neighbours' included.
        letters: (H, W) number of the glyph at or beside each pixel, from 1; the subject's come first, in order.
        visible: the share of each glyph's box that lies in the crop, by its number.
        em: the font's size in the crop's pixels.
        outline: of the subject, as `irseg.imaging.outlines` has it, if there is one. That of a bent line is its frame.
    """

    ink: np.ndarray
    letters: np.ndarray
    visible: np.ndarray
    em: float
    outline: np.ndarray | None = None

    @property
    def coverage(self) -> np.ndarray:
        """The ink of the glyphs that count as text."""
        return self.ink * (self.visible >= _VISIBLE)[self.letters]


@functools.lru_cache(maxsize=150_000)
def _glyph(font: Path, character: str) -> tuple[Glyph, float]:
    """The glyph with the pen at the origin of the baseline, and the pen's advance."""
    face = load_font(font, EM)
    return rasterize(character, face), face.getlength(character)


def bounds(glyphs: Sequence[Glyph]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of all the glyphs."""
    lefts, tops, rights, bottoms = zip(*(glyph.box for glyph in glyphs), strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def inked(glyphs: Sequence[Glyph]) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W) uint8 page over the `bounds` of at most 255 glyphs, and each pixel's glyph, numbered from 1."""
    left, top, right, bottom = bounds(glyphs)
    page, numbers = np.zeros((2, bottom - top, right - left), np.uint8)
    for number, glyph in enumerate(glyphs, 1):
        x0, y0, x1, y1 = glyph.moved(-left, -top).box
        numbers[y0:y1, x0:x1][glyph.ink > page[y0:y1, x0:x1]] = number
        np.maximum(page[y0:y1, x0:x1], glyph.ink, out=page[y0:y1, x0:x1])
    return page, numbers


def set_line(
    text: str, font: Path, random: np.random.Generator, scale: float = 1.0, stacked: bool = False
) -> list[Glyph]:
    """One glyph for each character but spaces, with random spacing, weight and sway.

    `stacked` transposes each glyph: the line is then the transpose of a vertical sign.
    """
    tracking = EM * (random.uniform(0.1, 0.7) if random.random() < 0.1 else random.normal(0, 0.04))
    embolden = int(random.integers(1, 3)) if random.random() < 0.15 else 0
    sway = random.normal(0, 0.25) if random.random() < 0.06 else 0.0
    initial = random.uniform(1.15, 1.4) if text.isupper() and random.random() < 0.08 else 1.0
    glyphs, pen = [], 0.0
    for place, character in enumerate(text):
        glyph, advance = _glyph(font, character)
        ink, zoom = glyph.ink, scale * (initial if place == 0 else 1.0)
        if embolden:
            ink = cv2.dilate(
                np.pad(ink, embolden), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * embolden + 1,) * 2)
            )
        if zoom != 1:
            ink = cv2.resize(ink, [max(1, round(zoom * n)) for n in ink.shape[::-1]], interpolation=cv2.INTER_AREA)
        if stacked:
            glyph, advance = Glyph(ink.T, 0, -ink.shape[1] // 2), (ink.shape[0] + 0.15 * EM) / zoom
        else:
            glyph = Glyph(ink, round(zoom * glyph.left), round(zoom * glyph.top))
        if character != " ":
            glyphs.append(glyph.moved(pen, sway * EM * (2 * (place + 0.5) / len(text) - 1) ** 2))
        pen += zoom * (advance + embolden + tracking * (3 if character == " " and tracking > 0 else 1))
    return glyphs


def beside(line: Sequence[Glyph], subject: Sequence[Glyph], side: str, gap: float, slide: float = 0.0) -> list[Glyph]:
    """`line` moved to one side of `subject`. Above and below it is centred, then slid to the right."""
    (left, top, right, bottom), own = bounds(subject), bounds(line)
    centered = (left + right - own[0] - own[2]) / 2 + slide
    shift = {
        "above": (centered, top - gap - own[3]),
        "below": (centered, bottom + gap - own[1]),
        "left": (left - gap - own[2], 0),
        "right": (right + gap - own[0], 0),
    }[side]
    return [glyph.moved(*shift) for glyph in line]


def neighbors(
    subject: Sequence[Glyph], new_line: Callable[[float], list[Glyph]], random: np.random.Generator
) -> list[Glyph]:
    """Other words around the subject. `new_line` sets one at a given scale."""
    glyphs = []
    for side in ("above", "below", "left", "right"):
        if random.random() < 0.2:
            if side in ("left", "right"):
                glyphs += beside(new_line(1.0), subject, side, EM * random.uniform(0.25, 0.5))
            else:
                line = new_line(1.0 if random.random() < 0.5 else random.uniform(0.45, 1.3))
                glyphs += beside(line, subject, side, EM * random.uniform(0.05, 0.35), EM * random.normal())
    return glyphs


def bent(line: Sequence[Glyph], random: np.random.Generator) -> list[Glyph]:
    """The line on an arc, upward or downward."""
    left, _, right, _ = bounds(line)
    radius = random.choice([-1, 1]) * max(1.6 * EM, (right - left) / random.uniform(0.5, 2.3))
    return [_on_arc(glyph, (left + right) / 2, radius) for glyph in line]


def _on_arc(glyph: Glyph, middle: float, radius: float) -> Glyph:
    """Turned and moved onto a circle that touches the line at x = `middle`."""
    (height, width), side = glyph.ink.shape, math.ceil(math.hypot(*glyph.ink.shape))
    angle, distance = (glyph.left + width / 2 - middle) / radius, radius - (glyph.top + height / 2 + 0.3 * EM)
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -math.degrees(angle), 1)
    turn[:, 2] += (side - width) / 2, (side - height) / 2
    ink = cv2.warpAffine(glyph.ink, turn, (side, side))
    left, top, width, height = cv2.boundingRect(ink) if ink.any() else (0, 0, 1, 1)
    x, y = distance * math.sin(angle) - side / 2, radius - distance * math.cos(angle) - side / 2
    return Glyph(ink[top : top + height, left : left + width], round(x + left), round(y + top))


def _camera(box: tuple[int, int, int, int], random: np.random.Generator) -> np.ndarray:
    """A homography about the box's centre."""
    oblique = random.random() < 0.3
    length = max(box[2] - box[0], 2 * EM)
    angle = random.normal(0, min(0.14, 0.45 * EM / length) if oblique else 0.01)
    stretch = math.exp(random.normal(-0.05, 0.2))
    shear = random.normal(0, 0.14 if oblique else 0.02)
    keystone = random.uniform(-0.3, 0.3) / length if oblique else 0.0
    turn = math.cos(angle), math.sin(angle)
    view = np.array([[stretch * turn[0], shear - 0.5 * turn[1], 0], [turn[1], turn[0], 0], [keystone, 0, 1]])
    return view @ np.array([[1, 0, -(box[0] + box[2]) / 2], [0, 1, -(box[1] + box[3]) / 2], [0, 0, 1]])


def _margins(random: np.random.Generator, looseness: float) -> np.ndarray:
    """Left, top, right and bottom, as shares of the subject's height."""
    kind = random.random()
    low, high = (-0.02, 0.05) if kind < 0.35 else (0.0, 0.2) if kind < 0.7 else (0.03, 0.5)
    return random.uniform(low, high, 4) + looseness * random.random(4)


def photograph(
    subject: Sequence[Glyph],
    others: Sequence[Glyph],
    size_for: Callable[[float], tuple[int, int]],
    random: np.random.Generator,
    looseness: float = 0.0,
    tilt: float = 0.0,
    may_widen: bool = False,
) -> Layout:
    """View the glyphs from a random direction, and crop around the subject.

    Args:
        size_for: gives the crop's (H, W) for its natural ratio of width to height.
        looseness: the most margin to add, as a share of the subject's height.
        tilt: of the line, in radians. Its letters turn with it, or stay upright as on a sign seen from the side.
        may_widen: whether the margins may grow to fill the crop's shape.
    """
    glyphs = [*subject, *others][:255]
    (left, top, _, _), (page, numbers) = bounds(glyphs), inked(glyphs)

    camera = _camera(bounds(subject), random)
    if tilt:
        lean = tilt * (random.random() < 0.5)
        camera = (
            np.array([[math.cos(tilt), -math.sin(lean), 0], [math.sin(tilt), math.cos(lean), 0], [0, 0, 1]]) @ camera
        )
    corners: np.ndarray = np.array([glyph.box for glyph in glyphs], float)[:, [[0, 1], [2, 1], [0, 3], [2, 3]]]
    corners = cv2.perspectiveTransform(corners, camera)
    lows, highs = corners.min(1), corners.max(1)
    low, high = lows[: len(subject)].min(0), highs[: len(subject)].max(0)
    margins = _margins(random, looseness) * max(high[1] - low[1], 0.4 * EM)
    low, high = low - margins[:2], np.maximum(high + margins[2:], low + 4)
    height, width = size_for((high[0] - low[0]) / (high[1] - low[1]))
    if may_widen and (spare := (high[1] - low[1]) * width / height / _MOST_STRETCH - (high[0] - low[0])) > 0:
        share = random.uniform(0.2, 0.8)
        low[0], high[0] = low[0] - share * spare, high[0] + (1 - share) * spare
    inside = (np.minimum(highs, high) - np.maximum(lows, low)).clip(0).prod(1) / (highs - lows).prod(1)

    zoom = np.array([width, height]) / (high - low)
    crop = np.array([[zoom[0], 0, -low[0] * zoom[0] - 0.5], [0, zoom[1], -low[1] * zoom[1] - 0.5], [0, 0, 1]])
    warp = crop @ camera @ np.array([[1, 0, left + 0.5], [0, 1, top + 0.5], [0, 0, 1]])
    coverage: np.ndarray = np.pad(page, 4).astype(np.float32) / 255
    if zoom.min() < 0.7:
        coverage = cv2.GaussianBlur(coverage, (0, 0), 0.3 / zoom.min())
    ink = cv2.warpPerspective(coverage, warp @ np.array([[1, 0, -4], [0, 1, -4], [0, 0, 1]]), (width, height))
    letters = cv2.warpPerspective(numbers, warp, (width, height), flags=cv2.INTER_NEAREST)
    letters = np.where(letters > 0, letters, cv2.dilate(letters, np.ones((3, 3), np.uint8)))
    outline = cv2.perspectiveTransform(Ribbon.of_box(np.array(bounds(subject))).polygon[None], crop @ camera)[0] + 0.5
    return Layout(ink, letters, np.concatenate([[0], inside]), EM * zoom[1], outline)
