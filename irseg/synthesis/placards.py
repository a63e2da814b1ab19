"""Random blocks of lettering, flat or bent, with the outline of each word."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from irseg.imaging.outlines import Ribbon
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.fonts import built_in_fonts
from irseg.synthesis.layout import EM, Glyph, Layout, beside, bounds, inked, set_line
from irseg.synthesis.patterns import log_uniform
from irseg.synthesis.texts import Texts, random_string

_MOST_GLYPHS = 240
# 0 stands for any digit, and A for a word.
_FORMS = (
    *("0.00", "00.0", "$0.00", "00%", "00:00", "-0.0", "000-0000", "00/00", "0,000", "#00", "No.0", "0", "00"),
    *("(A)", "A,", "A.", "A:", "A!", "A?", "A's", "A-A", "A.com", "A&A", "&"),
)
# Arrows, shapes and dingbats of DejaVu Sans. Signs are full of them, and they are no text.
_SYMBOLS = "".join(map(chr, [*range(0x2190, 0x21FF), *range(0x25A0, 0x25C9), *range(0x2600, 0x2630)]))
_SYMBOLS += "".join(map(chr, [*range(0x2639, 0x2668), *range(0x2729, 0x274B), *range(0x2798, 0x27AF)]))
_POINTS_ON_A_SIDE = 9


@dataclass(frozen=True)
class Placard:
    """Lettering in a rectangle.

    Attributes:
        layout: all its ink, symbols and rules included.
        coverage: (H, W) the ink of its words alone.
    """

    layout: Layout
    coverage: np.ndarray
    outlines: list[Ribbon]
    texts: list[str]


@dataclass(frozen=True)
class _Word:
    """A symbol has no text."""

    glyphs: list[Glyph]
    text: str


class Placards:
    """Draws signs of a few lines, paragraphs, tables of single characters, and columns of stacked letters."""

    def __init__(self, fonts: FontSet, texts: Texts) -> None:
        self.fonts = fonts
        self.texts = texts

    def draw(
        self, random: np.random.Generator, em: float, longest: float, any_pose: bool, most_letters: float | None = None
    ) -> Placard:
        """A placard in a font of `em` pixels, or smaller if it would be over `longest` pixels long.

        Args:
            most_letters: of a line; None takes as many as fit.
        """
        script = self.fonts.draw_script(random)
        kind, most_letters = random.random(), most_letters or 1.6 * longest / em
        is_table, is_stacked = kind < 0.06, any_pose and 0.06 <= kind < 0.085
        words = self._table(random, script) if is_table else self._lines(random, script, most_letters, is_stacked)
        placard = _flat(words, em, longest, is_table and random.random() < 0.7, random)
        if random.random() < 0.05:
            # Or a plate would be enough to tell text.
            return Placard(replace(placard.layout, ink=0 * placard.coverage), 0 * placard.coverage, [], [])
        if is_stacked:
            return _transposed(placard)
        return _bent(placard, random) if any_pose and kind > 0.85 else placard

    def _lines(self, random: np.random.Generator, script: str, most_letters: float, is_stacked: bool) -> list[_Word]:
        font, most_words = self.fonts.draw(random, script), int(random.integers(2, 7))
        is_paragraph = most_letters > 30 and random.random() < 0.15
        count = random.integers(3, 10) if is_paragraph else 1 if random.random() < 0.4 else random.integers(1, 5)
        words: list[_Word] = []
        for _ in range(1 if is_stacked else count):
            length = 1 if is_stacked else 5 if is_paragraph else int(random.integers(1, most_words + 1))
            texts = self._texts(random, script, length, most_letters)
            above = [glyph for word in words for glyph in word.glyphs]
            if len(above) + sum(map(len, texts)) > _MOST_GLYPHS:
                break
            is_alike = is_paragraph or not words or random.random() < 0.55
            own_font = font if is_alike else self.fonts.draw(random, script)
            scale = 1.0 if is_alike else log_uniform(random, 0.35, 1.4)
            glyphs = set_line(" ".join(texts), own_font, random, scale, is_stacked)
            if above:
                gap = EM * log_uniform(random, 0.04, 0.6) * min(scale, 1)
                glyphs = beside(glyphs, above, "below", gap, EM * random.normal(0, 0.7))
            ends = np.cumsum([len(text) for text in texts])
            words += [_Word(glyphs[end - len(text) : end], text) for text, end in zip(texts, ends, strict=True)]
        if random.random() < 0.25:
            size, side = log_uniform(random, 0.7, 2.5), ("left", "right", "above", "below")[random.integers(4)]
            symbols = set_line(
                random_string(random, _SYMBOLS, random.geometric(0.7)), built_in_fonts()[0], random, size
            )
            lettering = [glyph for word in words for glyph in word.glyphs]
            words.append(_Word(beside(symbols[:8], lettering, side, EM * random.uniform(0.15, 0.7)), ""))
        return words

    def _texts(self, random: np.random.Generator, script: str, count: int, most_letters: float) -> list[str]:
        texts = []
        for _ in range(count):
            if random.random() < 0.15:
                form = _FORMS[random.integers(len(_FORMS))]
                parts = (
                    self.texts.word(random) if c == "A" else str(random.integers(10)) if c == "0" else c for c in form
                )
                texts.append("".join(parts))
            else:
                texts.append(self.texts.word(random) if script == "latin" else self.texts.phrase(random, script))
        # The words of one line mostly share their case.
        style = (str.upper, str.lower, str.capitalize, str)[random.integers(4)] if script == "latin" else str
        fitting = int(np.searchsorted(np.cumsum([len(text) + 1 for text in texts]), most_letters))
        return [style(text[: max(1, int(most_letters))]) for text in texts[: max(1, fitting)]]

    def _table(self, random: np.random.Generator, script: str) -> list[_Word]:
        font, length = self.fonts.draw(random, script), random.geometric(0.7)
        is_numeric, step = (
            random.random() < 0.6,
            EM * (random.uniform([0.9, 0.3], [3, 2]) + np.array([0.7 * length, 1])),
        )
        words = []
        for cell in np.ndindex(*random.integers(1, 5, 2)):
            text = random_string(random, "0123456789", length) if is_numeric else self.texts.phrase(random, script)
            if text := text.replace(" ", "")[: min(length, 8)]:
                words.append(_Word([glyph.moved(*(step * cell)) for glyph in set_line(text, font, random)], text))
        return words


def _flat(words: list[_Word], em: float, longest: float, is_ruled: bool, random: np.random.Generator) -> Placard:
    glyphs = [glyph for word in words for glyph in word.glyphs]
    page, numbers = inked(glyphs)
    left, top, right, bottom = margins = (EM * random.uniform(0.3, 1, 4) * log_uniform(random, 0.2, 1.6)).astype(int)
    page, numbers = (np.pad(plane, [(top, bottom), (left, right)]) for plane in (page, numbers))
    size = np.maximum(4, np.array(page.shape[::-1]) * min(em / EM, longest / max(page.shape))).round().astype(int)
    zoom = size / page.shape[::-1]
    method = cv2.INTER_AREA if zoom.max() < 1 else cv2.INTER_CUBIC
    ink = cv2.resize(page.astype(np.float32) / 255, size.tolist(), interpolation=method)
    # An enlarged glyph gets its sharp edge back.
    ink = (0.5 + np.float32(max(1, 0.8 * zoom[1])) * (ink - 0.5)).clip(0, 1)
    letters = cv2.resize(cv2.dilate(numbers, np.ones((7, 7), np.uint8)), size.tolist(), interpolation=cv2.INTER_NEAREST)
    origin = margins[:2] - bounds(glyphs)[:2]
    outlines = [Ribbon.of_box(np.array(bounds(word.glyphs))).mapped(zoom, zoom * origin) for word in words if word.text]
    coverage = ink * (letters <= sum(len(word.glyphs) for word in words if word.text))
    if is_ruled:
        ink = np.maximum(ink, _rules(ink, max(1, round(em * random.uniform(0.02, 0.1)))))
    layout = Layout(ink, letters, np.ones(1 + len(glyphs)), EM * zoom[1])
    return Placard(layout, coverage, outlines, [word.text for word in words if word.text])


def _rules(ink: np.ndarray, pen: int) -> np.ndarray:
    """Lines through the middle of a table's wide gaps."""
    rules = np.zeros_like(ink)
    for plane, profile in ((rules, ink.any(1)), (rules.T, ink.any(0))):
        edges = np.flatnonzero(np.diff(profile, prepend=True, append=True)).reshape(-1, 2)
        gaps = edges[:, 1] - edges[:, 0]
        for middle in edges[gaps > max(pen + 2, 0.6 * gaps.max(initial=0))].sum(1) // 2:
            plane[middle : middle + pen] = 1
    return rules


def _transposed(placard: Placard) -> Placard:
    """Stacked letters are read downward, so the top of their outline is on the right."""
    layout = replace(placard.layout, ink=placard.layout.ink.T.copy(), letters=placard.layout.letters.T.copy())
    outlines = [Ribbon(outline.bottom[:, ::-1], outline.top[:, ::-1]) for outline in placard.outlines]
    return Placard(layout, placard.coverage.T.copy(), outlines, placard.texts)


def _bent(placard: Placard, random: np.random.Generator) -> Placard:
    """Along an arc, or on a wave."""
    height, width = placard.coverage.shape
    center = np.array([width, height]) / 2
    radius = random.choice([-1, 1]) * max(0.9 * height, width / random.uniform(0.5, 3.2))
    is_arc, phase = random.random() < 0.8, random.uniform(0, 2 * math.pi)
    period = max(4 * placard.layout.em, width * random.uniform(0.6, 1.6))

    def wave(x: np.ndarray) -> np.ndarray:
        return 0.07 * period * np.sin(2 * math.pi * x / period + phase)

    def bend(points: np.ndarray) -> np.ndarray:
        x, y = (points - center).T
        arc = (radius - y) * np.sin(x / radius), radius - (radius - y) * np.cos(x / radius)
        return np.stack(arc if is_arc else (x, y + wave(x)), 1)

    def follow(outline: Ribbon, shift: np.ndarray | float = 0.0) -> Ribbon:
        fine = outline.at(np.linspace(0, outline.length, _POINTS_ON_A_SIDE))
        return Ribbon(bend(fine.top) - shift, bend(fine.bottom) - shift)

    low, high = np.split(follow(Ribbon.of_box(np.array([0, 0, width, height]))).box, 2)
    x, y = np.meshgrid(*(np.arange(a + 0.5, b, dtype=np.float32) for a, b in zip(low, high, strict=True)))
    if is_arc:
        side = np.sign(radius)
        x, y = radius * np.arctan2(side * x, side * (radius - y)), radius - side * np.hypot(x, radius - y)
    x, y = (x + center[0] - 0.5).astype(np.float32), (y - (not is_arc) * wave(x) + center[1] - 0.5).astype(np.float32)
    ink, coverage = (cv2.remap(plane, x, y, cv2.INTER_LINEAR) for plane in (placard.layout.ink, placard.coverage))
    layout = replace(placard.layout, ink=ink, letters=cv2.remap(placard.layout.letters, x, y, cv2.INTER_NEAREST))
    return Placard(layout, coverage, [follow(outline, low) for outline in placard.outlines], placard.texts)
