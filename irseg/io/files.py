"""Reading text files, and writing files whole or not at all."""

import contextlib
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from irseg.errors import InputError, require


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with or without a BOM, with any line ending turned into a newline."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it with the UTF-8 encoding") from error
    require("\0" not in text, f"{path}: not UTF-8 text; save it with the UTF-8 encoding")
    return text


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn what a full or read-only disk raises into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from error


def write_atomically(path: Path, content: bytes | str) -> None:
    """Write beside `path`, then rename, so that an interruption leaves the old file or the new one."""
    write_together({path: content})


def write_together(contents: Mapping[Path, bytes | str], replacing: Iterable[Path] = ()) -> None:
    """Write files in place of others. No old file is touched before all new ones are on the disk."""
    temporaries = {path: path.with_name(f".{uuid.uuid4().hex}.tmp") for path in contents}
    try:
        for path, content in contents.items():
            with writing(path):
                temporaries[path].write_bytes(content.encode() if isinstance(content, str) else content)
        for path in replacing:
            with writing(path):
                path.unlink(missing_ok=True)
        for path, temporary in temporaries.items():
            with writing(path):
                temporary.replace(path)
    finally:
        for temporary in temporaries.values():
            # A read-only disk refuses even to remove a file that is not there.
            with contextlib.suppress(OSError):
                temporary.unlink()


def make_folder(path: Path) -> None:
    """Create a folder and its parents, unless they exist."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot use it as the output folder: {error.strerror}") from error
