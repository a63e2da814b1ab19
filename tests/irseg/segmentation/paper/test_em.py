from dataclasses import replace
from statistics import fmean

import pytest
import torch

import irseg
from irseg import settings
from irseg.optim import LevenbergMarquardt
from irseg.rendering import Renderer, Scene, Shading, gaussian_blur
from irseg.segmentation.base import flat_fit
from irseg.segmentation.metrics import overlap, psnr
from irseg.segmentation.paper.deconvolution import RichardsonLucy
from irseg.segmentation.paper.sigma_sweep import SigmaSweep
from irseg.synthesis.words import SyntheticWords


def paper(*overrides):
    return settings.build(settings.compose("segment", ["segmenter=paper", *overrides]).segmenter)


def mean_f(words, *overrides, segmenter="paper"):
    results = irseg.segment([word.image for word in words], segmenter, overrides=overrides)
    return fmean(overlap(result.mask, word.mask)[0] for result, word in zip(results, words, strict=True))


class GaussianLobe(Shading):
    terms = ("diffuse", "lobe")

    def forward(self, dx, dy, height, shininess):
        slope = (dx**2 + dy**2) / height**2
        return (1 + slope) ** -1.5, torch.exp(-0.5 * shininess * slope)


@pytest.mark.parametrize("shading", [irseg.Phong(), GaussianLobe()])
def test_the_lighting_fit_recovers_a_known_scene_under_any_shading_model(easy_words, shading, device):
    labels, renderer, method = easy_words[0].mask[None, None].to(device), Renderer(shading), paper()
    colors = torch.tensor([[[[0.5, 0.4, 0.2], [0.4] * 3], [[0.1, 0.1, 0.3], [0.2] * 3]]])
    truth = Scene(torch.tensor([[60.0, 20, 150]]), colors, torch.tensor([[40.0, 25]]), torch.zeros(1)).to(device)
    fit = flat_fit(renderer(labels, truth), torch.ones(1, 2, device=device), labels.float() - 0.5)
    step = replace(method.lighting, solver=LevenbergMarquardt(), ridge=1e-10, hold_colors=False)
    found = step(method.first_lighting(fit, renderer), renderer).scene
    for name in ("light", "colors", "shininess"):
        torch.testing.assert_close(getattr(found, name), getattr(truth, name), rtol=0.02, atol=0.002)


@pytest.mark.parametrize("blind", [True, False])
def test_deconvolution_moves_toward_the_sharp_image_and_keeps_its_brightness(easy_words, blind):
    sharp = 0.1 + 0.7 * easy_words[1].mask[None, None].float()
    blurred = gaussian_blur(sharp, 2.0)
    restored = RichardsonLucy(30, blind)(blurred, torch.tensor([2.0]))
    assert (restored - sharp).square().mean() < 0.6 * (blurred - sharp).square().mean()
    assert restored.mean().item() == pytest.approx(sharp.mean().item(), rel=0.01)


def test_each_image_is_deconvolved_from_its_own_sigma(easy_words):
    sharp, sigma = 0.1 + 0.7 * easy_words[1].mask.expand(3, 1, -1, -1).float(), torch.tensor([0.0, 1, 3])
    blurred, deconvolve = gaussian_blur(sharp, sigma), RichardsonLucy(10, blind=False)
    right, swapped = (
        (deconvolve(blurred, guess) - sharp).square().mean((1, 2, 3)) for guess in (sigma, sigma.roll(-1))
    )
    assert right[0] < 1e-9
    assert (right < 0.8 * swapped).all()


def test_the_schedule_is_ten_iterations_then_three_for_each_sigma_until_the_error_rises():
    word, method, seen = SyntheticWords(sigma=(2, 2), highlight=(0, 0))[2], paper(), []
    fit = method(word.image[None], watch=lambda fit: seen.append((fit.scene.sigma.item(), fit.error(method.renderer))))
    assert [sigma for sigma, _ in seen] == [0] * 10 + [1] * 3 + [2] * 3 + [3] * 3
    assert fit.scene.sigma.item() == 2
    torch.testing.assert_close(fit.error(method.renderer), seen[15][1])


@pytest.mark.parametrize(("stop_on_rise", "expected"), [(True, [1, 0]), (False, [3, 2])])
def test_the_sweep_returns_each_images_best_sigma(stop_on_rise, expected):
    errors = torch.tensor([[5.0, 4, 4.5, 1], [3, 4, 2, 2.5]])
    start = flat_fit(torch.zeros(2, 3, 2, 2), torch.ones(2, 2), torch.ones(2, 1, 2, 2))

    def iterate(fit, _):
        return replace(fit, images=errors[fit.index, fit.scene.sigma.long()].view(-1, 1, 1, 1).expand(-1, 3, 2, 2))

    renderer = Renderer(irseg.Phong(False, False, True))
    assert SigmaSweep(max_sigma=3, stop_on_rise=stop_on_rise)(start, renderer, iterate).scene.sigma.tolist() == expected


def test_modelling_blur_pays_on_blurred_words():
    words = list(SyntheticWords(count=8, sigma=(2, 3), highlight=(0, 0.1)))
    assert mean_f(words) > mean_f(words, "segmenter.blur_search.max_sigma=0") + 0.04


def test_modelling_light_pays_on_highlights():
    words = list(SyntheticWords(count=8, sigma=(0, 1), highlight=(0.4, 0.7)))
    results = irseg.segment([word.image for word in words], "paper")
    found = fmean(overlap(result.mask, word.mask)[0] for result, word in zip(results, words, strict=True))
    # Its own start removes uneven light with no model of it, so that is the method to beat.
    assert 1 - found < 0.6 * (1 - mean_f(words, segmenter="kmeans_flattened"))
    # Two flat colours reach 20 dB, and diffuse light alone 26.
    assert fmean(psnr(result.render(), word.image) for result, word in zip(results, words, strict=True)) > 29


@pytest.mark.parametrize(
    "override",
    [
        "segmenter.shading.specular=false",
        "segmenter.shading.ambient=true",
        "segmenter.preprocess.sigma=1",
        "segmenter.labels.deconvolve=null",
        "segmenter.lighting.hold_colors=false",
        "segmenter.height=null",
        "segmenter.height=32",
        "seed=1",
    ],
)
def test_an_ablation_changes_the_fit_and_still_finds_the_text(override):
    word = SyntheticWords(height=80, sigma=(1.5, 1.5), highlight=(0.1, 0.1))[2]
    plain, changed = (irseg.segment(word.image, "paper", overrides=overrides) for overrides in ([], [override]))
    assert not torch.equal(plain.render(), changed.render())
    assert overlap(changed.mask, word.mask)[0] > 0.85


@pytest.mark.parametrize("segmenter", ["paper", "joint"])
def test_a_shading_model_of_ones_own_is_selected_by_overrides(easy_words, segmenter, monkeypatch):
    monkeypatch.setattr(irseg.rendering, "GaussianLobe", GaussianLobe, raising=False)
    overrides = ["~segmenter.shading", "+segmenter.shading._target_=irseg.rendering.GaussianLobe"]
    result = irseg.segment(easy_words[0].image, segmenter, overrides=overrides)
    assert result.shading.terms == ("diffuse", "lobe")
    assert overlap(result.mask, easy_words[0].mask)[0] > 0.9
