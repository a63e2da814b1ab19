from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irseg
from irseg.editing.eraser import Eraser
from irseg.editing.photo_words import is_credible, writings_in
from irseg.editing.remnants import remnants
from irseg.editing.straight_edges import with_straight_edges
from irseg.imaging.outlines import Ribbon
from irseg.segmentation.metrics import psnr
from irseg.segmentation.result import WordFit
from irseg.synthesis.fonts import built_in_fonts, set_text
from irseg.synthesis.words import SyntheticWords


def rms(pixels, truth, where):
    return np.sqrt(np.square(pixels.astype(float) - truth)[where].mean())


def test_text_goes_with_its_shadow_and_an_edge_goes_on_behind_it(ink, photo, device):
    y, x = np.indices((260, 420))
    ground = np.where((y > 70 + x / 5)[..., None], [0.9, 0.8, 0.4], [0.55, 0.75, 0.9])
    word = ink("HARBOUR", (210, 130), 56)
    before, truth = photo(word, ground=ground, shadow=0.4), photo(ground=ground)
    ours, telea = (irseg.erase(before, eraser=name, device=device).picture.pixels for name in ("network", "telea"))
    is_changed = (before != truth).any(2)
    assert rms(ours, truth, is_changed) < min(8, 0.6 * rms(telea, truth, is_changed))
    assert (ours[:50] == before[:50]).all()


def test_the_noise_goes_on_behind_the_letters(ink, photo):
    word = ink("HARBOUR", (210, 130), 56)
    noise = np.random.default_rng(0).normal(0, 4, (260, 420, 3))
    before = (photo(word) + noise).clip(0, 255).astype(np.uint8)
    grainy, smooth = (irseg.erase(before, overrides=[f"eraser.grain={grain}"]).picture.pixels for grain in (1, 0))
    assert rms(grainy, photo(), word > 0.5) == pytest.approx(4, rel=0.25)
    assert rms(smooth, photo(), word > 0.5) < 2


def test_a_named_word_goes_wherever_it_stands_and_no_other(ink, photo):
    gone, kept = np.maximum(ink("Smith", (110, 70)), ink("SMITH", (210, 220))), ink("Lobby", (290, 70))
    result = irseg.erase(before := photo(gone, kept), "smith")
    assert np.abs(result.picture.pixels.astype(int) - photo(kept)).max() < 12
    assert (result.picture.pixels == before)[kept > 0.3].all()
    assert (len(result.polygons), bool(result.mask.numpy()[kept > 0.3].any())) == (2, False)
    with pytest.raises(irseg.InputError, match="found no 'Jones', but 'Smith' at"):
        irseg.erase(before, ["Smith", "Jones"])


@pytest.mark.parametrize("color", [(255, 255, 255), (0, 0, 0)])
def test_no_channel_of_a_transparent_image_still_spells_the_word(ink, color):
    alpha = (255 * ink("SECRET", (210, 130))[80:150, 90:330]).astype(np.uint8)
    logo = np.dstack([np.where(alpha > 0, value, 128).astype(np.uint8) for value in color] + [alpha])
    pixels = irseg.erase(logo).picture.pixels
    assert np.ptp(pixels, axis=(0, 1)).tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("convert", [lambda x: x[..., 1], lambda x: x.astype(np.uint16) * 4, lambda x: x / 255])
def test_the_picture_keeps_its_channels_and_its_scale(ink, photo, convert):
    before, truth = (np.atleast_3d(convert(photo(*inks))) for inks in ([ink("HARBOUR", (210, 130))], []))
    after = irseg.erase(before).picture.pixels
    assert (after.shape, after.dtype.kind) == (before.shape, before.dtype.kind)
    assert np.abs(after.astype(float) - truth).max() < 0.05 * truth.max()


@given(
    st.lists(st.tuples(*[st.integers(0, 90)] * 2, *[st.integers(1, 70)] * 2), min_size=1, max_size=4), st.integers(0, 2)
)
def test_only_the_surroundings_change_and_never_a_word_that_is_kept(boxes, kept):
    pixels, levels = np.random.default_rng(0).random((100, 120, 3), np.float32), np.zeros((100, 120), np.uint8)
    outlines = [Ribbon.of_box(np.array([x, y, x + width, y + height])) for x, y, width, height in boxes]
    for outline in outlines:
        cv2.polylines(levels, [outline.middle.astype(np.int32)], False, 255, 2)
    words = writings_in(levels, outlines)
    is_changed = (Eraser("pyramid", margin=0.1)(pixels, words[kept:], words[:kept]) != pixels).any(2)
    for word in words[:kept]:
        assert not is_changed[word.window][word.levels > 127].any()
    for word in words[kept:]:
        is_changed[word.surroundings(pixels.shape)] = False
    assert not is_changed.any()


@pytest.mark.parametrize("slope", [0, 0.13, -0.6, 4])
def test_a_straight_edge_is_drawn_through_a_wide_hole(slope):
    y, x = np.indices((120, 200))
    truth = np.dstack([0.2 + 0.6 * (y - 60 - slope * (x - 100) + 0.5).clip(0, 1)] * 3).astype(np.float32)
    hole = (abs(y - 60) < 25) & (abs(x - 100) < 60)
    pixels, rest = with_straight_edges(np.where(hole[..., None], np.float32(0), truth), hole)
    is_on_edge = hole & (abs(y - 60 - slope * (x - 100)) < 1.5)
    assert rest[is_on_edge].mean() < 0.1
    assert np.abs(pixels - truth)[hole & ~rest].mean() < 0.05


def test_a_shadow_that_the_hole_missed_is_a_remnant_and_a_pole_is_not():
    pixels, hole = np.full((100, 200, 3), 0.7, np.float32), np.zeros((100, 200), bool)
    hole[30:70, 40:55] = hole[30:70, 120:135] = True
    pixels[40:76, 50:61] = pixels[:, 130:141] = 0.2
    found = remnants(pixels, hole, np.ones_like(hole), np.ones(3), (40, 40))
    assert (found[40:76, 55:61].all(), found[:, 70:].any()) == (True, False)


def test_the_fitted_highlight_goes_on_behind_the_letters():
    word = SyntheticWords(sigma=(1, 1), highlight=(0.6, 0.6), noise=0)[2]
    truth = irseg.Renderer()(0 * word.mask[None, None].float(), word.scene)[0].clamp(0, 1)
    assert psnr(irseg.erase(word.image).image[:, word.mask], truth[:, word.mask]) > 42


@pytest.mark.parametrize(("text", "is_text"), [("▌▌▌▌▌▌▌", False), ("1111111", True), ("ILLINI", True)])
def test_a_row_of_bars_is_no_word(text, is_text):
    levels = (255 * set_text(text, built_in_fonts()[1], 48)).byte()
    (height, width), fit = levels.shape, replace(irseg.segment(levels, "otsu"), soft_levels=levels)
    corners = (0, 0), (width, 0), (width, height), (0, height)
    assert is_credible(levels.numpy(), WordFit(corners, 0.9, corners, fit)) == is_text


def test_shading_beside_a_ragged_hole_is_not_taken_for_an_edge():
    y, x = np.indices((90, 300))
    pixels = np.dstack([0.2 + 0.6 * np.exp(-(((x - 150) / 60) ** 2)) + 0.3 * (y < 12)] * 3).astype(np.float32)
    hole = ((abs(y - 40) < 15) & (abs(x - 150) < 130)) | ((abs(y - 55) < 6) & (abs(x - 150) < 15))
    assert np.abs(with_straight_edges(pixels, hole)[0] - pixels).max() < 0.05
