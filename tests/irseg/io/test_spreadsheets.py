import csv
import io

from hypothesis import example, given
from hypothesis import strategies as st

from irseg.data.folder import save_labels
from irseg.io.label_table import read_label_table
from irseg.io.spreadsheets import table_text

TEXTS = st.text("=+-@'\";, A0.é", min_size=1).filter(lambda text: text == text.strip())


@given(TEXTS)
@example("NA")
@example("007")
@example("=A1")
def test_a_label_comes_back_as_it_was_written(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("words")
    save_labels(folder, {"0.png": text})
    assert read_label_table(folder / "labels.tsv") == {"0.png": text}


@given(TEXTS)
def test_no_cell_starts_a_formula(text):
    ((cell,),) = csv.reader(io.StringIO(table_text([[text]], ",")))
    assert cell[0] not in "=+-@"
    assert cell.endswith(text)


def test_only_numbers_are_bare():
    assert table_text([["007", "NA", "=A1", -1.5, "otsu"]], ",") == '"007","NA","\'=A1",-1.5,otsu\n'
