import pytest
import torch

from irseg import Renderer
from irseg.synthesis.numbers import SyntheticNumbers
from irseg.synthesis.words import SyntheticWords


def test_a_word_depends_only_on_the_seed_and_its_number():
    assert torch.equal(SyntheticWords(count=3)[2].image, SyntheticWords(count=50)[2].image)
    assert SyntheticWords(count=5).texts == [word.text for word in SyntheticWords(count=5)]
    assert SyntheticWords(count=5).texts != SyntheticWords(count=5, seed=1).texts


def test_the_truth_explains_the_image_up_to_the_noise():
    for word in SyntheticWords(count=4, noise=0.02, highlight=(0, 0.1)):
        residual = word.image - Renderer()(word.mask[None, None], word.scene)[0]
        assert residual.std().item() == pytest.approx(0.02, rel=0.1)


def test_numbers_have_signs_and_repeat_with_their_seed():
    numbers = SyntheticNumbers(count=200)
    assert numbers.texts == SyntheticNumbers(count=200).texts
    assert numbers[7].text == numbers.texts[7]
    assert set("".join(numbers.texts)) == set("0123456789.,:/-$€£")
    assert not any(text.isdigit() for text in numbers.texts)
