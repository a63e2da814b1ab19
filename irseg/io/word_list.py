"""Lists of words, as people type them and as spreadsheets save them."""

import re
from pathlib import Path
from typing import NamedTuple

from irseg.errors import require
from irseg.io.files import read_text
from irseg.io.spreadsheets import unguarded

# In the order in which a table's column is chosen.
_HEADINGS = "word", "words", "lexicon", "vocabulary", "text", "label", "labels", "name", "names"
_TOP_ROWS = 6
_SEPARATORS = "\t;,"


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def could_be_a_title(self) -> bool:
        return any(re.search(r"[ :#]", cell) for cell in self.cells)


def read_word_list(path: Path) -> list[str]:
    """Every cell of the file or, below a header, those of the column of words."""
    text = read_text(path)
    require("\0" not in text, f"{path}: not UTF-8 text; save it with the UTF-8 encoding")
    lines = re.sub(r'\A"?sep=."?(?=\n)', "", text).split("\n")
    rows = [_Row(number, cells) for number, line in enumerate(lines, 1) if (cells := _cells(line))]
    if (header := _header(path, rows)) is None:
        _refuse_doubtful(path, rows)
        return [cell for row in rows for cell in row.cells if cell]
    # A table has one separator, and leaves the others unquoted, as in 0,5.
    separators = next((one for one in _SEPARATORS if one in lines[header.line - 1]), _SEPARATORS)
    names = [cell.casefold() for cell in _cells(lines[header.line - 1], separators)]
    column = next((names.index(heading) for heading in _HEADINGS if heading in names), None)
    require(column is not None, f"{path}, line {header.line}: the header mixes separators")
    words = []
    for number, line in enumerate(lines[header.line :], header.line + 1):
        cells = _cells(line, separators)
        require(len(cells) <= len(names), f"{path}, line {number}: more cells than the header has; quote the word")
        words += cells[column:][:1]
    return list(filter(None, words))


def _cells(line: str, separators: str = _SEPARATORS) -> list[str]:
    """Without the empty cells at the end, with which spreadsheets pad their rows."""
    found = re.findall(rf'(?: *"((?:[^"]|"")*)" *(?=[{separators}])|([^{separators}]*)).', line + separators[0])
    cells = [unguarded((quoted.replace('""', '"') or plain).strip()) for quoted, plain in found]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _header(path: Path, rows: list[_Row]) -> _Row | None:
    """A heading is a word too, so it counts only near the top, and is refused where it could be either."""
    for place, row in enumerate(rows[:-1][:_TOP_ROWS]):
        if heading := next((cell for cell in row.cells if cell.casefold() in _HEADINGS), None):
            is_on_top = all(above.could_be_a_title for above in rows[:place])
            is_table = path.suffix.lower() in (".csv", ".tsv")
            require(
                is_on_top == is_table,
                f"{path}, line {row.line}: {heading!r} could be a header or a word; delete the header and any title, "
                "or move the word to the end",
            )
            return row if is_table else None
    return None


def _refuse_doubtful(path: Path, rows: list[_Row]) -> None:
    if len(rows) < 3:
        return
    first, second, last = rows[0], rows[1], rows[-1]
    stands_apart = second.line > first.line + 1 and last.line - second.line == len(rows) - 2
    require(
        not (stands_apart and first.could_be_a_title),
        f"{path}, line {first.line}: this could be a title; delete it, or the empty row below it",
    )
    columns = zip(*(row.cells for row in rows[1:]), strict=False)
    kinds = {all(re.fullmatch(r"[\d.]+", cell) for cell in column) for column in columns if any(column)}
    require(len(kinds) < 2, f"{path}: a table with a column of numbers; save it as CSV, with 'word' above the words")
