from itertools import groupby, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from irseg.recognition.alphabet import Alphabet
from irseg.recognition.frames import Line, folding, likelihoods
from irseg.recognition.trie import Trie
from irseg.recognition.vocabulary import Vocabulary, as_lists

ALPHABET = Alphabet.of(["abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ015[!ß é"])


def corrected(*frames, doubt=0.2, words=("market", "world", "hop", "loo", "strafe", "Joe's", "signs")):
    """Each frame is a character, or two of which the second has the probability `doubt`."""
    chances = torch.full((2 * len(frames), 1 + len(ALPHABET.characters)), 1e-9)
    chances[1::2, 0] = 1
    for row, characters in zip(chances[::2], frames, strict=True):
        classes = [1 + ALPHABET.characters.index(character) for character in characters]
        row[classes] = torch.tensor([1 - doubt, doubt] if len(classes) == 2 else [1.0])
    text = "".join(characters[0] for characters in frames)
    line = Line(text, *likelihoods(ALPHABET, chances.log()[None], [text]), chances.log())
    return Vocabulary(as_lists([words], ALPHABET), ALPHABET).corrected(line)[0]


def test_a_doubtful_letter_is_corrected_in_its_own_case_and_the_signs_stay():
    assert corrected(*"MARKE", "IT", "!") == "MARKET!"
    assert corrected(*"Wor", "Il", "d", " ", *"sign", "5s") == "World signs"


def test_what_is_plain_to_read_or_no_english_word_stays():
    assert corrected(*"MARKE", "IT", doubt=0.03) == "MARKEI"
    assert corrected("1l", "0o", "0o") == "100"
    assert corrected(*"Stra", "ßf", "e") == "Straße"
    assert corrected("I[", *"HOP") == "IHOP"


@given(st.integers(0, 1000), st.sampled_from(["a", "ab", "aa", "ba"]))
def test_a_key_is_spelled_by_the_best_of_all_paths(seed, key):
    alphabet = Alphabet("ab.")
    logits = 2 * torch.randn(5, 4, generator=torch.Generator().manual_seed(seed))
    # The point counts as a blank, and so adds its probability to the blank's.
    chances = logits.softmax(1).numpy()
    merged, gaps = np.stack([chances[:, 0] + chances[:, 3], *chances.T[1:3]], 1), 3 * (chances[:, 3] > chances[:, 0])
    paths = [p for p in product(range(3), repeat=5) if "".join(" ab"[c] for c, _ in groupby(p) if c) == key]
    best = max(paths, key=lambda path: merged[range(5), path].prod())
    expected = alphabet.text(c for c, _ in groupby(np.where(best, best, gaps).tolist()))
    assert folding(alphabet).spelled(logits, key) == expected


@given(st.integers(0, 1000))
def test_the_trie_weighs_costs_and_keeps_above_its_floor(seed):
    random, keys = (
        np.random.default_rng(seed),
        sorted("".join(key) for n in (1, 2, 3) for key in product("abc", repeat=n)),
    )
    logits, costs = torch.tensor(random.normal(size=(6, 4))), random.uniform(0, 3, len(keys))
    scores = np.log(likelihoods(Alphabet("abc"), logits.expand(len(keys), -1, -1), keys)) - costs
    trie, log_probs = Trie(keys, "abc", costs), logits.log_softmax(1).numpy()
    assert trie.likeliest(log_probs, scores.max() - 0.1) == (scores.argmax(), pytest.approx(scores.max()))
    assert trie.likeliest(log_probs, scores.max() + 0.1)[0] == -1
