"""Whole photographs, through the shipped weights."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely
import torch
from PIL import Image, ImageDraw

import irseg
from irseg.data.photo_folder import PhotoFolder
from irseg.detection import dense
from irseg.rendering import gaussian_blur
from irseg.segmentation.metrics import overlap
from irseg.synthesis.fonts import built_in_fonts, load_font, set_text

PAPER, INK = (215, 205, 170), (25, 30, 80)


def inked(size, words):
    """(H, W) ink of words by their text, each with its centre, its font's size and its clockwise angle."""
    ink = np.zeros(size, np.float32)
    for text, (center, em, angle) in words.items():
        word = set_text(text, built_in_fonts()[1], em).numpy()
        middle = (np.array(word.shape[::-1]) - 1) / 2
        warp = cv2.getRotationMatrix2D(middle.tolist(), -angle, 1)
        warp[:, 2] += center - middle
        ink = np.maximum(ink, cv2.warpAffine(word, warp, size[::-1]))
    return ink


def painted(ink, paper=PAPER, color=INK):
    return (paper + ink[..., None] * np.subtract(color, paper)).round().astype(np.uint8)


def holds(word, ink):
    """The share of the ink inside a word's polygon, and the polygon's area over that of the least rectangle."""
    points, shape = np.argwhere(ink > 0.5)[:, ::-1] + 0.5, shapely.Polygon(word.polygon)
    inside = shapely.contains_xy(shape.buffer(1.5), *points.T).mean()
    return inside, shape.area / shapely.MultiPoint(points).minimum_rotated_rectangle.area


@pytest.mark.parametrize("angle", [0, 35, 90, 180, -110])
def test_a_word_at_any_angle_is_found_read_and_segmented(angle, device):
    ink = inked((256, 320), {"Bakery": ((150, 130), 44, angle)})
    found = irseg.detect(painted(ink), read=True, device=device)
    (word,) = found.words
    assert word.text == "Bakery"
    assert abs((word.direction - angle + 180) % 360 - 180) < 8
    inside, area = holds(word, ink)
    assert (inside > 0.93, area < 1.4) == (True, True)
    assert overlap(found.mask, torch.from_numpy(ink > 0.5))[0] > 0.9


def test_a_word_on_an_arc_gets_a_curved_outline():
    flat = inked((100, 420), {"MONTGOMERY": ((210, 50), 44, 0)})
    y, x = np.mgrid[:300, :420].astype(np.float32)
    ink = cv2.remap(flat, 210 + 170 * np.arctan2(x - 210, 260 - y), 220 - np.hypot(x - 210, 260 - y), cv2.INTER_LINEAR)
    (word,) = irseg.detect(painted(ink), read=True).words
    inside, area = holds(word, ink)
    assert (word.text, len(word.polygon) > 4, inside > 0.9, area < 0.6) == ("MONTGOMERY", True, True, True)


@pytest.mark.parametrize("text", ["station", "Museum"])
def test_colours_of_equal_brightness(text):
    pixels = painted(inked((256, 320), {text: ((160, 120), 40, 0)}), (60, 130, 60), (200, 60, 55))
    assert np.ptp(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)) <= 2
    assert [word.text for word in irseg.detect(pixels, read=True).words] == [text]


def test_single_characters_come_row_by_row():
    digits = {digit: ((50 + 105 * (n % 3), 70 + 110 * (n // 3)), 32, 0) for n, digit in enumerate("52873")}
    assert [word.text for word in irseg.detect(painted(inked((256, 320), digits)), read=True).words] == list(digits)


def test_small_and_huge_words_of_a_large_photo_and_across_its_tiles(monkeypatch):
    monkeypatch.setattr(dense, "_TILE", 512)
    ink = inked((640, 1900), {"meadow": ((384, 60), 17, 0), "BUS": ((1300, 350), 480, 0)})
    result = irseg.segment(painted(ink), layout="photo")
    assert len(result.words) == 2
    for part in (np.s_[:, :640], np.s_[:, 640:]):
        assert overlap(result.mask[part], torch.from_numpy(ink[part] > 0.5))[0] > 0.8


def test_tiles_give_what_one_pass_gives(sign, monkeypatch):
    photo, detector = torch.from_numpy(sign[0].copy()).permute(2, 0, 1), dense.DenseDetector()
    whole = detector(photo)
    monkeypatch.setattr(dense, "_TILE", 448)
    tiled = detector(photo)
    assert overlap(tiled.strokes > 0, whole.strokes > 0)[0] > 0.97


@pytest.fixture(scope="module")
def two_signs():
    """A sharp dark word and a blurred, tilted light one, each on its own plate, with their true mask."""
    inks = [inked((160, 400), {text: ((200, 80), 56, angle)}) for text, angle in (("Garden", 0), ("MOTEL", -12))]
    plates = painted(inks[0]), painted(inks[1], (140, 20, 30), (255, 250, 240))
    image = torch.cat([torch.from_numpy(plate).permute(2, 0, 1) / 255 for plate in plates], 1)
    image[:, 160:] = gaussian_blur(image[None, :, 160:], 2.5)[0]
    return image, torch.from_numpy(np.vstack(inks) > 0.5)


def test_each_word_keeps_its_own_materials_and_blur(two_signs, device, tmp_path):
    image, truth = two_signs
    result = irseg.segment(image.to(device), device=device)
    assert (result.layout, overlap(result.mask, truth)[0] > 0.9) == ("photo", True)
    sharp, blurred = (word.fit for word in result.words)
    assert (sharp.sigma < 1.2, blurred.sigma) == (True, pytest.approx(2.5, abs=0.8))
    for fit, color in ((sharp, INK), (blurred, (255, 250, 240))):
        assert (255 * fit.render()[:, fit.soft_mask > 0.95].median(1).values).tolist() == pytest.approx(color, abs=45)
    assert (result.render() - image)[:, truth].abs().mean() < 0.1

    irseg.save_fit(result, tmp_path / "fit.json")
    loaded = irseg.load_fit(tmp_path / "fit.json")
    assert [(word.polygon, word.score) for word in loaded.words] == [(w.polygon, w.score) for w in result.words]
    torch.testing.assert_close(loaded.render(), result.render())


@pytest.mark.parametrize(
    "override", ["photo.fit_weight=0", "photo.network_weight=0", "detector=gets", "segmenter=otsu"]
)
def test_each_part_gives_the_mask_without_the_other(two_signs, override):
    both, part = (irseg.segment(two_signs[0], overrides=overrides).mask for overrides in ([], [override]))
    assert not torch.equal(both, part)
    assert overlap(part, two_signs[1])[0] > 0.82


def test_the_layout_is_decided_for_each_image_unless_it_is_given(two_signs, easy_words):
    images = [easy_words[0].image, two_signs[0], two_signs[0][:, 40:125, 70:330]]
    assert [result.layout for result in irseg.segment(images)] == ["word", "photo", "word"]
    for layout in ("word", "photo"):
        assert {result.layout for result in irseg.segment(images[:2], layout=layout)} == {layout}
    with pytest.raises(irseg.InputError, match="layout must be"):
        irseg.segment(images, layout="page")


@pytest.mark.parametrize("size", [(48, 160), (300, 400)])
def test_texture_has_no_text(size):
    random = np.random.default_rng(0)
    grains = [random.random((size[0] // grain, size[1] // grain, 3), np.float32) for grain in (2, 4, 8)]
    results = irseg.segment(
        [cv2.resize(grain, size[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1) for grain in grains]
    )
    assert [int(result.mask.sum()) for result in results] == [0, 0, 0]


def test_the_command_writes_every_export(irseg_command, sign):
    Image.fromarray(sign[0]).save("sign.png")
    formats = [word for name in ("coco", "icdar", "page") for word in ("--format", name)]
    assert irseg_command("detect", "sign.png", "-o", "out", *formats)[0] == 0
    coco = json.loads(Path("out/coco.json").read_text())
    strokes = (np.asarray(Image.open("out/sign.mask.png")) > 0).sum()
    assert (coco["images"][0]["file_name"], len(coco["annotations"])) == ("sign.png", 3)
    assert sum(word["area"] for word in coco["annotations"]) == pytest.approx(strokes, rel=0.01)
    assert Path("out/res_sign.txt").read_text().count("\n") == Path("out/sign.xml").read_text().count("<Word ") == 3


def test_real_photos(data_root):
    photos = [PhotoFolder(str(data_root / "kaist-photos/validation"))[index] for index in range(0, 97, 6)]
    masks = (result.mask for result in irseg.segment([photo.pixels for photo in photos]))
    assert np.mean([overlap(m, torch.from_numpy(p.mask))[0] for m, p in zip(masks, photos, strict=True)]) > 0.85


@pytest.mark.parametrize(("letter", "em"), [("R", 300), ("4", 330)])
def test_a_letter_that_fills_a_square_image_is_kept(letter, em):
    ink = inked((260, 270), {letter: ((135, 130), em, 0)})
    assert overlap(irseg.segment(painted(ink)).mask, torch.from_numpy(ink > 0.5))[0] > 0.95


@pytest.mark.parametrize(("font", "em"), [(1, 22), (0, 15), (6, 18)])
def test_a_page_that_is_full_of_text_is_no_texture(font, em):
    words, page = "garden museum harbour north road the of price 12.50 Open".split(), Image.new("L", (384, 288), 235)  # noqa: SIM905
    lines = "\n".join(map(" ".join, np.random.default_rng(0).choice(words, (20, 10))))
    ImageDraw.Draw(page).multiline_text((6, 4), lines, 20, load_font(built_in_fonts()[font], em), spacing=5)
    assert overlap(irseg.segment(page).mask, torch.from_numpy(np.asarray(page) < 128))[0] > 0.8
