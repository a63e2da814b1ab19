"""Reading text files, and writing files whole or not at all."""

import uuid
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


def write_atomically(path: Path, content: bytes | str) -> None:
    """Write beside `path`, then rename, so that an interruption leaves the old file or the new one."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)
        temporary.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from error
    finally:
        temporary.unlink(missing_ok=True)


def make_folder(path: Path) -> None:
    """Create a folder and its parents, unless they exist."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot use it as the output folder: {error.strerror}") from error
