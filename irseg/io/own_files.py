"""Tells the files that irseg's commands wrote from the user's."""

import json
import os
from pathlib import Path
from typing import Any

from irseg.errors import InputError, notify
from irseg.io.images import is_image_name

# The files that can lie beside NAME.json, by its format, with {} for NAME.
FILES = {
    "irseg-fit": ("{}.mask.png", "{}.panels.png"),
    "irseg-detection": ("{}.mask.png", "{}.overlay.png", "res_{}.txt", "{}.xml"),
    "irseg-erasure": ("{}.erased.png",),
}
# The files that sum up a whole folder. Each is JSON, with a `format` that starts as ours do.
SUMMARIES = ("coco.json",)


def read_record(path: Path) -> dict[str, Any]:
    """The content of a JSON file that one of our commands wrote. Empty for any other file."""
    try:
        record = json.loads(path.read_bytes())
        is_ours = record["format"].startswith("irseg-") and (record.get("source") or path.name in SUMMARIES)
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}
    return record if is_ours else {}


def recorded_files(name: str, record: dict[str, Any]) -> set[str]:
    """The names of the files that were written with the record NAME.json. Before it listed them, they were pictures."""
    patterns = FILES.get(record.get("format", ""), ())
    return {one.format(name) for one in patterns if (one in record["files"] if "files" in record else ".png" in one)}


def input_images(folder: Path, recursive: bool = False) -> list[Path]:
    """A folder's images, without those that an earlier command wrote there. A warning counts what was passed over."""
    images, files, folders = [], 0, 0
    pending, seen = [folder], {folder.resolve()}
    while pending:
        for path in _users_entries(pending.pop()):
            if not path.is_dir():
                images += [path] if is_image_name(path) else []
                files += not is_image_name(path)
            elif recursive and not path.name.startswith(".") and _is_new(path, seen):
                pending.append(path)
            else:
                folders += 1
    if files or folders:
        counts = [f"{files} hidden or non-image file{'s' * (files > 1)}"] if files else []
        advice = (
            " (hidden, unreadable or linked twice)" if recursive else " (--recursive, or recursive=True, enters them)"
        )
        counts += [f"{folders} subfolder{'s' * (folders > 1)}{advice}"] if folders else []
        notify(f"{folder}: passed over {' and '.join(counts)}")
    return sorted(images)


def _is_new(folder: Path, seen: set[Path]) -> bool:
    is_new = folder.resolve() not in seen and os.access(folder, os.R_OK | os.X_OK)
    seen.add(folder.resolve())
    return is_new


def _users_entries(folder: Path) -> list[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error
    ours = set[str]()
    for path in paths:
        if path.suffix == ".json" and (record := read_record(path)):
            ours |= {path.name, *recorded_files(path.stem, record)}
    return [path for path in paths if path.name not in ours]
