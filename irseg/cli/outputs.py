"""Names for a command's output files that overwrite nothing but the same input's earlier output."""

import itertools
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from irseg.console import warn
from irseg.errors import InputError
from irseg.io.files import make_folder
from irseg.io.own_files import PICTURES, recorded_origin

_LONGEST_NAME_BYTES = 220


def _folded(name: str) -> str:
    """Some file systems ignore case and Unicode form."""
    return unicodedata.normalize("NFC", name).casefold()


class OutputFolder:
    """Gives each input a NAME: its stem or, if that is taken, its whole file name, then numbered.

    A NAME is taken by another input of this run, and by any file in the folder that is not this input's own output.
    `kind` is the format of the command's JSON files, so a fit and a detection do not replace each other.
    """

    def __init__(self, folder: Path, inputs: Sequence[Path], kind: str) -> None:
        make_folder(folder)
        try:
            self._existing = {_folded(path.name) for path in folder.iterdir()}
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}") from error
        self.kind = kind
        self.folder = folder
        self._inputs = {Path(os.path.realpath(path)) for path in inputs}
        self._resolved = folder.resolve()
        self._claimed: set[str] = set()

    def source(self, path: Path) -> str:
        """The input's path as seen from the folder, which stays right when both are moved together."""
        return Path(os.path.relpath(path.parent.resolve() / path.name, self._resolved)).as_posix()

    def claim(self, path: Path) -> str:
        """The NAME for an input's files."""
        stem, whole = (
            name if len(os.fsencode(name)) <= _LONGEST_NAME_BYTES else name[: _LONGEST_NAME_BYTES // 4]
            for name in (path.stem, path.name)
        )
        candidates = itertools.chain([stem, whole], (f"{whole}-{number}" for number in itertools.count(2)))
        name = next(name for name in candidates if self._is_free(name, path))
        self._claimed.add(_folded(name))
        if name != path.stem:
            warn(f"{path}: the name {path.stem} is taken in {self.folder}, so its files are named {name}")
        return name

    def _is_free(self, name: str, path: Path) -> bool:
        files = [name + suffix for suffix in (".json", *PICTURES[self.kind])]
        if _folded(name) in self._claimed or any(self._resolved / file in self._inputs for file in files):
            return False
        is_unused = not any(_folded(file) in self._existing for file in files)
        return is_unused or recorded_origin(self.folder / files[0]) == (self.kind, self.source(path))
