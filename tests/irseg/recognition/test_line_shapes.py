import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irseg.recognition.line_shapes import bands_of, ink_of, straightened
from irseg.synthesis.fonts import built_in_fonts, set_text


def levels_of(text):
    return (255 * set_text(text, built_in_fonts()[1], 40)).byte().numpy()


@given(st.floats(-0.5, 0.5), st.floats(-1.2, 1.2))
def test_a_tilted_and_bent_word_gets_its_own_height_back(slope, sag):
    word = levels_of("HARBOURSIDE")
    height, width = word.shape
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(-4 * height, 5 * height, dtype=np.float32))
    course = slope * (x - width / 2) + sag * height * (2 * x / width - 1) ** 2
    bent = cv2.remap(word, x, (y - course).astype(np.float32), cv2.INTER_LINEAR)
    assert len(ink_of(straightened(bent))) < 1.45 * height


@pytest.mark.parametrize("text", ["Harbour", "jelly", "7", "L", "Ty", "-6.5", "."])
def test_level_text_is_left_as_it_is(text):
    assert straightened(levels := levels_of(text)) is levels


def test_lines_are_parted_and_accents_stay_with_their_own():
    first, second = (np.pad(x, [(4, 4), (0, 200 - x.shape[1])]) for x in map(levels_of, ("HOTEL", "ÜBER")))
    upper, lower = bands_of(np.vstack([first, second]))
    assert (upper.top, upper.bottom, lower.bottom) == (0, pytest.approx(len(first), abs=1), len(first) + len(second))
    assert bands_of(second) == [(0, len(second))]


@given(st.integers(1, 70), st.integers(1, 300), st.floats(0, 1), st.integers(0, 99))
def test_any_mask_keeps_some_ink_and_all_its_rows(height, width, share, seed):
    levels = (np.random.default_rng(seed).random((height, width)) < share) * np.uint8(255)
    assert straightened(levels).any() == levels.any()
    assert [row for top, bottom in bands_of(levels) for row in range(top, bottom)] == list(range(height))
