from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import irseg
from irseg import Renderer, Scene
from irseg.editing.crops import shows_text
from irseg.editing.shapes import stroke_width
from irseg.recognition.ctc import CtcReader
from irseg.segmentation.metrics import overlap, psnr
from irseg.synthesis.fonts import built_in_fonts, set_text
from irseg.synthesis.words import SyntheticWords

BUILT_IN = {"overrides": ["replacer.font_folders=[]"]}
FONTS = {font.stem: font for font in built_in_fonts()}


def labels_of(text, font="DejaVuSans-Bold", shear=0.0, turn=0.0, size=(96, 320)):
    """Capitals about 44 pixels high, centred."""
    ink = set_text(text, FONTS[font], 60).numpy()
    linear = np.array([[1, -shear], [turn, 1]])
    offset = np.array(size[::-1]) / 2 - linear @ ink.shape[::-1] / 2
    return torch.from_numpy(cv2.warpAffine(ink, np.column_stack([linear, offset]), size[::-1]))


def scene_of(gloss=0.3, sigma=1.5, x=90.0):
    colors = [[[0.25, 0.35, 0.55], [gloss] * 3], [[0.65, 0.6, 0.2], [gloss] * 3]]
    return Scene(*(torch.tensor([value]) for value in ([x, 40.0, 300.0], colors, [40.0, 40.0], sigma)))


def photo_of(labels, **scene):
    return Renderer()(labels[None, None], scene_of(**scene))[0].clamp(0, 1)


@pytest.fixture(scope="module")
def edit():
    return irseg.edit(photo_of(labels_of("HOTEL")), **BUILT_IN)


def test_the_known_scene_and_text_are_recovered(edit):
    assert edit.old_text == "HOTEL"
    assert float(edit.scene.sigma) == pytest.approx(1.5, abs=0.3)
    assert edit.scene.light[0, :2].tolist() == pytest.approx([90, 40], abs=6)
    assert edit.scene.colors.min() >= 0


def test_the_fitted_scene_alone_renders_the_photo_and_a_wrong_one_does_not(edit):
    # The default mode adds the residual back, so it would give the photo for any scene.
    pure, photo = replace(edit, mode="paper"), photo_of(labels_of("HOTEL"))
    assert psnr(pure.render(), photo) > 38
    assert psnr(pure.with_material("text", color=(0.55, 0.6, 0.3)).render(), photo) < 35
    torch.testing.assert_close(edit.render(), photo)


@pytest.mark.parametrize(
    ("change", "text", "scene"),
    [
        (lambda edit: edit.with_text("MART"), "MART", {}),
        (lambda edit: edit.erased(), None, {}),
        (lambda edit: edit.without_highlight(), "HOTEL", {"gloss": 0.0}),
        (lambda edit: edit.with_blur(0), "HOTEL", {"sigma": 0.0}),
        (lambda edit: edit.with_light(x=250), "HOTEL", {"x": 250.0}),
    ],
)
def test_an_edit_gives_the_photo_of_the_changed_scene(edit, change, text, scene):
    truth = photo_of(labels_of(text) if text else torch.zeros(96, 320), **scene)
    assert psnr(change(edit).render(), truth) > max(30, psnr(edit.render(), truth) + 4)


def test_materials_can_be_set_and_swapped(edit):
    core = edit.with_blur(0).labels > 0.99
    red = edit.with_blur(0).with_material("text", color=(0.9, 0, 0), gloss=0).render()[:, core].median(1).values
    assert red[0] > 0.6
    assert red[1:].max() < 0.03
    assert psnr(edit.with_materials_swapped().render(), photo_of(1 - labels_of("HOTEL"))) > 30


@pytest.mark.parametrize("font", ["DejaVuSans", "DejaVuSerif-Bold", "DejaVuSansMono", "STIXGeneralBolIta"])
def test_the_nearest_font_is_the_texts_own(font):
    assert irseg.replace(photo_of(labels_of("Market", font), sigma=0.6), "new", **BUILT_IN).font.stem == font


@pytest.mark.parametrize(("shear", "turn"), [(0.25, 0), (0, 0.12), (-0.15, -0.08)])
def test_new_text_takes_the_slant_and_the_direction(shear, turn):
    result = irseg.replace(photo_of(labels_of("HOTEL", shear=shear, turn=turn)), "MART", **BUILT_IN)
    assert overlap(result.mask, labels_of("MART", shear=shear, turn=turn) > 0.5)[0] > 0.9


@pytest.mark.parametrize(("old", "shear"), [("WAY", 0), ("WAY", 0.2), ("AVA", 0)])
def test_diagonal_strokes_are_not_taken_for_a_slant(old, shear):
    result = irseg.replace(photo_of(labels_of(old, shear=shear)), "HIT", **BUILT_IN)
    assert overlap(result.mask, labels_of("HIT", shear=shear) > 0.5)[0] > 0.9


def test_a_named_font_takes_the_old_stroke_weight(edit):
    old, own = (stroke_width(labels_of("HOTEL", font).numpy()) for font in ("DejaVuSans-Bold", "DejaVuSans"))
    new = stroke_width(edit.with_text("HOTEL", "dejavu sans").labels.numpy())
    assert abs(new - old) < 0.2 * abs(own - old)


@settings(max_examples=12)
@given(st.text("Wijg.Éy0 ", min_size=1, max_size=40).filter(str.strip))
def test_any_text_fits_without_touching_the_edge(edit, text):
    labels = edit.with_text(text).labels
    assert labels.sum() > 10
    assert labels.sum() == pytest.approx(labels[1:-1, 1:-1].sum())


def test_texture_stays_and_the_old_letters_leave_no_ghost():
    torch.manual_seed(0)
    labels = labels_of("HOTEL")
    shadow = Renderer().blur(scene_of())(labels.roll((3, 3), (0, 1))[None, None])[0] * (1 - labels)
    stripes = 0.06 * (torch.arange(96) % 16 < 5)[:, None]
    clean = photo_of(0 * labels) + stripes
    photo = photo_of(labels) + stripes * (1 - labels) - 0.15 * shadow + 0.02 * torch.randn(3, 96, 320)
    erased, pure = (irseg.edit(photo, replacer=name, **BUILT_IN).erased().render() for name in ("faithful", "paper"))
    errors, was_text = erased - clean, labels > 0.5
    assert errors[:, was_text].std() == pytest.approx(0.02, rel=0.35)
    assert errors[:, was_text].mean().abs() < 0.01
    assert errors[:, shadow[0] > 0.5].mean().abs() < 0.015
    assert (erased - photo)[:, :8].abs().max() < 1e-5
    assert pure[:, :8].diff().abs().max() < 0.01


def test_a_hard_shadow_across_the_word_goes_on_behind_the_letters():
    labels, shade = labels_of("HOTEL", "DejaVuSans"), torch.ones(320)
    shade[135:185] = 0.6
    erased = irseg.edit(photo_of(labels, gloss=0.0) * shade, **BUILT_IN).erased().render()
    lit, shaded_text = photo_of(0 * labels, gloss=0.0), (labels > 0.5) & (shade < 1)
    assert (erased / lit)[:, shaded_text].median() == pytest.approx(0.6, abs=0.1)


def test_the_default_beats_flat_text_on_true_pairs(device):
    gains = []
    for index in range(4):
        pair = SyntheticWords(sigma=(1, 2)).pair(index, "Bridge")
        ours, flat = (
            irseg.replace(pair.image, "Bridge", font=pair.font, replacer=name, device=device, **BUILT_IN).image
            for name in ("faithful", "flat")
        )
        gains.append(psnr(ours, pair.truth) - psnr(flat, pair.truth))
    assert np.mean(gains) > 3


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (60, 200)])
@pytest.mark.parametrize("noise", [0, 0.2])
def test_an_image_without_text_is_refused(size, noise):
    image = (0.5 + noise * torch.randn(3, *size, generator=torch.Generator().manual_seed(0))).clamp(0, 1)
    with pytest.raises(irseg.InputError, match="no text"):
        irseg.replace(image, "new", **BUILT_IN)


def test_a_list_takes_a_text_for_each_image(picture):
    results = irseg.replace([picture, picture], ["Bank", "Taxi"], **BUILT_IN)
    assert [reading.text for reading in irseg.read([result.image for result in results])] == ["Bank", "Taxi"]
    with pytest.raises(irseg.InputError, match="2 images, but 1 texts"):
        irseg.replace([picture, picture], ["Bank"])


def test_an_unsure_mask_is_text_only_if_it_can_be_read():
    word, fit = labels_of("HOTEL"), irseg.segment(photo_of(labels_of("HOTEL")))
    blots = torch.from_numpy(cv2.resize(np.random.default_rng(0).random((24, 80), np.float32), (320, 96))) > 0.6
    for shape, expected in ((word > 0.5, True), (blots, False)):
        unsure = replace(fit, mask=shape, soft_levels=(25 + 115 * shape).byte())
        assert shows_text(unsure, CtcReader()([shape])[0]) == expected


def test_a_word_in_a_scene_is_found_and_a_box_gives_its_part_alone():
    plain = photo_of(labels_of("HOTEL", size=(300, 400)))
    scene = torch.rand(3, 5, 1, generator=torch.Generator().manual_seed(0)).repeat_interleave(60, 1).repeat(1, 1, 400)
    scene[:, 100:200] = plain[:, 100:200]
    result = irseg.replace(scene, "MART", **BUILT_IN)
    assert overlap(result.mask, labels_of("MART", size=(300, 400)) > 0.5)[0] > 0.85
    assert torch.equal(result.image[:, :90], scene[:, :90])
    for box in ((70, 110, 260, 80), (0, 0, 400, 300)):
        assert irseg.edit(scene, box=box, **BUILT_IN).render().shape == (3, box[3], box[2])


def test_a_long_line_is_read_and_gets_its_font():
    text = " ".join(["Fresh bread and pastry baked daily in the old mill by the river"] * 3)
    ink = np.pad(set_text(text, FONTS["DejaVuSerif-Bold"], 28).numpy(), 6)
    result = irseg.replace(0.9 - 0.7 * cv2.GaussianBlur(ink, (0, 0), 0.6), "Closed", **BUILT_IN)
    assert Levenshtein.normalized_similarity(result.old_text, text) > 0.95
    assert result.font.stem == "DejaVuSerif-Bold"
