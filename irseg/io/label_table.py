"""The table that gives each image of a word folder its text."""

from pathlib import Path

from irseg.errors import require
from irseg.io.tables import Table


def read_label_table(path: Path) -> dict[str, str]:
    """Image names and their texts, in order. The header is the first line that names the columns `image` and `text`."""
    table, labels = Table(path, "\t;,|"), dict[str, str]()
    headers = table.headers(range(1, len(table.lines) + 1))
    top, header, separator = next((one for one in headers if {"image", "text"} <= set(one[1])), (0, [], ""))
    require(top > 0, f"{path}: found no header with the columns 'image' and 'text', separated by tabs, ';' or ','")
    table.require(header.count("image") == header.count("text") == 1, top, "the header names 'image' or 'text' twice")
    columns = header.index("image"), header.index("text")
    for line, cells in table.body(separator, top, header):
        table.require(len(cells) > max(columns), line, "fewer cells than the header has")
        name, text = (cells[column] for column in columns)
        table.require(bool(name), line, "the image's name is empty")
        table.require(labels.setdefault(name, text) == text, line, f"{name} is listed twice, with different texts")
    require(bool(labels), f"{path}: no rows below the header")
    return labels
