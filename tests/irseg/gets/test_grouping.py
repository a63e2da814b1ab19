import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from irseg.detection.lines import lines_of
from irseg.gets.grouping import group_into_words, neighbor_pairs
from irseg.imaging.boxes import without_overlaps
from irseg.imaging.outlines import Ribbon


def random_boxes(seed, count):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 200, (count, 2))
    return np.hstack([corners, corners + random.uniform(6, 40, (count, 2))])


def row_of(count):
    return np.array([[12 * place, 0, 12 * place + 10, 20] for place in range(count)], float)


@given(st.integers(0, 999), st.integers(0, 25))
def test_the_pairs_are_those_of_a_search_over_all(seed, count):
    boxes, expected = random_boxes(seed, count), set()
    for a, b in itertools.permutations(range(count), 2):
        first, second = boxes[a], boxes[b]
        lower, higher = sorted([first[3] - first[1], second[3] - second[1]])
        shared = min(first[3], second[3]) - max(first[1], second[1])
        is_near = max(first[0], second[0]) - min(first[2], second[2]) < 1.3 * higher
        upper, under = sorted([first, second], key=lambda box: box[1])
        is_level = shared > 0.4 * lower and under[1] < upper[1] + 0.85 * (upper[3] - upper[1])
        if is_near and is_level and higher < 3 * lower and first[0] + first[2] < second[0] + second[2]:
            expected.add((a, b))
    assert set(map(tuple, neighbor_pairs(boxes).T.tolist())) == expected


@given(st.integers(0, 999), st.integers(1, 40))
def test_without_votes_against_words_are_connected_components(seed, count):
    pairs = np.random.default_rng(seed).integers(count, size=(2, count // 2))
    words = group_into_words(random_boxes(seed, count), pairs, np.ones(pairs.shape[1]))
    expected = connected_components(coo_array((np.ones(pairs.shape[1]), pairs), (count, count)))[1]
    assert ((words[:, None] == words) == (expected[:, None] == expected)).all()


def test_one_wrong_link_is_outvoted():
    pairs, votes = np.array([[0, 1, 2, 0, 1], [1, 2, 3, 2, 3]]), np.array([1, 0.5, 1, -0.4, -0.4])
    assert group_into_words(row_of(4), pairs, votes).tolist() == [0, 0, 1, 1]


def test_a_box_that_gave_way_suppresses_no_other():
    boxes = np.array([[0, 0, 10, 10], [4, 0, 14, 10], [8, 0, 18, 10]])
    assert without_overlaps(boxes, np.array([0.9, 0.8, 0.7])).tolist() == [0, 2]


def test_lines_are_in_reading_order():
    words = np.array([[60, 52, 100, 70], [70, 1, 120, 22], [0, 50, 50, 70], [0, 0, 50, 20]])
    assert lines_of(list(map(Ribbon.of_box, words))) == [[3, 1], [2, 0]]
