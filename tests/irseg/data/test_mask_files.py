import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from irseg import InputError
from irseg.data.folder import WordFolder
from irseg.data.mask_files import MaskFiles

# 1 and 2 are two touching letters, 3 is a shadow, and 4 is a patch to ignore.
PARTS = np.zeros((32, 48), np.uint8)
PARTS[8:24, 8:16], PARTS[8:24, 16:24], PARTS[24:28, 8:24], PARTS[8:16, 32:40] = 1, 2, 3, 4
TEXT, IGNORED = np.isin(PARTS, (1, 2)), PARTS == 4
BLACK, WHITE = (0, 0, 0), (255, 255, 255)


def painted(background, first, second=None, shadow=None, ignored=None, dtype=np.uint8):
    colors = [background, first, second or first, shadow or background, ignored or background]
    return lambda parts: Image.fromarray(np.array(colors, dtype)[parts])


def with_palette(indices, palette):
    def draw(parts):
        picture = Image.fromarray(np.array(indices, np.uint8)[parts])
        picture.putpalette([channel for index in range(256) for channel in palette.get(index, BLACK)])
        return picture

    return draw


def soft(background, ink):
    def draw(parts):
        share = cv2.GaussianBlur(np.isin(parts, (1, 2)).astype(float), (3, 3), 0.6)[..., None]
        return Image.fromarray((share * ink + (1 - share) * background).round().astype(np.uint8))

    return draw


CONVENTIONS = {
    "white on black": painted(0, 255),
    "black on white": painted(255, 0),
    "one bit, black on white": painted(True, False, dtype=bool),
    "0 and 1": painted(0, 1),
    "1 and 0": painted(1, 0),
    "16 bits": painted(0, 65535, dtype=np.uint16),
    "colours on white": painted(WHITE, (250, 240, 200), (10, 0, 90)),
    "colours on black": painted(BLACK, (0, 0, 60), (255, 0, 0)),
    "palette, white first": with_palette([0, 1, 1, 0, 0], {0: WHITE, 1: BLACK}),
    "black on transparent": painted((0, 0, 0, 0), (0, 0, 0, 255)),
    "soft grey": soft(BLACK, WHITE),
    "soft red on white": soft(WHITE, (200, 0, 0)),
    "white on black.jpg": painted(0, 255),
    "red on white.jpg": painted(WHITE, (200, 0, 0)),
    "ignoring, TextSeg": painted(0, 100, shadow=200, ignored=255),
    "ignoring, 0 and 1": painted(0, 1, ignored=255),
    "ignoring, PASCAL VOC": with_palette([0, 1, 1, 0, 255], {1: (128, 0, 0), 255: (224, 224, 192)}),
}


def saved(folder, *pictures, suffix=".png"):
    paths = [folder / f"{number}{suffix}" for number in range(len(pictures))]
    for path, picture in zip(paths, pictures, strict=True):
        picture.save(path, quality=90)
    return paths


@pytest.mark.parametrize("name", CONVENTIONS)
def test_every_convention_gives_the_same_mask_and_an_empty_one_stays_empty(tmp_path, name):
    draw, suffix = CONVENTIONS[name], ".jpg" if name.endswith(".jpg") else ".png"
    masks = MaskFiles(saved(tmp_path, draw(PARTS), draw(0 * PARTS), suffix=suffix))
    mask, ignored = masks.read(0, PARTS.shape)
    np.testing.assert_array_equal(mask, TEXT)
    np.testing.assert_array_equal(ignored, IGNORED if name.startswith("ignoring") else None)
    assert not masks.read(1, PARTS.shape)[0].any()


def test_255_alone_is_ignored_in_a_set_whose_text_is_100(tmp_path):
    draw = CONVENTIONS["ignoring, TextSeg"]
    mask, ignored = MaskFiles(saved(tmp_path, draw(PARTS), draw(4 * IGNORED))).read(1, PARTS.shape)
    assert (mask.any(), (ignored == IGNORED).all()) == (False, True)


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (painted(255, 0)(PARTS), "2.png: its background is not black"),
        (painted(255, 0)(0 * PARTS), "2.png: its background is not black"),
        (painted((68, 1, 84), (253, 231, 37))(PARTS), "2.png: its background is not black"),
        (painted(0, 128, ignored=255)(PARTS), "which of the mask's grey levels"),
        (painted(0, 1, 2, 3, 4)(PARTS), "which of the mask's grey levels"),
        (painted(0, 255)(PARTS.T), "32 × 48, not 48 × 32"),
    ],
)
def test_a_mask_that_could_be_read_in_two_ways_names_the_cause(tmp_path, last, message):
    masks = MaskFiles(saved(tmp_path, *[painted(0, 255)(PARTS)] * 2, last))
    with pytest.raises(InputError, match=message):
        masks.read(2, PARTS.shape)


def test_the_setting_decides_where_text_fills_most_of_the_masks(tmp_path):
    bold = np.pad(np.ones((20, 40), bool), 1)
    paths = saved(tmp_path, Image.fromarray(bold))
    with pytest.raises(InputError, match=r"light or dark; set data.mask_background"):
        MaskFiles(paths)
    np.testing.assert_array_equal(MaskFiles(paths, "black").read(0, bold.shape)[0], bold)
    np.testing.assert_array_equal(MaskFiles(paths, "white").read(0, bold.shape)[0], ~bold)


@pytest.mark.parametrize("name", ["black on white", "ignoring, TextSeg"])
def test_a_word_folder_takes_the_same_conventions(tmp_path, name):
    for part in ("images", "masks"):
        (tmp_path / part).mkdir()
        saved(tmp_path / part, CONVENTIONS[name](PARTS))
    (tmp_path / "labels.tsv").write_text("image\ttext\n0.png\tHi\n")
    (word,) = WordFolder(str(tmp_path))
    assert torch.equal(word.mask, torch.from_numpy(TEXT))
    assert (word.ignored is None) == (name == "black on white")
