"""Tells the files that irseg's commands wrote from the user's."""

import json
from pathlib import Path

from irseg.io.images import list_images

# The pictures that lie beside NAME.json, by its format.
PICTURES = {"irseg-fit": (".mask.png", ".panels.png"), "irseg-detection": (".mask.png", ".overlay.png")}


def recorded_origin(record: Path) -> tuple[str, str] | None:
    """The `format` and `source` in one of our JSON files, or None for any other file."""
    try:
        content = json.loads(record.read_bytes())
        return (content["format"], content["source"]) if content["source"] else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def input_images(folder: Path) -> list[Path]:
    """A folder's images, without the pictures that an earlier command wrote there."""
    return [path for path in list_images(folder) if not _is_output(path)]


def _is_output(path: Path) -> bool:
    return any(
        (recorded_origin(path.with_name(path.name.removesuffix(suffix) + ".json")) or [None])[0] == kind
        for kind, suffixes in PICTURES.items()
        for suffix in suffixes
        if path.name.endswith(suffix)
    )
