import string
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from irseg.recognition.alphabet import Alphabet, comparison_key, signed_key
from irseg.recognition.ctc import CtcReader

EUROPEAN = "ÀàÁáÂâÃãÄäÅåÆæÇçÈèÉéÊêËëÌìÍíÎîÏïÐðÑñÒòÓóÔôÕõÖöØøÙùÚúÛûÜüÝýÞþßÿĀāĂăĄąĆćČčĎďĐđĒēĖėĘęĚěĞğĢģĪīĮįİĶķĹĺĻļĽľŁłŃńŇňŐőŒœŘřŚśŞşŠšŤťŮůŰűŲųŹźŻżŽžȘșȚț"  # noqa: E501


def test_the_shipped_reader_can_write_ascii_europes_letters_and_currencies():
    alphabet = CtcReader().alphabet
    for character in (*string.printable[:94], *EUROPEAN, *"€£¥¢°"):
        assert alphabet.text(alphabet.classes(character)) == character


@given(st.text(st.characters(min_codepoint=0xAC00, max_codepoint=0xD7A3), min_size=1, max_size=8))
def test_any_hangul_comes_back_from_its_67_parts(text):
    alphabet = Alphabet.of(map(chr, range(0xAC00, 0xD7A4)))
    assert len(alphabet.characters) == 67
    assert alphabet.text(alphabet.classes(text)) == text
    assert alphabet.can_spell(comparison_key(text))


def test_an_accent_that_fits_no_letter_is_dropped():
    alphabet = Alphabet.of(["éq5 "])
    accent = alphabet.classes("é")[1]
    assert alphabet.text([accent, *alphabet.classes("q"), accent, *alphabet.classes("5"), accent]) == "q5"


def test_a_label_may_be_composed_or_not_and_have_a_printers_signs():
    alphabet = Alphabet.of(["café's-5"])
    assert alphabet.classes(unicodedata.normalize("NFD", "café\u2019s\u22125")) == alphabet.classes("café's-5")


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("12.5", "12.5"),
        ("-5", "-5"),
        ("\u22125", "-5"),
        (".5", ".5"),
        ("(5).", "5"),
        ("-$3", "-$3"),
        ("St. A-1", "sta1"),
    ],
)
def test_only_the_signs_of_numbers_stay_in_a_signed_key(text, key):
    assert signed_key(text) == key
