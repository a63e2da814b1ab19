import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from irseg.data.boxed_words import Box, Photo
from irseg.data.patches import textless_patches
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.fonts import built_in_fonts
from irseg.synthesis.materials import Materials
from irseg.synthesis.signs import Signs
from irseg.synthesis.texts import Texts

FONTS = FontSet(None)
SIGNS = Signs(FONTS, Texts(None), Materials([np.random.default_rng(0).integers(0, 255, (64, 256, 3), np.uint8)]), 48)


@given(st.integers(0, 10_000))
def test_a_sign_depends_only_on_its_seed(seed):
    first, second = (SIGNS.draw(np.random.default_rng(seed)) for _ in range(2))
    np.testing.assert_array_equal(first.image, second.image)
    assert first.image.shape == (*first.coverage.shape, 3)
    assert 0 <= first.coverage.min() <= first.coverage.max() <= 1.001


def test_the_coverage_lies_on_the_letters():
    def agreement(sign, shift):
        return abs(np.corrcoef(sign.image.mean(2).ravel(), np.roll(sign.coverage, shift, (0, 1)).ravel())[0, 1])

    signs = [sign for seed in range(60) if (sign := SIGNS.draw(np.random.default_rng(seed))).coverage.any()]
    aligned, *shifted = (
        np.mean([agreement(s, shift) for s in signs]) for shift in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))
    )
    assert aligned > max(0.5, *shifted)


def test_a_font_folder_skips_what_is_no_font(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/a.TTF").write_bytes(built_in_fonts()[0].read_bytes())
    (tmp_path / "broken.ttf").write_text("no font")
    fonts = FontSet(str(tmp_path))
    assert [face.path.name for face in fonts.faces] == ["a.TTF"]
    random = np.random.default_rng(0)
    scripts = {fonts.draw_script(random) for _ in range(400)}
    assert ("cyrillic" in scripts, "hangul" in scripts) == (True, False)


def test_patches_avoid_the_word_boxes(tmp_path):
    from PIL import Image

    pixels = np.random.default_rng(0).integers(0, 120, (200, 300, 3), np.uint8)
    pixels[85:115, 105:195] = 255
    Image.fromarray(pixels).save(tmp_path / "a.png")
    photo = Photo(0, tmp_path / "a.png", (Box(100, 80, 100, 40, "word"),), None)
    assert max(patch.max() for patch in textless_patches([photo], np.random.default_rng(0))) < 120
