"""Writes tables whose text a spreadsheet will not run as a formula, and undoes that on reading."""

import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLAIN = re.compile(r"(?!(?:na|nan|null|none|true|false|inf)$)(?:[^\W\d][\w.]*|\w+\.png)", re.IGNORECASE)


def guarded(text: str) -> str:
    """The text, behind an apostrophe if it could be taken for a formula or for a guarded one."""
    return "'" + text if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    """The text that `guarded` was given.

    >>> unguarded(guarded("=A1")), unguarded("'tis")
    ('=A1', "'tis")
    """
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def table_text(rows: Iterable[Sequence[str | float]], separator: str) -> str:
    """CSV in which numbers are bare, and every text that could be read as anything else, such as 007, is quoted."""

    def cell(value: str | float) -> str:
        if not isinstance(value, str) or not value or _PLAIN.fullmatch(value):
            return str(value)
        return '"' + guarded(value).replace('"', '""') + '"'

    return "".join(separator.join(map(cell, row)) + "\n" for row in rows)
