import pickle
from pathlib import Path

import numpy as np
import pytest
import shapely
import torch
from PIL import Image
from torch.utils.data import DataLoader

import irseg
from irseg.data.folder import WordFolder
from irseg.data.photo_folder import PhotoFolder
from irseg.synthesis.datasets import RenderedPhotos, RenderedSigns
from irseg.synthesis.fonts import built_in_fonts

FONTS = built_in_fonts()[0].parent


def share_inside(mask, polygons):
    outlines = shapely.union_all([shapely.make_valid(shapely.Polygon(polygon)).buffer(2) for polygon in polygons])
    return shapely.contains_xy(outlines, *(np.argwhere(mask)[:, ::-1] + 0.5).T).mean()


def test_signs_batch_in_workers_and_their_scenes_explain_them():
    signs = pickle.loads(pickle.dumps(RenderedSigns(24, (32, 128), fonts=None)))
    alone, shared = (list(DataLoader(signs, 12, num_workers=workers))[1] for workers in (0, 2))
    assert torch.equal(alone["image"], shared["image"])
    assert (shared["mask"].shape, len(shared["text"])) == ((12, 1, 32, 128), 12)
    errors = (signs.renderer(shared["mask"], shared["scene"]).clamp(0, 1) - shared["image"]).abs().mean((1, 2, 3))
    assert errors.median() < 0.07
    assert errors.min() < 0.02
    assert (
        min(share_inside(mask[0] > 0.5, [p]) for mask, p in zip(shared["mask"].numpy(), shared["polygon"], strict=True))
        > 0.98
    )


def test_photos_batch_with_their_words():
    (batch,) = DataLoader(RenderedPhotos(3, (128, 160), fonts=None, word_list=None), 3, num_workers=1)
    assert batch["image"].shape == (3, 3, 128, 160)
    for mask, words in zip(batch["mask"].numpy(), batch["words"], strict=True):
        assert len(words.texts) == len(words.scenes) > 0
        assert share_inside(mask[0] > 0, words.polygons) > 0.98


def test_the_command_writes_a_word_folder_and_leaves_a_full_folder_alone(irseg_command):
    arguments = "synthesize", "-o", "signs", "--count", 5, "--fonts", FONTS, "--seed", 3
    assert irseg_command(*arguments)[0] == 0
    signs = RenderedSigns(5, (64, None), 3, str(FONTS))
    for index, (word, photo) in enumerate(zip(WordFolder("signs"), PhotoFolder("signs"), strict=True)):
        assert [word.text] == photo.texts == [signs[index]["text"]]
        assert torch.equal(word.mask, (255 * signs[index]["mask"][0]).round() > 127)
        torch.testing.assert_close(
            vars(irseg.load_fit(f"signs/scenes/{index:06d}.json").scene), vars(signs[index]["scene"])
        )
    status, _, errors = irseg_command(*arguments)
    assert (status, "signs is not empty" in errors) == (1, True)


def test_the_command_writes_a_photo_folder_over_ones_own_backgrounds(irseg_command):
    Path("walls").mkdir()
    Image.new("RGB", (90, 70), (250, 20, 20)).save("walls/red.png")
    sizes = "--count", 2, "--height", 160, "--width", 200, "--workers", 1
    assert (
        irseg_command("synthesize", "-o", "out", "--photos", "--fonts", FONTS, "--backgrounds", "walls", *sizes)[0] == 0
    )
    for index, photo in enumerate(PhotoFolder("out")):
        assert (photo.pixels[..., 0] > 200 + photo.pixels[..., 1].astype(int)).mean() > 0.2
        fit = irseg.load_fit(f"out/scenes/{index:06d}.json")
        assert (len(fit.words), fit.mask.tolist()) == (len(photo.texts), photo.mask.tolist())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--count", 0), "positive"),
        (("--count", 1, "--height", 10**6), "from 16"),
        (("--count", 1, "--backgrounds", "x"), "no images"),
    ],
)
def test_bad_arguments_write_nothing(irseg_command, arguments, message):
    status, _, errors = irseg_command("synthesize", "-o", "out", *arguments)
    assert (status, message in errors, Path("out").exists()) == (1, True, False)
