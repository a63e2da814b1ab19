import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import irseg
from irseg import InputError, InputWarning, Lexicon, Reading
from irseg.recognition.base import Evidence
from irseg.recognition.ctc import key_likelihoods
from irseg.recognition.trie import Trie


@pytest.mark.parametrize(
    "content",
    [
        "Café\nNA\n007\nSt. John's\n",
        "\ufeffCafé\r\n\r\n  NA \r\n007\r\nNA\r\nSt. John's",
        "Café, NA,007,,St. John's",
        '"Café";"NA"\r"007"\t"St. John\'s"',
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "words").write_bytes(content.encode())
    lexicon = Lexicon.from_file(tmp_path / "words")
    assert [lexicon.spell(key, "") for key in lexicon.keys] == ["007", "Café", "NA", "St. John's"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf ,\r\n", "empty"),
        ("간판".encode(), "alphabet"),
        ("café".encode("cp1252"), "UTF-8"),
        ("cafe".encode("utf-16-le"), "UTF-8"),
    ],
)
def test_a_useless_file_is_named(tmp_path, content, message):
    (tmp_path / "words").write_bytes(content)
    with pytest.raises(InputError, match=f"words: .*{message}"):
        Lexicon.from_file(tmp_path / "words")


def test_words_that_cannot_be_an_answer_are_named_in_python_too(tmp_path):
    (tmp_path / "words").write_text("exit\n간판\n", "utf-8")
    for lexicon in (tmp_path / "words", ["exit", "간판"]):
        with pytest.warns(InputWarning, match="skipped 1 .* 간판"):
            irseg.read([], lexicon, segmenter="otsu", reader="crf")


def test_of_two_spellings_the_one_that_was_seen_is_answered():
    lexicon = Lexicon(["Polish", "polish"])
    assert [Evidence(Reading(seen, 1)).choose(lexicon).text for seen in ("Polsh", "polsh")] == ["Polish", "polish"]


@given(st.permutations(["cart", "card", "care", "zebra"]))
def test_a_tie_does_not_depend_on_the_lexicons_order(words):
    assert Evidence(Reading("carx", 1)).choose(Lexicon(words)) == Reading("card", 0.75)


@given(st.integers(0, 1000), st.integers(1, 14), st.sampled_from([0.3, 3, 12]))
def test_the_trie_finds_the_word_that_torchs_ctc_loss_scores_best(seed, frames, sharpness):
    random = np.random.default_rng(seed)
    keys = sorted({"".join(random.choice(list("abc01"), random.integers(2, 8))) for _ in range(300)})
    log_probs = torch.tensor(sharpness * random.normal(size=(frames, 37))).log_softmax(1)
    expected = key_likelihoods(log_probs.expand(len(keys), -1, -1), keys).log()
    number, score = Trie(keys).likeliest(log_probs.numpy())
    assert score == pytest.approx(expected.max().item())
    assert number == (expected.argmax() if expected.max().isfinite() else -1)
