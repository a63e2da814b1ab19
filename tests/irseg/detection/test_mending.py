import numpy as np
import pytest

from irseg.detection.base import Proposal
from irseg.detection.mending import mended
from irseg.imaging.outlines import Ribbon


def boxes_after(*boxes):
    words = [Proposal(Ribbon.of_box(np.array(box, float)), 0.6 + number / 10) for number, box in enumerate(boxes)]
    return [(word.outline.box.tolist(), word.score) for word in mended(words)]


def test_pieces_that_overlap_become_one_word_with_the_best_score():
    assert boxes_after((0, 0, 150, 50), (230, 0, 300, 50), (130, 0, 250, 50)) == [([0, 0, 300, 50], 0.8)]


@pytest.mark.parametrize("second", [(150, 0, 300, 50), (142, 0, 300, 50), (130, 15, 300, 45), (130, 60, 300, 110)])
def test_words_that_touch_or_differ_in_height_or_line_stay_apart(second):
    assert [box for box, _ in boxes_after((0, 0, 150, 50), second)] == [[0, 0, 150, 50], [*second]]
