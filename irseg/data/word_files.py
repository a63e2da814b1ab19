"""Text files that list a photo's words, one a line."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from irseg.data.photos import UNREADABLE
from irseg.errors import InputError, require
from irseg.io.files import read_text

_FARTHEST = 10**7
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?0?\d)?"
_QUADRILATERAL = re.compile(r"\s*,\s*".join([f"({_NUMBER})"] * 8) + r"\s*(?:,(.*))?", re.ASCII)
_MORE_POINTS = re.compile(rf"\s*(?:{_NUMBER}\s*,\s*){{4}}")


class Outlined(NamedTuple):
    """A word's (K, 2) polygon, and what it says."""

    polygon: np.ndarray
    text: str


def read_quadrilaterals(path: Path) -> list[Outlined]:
    """ICDAR 2015's `x1,y1,x2,y2,x3,y3,x4,y4,text`. The text may hold commas, or be missing."""
    words = []
    for where, line in _lines(path):
        if not (found := _QUADRILATERAL.fullmatch(line)):
            raise InputError(f"{where}: expected x1,y1,x2,y2,x3,y3,x4,y4,text")
        text = found[9] or ""
        require(not _MORE_POINTS.match(text), f"{where}: more than four corners; if those numbers are text, quote it")
        word = Outlined(np.array(found.groups()[:8], float).reshape(4, 2), _unquoted(text))
        if np.abs(word.polygon).max() < _FARTHEST:
            words.append(word)
        else:
            # Converters write the bounds of nothing as the largest integer. As a region, that would hide every word.
            require(word.text == UNREADABLE, f"{where}: a corner lies far outside any photo")
    return words


def _lines(path: Path) -> list[tuple[str, str]]:
    # Files that were joined have a BOM on later lines too.
    lines = (line.replace("\ufeff", "").strip() for line in read_text(path).split("\n"))
    return [(f"{path}, line {number}", line) for number, line in enumerate(lines, 1) if line.strip(", ")]


def _unquoted(text: str) -> str:
    """As ICDAR's own scripts read a text: in quotes, it has a backslash before a quote or a backslash."""
    quoted = re.fullmatch(r'"(.*)"', text.strip())
    return re.sub(r'\\([\\"])', r"\1", quoted[1]) if quoted else text.strip()
