import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import find_objects, label, uniform_filter

from irseg.gets.contours import SidedTracer, in_contour_order, without_specks
from irseg.gets.edges import EdgeTracer, adaptive_threshold, from_dominant_angle
from irseg.gets.windows import trace_reads


def blotches(seed, height, width):
    return cv2.resize(np.random.default_rng(seed).integers(256, size=(4, 5), dtype=np.uint8), (width, height))


class Counted:
    """An image that counts its reads."""

    def __init__(self, values):
        self.values, self.reads = values, 0

    def __getitem__(self, place):
        self.reads += 1
        inside = all(0 <= index < side for index, side in zip(place, self.values.shape, strict=True))
        return self.values[place].item() if inside else None


def flood_fill(level, threshold):
    """The paper's steps 2 to 4, a pixel at a time. Returns each trace's pixels and histogram, and the reads."""
    level, angles = Counted(level), Counted(np.full(level.shape, np.nan))
    for y, x in np.ndindex(level.values.shape):
        here = level[y, x]
        alpha, beta = (0 if other is None else here - other for other in (level[y + 1, x], level[y, x + 1]))
        if abs(alpha) + abs(beta) > threshold:
            angles.values[y, x] = math.atan2(alpha, beta)
    open_edges, traces = Counted(~np.isnan(angles.values)), {}
    for start in np.ndindex(level.values.shape):
        stack, pixels = [start] if open_edges[start] else [], []
        open_edges.values[start] = False
        while stack:
            pixels.append(pixel := stack.pop())
            for step in set(np.ndindex(3, 3)) - {(1, 1)}:
                if open_edges[near := (pixel[0] + step[0] - 1, pixel[1] + step[1] - 1)]:
                    open_edges.values[near] = False
                    stack.append(near)
        buckets = [int((math.degrees(angles[pixel]) + 180 + 1e-6) // 36) % 10 for pixel in pixels]
        if len(pixels) >= 3:
            traces[frozenset(pixels)] = np.bincount(buckets, minlength=10) / len(pixels)
    return traces, level.reads + angles.reads + open_edges.reads, np.mean(~np.isnan(angles.values))


def test_the_threshold_is_the_pixel_plus_128_minus_its_windows_mean():
    grey = blotches(0, 40, 50)
    expected = grey + 128.0 - uniform_filter(grey.astype(float), 11, mode="mirror")
    assert adaptive_threshold(grey, 5) == pytest.approx(expected.clip(0, 255), abs=0.51)


@given(st.integers(0, 999), st.integers(1, 24), st.integers(1, 24), st.integers(0, 30))
def test_traces_and_histograms_are_those_of_the_papers_flood_fill(seed, height, width, threshold):
    grey = blotches(seed, height, width)
    traces = EdgeTracer(3, threshold)(grey)
    expected, reads, edge_share = flood_fill(adaptive_threshold(grey, 3), threshold)
    assert traces.count == len(expected)
    for number, (histogram, box) in enumerate(zip(traces.histograms(), traces.boxes(), strict=True)):
        rows, columns = np.divmod(traces.pixels[traces.owners == number], width)
        assert histogram == pytest.approx(expected[frozenset(zip(rows, columns, strict=True))])
        assert box.tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    # The threshold's running sums, which OpenCV does for both, are the other five reads.
    assert trace_reads(edge_share) == pytest.approx(5 + reads / grey.size)


def test_a_disc_fills_every_bucket_and_a_straight_edge_one():
    grey = np.zeros((120, 200), np.uint8)
    cv2.circle(grey, (60, 60), 35, 40, cv2.FILLED, cv2.LINE_AA)
    grey[:, 160:] = 40
    histograms = EdgeTracer()(cv2.GaussianBlur(grey, (0, 0), 0.7)).histograms()
    assert sorted((histograms > 0).sum(1)) == [1, 10]


@given(st.integers(0, 999), st.integers(0, 9))
def test_the_rotated_histogram_ignores_a_turn_by_whole_buckets(seed, turn):
    histogram = np.random.default_rng(seed).dirichlet(np.ones(10), 1)
    assert (from_dominant_angle(np.roll(histogram, turn, 1)) == from_dominant_angle(histogram)).all()
    assert from_dominant_angle(histogram)[0, 0] == histogram.max()


@given(st.integers(0, 999))
def test_each_trace_has_its_own_contour(seed):
    traces = EdgeTracer(3, 12)(blotches(seed, 40, 40))
    contours = in_contour_order(traces)
    assert (traces.paint(traces.owners, -1)[contours.y, contours.x] == np.arange(traces.count)).all()
    assert (traces.boxes() == contours.boxes.T).all()


def test_sided_traces_keep_apart_the_letters_that_the_papers_join():
    grey = np.full((60, 60), 200, np.uint8)
    grey[20:40, 20:26] = grey[20:40, 27:33] = 30
    contours = SidedTracer()(grey, False)
    assert sorted(contours.boxes.T[contours.signs < 0].tolist()) == [[20, 20, 26, 40], [27, 20, 33, 40]]
    assert EdgeTracer(15, 30)(grey).count == 1


@given(st.integers(0, 999), st.floats(0.02, 0.4))
def test_only_whole_components_too_low_for_a_letter_are_specks(seed, density):
    mask = np.random.default_rng(seed).random((30, 40)) < density
    kept, labels = without_specks(mask.view(np.uint8)) > 0, label(mask, np.ones((3, 3)))[0]
    assert not kept[~mask].any()
    for number, (rows, _) in enumerate(find_objects(labels), 1):
        own = kept[labels == number]
        assert not own.any() if own.size == 1 else own.all() or (rows.stop - rows.start <= 3 and not own.any())
