from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.special import expit
from torch.nn.functional import pad

import irseg
from irseg import settings
from irseg.imaging.resampling import resize
from irseg.segmentation.joint.labels import Comparison
from irseg.segmentation.joint.prior_network import PriorNetwork
from irseg.segmentation.metrics import overlap, psnr
from irseg.synthesis.fonts import built_in_fonts, set_text
from irseg.synthesis.words import SyntheticWords
from irseg.weights import load_model, save_weights


def joint(*overrides):
    return settings.build(settings.compose("segment", ["segmenter=joint", *overrides]).segmenter)


def test_the_label_step_reaches_the_minimum_of_its_objective():
    torch.manual_seed(0)
    step = replace(joint().labels, steps=400, damping=0.1, data_weight=1, prior_weight=1, feedback=None)
    prior, target, precision = torch.rand(3, 1, 1, 5, 6).double() * torch.tensor([2, 1, 9]).view(3, 1, 1, 1, 1)
    # A periodic blur, whose matrix is symmetric as the true blur's is away from the border.
    blur = lambda planes: (planes + planes.roll(1, 3) + planes.roll(-1, 3)) / 3  # noqa: E731
    found = step.solve(Comparison(prior, blur(prior.sigmoid()), target, target, precision), prior, blur).sigmoid()

    def objective(logits):
        t, p = torch.tensor(expit(logits)).view(prior.shape), prior.sigmoid()
        divergence = t * (t / p).log() + (1 - t) * ((1 - t) / (1 - p)).log()
        return (0.5 * precision * (blur(t) - target) ** 2 + divergence).sum().item()

    np.testing.assert_allclose(found.flatten(), expit(minimize(objective, np.zeros(30)).x), atol=1e-3)


def test_it_is_the_default_and_explains_the_image(easy_words):
    word = easy_words[1]
    result = irseg.segment(word.image)
    assert torch.equal(result.mask, irseg.segment(word.image, "joint").mask)
    assert torch.equal(result.mask, result.soft_mask > 0.5)
    assert ((result.soft_mask > 0.1) & (result.soft_mask < 0.9)).any()
    assert psnr(result.render(), word.image) > 25
    noise = irseg.segment(torch.rand(3, 48, 150, generator=torch.Generator().manual_seed(0)))
    assert result.explained_variance > 0.9 > 0.3 > noise.explained_variance


@pytest.mark.parametrize(
    "override",
    [
        "segmenter.prior=null",
        "segmenter.labels.feedback=null",
        "segmenter.labels.steps=0",
        "segmenter.labels.prior_weight=0",
        "segmenter.shading.ambient=false",
        "segmenter.lighting.blur=oriented",
        "segmenter.lighting.blur=fixed",
        "segmenter.blur_search.iterations=2",
    ],
)
def test_each_part_can_be_switched(override, tmp_path):
    word = SyntheticWords(sigma=(1.5, 1.5), highlight=(0.1, 0.1))[2]
    plain, changed = (irseg.segment(word.image, "joint", overrides=overrides) for overrides in ([], [override]))
    assert not torch.equal(plain.render(), changed.render())
    assert overlap(changed.mask, word.mask)[0] > 0.8
    irseg.save_fit(changed, tmp_path / "fit.json")
    assert torch.equal(irseg.load_fit(tmp_path / "fit.json").render(), changed.render())


def test_a_prior_from_before_feedback_came_with_it_gets_the_shipped_feedback(easy_words, tmp_path):
    network, image = load_model(PriorNetwork, "prior", None), easy_words[0].image
    save_weights(network.feedback, "feedback", tmp_path / "feedback.safetensors", {})
    network.feedback = None
    save_weights(network, "prior", tmp_path / "prior.safetensors", {})
    for setting, kind in (("prior", "prior"), ("labels.feedback", "feedback")):
        result = irseg.segment(image, overrides=[f"segmenter.{setting}.weights={tmp_path}/{kind}.safetensors"])
        assert torch.equal(result.soft_levels, irseg.segment(image).soft_levels)


def test_without_a_prior_no_network_runs(easy_words, monkeypatch):
    monkeypatch.delattr(torch.nn.Conv2d, "forward")
    assert irseg.segment(1 - CROPS["stacked letters"](), overrides=["segmenter.prior=null"]).mask.any()
    results = irseg.segment([word.image for word in easy_words], overrides=["segmenter.prior=null"])
    assert fmean(overlap(result.mask, word.mask)[0] for result, word in zip(results, easy_words, strict=True)) > 0.9


def stack_of(lines, size, margin, font=1):
    inks = [set_text(line, built_in_fonts()[font], size) for line in lines]
    width = max(ink.shape[1] for ink in inks)
    rows = [
        pad(ink, ((width - ink.shape[1]) // 2, (width - ink.shape[1] + 1) // 2, size // 6, size // 6)) for ink in inks
    ]
    return pad(torch.cat(rows), (margin,) * 4)


CROPS = {
    "three lines": lambda: stack_of(["No parking", "at any time", "Tow zone"], 60, 20),
    "twelve lines": lambda: stack_of(
        [f"Platform {number} trains to the north" for number in range(12)], 30, 20, font=0
    ),
    "wide margins": lambda: stack_of(["Exit"], 40, 250),
    "stacked letters": lambda: stack_of("HOTEL", 70, 10),
    "sideways": lambda: stack_of(["Library"], 70, 4).rot90(),
    "2,000 pixels": lambda: stack_of(["Museum"], 450, 30),
}


@pytest.mark.parametrize("crop", CROPS)
def test_any_crop_is_fitted_at_the_scale_of_its_text(crop):
    ink = CROPS[crop]()
    image = torch.lerp(torch.tensor([0.7, 0.6, 0.3]), torch.tensor([0.1, 0.15, 0.3]), ink[..., None])
    assert overlap(irseg.segment(image).mask, ink > 0.5)[0] > 0.93


def test_a_word_of_ten_pixels_is_read():
    ink = stack_of(["STATION"], 60, 0)
    assert irseg.read(0.8 - 0.6 * resize(ink[None], (10, ink.shape[1] * 10 // ink.shape[0]))).text == "STATION"
