"""What every data set of words provides."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from torch import Tensor

from irseg.errors import require
from irseg.rendering import Scene

_STANDARD_WORD = re.compile("[A-Za-z0-9]{3,}")


def passes_standard_filter(text: str) -> bool:
    """The word-spotting literature's filter: three or more characters, all ASCII letters or digits."""
    return _STANDARD_WORD.fullmatch(text) is not None


@dataclass(frozen=True, eq=False)
class Word:
    """One word image, and what its data set knows about it.

    Attributes:
        image: (3, H, W) in [0, 1].
        mask: the true (H, W) booleans.
        scene: the true scene, as a batch of one.
    """

    image: Tensor
    text: str
    mask: Tensor | None = None
    scene: Scene | None = None


class WordSet:
    """A sequence of words that are loaded one at a time."""

    name: str

    @property
    def texts(self) -> list[str]:
        """Every word's text, without loading its image."""
        raise NotImplementedError

    @property
    def names(self) -> list[str]:
        """Every word's name."""
        return [f"{index:05d}" for index in range(len(self))]

    @property
    def lexicons(self) -> list[tuple[str, ...] | None]:
        """The candidates that the data set gives for each word."""
        return [None] * len(self)

    def require_trainable(self) -> None:
        """Refuse to train on a set that is published for testing."""
        require(not self.name.endswith("-test"), f"{self.name} is a test set; choose another data.split to train on")

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, index: int) -> Word:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Word]:
        return (self[index] for index in range(len(self)))
