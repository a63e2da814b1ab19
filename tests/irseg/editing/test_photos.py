import cv2
import numpy as np
import pytest
import torch

import irseg
from irseg.segmentation.metrics import overlap

BUILT_IN = {"overrides": ["replacer.font_folders=[]"]}


def near(ink, pixels):
    return cv2.dilate((ink > 0.3).view(np.uint8), None, iterations=pixels) > 0


def errors(result, truth):
    return np.abs(result.picture.pixels.astype(int) - truth).max(2)


@pytest.mark.parametrize(
    "pose",
    [{}, {"turn": 35}, {"turn": -90}, {"turn": 180}, {"radius": 130}, {"radius": 130, "turn": 25}, {"taper": 0.002}],
)
def test_new_text_takes_the_old_words_pose(ink, photo, pose):
    old, new = (ink(text, (210, 130), **pose) for text in ("GARDEN", "BRIDGE"))
    result = irseg.replace(photo(old), "BRIDGE", old="garden", **BUILT_IN)
    assert result.old_text == "GARDEN"
    assert overlap(result.mask, torch.from_numpy(new > 0.5))[0] > 0.8
    assert errors(result, photo(new))[~near(new, 6)].max() < 16


@pytest.mark.parametrize("pose", [{"turn": 90}, {"turn": 180}, {"radius": 130}])
def test_so_does_it_in_a_word_image(ink, photo, pose):
    old, new = (ink(text, (210, 130), **pose) for text in ("GARDEN", "BRIDGE"))
    x, y, width, height = cv2.boundingRect(near(old, 8).view(np.uint8))
    window = np.s_[y : y + height, x : x + width]
    result = irseg.replace(photo(old)[window], "BRIDGE", **BUILT_IN)
    assert overlap(result.mask, torch.from_numpy(new[window] > 0.5))[0] > 0.75


def test_a_box_that_cuts_the_letters_leaves_no_feet_and_spares_the_next_line(ink, photo):
    word, below = ink("Shipping", (210, 110)), ink("Office hall", (210, 158))
    x, y, width, _ = cv2.boundingRect((word > 0.5).view(np.uint8))
    before = photo(word, below)
    result = irseg.replace(before, "Mail", box=(x + 9, y + 3, width - 18, 110 - y - 5), **BUILT_IN)
    assert errors(result, photo(below))[~near(result.mask.numpy(), 5)].max() < 20
    assert errors(result, before)[near(below, 1)].max() == 0


def test_words_that_looked_alike_still_do_and_others_keep_their_own_font(ink, photo):
    before = photo(ink("NORTH", (110, 80), 40), ink("GATE", (300, 80), 40), ink("Museum", (210, 190), font=6))
    result = irseg.replace(before, {"north": "HEATHEN", "GATE": "THE", "Museum": "Garden"}, **BUILT_IN)
    assert [(word.old_text, word.font.stem) for word in result.words] == [
        ("NORTH", "DejaVuSans-Bold"),
        ("GATE", "DejaVuSans-Bold"),
        ("Museum", "DejaVuSerif"),
    ]
    _, _, stats, _ = cv2.connectedComponentsWithStats(result.mask[:120].byte().numpy())
    assert np.ptp(stats[1:, cv2.CC_STAT_HEIGHT]) <= 1
    assert irseg.read(result.picture).text == "HEATHEN THE Garden"


def test_a_phrase_is_one_line_and_edits_of_the_whole_photo_chain(ink, photo):
    before = photo(ink("OLD TOWN", (210, 80), 40), ink("Museum", (210, 190)))
    first = irseg.edit(before, text="Old Town", **BUILT_IN).with_text("HARBOUR")
    second = irseg.edit(first.picture(), box=(100, 150, 220, 50), whole=True, **BUILT_IN)
    red = second.with_text("Garden").with_material("text", color=(0, 0.3, 0))
    assert irseg.read(red.render()).text == "HARBOUR Garden"
    assert red.render()[:, red.labels > 0.99].median(1).values.tolist() == pytest.approx([0, 0.3, 0], abs=0.06)
    assert (red.picture().pixels[:120] == first.picture().pixels[:120]).all()


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"EDIT": "A"}, r"found no 'EDIT', but 'EXIT' at \d+,\d+,\d+,\d+; 'Lobby' at .*; 'EXIT' at"),
        ({"exit": "A"}, "'exit' stands 2 times: 'EXIT' at .*; 'EXIT' at"),
        ({"Lobby": "A", (140, 105, 150, 55): "B"}, "the same word"),
        ({"출구": "A"}, "outside the reader's alphabet"),
        ({"?": "A"}, "no letter or digit"),
        ({(20, 20, 380, 220): "A"}, "several lines"),
    ],
)
def test_a_name_has_to_mean_one_word(ink, photo, names, message):
    before = photo(ink("EXIT", (210, 70)), ink("Lobby", (210, 145)), ink("EXIT", (210, 220)))
    with pytest.raises(irseg.InputError, match=message):
        irseg.replace(before, names, **BUILT_IN)
