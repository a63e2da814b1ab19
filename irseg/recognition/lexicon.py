"""The words that a reading may be."""

import functools
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from irseg.errors import InputError, notify, require
from irseg.io.word_list import read_word_list
from irseg.recognition.alphabet import BASIC, Alphabet, comparison_key, signed_key
from irseg.recognition.trie import Trie


class Keys:
    """The comparison keys of a lexicon that an alphabet can spell.

    They are sorted, so that neither a reading nor a tie depends on the order in which the words were given.
    """

    def __init__(self, keys: Iterable[str], alphabet: Alphabet) -> None:
        self.sorted = sorted(filter(alphabet.can_spell, keys))
        self._alphabet = alphabet

    @functools.cached_property
    def trie(self) -> Trie:
        """Their prefix tree."""
        return Trie(self.sorted, self._alphabet.key_characters)


class Lexicon:
    """Words, looked up by their comparison keys and answered in their own spelling.

    Args:
        forced: answer with the likeliest word however unlike the text that is, as word spotting asks. Otherwise such
            a text is answered as it was read.
        source: what messages call it.
    """

    def __init__(self, words: Iterable[str], forced: bool = False, source: object = "the lexicon") -> None:
        self.forced = forced
        self._source = source
        self._spellings: dict[str, list[str]] = defaultdict(list)
        self._keys: dict[Alphabet, Keys] = {}
        for word in words:
            require(isinstance(word, str), f"a lexicon holds strings, not {word!r}")
            if (word := word.strip()) and word not in (known := self._spellings[comparison_key(word)]):
                known.append(word)
        require(bool(self._spellings), "the lexicon is empty")

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], forced: bool = False) -> "Lexicon":
        """Read a list of words, or a spreadsheet's column of them."""
        words = read_word_list(Path(path))
        try:
            return cls(words, forced, path)
        except InputError as error:
            raise error.about(path) from error

    def keys_in(self, alphabet: Alphabet = BASIC) -> Keys:
        """Of the words that a reader with this alphabet can answer with. There must be some."""
        if alphabet not in self._keys:
            self._keys[alphabet] = Keys(self._spellings, alphabet)
        require(bool(self._keys[alphabet].sorted), f"no word of {self._source} is in the reader's alphabet")
        return self._keys[alphabet]

    def check(self, alphabet: Alphabet) -> None:
        """Warn if some of the words can never be an answer, as they are in another script."""
        if len(self.keys_in(alphabet).sorted) < len(self._spellings):
            skipped = [
                w for key, words in self._spellings.items() if key and not alphabet.can_spell(key) for w in words
            ]
            if skipped:
                reason = f"that are outside the reader's alphabet, such as {skipped[0]}"
                notify(f"{self._source}: skipped {len(skipped)} of its words {reason}")

    def __contains__(self, key: str) -> bool:
        return key in self._spellings

    def spellings(self, key: str, seen: str) -> list[str]:
        """The words with this key, the nearest to the text that was `seen` first: by their signs, and then by all."""

        def distance(word: str) -> tuple[int, int, str]:
            return Levenshtein.distance(signed_key(word), signed_key(seen)), Levenshtein.distance(word, seen), word

        return sorted(words, key=distance) if len(words := self._spellings.get(key, [])) > 1 else words
