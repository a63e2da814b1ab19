"""One command takes the shipped weights on to a user's folder."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from irseg.experiments.training.mask_objective import MaskObjective
from irseg.experiments.training.text_loss import padded_classes
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import irseg
from irseg import settings
from irseg.data.blobs import with_boxes
from irseg.data.folder import save_labels, save_word
from irseg.data.parts import split_off
from irseg.data.photo_folder import PhotoFolder
from irseg.recognition.ctc import CtcReader
from irseg.segmentation.joint.prior_network import PriorNetwork
from irseg.synthesis.fonts import built_in_fonts, set_text
from irseg.synthesis.words import SyntheticWords
from irseg.weights import frozen


@pytest.fixture
def finetuned(irseg_command, records):
    def finetune(model, *settings, **trainer):
        sizes = {"rounds": 1, "examples": 4, "passes": 1, "batch_size": 2, "workers": 0} | trainer
        settings += tuple(f"experiment.trainer.{key}={value}" for key, value in sizes.items())
        settings += ("experiment.feedback.examples=4", "experiment.feedback.passes=1") * (model == "prior")
        plain = "experiment.examples.fonts=null", "data.root=own", "device=cpu", "hydra.run.dir=run"
        status, _, errors = irseg_command("run", f"experiment=finetune_{model}", *plain, *settings)
        assert status == 0, errors
        return records()[Path("run")]["metrics"], EventAccumulator("run").Reload().Tags()["scalars"]

    return finetune


def word_folder(count, mask_of=lambda word: word.mask):
    words = list(SyntheticWords(count, 32, sigma=(0, 0.6), highlight=(0, 0.1)))
    names = [save_word(Path("own"), str(n), word.image, mask_of(word)) for n, word in enumerate(words)]
    save_labels(Path("own"), {name: word.text for name, word in zip(names, words, strict=True)})
    return words


def mask_folder(sign):
    for part, pixels in (("images", sign[0]), ("masks", np.uint8(255) * (sign[0][..., 0] < 70))):
        Path("own", part).mkdir(parents=True)
        for name in "ab":
            Image.fromarray(pixels[60:320]).save(f"own/{part}/{name}.png")


def test_the_prior_learns_how_a_user_draws_masks_and_brings_its_own_feedback(finetuned):
    def bold(word):
        return torch.nn.functional.max_pool2d(word.mask[None].float(), 3, 1, 1)[0] > 0

    word = word_folder(10, bold)[9]
    options = "data=folder", "data.mask_background=black", "experiment.examples.real_share=1"
    _, curves = finetuned("prior", *options, examples=16, passes=3, learning_rate=4e-3)
    assert {"validation/own_kept_back_f", "validation/joint_own_kept_back_f"} <= set(curves)
    own = ["segmenter.prior.weights=run/prior.safetensors"]
    before, after = (irseg.segment(word.image, overrides=overrides).mask.sum() for overrides in ([], own))
    assert after > 1.05 * before
    features, feedback = torch.rand(1, 6, 8, 8), frozen(PriorNetwork, "prior", "run/prior.safetensors").feedback
    used, shipped = (settings.build(settings.compose("segment", o).segmenter).labels.feedback for o in (own, []))
    torch.testing.assert_close(used(features), feedback(features), atol=0.05, rtol=0.05)
    assert not torch.equal(used(features), shipped(features))


def test_the_prior_takes_texts_alone(finetuned):
    word_folder(3)
    shutil.rmtree("own/masks")
    assert "joint_own_kept_back_accuracy" in finetuned("prior", "data=folder")[0]


def test_a_text_alone_mends_the_stroke_that_a_mask_lacks():
    reader, ink = CtcReader(), set_text("HEAT", built_in_fonts()[1], 50)
    broken = ink.clone()
    broken[-8:, 52:78] = 0
    logits = (4 * broken - 2.5)[None, None].requires_grad_()
    labels = torch.zeros(1, 2, *ink.shape), torch.zeros(1), padded_classes(reader.alphabet, "HEAT")[None]
    assert reader([broken])[0].text == "HFAT"
    optimizer = torch.optim.Adam([logits], 0.3)
    for _ in range(15):
        optimizer.zero_grad()
        MaskObjective(reader.network, 1)(logits, *labels, torch.eye(2, 3)[None]).backward()
        optimizer.step()
    assert reader([logits[0, 0] > 0])[0].text == "HEAT"
    assert logits[0, 0][ink > broken].mean() > logits[0, 0][ink == 0].mean() + 0.5


def test_the_reader_validates_on_words_that_it_keeps_back(finetuned):
    words = word_folder(20)
    metrics, curves = finetuned("reader", "data=folder", learning_rate=1e-5)
    assert (metrics["kept_back_accuracy"], "validation/kept_back_accuracy" in curves) == (100, True)
    assert irseg.read(words[0].image, overrides=["reader.weights=run/ctc.safetensors"]).text == words[0].text


@pytest.mark.parametrize("data", ["folder", "photos"])
def test_the_detector_takes_crops_or_photos_with_masks_alone(finetuned, sign, data):
    word_folder(3) if data == "folder" else mask_folder(sign)
    _, curves = finetuned("detector", f"data={data}", "experiment.examples.side=128", examples=2, learning_rate=1e-5)
    assert "validation/kept_back_loss" in curves
    assert len(irseg.detect(sign[0], overrides=["detector.weights=run/dense.safetensors"]).words) == 3


def test_a_mask_alone_gives_boxes_around_its_words(irseg_command, sign):
    mask_folder(sign)
    expected = [[x, y - 60, x + width, y - 60 + height] for x, y, width, height in sign[1].values()]
    np.testing.assert_allclose(with_boxes(PhotoFolder("own"))[0].boxes, expected, atol=13)


@pytest.mark.parametrize(("count", "kept"), [(2, 1), (9, 1), (25, 2), (5000, 200)])
def test_what_is_kept_back_is_not_trained_on(count, kept):
    class Numbered(SyntheticWords):
        texts = tuple(map(str, range(count)))

    trained, kept_back = split_off(Numbered(count))
    assert (len(kept_back), sorted(map(int, trained.texts + kept_back.texts))) == (kept, list(range(count)))
