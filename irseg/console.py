"""Messages, progress bars and tables for the terminal. Users' text is never taken for markup."""

import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def one_line(text: object) -> str:
    """The text with tabs, line breaks and other control characters spelled out."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") else char for char in str(text)
    )


def warn(message: object) -> None:
    """One line on standard error."""
    print(f"irseg: {one_line(message)}", file=sys.stderr)


def track(items: Iterable[Item], task: str, total: int | None) -> Iterator[Item]:
    """Pass `items` through, with a progress bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as progress:
        yield from progress.track(items, total=total, description=task)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str | None = None) -> None:
    """A table on standard output."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(one_line(name)), overflow="fold") for name in header)
    table = Table(*columns, title=title and Text(title), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)
