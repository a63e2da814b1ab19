"""Writes a command's output files, and overwrites nothing but the same input's earlier output."""

import itertools
import json
import os
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from irseg.console import warn
from irseg.errors import require
from irseg.io.files import make_folder, write_atomically, write_together, writing
from irseg.io.own_files import FILES, SUMMARIES, read_record, recorded_files

# An input's record, and the contents of its files by their patterns.
Output = tuple[Mapping[str, Any], Mapping[str, bytes | str]]

_LONGEST_NAME_BYTES = 220


def _folded(name: str) -> str:
    """Some file systems ignore case and Unicode form."""
    return unicodedata.normalize("NFC", name).casefold()


class OutputFolder:
    """Gives each input a NAME: its stem or, if that is taken, its whole file name, then numbered.

    A NAME is taken by another input, of this command or of one that runs beside it, and by any file in the folder that
    is not this input's own output. `kind` is the format of the command's records, so a fit and a detection do not
    replace each other.

    Args:
        inputs: each with the subfolder that its output goes to.
    """

    def __init__(self, folder: Path, inputs: Mapping[Path, Path], kind: str) -> None:
        make_folder(folder)
        self.folder, self.kind, self._subfolders = folder, kind, inputs
        self._inputs = {Path(os.path.realpath(path)) for path in inputs}
        self._listings: dict[Path, set[str]] = {}

    def write(self, path: Path, record: Mapping[str, Any], files: Mapping[str, bytes | str]) -> None:
        """Write an input's NAME.json and the files beside it, and remove its earlier files that are not among them.

        Args:
            record: gets the input's path as its `source`, and the keys of `files` as its `files`.
            files: contents by their patterns in `FILES`, such as "{}.mask.png".
        """
        assert set(files) <= set(FILES[self.kind])
        folder = self.folder / self._subfolders[path]
        make_folder(folder)
        source = _seen_from(folder, path)
        with writing(folder):
            name, earlier = self._claim(folder, path, source, list(files))
        record_path = folder / f"{name}.json"
        text = json.dumps({**record, "source": source, "files": list(files)}, indent=1, allow_nan=False) + "\n"
        contents = {folder / pattern.format(name): content for pattern, content in files.items()}
        stale = {folder / file for file in recorded_files(name, earlier)}
        try:
            # The record goes first: it marks the files beside it as this input's.
            write_together({record_path: text, **contents}, replacing=stale)
        finally:
            if not earlier and record_path.stat().st_size == 0:
                record_path.unlink()
        if name != path.stem:
            warn(f"{path}: the name {path.stem} is taken in {folder}, so its files are named {name}")

    def records(self) -> dict[Path, dict[str, Any]]:
        """The records of this kind in the folder and below it, whichever command wrote them."""
        found = ((path, read_record(path)) for path in sorted(self.folder.rglob("*.json")))
        return {path: record for path, record in found if record.get("format") == self.kind}

    def summarize(self, name: str, build: Callable[[dict[Path, dict[str, Any]]], str], is_wanted: bool) -> None:
        """Write one of `SUMMARIES` from all `records`. One that is not wanted now is still kept up to date."""
        assert name in SUMMARIES
        path = self.folder / name
        is_ours = bool(summary := read_record(path)) and summary["format"] not in FILES
        require(is_ours or not (is_wanted and os.path.lexists(path)), f"{path} is in the way; move it and run again")
        written = None
        # Another command may add records meanwhile. Whichever writes last then finds that it has to write again.
        while (is_wanted or is_ours) and (records := self.records()) != written:
            write_atomically(path, build(records))
            written = records

    def _claim(self, folder: Path, path: Path, source: str, patterns: Sequence[str]) -> tuple[str, dict[str, Any]]:
        """The NAME, and the input's earlier record under it."""
        stem, whole = (
            name if len(os.fsencode(name)) <= _LONGEST_NAME_BYTES else name[: _LONGEST_NAME_BYTES // 4]
            for name in (path.stem, path.name)
        )
        if folder not in self._listings:
            self._listings[folder] = {_folded(name) for name in (*os.listdir(folder), *SUMMARIES)}  # noqa: PTH208
        listing, resolved = self._listings[folder], folder.resolve()
        for name in itertools.chain([stem, whole], (f"{whole}-{number}" for number in itertools.count(2))):
            record_path, files = folder / f"{name}.json", {pattern.format(name) for pattern in patterns}
            record = read_record(record_path)
            if (record.get("format"), record.get("source")) == (self.kind, source):
                own = recorded_files(name, record)
                is_in_the_way = any(os.path.lexists(folder / file) for file in files - own)
                if not is_in_the_way and not any(resolved / file in self._inputs for file in own):
                    return name, record
            elif not any(_folded(file) in listing for file in (record_path.name, *files)) and _reserve(record_path):
                listing.update(map(_folded, (record_path.name, *files)))
                return name, {}
        raise AssertionError


def _reserve(path: Path) -> bool:
    """Create an empty file unless there is one. Of two commands that try at once, the file system lets one win."""
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _seen_from(folder: Path, path: Path) -> str:
    """A relative path stays right when both are moved together. There is none to another Windows drive."""
    absolute = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(absolute, folder.resolve())).as_posix()
    except ValueError:
        return absolute.as_posix()
