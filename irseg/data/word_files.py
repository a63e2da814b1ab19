"""Text files that list a photo's words."""

import ast
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from irseg.data.photos import UNREADABLE
from irseg.errors import InputError, require
from irseg.io.files import read_text

_FARTHEST = 10**7
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_CELL = f'({_NUMBER}|"{_NUMBER}")'
# One separator throughout, so that a decimal comma is never taken for one.
_QUADRILATERAL = re.compile(rf"{_CELL} *([,;\t]) *" + r" *\2 *".join([_CELL] * 7) + r" *(?:\2(.*))?")
_RECTANGLE = re.compile(r"(?:\s*,\s*|\s+)".join([f"({_NUMBER})"] * 4 + [r'("(?!\s+"").*")']))
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_MORE_POINTS = re.compile(rf"\s*(?:{_NUMBER}\s*[,;\t]\s*){{4}}")
# One that starts no escape, of which Python would warn.
_STRAY_BACKSLASH = re.compile(r"""(?<!\\)((?:\\\\)*)\\(?![\\'"abfnrtvxuU0-7])""")
_TOTAL_TEXT = re.compile(
    r"x:\s*\[\[([-\d\s]*)\]\],\s*y:\s*\[\[([-\d\s]*)\]\],\s*ornt:\s*\[(.*?)\],\s*transcriptions:\s*\[(.*)\]", re.DOTALL
)


class Outlined(NamedTuple):
    """A word's (K, 2) polygon, and what it says."""

    polygon: np.ndarray
    text: str


def read_quadrilaterals(path: Path) -> list[Outlined]:
    """ICDAR 2015's `x1,y1,x2,y2,x3,y3,x4,y4,text`. The text may hold commas, or be missing."""
    words, lines = [], _lines(path)
    # Some programs end every row with a separator. In a single line it is more likely the word's own comma.
    is_padded = all(line[-1] in ",;" for _, line in lines) and (
        len(lines) > 1 or any(UNREADABLE in line for _, line in lines)
    )
    for where, line in lines:
        if not (found := _QUADRILATERAL.fullmatch(line[:-1] if is_padded else line)):
            raise InputError(f"{where}: expected x1,y1,x2,y2,x3,y3,x4,y4,text, not {line[:60]!r}")
        first, separator, *others, text = found.groups("")
        cells = [cell.strip('"') for cell in (first, *others)]
        require(not _MORE_POINTS.match(text), f"{where}: more than four corners; if those numbers are text, quote it")
        if separator == ";" and (unclear := next(filter(_THOUSANDS.fullmatch, cells), None)):
            raise InputError(f"{where}: the point in {unclear} may mark thousands; separate the numbers by commas")
        word = Outlined(np.array(cells, float).reshape(4, 2), _unquoted(text))
        if np.abs(word.polygon).max() < _FARTHEST:
            words.append(word)
        else:
            # Converters write the bounds of nothing as the largest integer. As a region, that would hide every word.
            require(word.text == UNREADABLE, f"{where}: a corner lies far outside any photo")
    return words


def read_rectangles(path: Path) -> list[Outlined]:
    """ICDAR 2013's `left top right bottom "text"`, which has commas in the test split."""
    words = []
    for where, line in _lines(path):
        if not (found := _RECTANGLE.fullmatch(line)):
            raise InputError(f'{where}: expected left, top, right, bottom, "text", not {line[:60]!r}')
        left, top, right, bottom = map(float, found.groups()[:4])
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        words.append(Outlined(corners, _unquoted(found[5])))
    return words


def read_total_text(path: Path) -> list[Outlined]:
    """Total-Text's `x: [[1 2 3]], y: [[4 5 6]], ornt: [u'c'], transcriptions: [u'text']`, which may span lines."""
    entries: list[tuple[str, str]] = []
    for where, line in _lines(path):
        if entries and not line.startswith("x:"):
            where, start = entries.pop()
            line = f"{start} {line}"
        entries.append((where, line))
    words = []
    for where, entry in entries:
        try:
            if not (found := _TOTAL_TEXT.fullmatch(entry)):
                raise ValueError(entry)
            polygon = np.array([found[1].split(), found[2].split()], float).T
            text = str(ast.literal_eval(_STRAY_BACKSLASH.sub(r"\1\\\\", found[4] or "'#'")))
        except (ValueError, SyntaxError) as error:
            raise InputError(f"{where}: expected x: [[…]], y: [[…]], ornt: […], transcriptions: […]") from error
        # A few entries are a single point, which outlines nothing.
        if len(polygon) >= 3:
            words.append(Outlined(polygon, UNREADABLE if "#" in found[3] or text == "#" else text))
    return words


def _lines(path: Path) -> list[tuple[str, str]]:
    # Files that were joined have a BOM on later lines too.
    lines = (line.replace("\ufeff", "").strip() for line in read_text(path).split("\n"))
    return [(f"{path}, line {number}", line) for number, line in enumerate(lines, 1) if line.strip(",; \t")]


def _unquoted(text: str) -> str:
    """In quotes, ICDAR's scripts put a backslash before a quote or a backslash, and spreadsheets double a quote."""
    quoted = re.fullmatch(r'"(.*)"', text.strip())
    return re.sub(r'\\([\\"])|"(")', r"\1\2", quoted[1]) if quoted else text.strip()
