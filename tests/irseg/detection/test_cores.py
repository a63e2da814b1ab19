"""The training targets of a photo, taken for the network's answer, give its words back."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from irseg.experiments.training.dense_targets import dense_targets

from irseg.data.photos import LabelledPhoto
from irseg.detection.cores import cores_in
from irseg.detection.lines import lines_of
from irseg.imaging.outlines import Ribbon
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.photos import PhotoGenerator
from irseg.synthesis.texts import Texts


def decoded(polygons, size=(320, 320)):
    empty = np.zeros(size, bool)
    photo = LabelledPhoto.from_polygons(np.zeros((*size, 3), np.uint8), polygons, ["a"] * len(polygons), empty)
    _, cores, poses = dense_targets(photo, empty)
    angle, log_height, shear, _ = poses.float().numpy()
    planes = np.cos(2 * angle), np.sin(2 * angle), np.cos(angle), np.sin(angle), log_height, shear
    found = cores_in(np.stack([cores[0] / 255, 1 - cores[3] / 255]), np.stack(planes))
    return [core.outline if core.forward > 0 else core.outline.turned_around() for core in found]


def iou(first, second):
    first, second = shapely.Polygon(first), shapely.Polygon(second)
    return first.intersection(second).area / first.union(second).area


def word_at(x, y, length, height, angle=0.0, shear=0.0):
    corners = np.array([[shear - 1, -1], [shear + 1, -1], [1 - shear, 1], [-1 - shear, 1]]) * [length / 2, height / 2]
    return corners @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] + [x, y]


@given(st.floats(-3.1, 3.1), st.floats(0.5, 5), st.floats(20, 50), st.floats(-0.3, 0.3))
def test_a_straight_word_comes_back_from_its_first_letter(angle, aspect, height, shear):
    polygon = word_at(160.3, 159.1, aspect * height, height, angle, shear / aspect)
    (word,) = decoded([polygon])
    assert iou(word.polygon, polygon) > 0.78
    assert np.abs(word.polygon - polygon).max() < 0.15 * height + 1


@pytest.mark.parametrize(("start", "stop", "side"), [(-1, 1, 1), (0.5, 2.9, 1), (4, 2.5, -1)])
def test_a_word_on_an_arc_comes_back_curved(start, stop, side):
    angles = np.linspace(start, stop, 9)
    ways = np.stack([np.sin(angles), -np.cos(angles)], 1)
    truth = Ribbon(160 + (100 + 14 * side) * ways, 160 + (100 - 14 * side) * ways)
    (word,) = decoded([truth.polygon])
    assert iou(word.polygon, truth.polygon) > 0.8
    assert np.hypot(*(word.top[0] - truth.top[0])) < 10


def test_close_words_of_rendered_photos_stay_apart():
    generator, random = PhotoGenerator(FontSet(None), Texts(None), any_pose=True), np.random.default_rng(0)
    overlaps = []
    for photo in (generator.draw(random) for _ in range(6)):
        found = decoded(photo.polygons, photo.mask.shape)
        for polygon in photo.polygons:
            if Ribbon.of(polygon).height > 10 and polygon.min() > 0 and (polygon.max(0) < [640, 480]).all():
                overlaps.append(max(iou(polygon, word.polygon) for word in found))
    assert len(overlaps) > 20
    assert np.mean(np.array(overlaps) > 0.7) > 0.95


@given(st.floats(-3.1, 3.1), st.permutations(range(7)))
def test_lines_are_in_reading_order_on_a_turned_page(angle, order):
    # Two lines, and a row of a table whose cells are far apart.
    places = (0, 0), (70, 1), (140, -1), (10, 30), (80, 30), (0, 91), (200, 89)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    words = [Ribbon.of(word_at(*places[number], 60, 20) @ turn) for number in order]
    assert [[order[index] for index in line] for line in lines_of(words)] == [[0, 1, 2], [3, 4], [5], [6]]


def test_a_ring_of_words_is_one_line():
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = [Ribbon.of(word_at(100 * np.sin(angle), -100 * np.cos(angle), 40, 14, angle)) for angle in angles]
    assert lines_of(ring) == [list(range(12))]
