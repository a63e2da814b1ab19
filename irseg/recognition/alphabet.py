"""The characters that the readers know, and the forms in which words are compared."""

import re
import string
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

LETTERS_AND_DIGITS = string.digits + string.ascii_lowercase + string.ascii_uppercase
# Letters that Unicode does not decompose into a base and an accent.
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"})
# Printers' forms of characters that a reader need not tell from the typewriter's.
_PLAIN = str.maketrans("\u2010\u2011\u2013\u2014\u2212\u2018\u2019\u00b4\u201c\u201d\u00a0", "-----'''\"\" ")
_LATIN_ACCENTS = re.compile("[\u0300-\u036f]")
# The signs that change what a number means: before it, between its digits, and wherever they stand.
_LEADING, _INNER, _UNITS = "-+.", "-.,:/", "%$€£¥¢°"
NUMBER_SIGNS = "".join(dict.fromkeys(_LEADING + _INNER + _UNITS))
_SIGNS_OF_NUMBERS = re.compile(rf"(?<![^\W_])[{_LEADING}](?=[$€£¥]?\d)|(?<=\d)[{_INNER}](?=\d)|[{_UNITS}]")


def plain(text: str) -> str:
    """With single spaces, and with the typewriter's dashes and quotes."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_PLAIN).split())


def comparison_key(text: str) -> str:
    """The letters and digits, in lower case and without accents.

    >>> comparison_key("Café d'Or")
    'cafedor'
    """
    if text.isascii() and text.isalnum():
        return text.lower()
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold().translate(_UNACCENTED)))


def signed_key(text: str) -> str:
    """The `comparison_key`, with those signs left in it that change what a number means.

    >>> signed_key("-12.5°C"), signed_key("No. 5,"), signed_key("B-2")
    ('-12.5°c', 'no5', 'b2')
    """
    text = plain(text)
    parts, signs = _SIGNS_OF_NUMBERS.split(text), _SIGNS_OF_NUMBERS.findall(text)
    return "".join(comparison_key(part) + sign for part, sign in zip(parts, [*signs, ""], strict=True))


@dataclass(frozen=True)
class Alphabet:
    """What a reader can write, in Unicode's decomposed form.

    So an accent is one character, whichever letter it stands on, and Hangul's 11,172 syllables are 67 characters.
    Class 0 is CTC's blank, and class i the character i − 1.

    >>> alphabet = Alphabet.of(["né", "ñ"])
    >>> len(alphabet.characters), alphabet.text(alphabet.classes("ẽń"))
    (4, 'ẽń')
    """

    characters: str

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Alphabet":
        """All the characters of the texts, in the order in which they first appear."""
        return cls("".join(dict.fromkeys(unicodedata.normalize("NFD", "".join(texts).translate(_PLAIN)))))

    @cached_property
    def key_characters(self) -> str:
        """Those that comparison keys are made of."""
        return "".join(sorted(set(comparison_key(self.characters))))

    def can_spell(self, key: str) -> bool:
        """Whether a comparison key has characters, and only those of this alphabet."""
        return bool(key) and not key.strip(self.key_characters)

    def classes(self, text: str) -> list[int]:
        """Of those of its characters that the alphabet has."""
        return list(filter(None, (1 + self.characters.find(c) for c in unicodedata.normalize("NFD", plain(text)))))

    def best_path(self, logits: Tensor) -> str:
        """The text of the likeliest class of each frame of (T, classes), with repeats merged and blanks dropped."""
        return self.text(logits.argmax(1).unique_consecutive().tolist())

    def text(self, classes: Iterable[int]) -> str:
        """An accent is dropped if no language puts it on that letter."""
        return plain(_LATIN_ACCENTS.sub("", plain("".join(self.characters[index - 1] for index in classes if index))))


BASIC = Alphabet(LETTERS_AND_DIGITS + " ")
