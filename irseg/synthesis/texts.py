"""Random text for training: words of a general list, and strings that follow no language."""

import re
import string
from pathlib import Path

import numpy as np

from irseg.errors import require
from irseg.io.files import read_text
from irseg.weights import shape_of

SHIPPED = "shipped"


def _double_byte_rows(encoding: str, first: int, last: int) -> str:
    return "".join(bytes([row, cell]).decode(encoding) for row in range(first, last + 1) for cell in range(0xA1, 0xFF))


# The Korean and Chinese national encodings begin with the characters in everyday use.
SCRIPTS = {
    "latin": string.digits + string.ascii_letters,
    "hangul": _double_byte_rows("euc_kr", 0xB0, 0xC8),
    "han": _double_byte_rows("gb2312", 0xB0, 0xD6),
    "kana": "".join(map(chr, [*range(0x3041, 0x3094), *range(0x30A1, 0x30F4)])),
    "cyrillic": "".join(map(chr, range(0x410, 0x450))),
    "greek": "".join(map(chr, [*range(0x391, 0x3A2), *range(0x3B1, 0x3CA)])),
    "thai": "".join(map(chr, range(0xE01, 0xE2F))),
    "devanagari": "".join(map(chr, range(0x915, 0x939))),
    "arabic": "".join(map(chr, range(0xFE8D, 0xFEF5))),
}


def _shipped_words() -> str:
    return " ".join(shape_of("ctc")["vocabulary"])


def random_string(random: np.random.Generator, letters: str, length: int) -> str:
    """`length` characters drawn evenly from `letters`."""
    return "".join(letters[index] for index in random.integers(len(letters), size=length))


class Texts:
    """Draws Latin words in capitals, lower case or title case, and numbers.

    Args:
        word_list: a file with one word a line, or `shipped` for the default reader's English. None gives random
            strings only.
    """

    def __init__(self, word_list: str | None) -> None:
        self.words: list[str] = []
        if word_list is not None:
            is_shipped = word_list == SHIPPED
            listed = (_shipped_words() if is_shipped else read_text(Path(word_list).expanduser())).split()
            self.words = sorted({word.lower() for word in listed if re.fullmatch("[A-Za-z]{1,16}", word)})
            require(bool(self.words), f"{word_list}: no words of Latin letters")
        # A dictionary is mostly long words, and signs are not.
        odds = np.array([0.62 ** max(len(word), 4) for word in self.words])
        self._cumulative = np.cumsum(odds) / odds.sum()

    def word(self, random: np.random.Generator) -> str:
        """One word, without spaces or punctuation."""
        kind = random.random()
        if kind < 0.08:
            return random_string(random, string.digits, int(random.integers(1, 7)))
        if kind < 0.12:
            return random_string(random, SCRIPTS["latin"], int(random.integers(1, 9)))
        if kind < 0.24 or not self.words:
            word = random_string(random, string.ascii_lowercase, int(random.integers(1, 9)))
        else:
            word = self.words[np.searchsorted(self._cumulative[:-1], random.random())]
        case = random.random()
        return word.upper() if case < 0.48 else word.capitalize() if case < 0.76 else word

    def phrase(self, random: np.random.Generator, script: str = "latin") -> str:
        """Mostly one word; now and then two, or with a punctuation mark."""
        if script != "latin":
            return random_string(random, SCRIPTS[script], int(random.integers(1, 8)))
        text = self.word(random)
        if random.random() < 0.05:
            text += " " + self.word(random)
        if random.random() < 0.06:
            place = len(text) if random.random() < 0.5 else int(random.integers(len(text) + 1))
            text = text[:place] + random_string(random, ".,'-:!", 1) + text[place:]
        return text
