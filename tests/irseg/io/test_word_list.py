import pytest
from hypothesis import given
from hypothesis import strategies as st

from irseg.errors import InputError, InputWarning
from irseg.io.spreadsheets import table_text
from irseg.io.word_list import read_word_list

pytestmark = pytest.mark.filterwarnings("ignore::irseg.InputWarning")
WORDS = ["NA", "007", "=A1", "New York"]


def read(folder, name, content):
    (folder / name).write_bytes(content.encode())
    return read_word_list(folder / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "NA\n\n007\n=A1\nNew York"),
        ("a.csv", "sep=;\r\nNA;007;;\r\n'=A1;New York\r\n"),
        ("a.csv", "\ufeffWORD\r\nNA\r\n007\r\n\r\n=A1\r\nNew York\r\n"),
        ("a.CSV", "Shop signs;;\nExported: today;;\n;;\nid;Word;seen\n1;NA;3\n2;007;\n3;;1\n;;\n4;=A1;2\n5;New York;1"),
        ("a.csv", 'name,words\n"Lee, A.",NA\nB,"007"\nC,=A1\nD,New York\nTotal'),
        ("a.csv", ";share;word;note\n;0,5;NA;\n;0,2;007;\n;0;=A1;a, b\n;0,1;New York;"),
        ("labels.tsv", "image\ttext\na.png\tNA\nb.png\t007\nc.png\t=A1\nd.png\tNew York"),
    ],
)
def test_headers_titles_and_other_columns_are_no_words(tmp_path, name, content):
    assert read(tmp_path, name, content) == WORDS


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "exit\ntext\ndoor"), ("a.csv", "Word,Excel,Access"), ("a.csv", "a\nb\nc\nd\ne\nf\nname\ng")],
)
def test_a_heading_among_the_words_is_a_word(tmp_path, name, content):
    assert read(tmp_path, name, content) == content.replace(",", "\n").split("\n")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Word\nExcel\nAccess", "line 1: 'word' could be a header or a word"),
        ("a.csv", "Signs\nword\nexit", "line 2: 'word' could be a header or a word"),
        ("a.txt", "Shop signs\n\nexit\ndoor", "line 1: this could be a title"),
        ("a.csv", "shop;count\nexit;3\ndoor;4", "a column of numbers"),
        ("a.csv", "Name,Date,Address\nExit,Stop,Open", "line 1: this could be a header or a row of words"),
        ("a.txt", 'exit\n"door\nstop\nopen', "line 2: a cell that starts with a quote"),
        ("a.txt", 'exit\n"door\nstop\n"open"', "line 2: a cell that starts with a quote"),
        ("a.csv", "word\nexit\nLee, A.", "line 3: more cells than the header"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    ("content", "words", "message"),
    [
        ("Name\nExit\nStop", ["Name", "Exit", "Stop"], "took 'name' for a word"),
        ("Text,,\nExit,,", ["Text", "Exit"], "took 'text' for a word"),
        ("Word\nExit", ["Exit"], "took line 1 for a header"),
        ("Word,Date,Address\nExit,Stop,Open", ["Exit"], "column 'word' below it, and left out 2 cells"),
        ("word,seen\nExit,3\nStop,4\nTotal,7", ["Exit", "Stop"], "row of totals|left out 2 cells"),
        ("word,seen\nExit,3\nStop,4\nTotal,2", ["Exit", "Stop", "Total"], "left out 3 cells"),
        ("id,name\n1,Exit", ["Exit"], "left out 1 cell "),
    ],
)
def test_no_cell_is_dropped_in_silence(tmp_path, content, words, message):
    with pytest.warns(InputWarning, match=message):
        assert read(tmp_path, "a.csv", content) == words


@pytest.mark.parametrize(
    "content", ['"New\r\nYork",Exit', 'word\n"New \nYork"\nExit', 'word;note\nNew York;"seen\nonce"\nExit;']
)
def test_a_line_break_in_a_quoted_cell_adds_no_entry(tmp_path, content):
    assert read(tmp_path, "a.csv", content) == ["New York", "Exit"]


@given(st.lists(st.text("a0 ,;\"'=é", min_size=1).map(str.strip).filter(bool), min_size=1), st.sampled_from(",;\t"))
def test_a_table_that_we_wrote_comes_back(tmp_path_factory, words, separator):
    content = table_text([("count", "word"), *enumerate(words)], separator)
    assert read(tmp_path_factory.getbasetemp(), "list.csv", content) == words
