"""Chooses the font and the size of new text. Words that looked alike get the same."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from irseg.editing.analysis import Analysis
from irseg.editing.font_library import first_that_sets, has_lower_case
from irseg.editing.font_ranking import ranked_fonts, specimens_of
from irseg.editing.typesetting import Style
from irseg.synthesis.font_inventory import lacking

_FONTS_TRIED = 3
# Words look alike up to these differences: in slant, in the ratio of their strokes, and in how much worse one font
# suits both than its own suits each. The last is less for words of other colours.
_SLANT, _STROKE_RATIO, _REGRETS, _SAME_COLOR = 0.15, 1.4, (0.015, 0.04), 0.2
# Measures within these ratios were the same: two ems, and two stretches. Ems within the last shrink together.
_SAME_SIZE, _SAME_STRETCH, _NEAR_SIZE = 1.1, 1.2, 1.35


def styles_for(words: Sequence[Analysis], texts: Sequence[str], font: Path | None) -> list[Style]:
    """For each word of an image and its new text: the font as it has to be set or, for None, the nearest one."""
    groups: list[list[int]] = []
    alone = {word: _ranking([word])[1] for word in words} if len(words) > 1 else {}
    for number, word in enumerate(words):
        group = next((group for group in groups if _look_alike(words[group[0]], word, alone)), None)
        if group is None:
            groups.append(group := [])
        group.append(number)
    styles: dict[int, Style] = {}
    for group in groups:
        alike, own = [words[number] for number in group], [texts[number] for number in group]
        chosen = _nearest_font(alike, "".join(own)) if font is None else first_that_sets([font], "".join(own))
        styles |= dict(zip(group, _in_unison(alike, own, chosen), strict=True))
    return [styles[number] for number in range(len(words))]


def _ranking(words: Sequence[Analysis]) -> tuple[list[Path], float]:
    return ranked_fonts([word.line.lettering for word in words], specimens_of(words[0].site.library.fonts))


def _look_alike(first: Analysis, second: Analysis, alone: Mapping[Analysis, float]) -> bool:
    """`alone` tells how badly each word's own best font suits it."""
    (fonts, both), own = _ranking([first, second]), (alone[first] + alone[second]) / 2
    thin, thick = sorted(word.line.style(fonts[0])[0].stroke for word in (first, second))
    leans_alike = abs(first.line.lettering.slant - second.line.lettering.slant) < _SLANT
    regret = _REGRETS[bool(np.abs(first.color - second.color).max() < _SAME_COLOR)]
    return leans_alike and thick < _STROKE_RATIO * thin and both - own < regret


def _nearest_font(words: Sequence[Analysis], text: str) -> Path:
    """Of those that have the text's characters."""
    fonts, wants_lower = _ranking(words)[0], any("a" <= character <= "z" for character in text)
    alike = (font for font in fonts[: 8 * _FONTS_TRIED] if not wants_lower or has_lower_case(font))
    able = [*islice((font for font in alike if not lacking(font, text)), _FONTS_TRIED)]
    able = able or [first_that_sets(fonts, text)]
    likeness = [np.mean([word.line.style(font)[1] for word in words]) for font in able]
    # The letters' ranking keeps some say, as spacing is all that the whole word adds to it.
    return able[int(np.argmax(likeness - 0.004 * np.arange(len(able))))]


def _in_unison(words: Sequence[Analysis], texts: Sequence[str], font: Path) -> list[Style]:
    styles = [word.line.style(font)[0] for word in words]
    widths, heights = np.array([style.em / word.zoom for style, word in zip(styles, words, strict=True)]).T
    downs = _agreed(heights, _SAME_SIZE) / heights
    acrosses = downs * _agreed(widths / heights, _SAME_STRETCH) * heights / widths
    weight, stroke, tracking = np.median([(style.weight, style.stroke, style.tracking) for style in styles], 0).tolist()
    for number, (style, word, text) in enumerate(zip(styles, words, texts, strict=True)):
        own = tracking if abs(style.tracking - tracking) < 0.06 else style.tracking
        style = replace(style.scaled(acrosses[number], downs[number]), weight=weight, stroke=stroke, tracking=own)
        styles[number] = style.tightened(text, word.room)
    peers = [[s for s, near in zip(styles, row, strict=True) if near] for row in _are_within(heights, _NEAR_SIZE)]
    return [
        replace(style, squeeze=min(peer.squeeze for peer in own), scale=min(peer.scale for peer in own))
        for style, own in zip(styles, peers, strict=True)
    ]


def _are_within(values: np.ndarray, ratio: float) -> np.ndarray:
    return np.abs(np.log(values / values[:, None])) < np.log(ratio)


def _agreed(values: np.ndarray, ratio: float) -> np.ndarray:
    """Each as the median of those that are within a ratio of it."""
    return np.array([np.median(values[row]) for row in _are_within(values, ratio)])
