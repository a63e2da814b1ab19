"""Writes a picture in the format that its file's name asks for."""

import io
import os
from pathlib import Path

from PIL import Image
from torch import Tensor

from irseg.errors import InputError, require
from irseg.io.files import make_folder, write_atomically
from irseg.io.images import SUFFIXES, as_image, to_bytes

_OPTIONS: dict[str, dict[str, int]] = {"JPEG": {"quality": 97, "subsampling": 0}, "WEBP": {"lossless": 1, "exact": 1}}


def format_of(path: Path) -> str:
    """Pillow's name for the format."""
    require(path.suffix.lower() in SUFFIXES, f"{path}: the name must end in .png, .jpg, .tif, .bmp or .webp")
    return Image.registered_extensions()[path.suffix.lower()]


def save_picture(image: Image.Image | Tensor, path: str | os.PathLike[str]) -> None:
    """Write a PIL image, with its colour profile, or a (3, H, W) tensor in [0, 1]. Only JPEG loses anything."""
    picture = Image.fromarray(to_bytes(image)) if isinstance(image, Tensor) else image
    kind, profile, buffer = format_of(Path(path)), picture.info.get("icc_profile"), io.BytesIO()
    if picture.mode not in ("L", "RGB") and (kind in ("JPEG", "BMP") or (kind == "WEBP" and picture.mode == "I;16")):
        picture, profile = Image.fromarray(to_bytes(as_image(picture))), profile if picture.mode == "RGBA" else None
    try:
        picture.save(buffer, kind, icc_profile=profile, **_OPTIONS.get(kind, {}))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot write it: {error}") from error
    make_folder(Path(path).parent)
    write_atomically(Path(path), buffer.getvalue())
