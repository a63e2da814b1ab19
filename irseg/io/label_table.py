"""The table that gives each image of a word folder its text."""

import csv
import io
from pathlib import Path

from irseg.errors import InputError, require
from irseg.io.files import read_text
from irseg.io.spreadsheets import unguarded

_SEPARATORS = "\t;,|"


def read_label_table(path: Path) -> dict[str, str]:
    """Image names and their texts, in the table's order.

    The header is the first line that names the columns `image` and `text`, and the separator is the one that it uses.
    """
    lines = read_text(path).split("\n")
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            header = [cell.strip().strip('"').strip().casefold() for cell in line.split(separator)]
            if "image" in header and "text" in header:
                return _read_rows(path, lines, number + 1, separator, header)
    raise InputError(f"{path}: found no header with the columns 'image' and 'text', separated by tabs, ';' or ','")


def _read_rows(path: Path, lines: list[str], first: int, separator: str, header: list[str]) -> dict[str, str]:
    require(header.count("image") == header.count("text") == 1, f"{path}: the header names 'image' or 'text' twice")
    image_column, text_column = header.index("image"), header.index("text")
    named_columns = max(column for column, name in enumerate(header) if name) + 1
    labels: dict[str, str] = {}
    for number, line in enumerate(lines[first:], first + 1):
        where = f"{path}, line {number}"
        try:
            # Line by line, so that a stray quote cannot swallow the rows below it.
            row = next(csv.reader(io.StringIO(line), delimiter=separator, skipinitialspace=True, strict=True), [])
        except csv.Error as error:
            raise InputError(f"{where}: a cell that starts with a quote must end with one, on the same line") from error
        cells = [cell.strip() for cell in row]
        if not any(cells) or [cell.casefold() for cell in cells] == header:
            continue
        require(len(cells) > max(image_column, text_column), f"{where}: fewer cells than the header has")
        require(
            not any(cells[named_columns:]), f"{where}: more cells than the header has; quote a text with {separator!r}"
        )
        name, text = unguarded(cells[image_column]), unguarded(cells[text_column])
        require(bool(name), f"{where}: the image's name is empty")
        require(labels.setdefault(name, text) == text, f"{where}: {name} is listed twice, with different texts")
    require(bool(labels), f"{path}: no rows below the header")
    return labels
