import pytest
import torch

from irseg.recognition.alphabet import BASIC
from irseg.recognition.letter_case import in_usual_case


def logits_of(text, margin):
    """Each character and a blank after it, with the other case `margin` nats behind."""
    logits = torch.full((2 * len(text), 1 + len(BASIC.characters)), -30.0)
    logits[1::2, 0] = 0
    for frame, character in zip(logits[::2], text, strict=True):
        frame[BASIC.classes(character.swapcase())] = -margin
        frame[BASIC.classes(character)] = 0
    return logits


@pytest.mark.parametrize(
    ("text", "margin", "expected"),
    [
        ("HOUsE 12 gaRden", 1, "HOUSE 12 garden"),
        ("StOp", 1, "Stop"),
        ("iPhone McCoy", 6, "iPhone McCoy"),
        ("Open DAILY at 9", 0.1, "Open DAILY at 9"),
    ],
)
def test_a_doubtful_letter_follows_its_word_and_a_plain_one_stays(text, margin, expected):
    assert in_usual_case(text, logits_of(text, margin), BASIC) == expected
