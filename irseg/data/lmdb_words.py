"""Words in the LMDB layout of PARSeq and most other scene text readers."""

import contextlib
import io
from collections.abc import Callable, Iterator
from pathlib import Path

from irseg.data.words import Word, WordSet
from irseg.errors import InputError, require
from irseg.io.images import as_image
from irseg.io.pictures import read_picture

_LAYOUT = "Set data.root to a folder with a data.mdb in it or below it, such as PARSeq's data/test/IIIT5k."


class LmdbWords(WordSet):
    """The words of every database in or below `root`. One in or directly below a folder named `test` is a test set."""

    def __init__(self, root: str | None) -> None:
        require(root is not None, f"data.root is not set. {_LAYOUT}")
        self._root = Path(str(root)).expanduser().resolve()
        self.sources = sorted(self._root.rglob("data.mdb"))
        require(bool(self.sources), f"found no data.mdb in {self._root}. {_LAYOUT}")
        self.name = self._root.name
        self._places: list[tuple[Path, int]] = []
        self._texts: list[str] = []
        for folder in (path.parent for path in self.sources):
            with _opened(folder) as get:
                numbers = range(1, int(get("num-samples")) + 1)
                self._texts += [get(f"label-{number:09d}").decode() for number in numbers]
            self._places += [(folder, number) for number in numbers]
        require(bool(self._texts), f"{self._root} has no words")

    @property
    def is_for_testing(self) -> bool:
        return any("test" in path.parts[-3:-1] for path in self.sources)

    @property
    def texts(self) -> list[str]:
        return self._texts

    @property
    def names(self) -> list[str]:
        return [(folder.relative_to(self._root) / f"{number:09d}").as_posix() for folder, number in self._places]

    def __getitem__(self, index: int) -> Word:
        folder, number = self._places[index]
        with _opened(folder) as get:
            content = get(f"image-{number:09d}")
        try:
            return Word(as_image(read_picture(io.BytesIO(content))), self._texts[index])
        except InputError as error:
            raise InputError(f"{folder}: image-{number:09d} is not a readable image") from error


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[Callable[[str], bytes]]:
    """Opened for each use, as an open database can be neither forked nor opened again."""
    try:
        import lmdb
    except ImportError as error:
        raise InputError('data=lmdb needs an extra: pip install ".[lmdb]" in irseg\'s folder') from error

    def get(key: str) -> bytes:
        value = transaction.get(key.encode())
        if value is None:
            raise ValueError(f"it has no key {key}")
        return bytes(value)

    try:
        with lmdb.open(str(folder), readonly=True, lock=False, readahead=False) as store, store.begin() as transaction:
            yield get
    except (lmdb.Error, ValueError) as error:
        raise InputError(f"{folder}: not a database of words in PARSeq's layout: {error}") from error
