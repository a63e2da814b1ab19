"""What every data set of words provides."""

import re
from dataclasses import dataclass

from torch import Tensor

from irseg.data.base import DataSet
from irseg.data.photos import PhotoSet
from irseg.errors import InputError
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
        ignored: (H, W) booleans, True where `mask` is not known.
    """

    image: Tensor
    text: str
    mask: Tensor | None = None
    scene: Scene | None = None
    ignored: Tensor | None = None


class WordSet(DataSet[Word]):
    """A sequence of words that are loaded one at a time."""

    @property
    def texts(self) -> list[str]:
        """Every word's text, without loading its image."""
        raise NotImplementedError

    @property
    def lexicons(self) -> list[tuple[str, ...] | None]:
        """The candidates that the data set gives for each word."""
        return [None] * len(self)

    def unfiltered(self) -> "WordSet":
        """With the words that the set's filter leaves out. All keep their names."""
        return self

    def whole_photos(self) -> PhotoSet:
        """The photographs that go with the words."""
        raise InputError(f"{self.name} has only cut-out words; choose a set of photos, such as data=photos")

    def __len__(self) -> int:
        return len(self.texts)
