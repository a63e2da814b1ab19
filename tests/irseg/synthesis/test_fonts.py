import numpy as np
import pytest
import torch
from fontTools.ttLib import TTCollection
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from irseg import InputError
from irseg.editing.font_library import FontLibrary, first_that_sets
from irseg.editing.typesetting import Page
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.fonts import built_in_fonts, can_shape, load_font, rasterize, set_text
from irseg.synthesis.texts import SCRIPTS
from irseg.synthesis.words import SyntheticWords

SANS = built_in_fonts()[0]
SETTERS = {
    "set_text": lambda text: set_text(text, SANS, 40),
    "replace": lambda text: Page.of(text, SANS, 40, tracking=0.2),
    "pair": lambda text: SyntheticWords(height=16).pair(0, text),
}


@given(st.text("fjÉQ._", min_size=1, max_size=5), st.sampled_from(built_in_fonts()), st.floats(0, 20, width=16))
def test_a_line_has_the_pixels_and_the_place_that_it_has_on_a_large_page(text, font, baseline):
    page, face = Image.new("L", (300, 150)), load_font(font, 30)
    ImageDraw.Draw(page).text((50, 60 + baseline), text, 255, face, anchor="ls")
    line = rasterize(text, face, baseline=baseline).moved(50, 60)
    assert line.box == page.getbbox()
    np.testing.assert_array_equal(line.ink, page.crop(line.box))


@pytest.mark.parametrize("setter", SETTERS)
@pytest.mark.parametrize("text", ["سلام", "a שלום", "हिन्दी", "น้ำ", "q\u0301", "\u1100\u1161", "\U0001e900", "a\u202eb"])
def test_text_that_cannot_be_shaped_is_refused(no_shaping, setter, text):
    with pytest.raises(InputError, match=r"needs shaping.*install FriBiDi"):
        SETTERS[setter](text)


@pytest.mark.parametrize("text", ["Café", "Привет", "Ελλάς", "ქართული", "간판", "看板（一）", "😀"])  # noqa: RUF001
def test_other_text_is_set_alike_with_and_without_shaping(request, text):
    before = set_text(text, SANS, 40)
    request.getfixturevalue("no_shaping")
    assert torch.equal(set_text(text, SANS, 40), before)


@pytest.mark.skipif(not can_shape(), reason="FriBiDi is not installed")
@pytest.mark.parametrize(("text", "from_the_left"), [("سلام", "\ufee1\ufefc\ufeb3"), ("שלום", "םולש")])
def test_letters_are_joined_and_run_from_the_right(text, from_the_left):
    """The truth is Unicode's presentation forms, set one by one. Only the rounding of their advances differs."""
    truth = rasterize(from_the_left, load_font(SANS, 200)).ink > 127
    for ink in set_text(text, SANS, 200).numpy(), Page.of(text, SANS, 200, tracking=0.2).ink:
        picture = Image.fromarray(ink > 0.5)
        assert picture.crop(picture.getbbox()).size == pytest.approx(truth.shape[::-1], abs=3)
        ours = np.asarray(picture.crop(picture.getbbox()).resize(truth.shape[::-1]))
        assert (ours & truth).sum() / (ours | truth).sum() > 0.85


def test_text_without_ink_is_refused():
    with pytest.raises(InputError, match="draws nothing"):
        Page.of("\u2800", SANS, 40)


@pytest.fixture
def collection(tmp_path, block_font):
    fonts = TTCollection()
    fonts.fonts = [
        block_font("Low", SCRIPTS["latin"], 0.25),
        block_font("Tall", SCRIPTS["latin"], 0.5, "Bold"),
        block_font("Tall", SCRIPTS["hangul"], 0.75),
    ]
    fonts.save(tmp_path / "three.ttc")
    return tmp_path / "three.ttc"


@pytest.mark.parametrize(
    ("name", "text", "rows"),
    [("Low", "a", 10), ("tall bold", "a", 20), ("Tall", "간", 30), ("three.ttc", "a", 10), ("three.ttc#1", "a", 20)],
)
def test_each_face_of_a_collection_is_found_by_name(collection, name, text, rows):
    library = FontLibrary([str(collection.parent)])
    assert set_text(text, library.named(name), 40).shape == (rows, 40)
    assert FontLibrary([]).named(library.named(name)) == library.named(name)


def test_a_later_face_is_chosen_for_its_characters(collection):
    fonts = FontSet(str(collection.parent))
    assert len(fonts.faces) == 3
    drawn = fonts.draw(np.random.default_rng(0), "hangul")
    assert drawn == first_that_sets(FontLibrary([str(collection.parent)]).fonts, "간판")
    assert set_text("간판", drawn, 40).shape == (30, 80)
    with pytest.raises(InputError, match="no face of that number"):
        FontLibrary([]).named(f"{collection}#3")
