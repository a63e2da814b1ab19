"""The common words that a line reader leans toward where its frames are in doubt."""

import functools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from irseg.recognition.alphabet import Alphabet, comparison_key
from irseg.recognition.frames import Line, folding, likelihoods
from irseg.recognition.trie import Trie

# In nats, how much less likely than the best path a word may be: this much for each character after the first, up to
# a most, and less by this share of how much rarer than the commonest it is.
_EDGE_OF_A_CHARACTER, _MOST_EDGE, _WEIGHT_OF_RARITY = 1.8, 7.0, 0.5
# A best path of this likelihood stays, so that a name or a code that is plain to read is never corrected.
_PLAIN = 0.95
# The share of its edge that counts in a word's likelihood. With all of it, the word's rivals would be forgotten.
_TRUST = 0.6
# More prefixes than this stay open only in a line that is no word at all.
_BEAM = 48


def as_lists(files: Iterable[Iterable[str]], alphabet: Alphabet) -> list[str]:
    """Lists of words as a weights file holds them: their comparison keys, with spaces between."""
    keys = ({comparison_key(word) for word in words if word.isalpha()} for words in files)
    return [" ".join(sorted(filter(alphabet.can_spell, own))) for own in keys]


class Vocabulary:
    """From `as_lists`. Each list is equally likely, so a word of a short one is common."""

    def __init__(self, lists: Sequence[str], alphabet: Alphabet) -> None:
        self._lists, self._alphabet = lists, alphabet

    @functools.cached_property
    def _shares(self) -> dict[str, float]:
        """Each key's probability, as a share of the commonest one's."""
        shares: dict[str, float] = {}
        lists = sorted(filter(None, map(str.split, self._lists)), key=len)
        for keys in reversed(lists):
            shares |= dict.fromkeys(keys, len(lists[0]) / len(keys))
        return shares

    @functools.cached_property
    def _search(self) -> tuple[list[str], Trie]:
        keys = sorted(self._shares)
        costs = -_WEIGHT_OF_RARITY * np.log([self._shares[key] for key in keys])
        return keys, Trie(keys, self._alphabet.key_characters, costs)

    def corrected(self, line: Line) -> tuple[str, float]:
        """The line's text with each doubtful word corrected, and that text's probability."""
        if line.likelihood >= _PLAIN or not self._lists or not line.text:
            return line.text, line.likelihood
        if " " not in line.text:
            return self._word(line)
        words = []
        for logits in line.logits.tensor_split(line.spaces(self._alphabet)):
            text = self._alphabet.best_path(logits)
            if text:
                words.append(self._word(Line(text, likelihoods(self._alphabet, logits[None], [text])[0], logits)))
        return " ".join(text for text, _ in words), math.prod(chance for _, chance in words)

    def _word(self, line: Line) -> tuple[str, float]:
        key, fold = comparison_key(line.text), folding(self._alphabet)
        is_word = 2 * sum(map(str.isalpha, key)) > max(len(key), 2)
        # The lists have no accents, so a word with one is of another language.
        if line.likelihood >= _PLAIN or not is_word or (key.isascii() and not line.text.isascii()):
            return line.text, line.likelihood
        edge, (keys, trie) = min(_MOST_EDGE, _EDGE_OF_A_CHARACTER * (len(key) - 1)), self._search
        text, chance = line.text, line.likelihood
        if not (key in self._shares and chance > 0.5):
            own_cost = -_WEIGHT_OF_RARITY * math.log(self._shares[key]) if key in self._shares else edge
            number, score = trie.likeliest(fold(line.logits).numpy(), math.log(chance + 1e-30) - own_cost, _BEAM)
            if number >= 0 and keys[number] != key:
                spelled = fold.spelled(line.logits, keys[number])
                # Or IHOP would become [HOP.
                if all(character.isalnum() or character in text for character in spelled):
                    key, text = keys[number], spelled
                    chance = min(1, math.exp(score) / self._shares[key] ** _WEIGHT_OF_RARITY)
        odds = math.exp(_TRUST * edge) if key in self._shares else 1
        return text, odds * chance / (odds * chance + 1 - chance)
