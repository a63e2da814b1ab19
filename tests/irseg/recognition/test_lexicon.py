import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import irseg
from irseg import InputError, InputWarning, Lexicon, Reading
from irseg.recognition.alphabet import BASIC
from irseg.recognition.evidence import Evidence, Joined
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
    assert [lexicon.spellings(key, "") for key in lexicon.keys_in().sorted] == [
        ["007"],
        ["Café"],
        ["NA"],
        ["St. John's"],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf ,\r\n", "empty"),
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


def test_a_lexicon_that_the_reader_cannot_spell_is_refused(tmp_path):
    (tmp_path / "words").write_text("간판", "utf-8")
    with pytest.raises(InputError, match=r"no word of .*words is in the reader's alphabet"):
        irseg.read([], tmp_path / "words", segmenter="otsu", reader="crf")


@given(st.permutations(["12.5", "1.25", "125", "-5", "5", "5%"]))
def test_numbers_that_differ_in_their_signs_are_different_entries(words):
    assert [Evidence(Reading(word, 1)).choose(Lexicon(words)).text for word in words] == words


@pytest.mark.parametrize(
    ("seen", "words", "free", "forced"),
    [
        ("Harbour", ["garden"], "Harbour", "garden"),
        ("Harbovr", ["harbour"], "harbour", "harbour"),
        ("18.75", ["1875"], "18.75", "1875"),
        ("-5", ["5"], "-5", "5"),
        ("5.", ["5"], "5", "5"),
        ("", ["exit"], "", ""),
    ],
)
def test_only_a_forced_lexicon_replaces_something_quite_different(seen, words, free, forced):
    answers = [Evidence(Reading(seen, 1)).choose(Lexicon(words, is_forced)).text for is_forced in (False, True)]
    assert answers == [free, forced]


def test_several_lines_match_a_phrase_or_a_word_each():
    lines = Joined([Evidence(Reading("NEW", 0.9)), Evidence(Reading("YORX", 0.5))])
    assert lines.reading == Reading("NEW YORX", 0.45)
    assert lines.choose(Lexicon(["New York"])).text == "New York"
    assert lines.choose(Lexicon(["York", "Leeds"])).text == "NEW York"
    assert lines.choose(Lexicon(["New", "Leeds"], forced=True)).text == "New"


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
    classes = torch.tensor([1 + BASIC.key_characters.index(character) for key in keys for character in key])
    batch, lengths = log_probs[:, None].expand(-1, len(keys), -1), [len(key) for key in keys]
    expected = -torch.nn.functional.ctc_loss(batch, classes, [frames] * len(keys), lengths, reduction="none")
    number, score = Trie(keys, BASIC.key_characters).likeliest(log_probs.numpy())
    assert score == pytest.approx(expected.max().item())
    assert number == (expected.argmax() if expected.max().isfinite() else -1)


def test_a_lexicon_finds_its_word_in_an_arrangement_that_lost():
    turned, upright = Evidence(Reading("onus", 0.8)), Evidence(Reading("snug", 0.6))
    turned.odds = 0.05
    evidence = turned.ahead_of(upright)
    assert evidence.choose(None).text == "onus"
    assert evidence.choose(Lexicon(["snug", "onto"], forced=True)).text == "snug"
    assert evidence.choose(Lexicon(["snug"])).text == "snug"
    assert evidence.choose(Lexicon(["garden"])).text == "onus"
