from pathlib import Path

import numpy as np
import pytest
from irseg.experiments.erasing import summarize
from PIL import Image

import irseg
from irseg import InputError
from irseg.data.pairs import PairFolder
from irseg.synthesis.pairs import RenderedPairs

SETS = "icdar2003", "icdar2015", "kaist"


def test_twins_differ_on_the_strokes_and_not_far_from_them():
    for pair in RenderedPairs(None, 4, None, None, 0):
        differences, far = np.abs(pair.pixels.astype(int) - pair.erased).max(2), np.ones_like(pair.mask)
        for left, top, right, bottom in pair.boxes + np.array([-40, -40, 40, 40]):
            far[max(0, int(top)) : int(bottom), max(0, int(left)) : int(right)] = False
        assert not differences[far].any()
        assert not pair.mask.any() or differences[pair.mask].mean() > 10


def test_the_network_beats_telea_given_the_same_masks(irseg_command, records):
    arguments = "experiment=erasing", "data=pairs", "data.count=4", "experiment.true_masks=true", "eraser=network,telea"
    assert irseg_command("run", "-m", *arguments)[0] == 0
    scores = {record["choices"]["eraser"]: record["metrics"] for record in records().values()}
    assert scores["network"]["psnr_near_text"] > scores["telea"]["psnr_near_text"] + 1
    assert scores["network"]["still_read"] == 0


@pytest.mark.parametrize("folders", [("all_images", "all_labels"), ("Image", "Label")])
def test_a_folder_of_pairs_is_scored_against_its_twins(irseg_command, records, sign, folders):
    photo = sign[0][200:320, 130:480]
    twin = np.broadcast_to(np.median(photo[:12], 0).astype(np.uint8), photo.shape)
    for folder, pixels, name in zip(folders, (photo, twin), ("7.JPG", "7.png"), strict=True):
        Path("test", folder).mkdir(parents=True)
        Image.fromarray(pixels).save(Path("test", folder, name), quality=95)
    assert irseg_command("run", "experiment=erasing", "data=enstext", "data.root=test")[0] == 0
    (record,) = records().values()
    assert 36 < record["metrics"]["psnr_near_text"] < record["metrics"]["psnr"] + 3 < 55
    assert PairFolder("test").is_for_testing
    Image.fromarray(twin[1:]).save(Path("test", folders[1], "7.png"))
    with pytest.raises(InputError, match="the twin's size differs"):
        PairFolder("test")[0]


def test_only_words_that_were_read_before_count():
    words = [["Exit", "EXIT", "exit"], ["Bank", "bank", ""], ["Taxi", "Tax", "Taxi"], ["Open", "Open", "0"]]
    metrics = summarize([{"words": words, "away": 150, "changed": 1}, {"words": [], "away": 50, "changed": 2}])
    assert metrics == pytest.approx(
        {"photos": 2, "words_read_before": 3, "still_read": 100 / 3, "unchanged_away": 98.5}
    )


def test_training_gives_weights_that_erase(irseg_command, picture):
    examples = "fonts=null", "word_list=null", "side=32", *(f"backgrounds.{name}=null" for name in SETS)
    trainer = "rounds=1", "examples=8", "passes=1", "batch_size=4", "workers=0"
    settings = [f"experiment.examples.{one}" for one in examples] + [f"experiment.trainer.{one}" for one in trainer]
    settings += ["experiment.network.finder=[4,4]", "experiment.network.painter=[4,4]", "hydra.run.dir=run"]
    assert irseg_command("run", "experiment=train_eraser", *settings)[0] == 0
    ours, shipped = (irseg.erase(picture, overrides=own) for own in (["eraser.weights=run/eraser.safetensors"], []))
    assert irseg.read(ours.picture).text != irseg.read(picture).text
    assert (ours.picture.pixels != shipped.picture.pixels).any()
