"""Names for a command's output files that overwrite nothing but the same input's earlier output."""

import itertools
import json
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from irseg.console import warn
from irseg.errors import InputError

_PICTURES = (".mask.png", ".panels.png")
_LONGEST_NAME_BYTES = 220


def _recorded_source(record: Path) -> str | None:
    """The `source` in one of our JSON files, or None for any other file."""
    try:
        content = json.loads(record.read_bytes())
        return content["source"] if content["format"].startswith("irseg-") else None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def is_own_output(path: Path) -> bool:
    """Whether a picture was written by an earlier command, and so is no input."""
    return any(
        path.name.endswith(suffix) and _recorded_source(path.with_name(path.name.removesuffix(suffix) + ".json"))
        for suffix in _PICTURES
    )


def _folded(name: str) -> str:
    """Some file systems ignore case and Unicode form."""
    return unicodedata.normalize("NFC", name).casefold()


class OutputFolder:
    """Gives each input a NAME: its stem or, if that is taken, its whole file name, then numbered.

    A NAME is taken by another input of this run, and by any file in the folder that is not this input's own output.
    """

    def __init__(self, folder: Path, inputs: Sequence[Path]) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._existing = {_folded(path.name) for path in folder.iterdir()}
        except OSError as error:
            raise InputError(f"{folder}: cannot use it as the output folder: {error.strerror}") from error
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
        files = [name + suffix for suffix in (".json", *_PICTURES)]
        if _folded(name) in self._claimed or any(self._resolved / file in self._inputs for file in files):
            return False
        is_unused = not any(_folded(file) in self._existing for file in files)
        return is_unused or _recorded_source(self.folder / files[0]) == self.source(path)
