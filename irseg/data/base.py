"""What every data set provides."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from irseg.errors import require

Item = TypeVar("Item")


class DataSet(Generic[Item]):
    """A sequence of items that are loaded one at a time."""

    name: str = "data"

    @property
    def names(self) -> list[str]:
        """Every item's name."""
        return [f"{index:05d}" for index in range(len(self))]

    @property
    def is_for_testing(self) -> bool:
        """Whether the set is published for testing only."""
        return self.name.lower().rpartition("-")[2] == "test"

    def require_trainable(self) -> None:
        """Refuse to train on a set that is published for testing."""
        require(not self.is_for_testing, f"{self.name} is a test set; choose another data.split to train on")

    def __len__(self) -> int:
        raise NotImplementedError

    def __getitem__(self, index: int) -> Item:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Item]:
        return (self[index] for index in range(len(self)))
