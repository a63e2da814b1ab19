from collections import Counter
from itertools import groupby, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from irseg import Lexicon, Reading
from irseg.recognition.alphabet import Alphabet
from irseg.recognition.ctc import FrameEvidence
from irseg.recognition.frames import Line, likelihoods


@given(st.integers(0, 1000))
def test_a_texts_likelihood_is_the_sum_over_all_paths_that_spell_it(seed):
    alphabet = Alphabet("aA1.")
    logits = 2 * torch.randn(4, 5, generator=torch.Generator().manual_seed(seed))
    chances, totals = logits.softmax(1).tolist(), Counter()
    for path in product(range(5), repeat=4):
        chance = torch.tensor([frame[c] for frame, c in zip(chances, path, strict=True)]).prod().item()
        # A point counts in a number. In a word it parts two letters, as a blank does.
        for kind, classes in (("word", "_aa1_"), ("number", "_aa1.")):
            totals[kind, "".join(c for c, _ in groupby(classes[c] for c in path)).replace("_", "")] += chance
    expected = [totals["word", "aa"], totals["word", "a"], totals["number", "1.1"], totals["number", "a1"]]
    assert likelihoods(alphabet, logits.expand(4, -1, -1), ["Aa", "a.", "1.1", "A1"]) == pytest.approx(
        expected, rel=1e-4
    )


def evidence_of(frames, verdicts=(1, 0, 0)):
    """Each frame is a character, or two of which the second has a tenth of the probability."""
    alphabet = Alphabet.of(["0123456789.-abcdefghijklmnopqrstuvwxyz"])
    chances = torch.full((2 * len(frames), 1 + len(alphabet.characters)), 1e-7)
    chances[1::2, 0] = 1
    for row, characters in zip(chances[::2], frames, strict=True):
        row[alphabet.classes(characters)] = torch.tensor([0.9, 0.1] if len(characters) == 2 else [1.0])
    text = "".join(characters[0] for characters in frames)
    (likelihood,) = likelihoods(alphabet, chances.log()[None], [text])
    return FrameEvidence(Line(text, likelihood, chances.log(), verdicts), alphabet)


def test_a_lexicon_corrects_a_doubtful_letter_but_not_a_sure_one_or_a_sign():
    assert evidence_of(["e", "x", "li", "t"]).choose(Lexicon(["EXIT"])) == Reading("EXIT", pytest.approx(0.1, rel=1e-2))
    assert evidence_of("exit").choose(Lexicon(["edit"])).text == "exit"
    assert evidence_of("exit").choose(Lexicon(["edit"], forced=True)) == Reading("edit", pytest.approx(0, abs=1e-4))
    assert evidence_of("12.5").choose(Lexicon(["1.25", "125"])).text == "12.5"
    assert evidence_of(["1", "2", ".", "65"]).choose(Lexicon(["1.25", "125", "12.5"])).text == "12.5"
    assert evidence_of("-5").choose(Lexicon(["5"])).text == "-5"


def test_what_is_no_line_reads_as_nothing_unless_a_word_is_forced():
    texture = evidence_of("ill", verdicts=(0.1, 0.1, 0.8))
    assert [texture.choose(lexicon) for lexicon in (None, Lexicon(["ill"]))] == [Reading("", 0)] * 2
    assert texture.choose(Lexicon(["ill"], forced=True)) == Reading("ill", pytest.approx(0.2, rel=1e-3))
