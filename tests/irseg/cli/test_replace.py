from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import irseg

BOX = 160, 222, 280, 66
BUILT_IN = "replacer.font_folders=[]"


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "I;16", "P"])
def test_only_the_word_changes_and_the_file_keeps_its_depth(irseg_command, sign, mode):
    photo = Image.fromarray(sign[0])
    photo = Image.fromarray(sign[0][..., 0].astype(np.uint16) * 257 + 3) if mode == "I;16" else photo.convert(mode)
    if mode == "RGBA":
        photo.putpixel((0, 0), (1, 2, 3, 4))
    photo.save("a.png")
    assert irseg_command("replace", "a.png", "Garden", "-o", "b.png", "--box", "160,222,280,66", BUILT_IN)[0] == 0
    before, after = np.array(photo.convert("RGB") if mode == "P" else photo), np.array(Image.open("b.png"))
    x, y, width, height = BOX
    assert irseg.read(after[y : y + height, x : x + width]).text == "Garden"
    after[y - 15 : y + height + 15, x - 15 : x + width + 15] = before[y - 15 : y + height + 15, x - 15 : x + width + 15]
    assert (after == before).all()


@pytest.mark.parametrize("text", ["E=mc2", "a.png", "007", "two words"])
def test_the_text_is_never_taken_for_a_setting(irseg_command, picture, text):
    picture.save("a.png")
    assert irseg_command("replace", "a.png", text, "-o", "b.png", "replacer=paper", BUILT_IN)[0] == 0
    expected = irseg.replace(picture, text, replacer="paper", overrides=[BUILT_IN]).image
    assert np.array(Image.open("b.png")) == pytest.approx(255 * expected.permute(1, 2, 0).numpy(), abs=0.51)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.png", ""], "empty"),
        (["a.png", " \u200b"], "empty"),
        (["a.png", "two\nlines"], "one line"),
        (["a.png", "x" * 201], "limit"),
        (["a.png", "간판", "--font", "DejaVu Serif"], "DejaVuSerif.ttf has no '간' (U+AC04)"),
        (["a.png", "간판", "--box", "160,222,280,66"], "no installed font has"),
        (["a.png", "new", "--font", "No Such Font"], "no installed font, named No Such Font"),
        (["a.png", "new", "--font", "a.png"], "not a TrueType"),
        (["a.png", "new", "--box", "600,0,100,50"], "reaches outside"),
        (["a.png", "new", "--box=-1,0,100,50"], "reaches outside"),
        (["a.png", "new", "--box", "0,0,0,50"], "no area"),
        (["a.png", "new", "--box", "1,2,3"], "four whole numbers"),
        (["a.png", "new", "--box", "0,300,600,170"], "no text"),
        (["a.png", "new"], "several lines"),
        (["a.png", "new", "--text", "South"], "but 'NORTH' at"),
        (["missing.png", "new"], "missing.png"),
    ],
)
def test_bad_input_gets_one_line_and_no_file(irseg_command, sign, arguments, message):
    Image.fromarray(sign[0]).save("a.png")
    status, _, errors = irseg_command("replace", *arguments, "-o", "b.png", BUILT_IN)
    assert (status, len(errors.splitlines()), Path("b.png").exists()) == (1, 1, False)
    assert message in errors


def test_each_text_goes_to_the_word_that_is_named_in_its_place(irseg_command, sign):
    Image.fromarray(sign[0][40:300]).save("a.png")
    names = "--box", "160,182,280,66", "--text", "gate"
    assert irseg_command("replace", "a.png", "Garden", "E=MC", *names, "-o", "b.png", BUILT_IN)[0] == 0
    assert irseg.read("b.png").text == "NORTH E=MC Garden"
    with pytest.raises(SystemExit):
        irseg_command("replace", "a.png", "Garden", *names, "-o", "b.png")


def test_the_input_is_never_overwritten(irseg_command, picture):
    picture.save("a.png")
    before = Path("a.png").read_bytes()
    assert irseg_command("replace", "a.png", "new", "-o", "./a.png")[0] == 1
    assert Path("a.png").read_bytes() == before
