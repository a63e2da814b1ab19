"""Writes a picture in the format that its file's name asks for, and names what that could not keep."""

import io
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image, PngImagePlugin, TiffImagePlugin
from torch import Tensor

from irseg.errors import InputError, notify, require
from irseg.io.files import make_folder, write_atomically
from irseg.io.images import as_layers, as_picture
from irseg.io.pictures import Picture, read_picture
from irseg.io.transparency import flattened

_FORMATS = {"PNG": ".png", "JPEG": ".jpg .jpeg .jpe .jfif", "TIFF": ".tif .tiff", "BMP": ".bmp", "WEBP": ".webp"}
_OPTIONS: dict[str, dict[str, int]] = {"JPEG": {"quality": 97, "subsampling": 0}, "WEBP": {"lossless": 1, "exact": 1}}
_NAMES = {"dpi": "DPI", "icc_profile": "colour profile", "xmp": "XMP", "comment": "comment", "text": "text chunks"}
# Under this peak, 8 bits leave too few levels.
_DARK = 1 / 8
# A PNG's signature and header chunk.
_PNG_HEAD = 33


def format_of(path: Path) -> str:
    """Pillow's name for the format."""
    kinds = [kind for kind, suffixes in _FORMATS.items() if path.suffix.lower() in suffixes.split()]
    require(bool(kinds), f"{path}: the name must end in .png, .jpg, .tif, .bmp or .webp")
    return kinds[0]


def save_picture(image: Picture | Image.Image | Tensor, path: str | os.PathLike[str]) -> None:
    """Write an image with its alpha, depth, metadata and further pages. A warning names what is lost."""
    picture, path = as_picture(image), Path(path)
    content, lost = encode_picture(picture, format_of(path), path)
    is_source = picture.path is not None and picture.path.exists() and path.exists() and path.samefile(picture.path)
    require(not (lost and is_source), f"{path} is the input, and would lose its {', '.join(lost)}; choose another name")
    make_folder(path.parent)
    write_atomically(path, content)
    if lost:
        notify(f"{path}: written without the input's {', '.join(lost)}")


def encode_picture(picture: Picture, kind: str, path: Path) -> tuple[bytes, list[str]]:
    """A file of one of Pillow's formats, and the names of what it lacks, which are found by reading it back."""
    if picture.pixels.dtype.kind == "f" and picture.path is None:
        picture = replace(picture, pixels=quantized(as_layers(picture), np.uint16 if _is_dark(picture) else np.uint8))
    try:
        content, lost = _encoded(picture, kind)
        if picture.pages is not None and kind == "TIFF":
            content, lost_there = _with_pages(content, picture)
            lost += lost_there
        elif picture.pages is not None:
            lost.append("further pages or frames")
    except (OSError, ValueError, cv2.error) as error:
        raise InputError(f"{path}: cannot write it: {error}") from error
    return content, lost


def quantized(layers: Tensor, dtype: Any) -> np.ndarray:
    """(C, H, W) layers in [0, 1] as (H, W, C) samples of a type."""
    values = layers.permute(1, 2, 0).numpy().clip(0, 1)
    return (values if np.dtype(dtype).kind == "f" else (values * np.iinfo(dtype).max).round()).astype(dtype)


def _is_dark(picture: Picture) -> bool:
    return 0 < float(as_layers(picture).amax()) < _DARK


def _encoded(picture: Picture, kind: str, has_directories: bool = True) -> tuple[bytes, list[str]]:
    """One page as a file, and the names of what it lacks."""
    pixels = _storable(picture, kind)
    exif = {key: value for key, value in picture.exif.items() if (has_directories or not key[0]) and _fits(key, value)}
    options = _options(picture.info, exif, kind, is_grey=pixels.shape[2] < 3)
    if kind == "PNG" and pixels.shape[2] > 2:
        content = _color_png(pixels, options)
    elif pixels.dtype == np.uint16 and pixels.shape[2] > 1:
        content = _deep_tiff(pixels, options)
    else:
        content = _by_pillow(pixels, kind, options)
    written = read_picture(io.BytesIO(content))
    lost = sorted(_traits(picture) - _traits(written))
    tags = [(ExifTags.GPSTAGS if key[0] == ExifTags.IFD.GPSInfo else ExifTags.TAGS, key) for key in picture.exif]
    names = [str(known.get(key[1], key[1])) for known, key in tags if key not in written.exif]
    if names:
        lost.append("EXIF" if len(names) == len(tags) else f"EXIF tags {' and '.join(names)}")
    return content, lost


def _traits(picture: Picture) -> set[str]:
    traits, pixels = {*picture.lost, *(_NAMES[key] for key in picture.info)}, picture.pixels
    if pixels.dtype.itemsize > 1:
        traits.add(f"{8 * pixels.dtype.itemsize}-bit depth")
    if picture.has_alpha and as_layers(pixels[..., -1]).amin() < 1:
        traits.add("transparency")
    return traits


def _storable(picture: Picture, kind: str) -> np.ndarray:
    """The pixels with the channels and the depth that the format has."""
    pixels = picture.pixels
    is_deep, channels = pixels.dtype.itemsize > 1, pixels.shape[2]
    if kind in ("PNG", "TIFF") and is_deep:
        if pixels.dtype.kind == "f" and not (kind == "TIFF" and channels == 1):
            pixels = quantized(as_layers(picture), np.uint16)
        return pixels[..., [0, 0, 0, 1]] if channels == 2 else pixels
    require(not (is_deep and _is_dark(picture)), "8 bits would leave this image nearly black; write a PNG or a TIFF")
    if picture.has_alpha and kind in ("JPEG", "BMP"):
        return quantized(flattened(as_layers(picture)), np.uint8)
    return quantized(as_layers(picture), np.uint8) if is_deep or (pixels.dtype == bool and channels > 1) else pixels


def _options(info: Mapping[str, Any], exif: Mapping[tuple[int, int], Any], kind: str, is_grey: bool) -> dict[str, Any]:
    options = {key: info[key] for key in ("dpi", "icc_profile", "xmp", "comment") if key in info}
    # A profile is for one colour space, which its header names. WebP has no grey.
    unsuited = b"CMYK", b"Lab ", b"RGB " if is_grey and kind != "WEBP" else b"GRAY"
    if options.get("icc_profile", b"")[16:20] in unsuited:
        del options["icc_profile"]
    if kind == "PNG":
        options["pnginfo"] = PngImagePlugin.PngInfo()
        for key, text in info.get("text", {}).items():
            options["pnginfo"].add_text(key, text)
        if "xmp" in info:
            options["pnginfo"].add_itxt("XML:com.adobe.xmp", info["xmp"])
    if kind == "TIFF":
        exif = {**exif, (0, ExifTags.Base.XMLPacket): info["xmp"]} if "xmp" in info else exif
        # libtiff, which compresses for Pillow, cannot write all of EXIF.
        options["compression"] = "raw" if exif else "tiff_adobe_deflate"
    return options | ({"exif": _exif_bytes(exif)} if exif else {}) | _OPTIONS.get(kind, {})


def _exif_bytes(tags: Mapping[tuple[int, int], Any]) -> bytes:
    exif = Image.Exif()
    for (directory, tag), value in tags.items():
        (exif.setdefault(directory, {}) if directory else exif)[tag] = value
    return exif.tobytes()


def _fits(key: tuple[int, int], value: Any) -> bool:
    """Pillow cannot write a tag whose value is of another type than the standard's, and fails in many ways."""
    try:
        return bool(_exif_bytes({key: value}))
    except Exception:
        return False


def _by_pillow(pixels: np.ndarray, kind: str, options: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(buffer, kind, **options)
    return buffer.getvalue()


def _color_png(pixels: np.ndarray, options: Mapping[str, Any]) -> bytes:
    """Pillow has no 16-bit colour, and is slow. OpenCV writes the pixels, and the metadata is that of a single dot."""
    content = cv2.imencode(".png", pixels[..., [2, 1, 0, 3][: pixels.shape[2]]])[1].tobytes()
    dot = _by_pillow(np.zeros((1, 1, 3), np.uint8), "PNG", options)
    return content[:_PNG_HEAD] + dot[_PNG_HEAD : dot.rindex(b"IDAT") - 4] + content[_PNG_HEAD:]


def _deep_tiff(pixels: np.ndarray, options: Mapping[str, Any]) -> bytes:
    import tifffile

    buffer = io.BytesIO()
    kept: dict[str, Any] = {"resolution": options.get("dpi"), "iccprofile": options.get("icc_profile")}
    tifffile.imwrite(buffer, pixels, photometric="rgb", compression="zlib", metadata=None, software=False, **kept)
    return buffer.getvalue()


def _with_pages(first: bytes, picture: Picture) -> tuple[bytes, list[str]]:
    buffer, lost = io.BytesIO(first), set[str]()
    with TiffImagePlugin.AppendingTiffWriter(buffer) as writer:
        for page in picture.further_pages():
            # The writer moves a page without the directories that its EXIF points to.
            content, lost_here = _encoded(page, "TIFF", has_directories=False)
            writer.write(content)
            writer.newFrame()
            lost.update(lost_here)
    return buffer.getvalue(), [f"{name} on further pages" for name in sorted(lost)]
