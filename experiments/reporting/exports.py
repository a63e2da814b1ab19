"""Tables as Markdown, CSV and LaTeX. In each, users' text stays text."""

import json
import re

from irseg.console import one_line
from irseg.io.spreadsheets import table_text

from .tables import Estimate, Row, Table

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


def _is_numeric(table: Table, key: str) -> bool:
    return any(isinstance(row.get(key), Estimate) for row in table.rows)


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*\[<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))

    rule = ["---:" if _is_numeric(table, key) else "---" for key in table.header]
    lines = [list(map(escaped, table.header)), rule, *(list(map(escaped, row)) for row in table.cells())]
    return f"{escaped(table.title)}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def latex(table: Table) -> str:
    """A `tabular` for the booktabs package."""

    def line(cells: list[str]) -> str:
        return " & ".join(one_line(cell).translate(str.maketrans(_LATEX)) for cell in cells) + r" \\"

    alignment = "".join("r" if _is_numeric(table, key) else "l" for key in table.header)
    body = [r"\toprule", line(table.header), r"\midrule", *map(line, table.cells()), r"\bottomrule"]
    return "\n".join([f"% {one_line(table.title)}", rf"\begin{{tabular}}{{{alignment}}}", *body, "\\end{tabular}\n"])


def csv(table: Table) -> str:
    """Unrounded numbers, with deviations and intervals in columns of their own."""

    def spread_out(row: Row) -> dict[str, str | float]:
        cells: dict[str, str | float] = {}
        for key, value in row.items():
            if isinstance(value, str):
                cells[key] = _number_or_text(value)
                continue
            low, high = value.interval or (None, None)
            parts = {key: value.mean, f"{key}_sd": value.deviation, f"{key}_low": low, f"{key}_high": high}
            cells |= {name: number for name, number in parts.items() if number is not None}
        return cells

    rows = list(map(spread_out, table.rows + table.references))
    header = list(dict.fromkeys([*table.labels, *(key for row in rows for key in row)]))
    return table_text([header, *([row.get(key, "") for key in header] for row in rows)], ",")


def _number_or_text(setting: str) -> str | float:
    """A setting that is a number, spelled as JSON spells it. So 007 stays text."""
    is_number = re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?(e[-+][0-9]+)?", setting)
    return json.loads(setting) if is_number and json.dumps(json.loads(setting)) == setting else setting


FORMATS = {"md": markdown, "csv": csv, "tex": latex}
