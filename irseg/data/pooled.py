"""Several sets of words as one, for a paired test with the power of all."""

from collections.abc import Mapping

from irseg.data.words import Word, WordSet
from irseg.errors import require


class PooledWords(WordSet):
    """The words of each set in turn. A set that is null is left out."""

    def __init__(self, sets: Mapping[str, WordSet | None]) -> None:
        self._sets = {name: words for name, words in sets.items() if words is not None}
        require(bool(self._sets), "data.sets names no set of words")
        self.name = "+".join(self._sets)
        self._places = [(words, index) for words in self._sets.values() for index in range(len(words))]

    @property
    def is_for_testing(self) -> bool:
        return any(words.is_for_testing for words in self._sets.values())

    @property
    def texts(self) -> list[str]:
        return [text for words in self._sets.values() for text in words.texts]

    @property
    def names(self) -> list[str]:
        return [f"{prefix}/{name}" for prefix, words in self._sets.items() for name in words.names]

    def __getitem__(self, index: int) -> Word:
        words, place = self._places[index]
        return words[place]
