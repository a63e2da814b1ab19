from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

import irseg
from irseg.io import sources
from irseg.io.images import exposed
from irseg.recognition.ctc import CtcReader
from irseg.segmentation.joint.prior_network import PriorNetwork
from irseg.segmentation.metrics import overlap
from irseg.settings import usage
from irseg.synthesis.fonts import built_in_fonts, load_font
from irseg.synthesis.words import SyntheticWords
from irseg.weights import load_model, save_weights

BUILT_IN = {"overrides": ["replacer.font_folders=[]"]}


def test_masks_and_texts_do_not_depend_on_the_gain_and_the_fit_is_in_the_images_scale():
    image = SyntheticWords(sigma=(2, 2), highlight=(0.6, 0.6))[1].image
    bright, dark = irseg.segment([image, image / 256])
    assert overlap(dark.mask, bright.mask)[0] > 0.999
    torch.testing.assert_close(256 * dark.render(), bright.render(), atol=0.01, rtol=0)
    assert (bright.render().clamp(0, 1) - image).abs().mean() < 0.05
    first, second = irseg.read([image, image / 256])
    assert (first.text, first.confidence) == (second.text, pytest.approx(second.confidence, abs=0.01))


def test_boxes_do_not_depend_on_the_gain(sign):
    photo = sign[0][60:180]
    bright, *dark = irseg.detect([photo, photo.astype(np.uint16) * 4, torch.tensor(photo) / 25500])
    assert [[word.box for word in one.words] for one in dark] == [[word.box for word in bright.words]] * 2
    assert len(bright.words) == 2


def test_ten_bit_colour_is_replaced_as_eight_bits_are_and_saved_in_its_own_scale(picture, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.asarray(picture)[..., ::-1].astype(np.uint16) * 4)
    bright, dark = irseg.replace([picture, tmp_path / "a.png"], "Bank", **BUILT_IN)
    dark.save(tmp_path / "b.png")
    written = cv2.imread(str(tmp_path / "b.png"), cv2.IMREAD_UNCHANGED)[..., ::-1]
    assert written.max() <= 1023
    assert np.abs(written / 4 - 255 * bright.image.permute(1, 2, 0).numpy()).mean() < 1


def logo(text, ink, plate):
    """Straight alpha, with black in the clear pixels, as editors export it."""
    image, letters = Image.new("RGBA", (260, 80)), Image.new("L", (260, 80))
    ImageDraw.Draw(letters).text((130, 40), text, 255, load_font(built_in_fonts()[1], 44), anchor="mm")
    if plate:
        ImageDraw.Draw(image).rounded_rectangle((0, 0, 259, 79), 6, plate)
    layer = Image.new("RGBA", image.size, ink)
    layer.putalpha(letters)
    return Image.alpha_composite(image, layer), np.asarray(letters)


@pytest.mark.parametrize(
    ("ink", "plate"), [("white", None), ("crimson", None), ("black", (250, 220, 120, 255)), ("black", (0, 90, 255, 90))]
)
def test_new_text_in_a_transparent_logo_is_as_transparent_as_the_old(tmp_path, ink, plate):
    edit = irseg.edit(logo("HOTEL", ink, plate)[0], **BUILT_IN)
    for changed, text in ((edit.with_text("MART", built_in_fonts()[1]), "MART"), (edit.erased(), "")):
        changed.save(tmp_path / "a.png")
        written, (truth, letters) = np.asarray(Image.open(tmp_path / "a.png"), int), logo(text, ink, plate)
        # The new letters may lie a pixel or two from the true ones.
        is_sure = cv2.morphologyEx(letters, cv2.MORPH_GRADIENT, np.ones((5, 5))) == 0
        errors = np.abs(written - np.asarray(truth))
        assert (errors[is_sure, 3] > 12).mean() < 0.002
        is_seen = is_sure & (np.asarray(truth)[..., 3] > 0)
        assert errors[is_seen, :3].sum() <= 3 * 6 * is_seen.sum()


def test_blurred_white_ink_grows_fainter_and_not_greyer():
    pixels = irseg.edit(logo("HOTEL", "white", None)[0], **BUILT_IN).with_blur(3).picture().pixels
    assert np.median(pixels[pixels[..., 3] > 30, :3]) > 245
    assert np.median(pixels[pixels[..., 3] > 30, 3]) < 200


@pytest.mark.parametrize(
    "call",
    [
        lambda images: irseg.segment(images, "otsu"),
        lambda images: irseg.read(images, segmenter="otsu", reader="crf"),
        lambda images: irseg.detect(images, "mser"),
        lambda images: irseg.replace(images, "new", **BUILT_IN),
    ],
)
def test_a_bad_image_in_a_list_is_named_by_its_place(picture, call):
    with pytest.raises(irseg.InputError, match=r"^image 1: the image has no pixels"):
        call([picture, np.zeros((0, 40, 3), np.uint8), picture])


def test_other_errors_of_one_image_are_named_too(picture):
    with pytest.raises(irseg.InputError, match=r"^image 1: enlarged"):
        irseg.segment([picture, np.zeros((1, 50_000))], "otsu", min_height=64)
    with pytest.raises(irseg.InputError, match=r"^image 1: the box"):
        irseg.replace([picture, picture.crop((0, 0, 9, 9))], "new", box=(0, 0, *picture.size), **BUILT_IN)


def test_a_reader_is_refused_where_nothing_is_read():
    for reader in ("crf", CtcReader()):
        with pytest.raises(irseg.InputError, match="not used here: reader"):
            irseg.detect([], reader=reader)


def test_a_folders_other_content_is_counted_or_entered(picture, tmp_path):
    (tmp_path / "sub").mkdir()
    picture.save(tmp_path / "z.png")
    picture.crop((0, 0, 30, 20)).save(tmp_path / "sub/a.gif")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    (tmp_path / "notes.txt").touch()
    with pytest.warns(irseg.InputWarning, match="1 hidden or non-image file and 1 subfolder .*recursive=True"):
        assert len(irseg.segment(tmp_path, "otsu")) == 1
    with pytest.warns(irseg.InputWarning, match="linked twice"):
        assert [fit.size for fit in irseg.segment(tmp_path, "otsu", recursive=True)] == [(20, 30), picture.size[::-1]]


def test_tensors_that_are_checked_together_come_out_as_single_ones_do(device, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    image = torch.rand(3, 8, 9, generator=torch.Generator().manual_seed(0)).to(device)
    images = [image, image / 99, (99 * image).byte(), 1.3 * image - 0.1, 0 * image, image[0], image.half()]
    for found, expected in zip(sources.Sources(images).exposed(len), map(exposed, images), strict=True):
        torch.testing.assert_close(tuple(found), tuple(expected), atol=1e-6, rtol=0)
    with pytest.raises(irseg.InputError, match=r"^image 1: .*NaN"):
        list(sources.Sources([image, image / 0]).exposed(len))


def test_calls_with_the_same_overrides_share_a_segmenter_and_still_see_new_weights(picture, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    built, build = [], usage.build
    monkeypatch.setattr(usage, "build", lambda node: built.append(node) or build(node))
    prior, overrides = load_model(PriorNetwork, "prior", None), ["layout=word", "segmenter.prior.weights=swapped"]
    save_weights(prior, "prior", Path("swapped"), {})
    before = irseg.segment(picture, overrides=overrides).mask.sum()
    prior.up_half[-1].bias.data += 5
    save_weights(prior, "prior", Path("swapped"), {})
    assert irseg.segment(picture, overrides=overrides).mask.sum() > 1.1 * before
    assert sum(not isinstance(node, str) for node in built) == 1
