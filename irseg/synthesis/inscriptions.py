"""Random text for the readers: words with their accents and punctuation, prices, dates and other numbers."""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from irseg.io.files import read_text
from irseg.synthesis.texts import SCRIPTS, Texts, random_string

Item = TypeVar("Item")

# The letters of Europe's Latin alphabets, by the plain one that each stands in for. Common ones are listed often.
_ACCENTED = {
    **{"a": "äääáàâãåäáàąăāæ", "c": "çççčćċ", "d": "ďđð", "e": "ééééèèêëéèěęėē", "g": "ğģġ", "h": "ħ"},
    **{"i": "ííîïìįī\u0131", "k": "ķ", "l": "łłľĺļ", "n": "ñññññññńňņ", "o": "öööööóóôòõøøőœ", "p": "þ", "r": "řŕ"},
    **{"s": "ßßßßššśşș", "t": "ťț", "u": "üüüüüüúúùûůűūų", "w": "ŵ", "y": "ýÿŷ", "z": "žźż"},
}
_SIGNS = string.punctuation + "€£¥¢°§«»¿¡"
# 0 is any digit, 9 a number, ¤ a currency, X a capital, and w a word.
_NUMBERS = (
    *("9.00", "9.00", "9,00", "9,00", "9.0", "9.0", "0.000", "9,000", "9,000.00", "9.000,00", "9", "9", "0", "0000"),
    *("¤9", "¤9.00", "¤9.00", "¤9,00", "9,00€", "9.00 €", "9€", "00¢", "¤9,000", "9%", "9%", "9.0%", "-9%", "9.-"),
    *("-9", "-9.0", "-9.0", "-9.00", "-9,0", "+9", "+9.0", "-¤9.00", "9°", "9°C", "-9°C", "9.0°F", "9-9", "9/9"),
    *("00:00", "00:00", "0:00", "00:00:00", "0:00am", "0.00pm", "00/00", "00/00/00", "00/00/2000", "00.00.2000"),
    *("2000-00-00", "00-00-00", "000-0000", "(000)", "No.9", "#9", "#00-00", "X9", "9X", "X-9", "XX 9", "9kg", "9.0m"),
)
_METERS = "00", "000", "0000", "0000", "00000", "9.0", "9.0", "9.00", "0.000", "-9", "-9.0", "00:00", "00:00"
_PUNCTUATED = (
    *("w.", "w.", "w,", "w,", "w:", "w!", "w!", "w?", "w;", "w...", "w's", "w's", "X'w", "w-w", "w-w", "w/w", "w_w"),
    *("(w)", "(w", "w)", '"w"', '"w', "'w'", "[w]", "«w»", "¿w?", "¡w!", "w*", "#w", "@w", "w+", "X&X", "w&w", "w & w"),
    *("w.com", "www.w.com", "w@w.org", "X.X.", "X.w", "&"),
)
_ORDINARY = re.compile(r"[^\W\d_]{1,14}")
_LONGEST_ACCENTED, _FEWEST_OF_A_LENGTH = 9, 20


def pick(random: np.random.Generator, items: Sequence[Item]) -> Item:
    """One of them, evenly."""
    return items[int(random.integers(len(items)))]


class Inscriptions:
    """Draws what a sign may say.

    Args:
        word_list: see `Texts`.
        common_words: files of words in any script, one a line. Each file is drawn from equally often.
        script: what to write besides Latin: a key of `SCRIPTS`, or the letters themselves.
        accented_words: more such files, of which only the words with accents are drawn.
    """

    def __init__(
        self,
        word_list: str | None,
        common_words: Sequence[str] = (),
        script: str | None = None,
        accented_words: Sequence[str] = (),
    ) -> None:
        self.texts = Texts(word_list)
        self.letters = "" if script is None else SCRIPTS.get(script, script)
        self._latin: list[list[str]] = []
        self._foreign: list[list[str]] = []
        for path in common_words:
            self.learn(_words_in(path))
        self._accented_lists = [by_length for path in accented_words if (by_length := _with_accents(_words_in(path)))]

    @property
    def characters(self) -> str:
        """All that it may write."""
        accented, learned = "".join(_ACCENTED.values()), {c for words in self._foreign for word in words for c in word}
        return SCRIPTS["latin"] + " " + _SIGNS + accented + accented.upper() + self.letters + "".join(sorted(learned))

    def learn(self, words: Iterable[str]) -> None:
        """Draw from these too. Words in other scripts count only if a `script` is given."""
        distinct = sorted(set(words))
        self._latin += filter(None, [[word for word in distinct if word.isascii()]])
        self._foreign += filter(None, [[word for word in distinct if not set(word).isdisjoint(self.letters)]])

    def draw(self, random: np.random.Generator) -> str:
        """One line."""
        if self.letters and random.random() < 0.7:
            if self._foreign and random.random() < 0.4:
                word = pick(random, pick(random, self._foreign))
                return word[(first := random.integers(max(1, len(word) - 3))) : first + 6]
            return random_string(random, self.letters, int(random.integers(1, 7)))
        kind = random.random()
        if kind < 0.17:
            return self.number(random)
        if kind < 0.25:
            return self._filled(pick(random, _PUNCTUATED), random)
        if kind < 0.275:
            return random_string(random, SCRIPTS["latin"] + 2 * _SIGNS, int(random.integers(2, 8)))
        if kind < 0.52:
            return self._accented(random)
        if kind < 0.57:
            return self._filled(pick(random, ("w w", "w w", "w w", "w 9", "9 w", "XX 00", "XXX 000", "w w w")), random)
        return _style(random)(self._word(random))

    def number(self, random: np.random.Generator) -> str:
        """A price, date, time, measure or code."""
        return self._filled(pick(random, _NUMBERS), random)

    def meter(self, random: np.random.Generator) -> str:
        """What seven segments can show."""
        return self._filled(pick(random, _METERS), random)

    def _word(self, random: np.random.Generator) -> str:
        if self._latin and random.random() < 0.6:
            return pick(random, pick(random, self._latin))
        return self.texts.word(random)

    def _accented(self, random: np.random.Generator) -> str:
        """A real word, or one with more accents than a language has, as plain letters teach a reader little here."""
        if self._accented_lists and random.random() < 0.5:
            return _style(random)(pick(random, pick(random, pick(random, self._accented_lists))))
        letters = list(self._word(random).lower())
        for place, letter in enumerate(letters):
            if random.random() < 0.045 * len(_ACCENTED.get(letter, "")) ** 0.9:
                letters[place] = pick(random, _ACCENTED[letter])
        return _style(random)("".join(letters))

    def _filled(self, form: str, random: np.random.Generator) -> str:
        style = _style(random)

        def part(slot: re.Match[str]) -> str:
            if slot[0] == "w":
                return style(min(self._word(random), self._word(random), key=len))
            if slot[0] == "9":
                return str(random.integers(10 ** pick(random, (1, 1, 2, 2, 2, 3))))
            return pick(random, {"0": string.digits, "X": string.ascii_uppercase, "¤": "$$$€€£¥"}[slot[0]])

        return re.sub(r"(?<!w)w(?!w)|(?<!2)0|[9X¤]", part, form)


def _words_in(path: str) -> Iterable[str]:
    return filter(_ORDINARY.fullmatch, read_text(Path(path).expanduser()).split())


def _with_accents(words: Iterable[str]) -> list[list[str]]:
    """By their lengths, since a dictionary is mostly long words and signs are not."""
    letters, by_length = string.ascii_lowercase + "".join(_ACCENTED.values()), defaultdict(list)
    for word in words:
        if not word.isascii() and len(word) <= _LONGEST_ACCENTED and not word.lower().strip(letters):
            by_length[len(word)].append(word)
    return [own for own in by_length.values() if len(own) >= _FEWEST_OF_A_LENGTH] or list(by_length.values())


def _style(random: np.random.Generator) -> Callable[[str], str]:
    return pick(random, (str.upper,) * 9 + (str.capitalize,) * 7 + (str.lower,) * 4)
