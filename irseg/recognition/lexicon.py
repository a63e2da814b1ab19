"""The words that a reading may be."""

import functools
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from irseg.errors import InputError, notify, require
from irseg.io.word_list import read_word_list
from irseg.recognition.alphabet import comparison_key, is_readable
from irseg.recognition.trie import Trie


class Lexicon:
    """Words, looked up by their comparison keys and answered in their own spelling.

    Attributes:
        keys: sorted, so that neither a reading nor a tie depends on the order in which the words were given.
        unreadable: the words that no reader can answer with, as they are in another script or have no letter or digit.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._spellings: dict[str, set[str]] = defaultdict(set)
        self.unreadable: list[str] = []
        for word in words:
            require(isinstance(word, str), f"a lexicon holds strings, not {word!r}")
            if is_readable(key := comparison_key(word := word.strip())):
                self._spellings[key].add(word)
            elif word:
                self.unreadable.append(word)
        require(bool(self._spellings or self.unreadable), "the lexicon is empty")
        require(bool(self._spellings), "no word of the lexicon is in the readers' alphabet: Latin letters and digits")
        self.keys = sorted(self._spellings)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "Lexicon":
        """Read a list of words, or a spreadsheet's column of them."""
        words = read_word_list(Path(path))
        try:
            lexicon = cls(words)
        except InputError as error:
            raise error.about(path) from error
        lexicon.name_unreadable(path)
        return lexicon

    def name_unreadable(self, subject: object) -> None:
        """Warn if some of the words can never be an answer."""
        if self.unreadable:
            count, first = len(self.unreadable), self.unreadable[0]
            notify(f"{subject}: skipped {count} of its words that are outside the reader's alphabet, such as {first}")

    def __contains__(self, key: str) -> bool:
        return key in self._spellings

    @functools.cached_property
    def trie(self) -> Trie:
        """The keys' prefix tree."""
        return Trie(self.keys)

    def spell(self, key: str, seen: str) -> str:
        """The lexicon's spelling of a key; of several, the nearest to the text that was `seen`."""
        return min(self._spellings[key], key=lambda word: (Levenshtein.distance(word, seen), word))
