"""The reader of tables, as people type them and as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from irseg.errors import InputError, notify, require
from irseg.io.files import read_text
from irseg.io.spreadsheets import unguarded

_STRAY_QUOTE = "a cell that starts with a quote must end with one"


class Table:
    """A file of cells. Any of `separators` may divide them, until a header shows which one does."""

    def __init__(self, path: Path, separators: str) -> None:
        self.path, self.separators = path, separators
        self.lines = re.sub(r'\A"?sep=."?(?=\n)', "", read_text(path)).split("\n")

    def require(self, condition: bool, line: int, message: str) -> None:
        require(condition, f"{self.path}, line {line}: {message}")

    def headers(self, lines: Iterable[int]) -> Iterator[tuple[int, list[str], str]]:
        """Each of these lines as a header would be read: its number, its names in lower case, and their separator."""
        for line in lines:
            text = self.lines[line - 1]
            for separator in [one for one in self.separators if one in text] or [self.separators]:
                yield line, [name.strip().strip('"').strip().casefold() for name in text.split(separator)], separator

    def body(self, separator: str, top: int, header: Sequence[str]) -> list[tuple[int, list[str]]]:
        """The rows below the header in line `top`, without a last one that says "total" and has a column's sum."""
        rows = list(self.rows(separator, top, header))
        if len(rows) > 2 and next(filter(None, rows[-1][1])).casefold() in ("total", "total:", "sum"):
            columns = zip(*(cells for _, cells in rows), strict=False)
            numbers = [list(map(int, column)) for column in columns if all(map(str.isdecimal, column))]
            if any(sum(column[:-1]) == column[-1] for column in numbers):
                notify(f"{self.path}, line {rows.pop()[0]}: left out this row of totals")
        return rows

    def rows(self, separators: str, below: int = 0, header: Sequence[str] = ()) -> Iterator[tuple[int, list[str]]]:
        """The line and the cells of each row below a line. Empty rows and repeats of the header are left out."""
        # The csv module takes one delimiter. Between two of them, a separator is a cell or stays within its quotes.
        text = re.sub(f"[{separators}]", "\x1f\\g<0>\x1f", "\n".join(self.lines[below:]))
        text = re.sub(r'("(?:[^"]|"")*+")( +(?![^\x1f\n]))?', r"\1", text)
        reader, line = csv.reader(io.StringIO(text), delimiter="\x1f", skipinitialspace=True, strict=True), below + 1
        width = max((column for column, name in enumerate(header, 1) if name), default=len(text))
        try:
            for row in reader:
                # A cell may have line breaks, but one that holds whole rows comes from a stray quote.
                folded = [part for cell in row[::2] for part in cell.split("\n")[1:]]
                self.require(
                    not any(0 < len(header) - 1 <= part.count("\x1f") / 2 for part in folded), line, _STRAY_QUOTE
                )
                cells = [unguarded(re.sub(r"\s*\n\s*", " ", cell.replace("\x1f", "")).strip()) for cell in row[::2]]
                self.require(not any(cells[width:]), line, "more cells than the header has; quote the text")
                if any(cells) and [cell.casefold() for cell in cells] != header:
                    yield line, cells
                line = below + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{self.path}, line {line}: {_STRAY_QUOTE}") from error
