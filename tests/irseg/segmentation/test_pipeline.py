import hydra
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import pad

import irseg
from irseg import settings, streams
from irseg.imaging.padded import Padded
from irseg.imaging.resampling import resize
from irseg.segmentation import pipeline
from irseg.segmentation.base import Segmenter
from irseg.segmentation.baselines.thresholds import Otsu
from irseg.segmentation.metrics import overlap, psnr
from irseg.segmentation.scaling import restore_scores, working_size
from irseg.synthesis.words import SyntheticWords

SEGMENTERS = ["joint", "paper", "otsu", "sauvola", "kmeans", "mrf"]
every_segmenter = pytest.mark.parametrize("segmenter", SEGMENTERS)


def two_tone(mask, ink=0.1, paper=0.8):
    return torch.where(mask, ink, paper)


@every_segmenter
def test_finds_dark_and_light_text_unless_told_otherwise(segmenter, easy_words, device):
    mask = easy_words[0].mask
    dark, light = two_tone(mask), two_tone(mask, 0.9, 0.2)
    for image, right, wrong in ((dark, "dark", "light"), (light, "light", "dark")):
        for polarity, expected in ((None, mask), (right, mask), (wrong, ~mask)):
            result = irseg.segment(image, segmenter, polarity=polarity, device=device)
            assert overlap(result.mask, expected)[0] > 0.95
            assert psnr(result.render(), image.expand(3, -1, -1)) > 20


class Mine(Segmenter):
    def __init__(self, convert):
        super().__init__()
        self.score = lambda images: convert((10 * (0.45 - images.mean(1, keepdim=True))).sigmoid())


@pytest.mark.parametrize(
    "convert",
    [
        lambda p: p,
        lambda p: p > 0.5,
        lambda p: (p > 0.5).long(),
        lambda p: (255 * p).byte(),
        lambda p: p.double() - 0.5,
    ],
    ids=["probabilities", "booleans", "integers", "bytes", "float64"],
)
def test_a_segmenter_may_return_probabilities_or_a_mask(convert, easy_words):
    mask = easy_words[0].mask
    assert overlap(irseg.segment(two_tone(mask), Mine(convert)).mask, mask)[0] > 0.95


def test_a_prior_may_return_probabilities(easy_words):
    mask, method = easy_words[0].mask, settings.build(settings.compose("segment").segmenter)
    method.prior = Mine(lambda p: 0.25 + 0.5 * p).score
    assert overlap(irseg.segment(two_tone(mask), method).mask, mask)[0] > 0.9


@pytest.mark.parametrize(
    ("convert", "found"), [(lambda p: p[:, 0], r"shape \(1, 48, 48\)"), (torch.Tensor.numpy, "ndarray")]
)
def test_scores_of_another_shape_or_type_are_named(convert, found):
    with pytest.raises(irseg.InputError, match=rf"Mine.score must return a \(B, 1, H, W\) tensor.* not {found}"):
        irseg.segment(torch.rand(3, 9, 9), Mine(convert))


def test_a_frame_around_the_word_does_not_flip_the_polarity(easy_words):
    mask = pad(pad(easy_words[0].mask, (0, 0, 4, 4)), (0, 0, 2, 2), value=True)
    assert overlap(irseg.segment(two_tone(mask), "otsu").mask, mask)[0] > 0.95


@every_segmenter
def test_a_blank_image_has_an_empty_mask_and_renders_as_itself(segmenter):
    grain = 0.6 + torch.randint(0, 2, (3, 30, 70)) / 255
    for image in (torch.zeros(3, 30, 70), torch.ones(3, 200, 300), torch.full((3, 30, 70), 0.37), grain):
        result = irseg.segment(image, segmenter)
        assert not result.mask.any()
        assert psnr(result.render(), image) > 30


@every_segmenter
@pytest.mark.parametrize("size", [(1, 1), (1, 300), (300, 1), (2, 3), (10, 5000)])
def test_odd_sizes_give_a_finite_fit(segmenter, size):
    stripes = (torch.arange(size[1]) // 7 % 2).expand(size).float()
    for overrides in ([], ["segmenter.height=null"]):
        result = irseg.segment(stripes, segmenter, overrides=overrides)
        assert result.mask.shape == size
        assert result.render().isfinite().all()


@every_segmenter
def test_a_mask_does_not_depend_on_its_batch(segmenter):
    images = [word.image[..., :120] for word in SyntheticWords(count=6, sigma=(0, 3))]
    for image, together in zip(images, irseg.segment(images, segmenter), strict=True):
        assert (irseg.segment(image, segmenter).mask != together.mask).float().mean() < 0.002


@every_segmenter
def test_cuda_agrees_with_the_cpu(segmenter, easy_words, gpu):
    cpu, cuda = (irseg.segment([w.image for w in easy_words], segmenter, device=name) for name in ("cpu", "cuda"))
    assert all((a.mask == b.mask).float().mean() > 0.995 for a, b in zip(cpu, cuda, strict=True))


def test_a_large_sharp_word_keeps_its_full_resolution_edges():
    word = SyntheticWords(height=400, sigma=(0, 0), highlight=(0, 0))[1]
    assert overlap(irseg.segment(word.image, "paper").mask, word.mask)[0] > 0.998


def test_images_of_many_sizes_and_types_get_the_masks_that_they_get_alone(device):
    word = SyntheticWords(height=160, sigma=(1, 3))[0].image[..., :320]
    images = [resize(word, (height, 2 * height + 1)).clamp(0, 1) for height in (90, 21, 48, 400, 55, 61)]
    images[2:4] = images[2].double(), (255 * images[3]).byte()
    run = pipeline.Pipeline(Otsu(), device, min_height=30)
    for image, together in zip(images, run(image.to(device) for image in images), strict=True):
        (alone,) = run([image])
        assert (alone.mask != together.mask).sum() <= 1 < alone.mask.sum()
        torch.testing.assert_close(alone.scene.light, together.scene.light)


@pytest.mark.parametrize("zoom", [4, 12])
def test_the_full_size_image_restores_the_corners_that_the_working_size_lost(zoom, device):
    truth = torch.zeros(2, 1, 16 * zoom, 32 * zoom, dtype=torch.bool, device=device)
    truth[0, :, 13:50, 18:67] = truth[1, :, 22:43, 41:111] = True
    images = two_tone(truth).expand(-1, 3, -1, -1)
    fit = pipeline.fit_batch(Otsu(polarity="dark"), resize(images, (16, 32)), images.new_ones(2, 2))
    guided = restore_scores(fit, Padded.whole(images), [truth.shape[2:]] * 2).planes
    errors = [((scores > 0) != truth).sum() for scores in (guided, resize(fit.scores, truth.shape[2:]))]
    assert errors[0] < 0.3 * errors[1]


def test_the_fit_is_in_the_inputs_pixels():
    word = SyntheticWords(height=192, sigma=(6, 6), highlight=(0.3, 0.3))[2]
    result = irseg.segment(word.image, "paper")
    assert result.sigma == pytest.approx(6, abs=1.5)
    assert (result.scene.light - word.scene.light)[0, :2].norm() < 0.05 * word.image.shape[2]
    assert psnr(result.render(), word.image) > 30


def test_min_height_enlarges_only_small_masks(easy_words):
    image = easy_words[0].image[..., :100]
    assert irseg.segment(image, "otsu", min_height=96).mask.shape == (96, 150)
    assert irseg.segment(image, "otsu", min_height=48).mask.shape == (64, 100)
    with pytest.raises(irseg.InputError, match="100 megapixels"):
        irseg.segment(image, "otsu", min_height=20_000)


@given(st.integers(1, 9000), st.integers(1, 9000))
def test_the_working_size_keeps_the_shape_and_bounds_the_cost(height, width):
    rows, columns = working_size((height, width), 64)
    assert 0.85 < (columns / rows) / (width / height) < 1.18
    assert rows * columns <= max(300_000, 1.2 * height * width)


def test_a_stream_is_read_one_window_at_a_time_and_stays_in_order(monkeypatch):
    monkeypatch.setattr(streams, "_WINDOW_ITEMS", 4)
    widths = iter(range(10, 110, 10))
    results = pipeline.Pipeline(Otsu(), torch.device("cpu"))(torch.rand(3, 10, width) for width in widths)
    assert [next(results).size[1] for _ in range(4)] == [10, 20, 30, 40]
    assert next(widths) == 50


def test_one_image_gives_one_result_and_several_give_a_list(picture, tmp_path):
    picture.save(tmp_path / "a.png")
    array, expected = np.asarray(picture), irseg.segment(picture, "otsu").mask
    for single in (tmp_path / "a.png", str(tmp_path / "a.png"), array, torch.tensor(array).permute(2, 0, 1) / 255):
        assert torch.equal(irseg.segment(single, Otsu(64)).mask, expected)
    for several in ([picture], iter([array]), array[None], tmp_path):
        (result,) = irseg.segment(several, "otsu")
        assert torch.equal(result.mask, expected)
    assert irseg.segment([]) == []


def test_works_in_inference_mode_and_inside_another_hydra_application(easy_words):
    with hydra.initialize(version_base="1.3"), torch.inference_mode():
        result = irseg.segment(easy_words[0].image.clone(), "paper", overrides=["seed=123"])
        assert hydra.compose(overrides=["+theirs=1"]) == {"theirs": 1}
    assert overlap(result.mask, easy_words[0].mask)[0] > 0.9
