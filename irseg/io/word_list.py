"""Lists of words, and tables with a column of them."""

import re
from pathlib import Path

from irseg.errors import require
from irseg.io.tables import Table

# In the order in which a table's column is chosen.
_HEADINGS = "word", "words", "lexicon", "vocabulary", "text", "label", "labels", "name", "names"
_TOP_ROWS = 6
_TITLE = re.compile(r"\S[ :#]|#")


def read_word_list(path: Path) -> list[str]:
    """Every cell of the file or, below a header, those of the column of words."""
    table = Table(path, "\t;,")
    filled = [line for line, text in enumerate(table.lines, 1) if text.strip('\t;, "')]
    # A heading is a word too, so it counts only near the top, and is refused where it could be either.
    for top, header, separator in table.headers():
        if top in filled[:-1][:_TOP_ROWS] and (heading := next((name for name in _HEADINGS if name in header), None)):
            is_on_top = all(_TITLE.search(table.lines[line - 1]) for line in filled if line < top)
            is_table = path.suffix.lower() in (".csv", ".tsv")
            advice = "could be a header or a word; delete the header and any title, or move the word to the end"
            table.require(is_on_top == is_table, top, f"{heading!r} {advice}")
            if is_table:
                column = header.index(heading)
                return [word for _, row in table.rows(separator, top, header) for word in row[column:][:1] if word]
            break
    rows = [cells for _, cells in table.rows(table.separators)]
    if len(rows) > 2:
        stands_apart = filled[1] > filled[0] + 1 and filled[-1] - filled[1] == len(filled) - 2
        is_title = stands_apart and any(map(_TITLE.search, rows[0]))
        table.require(not is_title, filled[0], "this could be a title; delete it, or the empty row below it")
        columns = filter(any, zip(*rows[1:], strict=False))
        kinds = {all(re.fullmatch(r"[\d.]+", cell) for cell in column) for column in columns}
        require(
            len(kinds) < 2, f"{path}: a table with a column of numbers; save it as CSV, with 'word' above the words"
        )
    return [cell for cells in rows for cell in cells if cell]
