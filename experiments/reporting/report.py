"""`irseg report`: the tables over all the runs below a folder, for the terminal and as files."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from irseg.console import one_line, print_table
from irseg.io.files import make_folder, write_atomically

from .collation import Problem, find_results
from .exports import FORMATS
from .records import Result
from .tables import Table, tables


def print_run(folder: Path) -> None:
    """One run's metrics: the plain ones below each other, and the others in their tables."""
    result = Result.read(folder)
    plain = {name: value for name, value in result.metrics.items() if name.count("/") != 2}
    if plain:
        rows = [[name, str(value) if isinstance(value, int) else f"{value:.2f}"] for name, value in plain.items()]
        print_table(["metric", "value"], rows)
    for table in tables([result]) if len(plain) < len(result.metrics) else ():
        if "case" in table.labels:
            print_table(table.header, table.cells(), table.title)


def print_report(folder: Path) -> tuple[list[Table], list[Problem]]:
    """Print the tables of all finished runs below a folder, and name the other runs."""
    results, problems = find_results(folder)
    found = list(tables(results))
    for table in found:
        print_table(table.header, table.cells(), table.title)
    for problem in problems:
        print(one_line(f"failed or unfinished: {problem.folder}: {problem.cause}"))
    return found, problems


def write_report(found: Sequence[Table], problems: Sequence[Problem], output: Path) -> None:
    """Each table as Markdown, CSV and LaTeX, and as a plot. The runs that are in no table get one of their own."""
    from .plots import plot  # Matplotlib is slow to import.

    make_folder(output)
    left_out = pd.DataFrame(map(vars, problems), columns=["folder", "cause"]).astype(str)
    unfinished = Table("unfinished", "Runs that failed or have not finished", ["folder", "cause"], left_out)
    for table in [*found, unfinished]:
        name = re.sub(r"[^\w-]", "_", table.name)
        files = {suffix: write(table).encode() for suffix, write in FORMATS.items()} | plot(table)
        for suffix, content in files.items():
            write_atomically(output / f"{name}.{suffix}", content)
