import numpy as np
import pytest
from PIL import Image, ImageDraw

from irseg.synthesis import captions
from irseg.synthesis.captions import draw_caption, font_for
from irseg.synthesis.fonts import built_in_fonts, load_font


@pytest.fixture(autouse=True)
def system(tmp_path, block_font, monkeypatch):
    block_font("A Serif", "간판", 0.75, "Bold").save(tmp_path / "a.ttf")
    block_font("B Sans", "간판", 0.5).save(tmp_path / "b.ttf")
    block_font("C Sans", "看", 0.25).save(tmp_path / "c.ttf")
    monkeypatch.setattr(captions, "SYSTEM_FOLDERS", (tmp_path,))


def drawn(text):
    picture = Image.new("L", (200, 40))
    draw_caption(picture, (0, 3), text, 20, 255)
    return np.asarray(picture)


def test_ascii_is_plain_pillow_and_looks_at_no_font(monkeypatch):
    monkeypatch.delattr(captions, "lacking")
    ours, plain = Image.new("RGB", (200, 40), "white"), Image.new("RGB", (200, 40), "white")
    draw_caption(ours, (4.5, 3), "Exit 9", 20, (0, 255, 0), outline=2)
    face = load_font(built_in_fonts()[0], 20)
    ImageDraw.Draw(plain).text((4.5, 3), "Exit 9", (0, 255, 0), face, stroke_width=2, stroke_fill=(0, 0, 0))
    np.testing.assert_array_equal(ours, plain)


def test_the_plainest_font_with_the_characters_is_taken():
    assert [font_for(text).name for text in ("간판", "看", "Привет", "あ")] == [
        "b.ttf",
        "c.ttf",
        *["DejaVuSans.ttf"] * 2,
    ]


def test_fonts_are_mixed_on_one_baseline():
    ink = drawn("간看판I") > 127
    assert ink[:, :60].sum(0).tolist() == [10] * 20 + [5] * 20 + [10] * 20
    assert len({np.flatnonzero(column).max() for column in ink.T if column.any()}) == 1
    np.testing.assert_array_equal(drawn("간看판I")[:, 60:], drawn("I")[:, :-60])


def test_no_text_is_refused_or_set_wrongly(no_shaping):
    np.testing.assert_array_equal(drawn("a של\nb"), drawn("a \ufffd\ufffd b"))
    assert drawn("あ\udc80\0").any()
    assert not drawn("").any()
