"""Lists of words, and tables with a column of them."""

import re
from pathlib import Path

from irseg.errors import notify, require
from irseg.io.tables import Table

# In the order in which a table's column is chosen. The second kind is as often a word on a sign or a form.
_CLEAR_HEADINGS = "word", "words", "lexicon", "vocabulary"
_HEADINGS = *_CLEAR_HEADINGS, "text", "label", "labels", "name", "names"
_TOP_ROWS = 6
_TITLE = re.compile(r"\S[ :#]|#")
_NUMBER = re.compile(r"[\d.]+")
_NO_WORD = re.compile(r"[\W\d]*|.+\.(png|jpe?g|tiff?|bmp|webp)", re.IGNORECASE)


def read_word_list(path: Path) -> list[str]:
    """Every cell of the file or, below a header, those of the column of words. A warning says what was left out."""
    table = Table(path, "\t;,")
    filled = [line for line, text in enumerate(table.lines, 1) if text.strip('\t;, "')]
    # A heading is a word too, so it counts only near the top, and is refused where it could be either.
    for top, header, separator in table.headers(filled[:-1][:_TOP_ROWS]):
        if heading := next((name for name in _HEADINGS if name in header), None):
            is_on_top = all(_TITLE.search(table.lines[line - 1]) for line in filled if line < top)
            is_table = path.suffix.lower() in (".csv", ".tsv")
            if heading not in _CLEAR_HEADINGS and sum(map(bool, header)) == 1:
                if is_on_top:
                    notify(f"{path}, line {top}: took {heading!r} for a word; if it is a header, call it 'word'")
                break
            advice = "could be a header or a word; delete the header and any title, or move the word to the end"
            table.require(is_on_top == is_table, top, f"{heading!r} {advice}")
            if is_table:
                return _column(table, top, header, separator, heading)
            break
    rows = [cells for _, cells in table.rows(table.separators)]
    if len(rows) > 2:
        stands_apart = filled[1] > filled[0] + 1 and filled[-1] - filled[1] == len(filled) - 2
        is_title = stands_apart and any(map(_TITLE.search, rows[0]))
        table.require(not is_title, filled[0], "this could be a title; delete it, or the empty row below it")
        kinds = {all(map(_NUMBER.fullmatch, column)) for column in zip(*rows[1:], strict=False) if any(column)}
        advice = "save it as CSV, with 'word' above the words"
        require(len(kinds) < 2, f"{path}: a table with a column of numbers; {advice}")
    return [cell for cells in rows for cell in cells if cell]


def _column(table: Table, top: int, header: list[str], separator: str, heading: str) -> list[str]:
    rows = [cells + [""] * len(header) for _, cells in table.body(separator, top, header)]
    columns = {name: [row[place] for row in rows] for place, name in enumerate(header) if name}
    is_data = any(any(cells) and all(map(_NO_WORD.fullmatch, cells)) for cells in columns.values())
    advice = "call the column of words 'word', or put all words in one column"
    is_clear = heading in _CLEAR_HEADINGS or is_data or "image" in header
    table.require(is_clear, top, f"this could be a header or a row of words; {advice}")
    table.require(header.count(heading) == 1, top, f"the header names {heading!r} twice")
    words = list(filter(None, columns[heading]))
    others = sum(bool(cell) for row in rows for cell in row) - len(words)
    left_out = f", and left out {others} cell{'s' * (others > 1)} beside it" if others else ""
    notify(f"{table.path}: took line {top} for a header, read the column {heading!r} below it{left_out}")
    return words
