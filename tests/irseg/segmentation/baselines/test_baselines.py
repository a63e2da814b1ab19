import itertools

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.vq import kmeans2
from scipy.stats import multivariate_normal

from irseg.segmentation.baselines.graph_cut import grid_cut
from irseg.segmentation.baselines.kmeans import TwoMeans
from irseg.segmentation.baselines.mrf import mixture_log_density
from irseg.segmentation.baselines.thresholds import Sauvola, otsu_threshold

seeds = st.integers(0, 1000)


@given(seeds)
def test_otsu_splits_as_opencv_does(seed):
    grey = (np.random.default_rng(seed).beta(0.6, 0.9, (20, 30)) * 256).astype(np.uint8)
    ours = torch.tensor((grey + 0.5) / 256)[None, None]
    expected = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)[1] > 0
    np.testing.assert_array_equal((ours > otsu_threshold(ours))[0, 0], expected)


def test_sauvola_follows_its_formula():
    grey = np.random.default_rng(0).random((10, 14))
    grey[0, :2] = 0, 1
    scores = Sauvola(window=0.4, k=0.3, polarity="dark").score(torch.tensor(grey).expand(1, 3, -1, -1))[0, 0]
    for row, column in np.ndindex(grey.shape):
        window = grey[max(0, row - 2) : row + 3, max(0, column - 2) : column + 3]
        threshold = window.mean() * (1 + 0.3 * (window.std() / 0.5 - 1))
        assert scores[row, column].item() == pytest.approx(threshold - grey[row, column])


@given(seeds)
def test_two_means_ends_at_a_fixed_point_of_scipys_kmeans(seed):
    pixels = np.random.default_rng(seed).random((60, 3))
    labels = (TwoMeans(iterations=40)(torch.tensor(pixels.T).view(1, 3, 6, 10)) > 0).flatten().numpy()
    centers = np.stack([pixels[~labels].mean(0), pixels[labels].mean(0)])
    np.testing.assert_array_equal(kmeans2(pixels, centers, minit="matrix")[1], labels)


@given(seeds, st.integers(1, 3), st.integers(1, 3))
def test_the_graph_cut_reaches_the_brute_force_minimum(seed, height, width):
    random = np.random.default_rng(seed)
    preference = random.normal(0, 1.5, (height, width))
    across, down = random.random((height, width - 1)), random.random((height - 1, width))

    def energy(x):
        return (across * np.diff(x, axis=1)).sum() + (down * np.diff(x, axis=0)).sum() - (preference * x).sum()

    every = (np.reshape(x, (height, width)) for x in itertools.product([False, True], repeat=height * width))
    assert energy(grid_cut(preference, across, down)) == pytest.approx(min(map(energy, every)), abs=0.01)


def test_the_mixture_density_is_scipys_on_separate_clusters():
    random = np.random.default_rng(0)
    clusters = random.normal(0.2, 0.02, (100, 3)), random.normal(0.8, 0.03, (100, 3))
    samples = np.concatenate(clusters)
    expected = sum(0.5 * multivariate_normal(c.mean(0), np.cov(c.T, bias=True)).pdf(samples) for c in clusters)
    density = mixture_log_density(torch.tensor(samples), torch.tensor(samples), components=2, floor=1e-12)
    np.testing.assert_allclose(density, np.log(expected), atol=1e-3)
