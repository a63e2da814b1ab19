from pathlib import Path

from PIL import Image


def test_prints_a_line_for_each_image_and_goes_on_after_a_bad_one(irseg_command, picture, easy_words):
    picture.save("a\tb [x].png")
    Image.new("RGB", (80, 30), "white").save("blank.png")
    Path("lexicon.txt").write_text(f"zebra,{easy_words[0].text.swapcase()}")
    status, lines, errors = irseg_command("read", "a\tb [x].png", "gone.png", "blank.png", "--lexicon", "lexicon.txt")
    assert lines == f"a\\tb [x].png\t{easy_words[0].text.swapcase()}\nblank.png\t\n"
    assert (status, errors.count("\n")) == (1, 1)
    assert irseg_command("read", "blank.png", "--confidence", "reader=crf") == (0, "blank.png\t\t0.000\n", "")


def test_an_empty_lexicon_is_an_error(irseg_command, picture):
    picture.save("a.png")
    Path("lexicon.txt").write_text("\n")
    assert irseg_command("read", "a.png", "--lexicon", "lexicon.txt") == (
        1,
        "",
        "irseg: lexicon.txt: the lexicon is empty\n",
    )
