import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from torchvision.ops import box_iou

import irseg
from irseg.detection.base import Detector
from irseg.segmentation.metrics import overlap
from irseg.synthesis.fonts import built_in_fonts, load_font


def overlaps(found, boxes, scale=1):
    corners = [np.array([[x, y, x + w, y + h] for x, y, w, h in side]) for side in (found, boxes.values())]
    return box_iou(torch.from_numpy(corners[0]), torch.from_numpy(scale * corners[1])).numpy()


@pytest.mark.parametrize("detector", ["dense", "gets", "mser"])
@pytest.mark.parametrize(("scale", "is_inverted"), [(1, False), (0.4, True), (3.5, False)])
def test_finds_the_words_of_a_sign_in_reading_order(sign, detector, scale, is_inverted, device):
    pixels = cv2.resize(sign[0], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    words = irseg.detect(~pixels if is_inverted else pixels, detector, device=device).words
    assert [word.line for word in words] == [0, 0, 1]
    assert overlaps([word.box for word in words], sign[1], scale).diagonal().min() > 0.65


def test_the_papers_detector_finds_text_and_not_the_beam(sign, device):
    words = irseg.detect(sign[0], "paper", device=device).words
    assert overlaps([word.box for word in words], sign[1]).max(0).min() > 0.5
    assert all(word.box[1] < 300 for word in words)


def test_reading_gives_texts_and_a_mask_of_only_the_letters(sign, device):
    result = irseg.detect(sign[0], read=True, device=device)
    assert [word.text for word in result.words] == list(sign[1])
    truth = torch.from_numpy(sign[0][..., 0] < 100)
    truth[350:] = False
    assert overlap(result.mask, truth)[0] > 0.92
    spelled = irseg.detect(sign[0], read=True, lexicon=["north", "garden", "museum"], device=device)
    assert [word.text for word in spelled.words] == ["north", "GATE", "museum"]


@pytest.mark.parametrize("detector", ["dense", "gets", "paper", "mser"])
@given(height=st.integers(1, 40), width=st.integers(1, 260), seed=st.integers(0, 99))
def test_any_small_image_gives_boxes_inside_it(detector, height, width, seed):
    pixels = np.random.default_rng(seed).integers(256, size=(height, width, 3), dtype=np.uint8)
    for word in irseg.detect(pixels, detector, overrides=["detector.threshold=0"]).words:
        x, y, w, h = word.box
        assert 0 <= x < x + w <= width
        assert 0 <= y < y + h <= height


@pytest.mark.parametrize("deviation", [0, 3, 70])
def test_a_blank_or_noisy_photo_has_no_words(deviation):
    pixels = np.random.default_rng(0).normal(128, deviation, (480, 640, 3)).clip(0, 255).astype(np.uint8)
    result = irseg.detect(pixels, read=True)
    assert (result.words, result.mask.shape, bool(result.mask.any())) == ([], (480, 640), False)


def test_every_form_of_a_photo_gives_the_same_words(sign):
    tensor = torch.from_numpy(sign[0].copy()).permute(2, 0, 1)
    first, *others = irseg.detect([sign[0], tensor, tensor / 255, sign[0].astype(np.uint16) * 257])
    assert all(other.words == first.words for other in others)


def test_cuda_agrees_with_the_cpu(sign, gpu):
    cpu, cuda = (irseg.detect(sign[0], read=True, device=name) for name in ("cpu", gpu))
    assert np.array([w.box for w in cuda.words]) == pytest.approx(np.array([w.box for w in cpu.words]), abs=1)
    assert (cpu.mask == cuda.mask).float().mean() > 0.995


def test_a_dense_page_loses_no_words():
    page = Image.new("L", (1400, 1100), 235)
    for row in range(40):
        ImageDraw.Draw(page).text((10, 10 + 27 * row), "garden  museum  " * 8, 20, load_font(built_in_fonts()[0], 18))
    assert len(irseg.detect(page).words) == pytest.approx(40 * 16, rel=0.03)


def test_reading_parts_an_outline_at_its_spaces(sign):
    class WholeLine(Detector):
        def propose(self, frame):
            return np.array([[60, 98, 515, 146]]), np.array([0.9])

    words = irseg.detect(sign[0], WholeLine(), read=True).words
    assert [word.text for word in words] == ["NORTH", "GATE"]
    assert overlaps([word.box for word in words], sign[1]).diagonal().min() > 0.75
