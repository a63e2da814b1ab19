"""Tables as Markdown, CSV and LaTeX. In each, users' text stays text."""

import json
import re

import pandas as pd

from irseg.console import one_line
from irseg.io.spreadsheets import table_text

from .tables import Table

_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    # Right after a row's end, LaTeX would take these for that command's options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*\[<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))

    rule = ["---:" if key in table.estimates else "---" for key in table.header]
    lines = [list(map(escaped, table.header)), rule, *(list(map(escaped, row)) for row in table.cells())]
    return f"{escaped(table.title)}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def latex(table: Table) -> str:
    """A `tabular` for the booktabs package."""

    def line(cells: list[str]) -> str:
        return " & ".join(one_line(cell).translate(str.maketrans(_LATEX)) for cell in cells) + r" \\"

    alignment = "".join("r" if key in table.estimates else "l" for key in table.header)
    body = [r"\toprule", line(table.header), r"\midrule", *map(line, table.cells()), r"\bottomrule"]
    return "\n".join([f"% {one_line(table.title)}", rf"\begin{{tabular}}{{{alignment}}}", *body, "\\end{tabular}\n"])


def csv(table: Table) -> str:
    """Unrounded numbers, with deviations and intervals in columns of their own."""
    columns = {}
    for key, cells in pd.concat([table.rows, table.references]).items():
        if key not in table.estimates:
            columns[key] = [_number_or_text(cell) for cell in cells.fillna("")]
        for part in ("mean", "sd", "low", "high") if key in table.estimates else ():
            numbers = ["" if (number := getattr(cell, part, None)) is None else number for cell in cells]
            columns |= {key if part == "mean" else f"{key}_{part}": numbers} if set(numbers) != {""} else {}
    return table_text([list(columns), *zip(*columns.values(), strict=True)], ",")


def _number_or_text(setting: str) -> str | float:
    """A setting that is a number, spelled as JSON spells it. So 007 stays text."""
    is_number = re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?(e[-+][0-9]+)?", setting)
    return json.loads(setting) if is_number and json.dumps(json.loads(setting)) == setting else setting


FORMATS = {"md": markdown, "csv": csv, "tex": latex}
