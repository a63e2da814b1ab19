"""Decodes image files into their own samples, with all that has to be written back after an edit."""

import contextlib
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, Self

import cv2
import numpy as np
import pi_heif
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import IFD, Base

from irseg.errors import InputError, require

MAX_PIXELS = 100_000_000
TOO_LARGE = f"over the limit of {MAX_PIXELS // 10**6} megapixels"
# Pillow's still raster formats, the common ones first. Left out are those that run another program (EPS, WMF) or can
# wrap one that does (IPTC), films (FLI, MPEG), and those that it knows only by name (BUFR, GRIB, HDF5).
FORMATS = (
    *("JPEG", "PNG", "BMP", "GIF", "PPM", "HEIF", "TIFF", "WEBP", "AVIF", "JPEG2000", "PSD", "QOI", "ICO", "ICNS"),
    *("CUR", "DIB", "DDS", "BLP", "PCX", "DCX", "SGI", "SUN", "FITS", "FTEX", "GBR", "MSP", "PIXAR", "XBM", "XPM"),
    *("XVTHUMB", "MCIDAS", "IM", "IMT", "PCD", "SPIDER", "TGA"),
)
# The further frames of other formats are layers, previews or depth maps.
_PAGED = "TIFF", "GIF", "PNG", "WEBP", "AVIF", "HEIF", "DCX"
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# Tags that say how the old file stores its pixels, hold a copy of them, or are kept by other means.
_STORAGE_TAGS = {*range(254, 348), *range(512, 533), 700, 34377, 34675, 37724, 40962, 40963, *IFD} - {
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.PageName, Base.PageNumber),
    *(Base.Software, Base.DateTime, Base.Artist, Base.HostComputer, Base.MakerNote),
}

# A program that imports us may have chosen a HEIF plugin of its own.
if "HEIF" not in Image.OPEN:
    pi_heif.register_heif_opener()


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright image as its file holds it.

    Attributes:
        pixels: (H, W, C) in their own type, with C of 1 (grey), 2 (grey and alpha), 3 or 4 (RGBA).
        info: those of `dpi`, `icc_profile`, `xmp`, `comment` and PNG's `text` that it has.
        exif: the values by directory, which is 0 for the main one, and tag.
        pages: the file's content, if further pages or frames follow this one.
        lost: what the file has, and `pixels` have not.
    """

    pixels: np.ndarray
    path: Path | None = None
    info: dict[str, Any] = field(default_factory=dict)
    exif: dict[tuple[int, int], Any] = field(default_factory=dict)
    pages: bytes | None = field(default=None, repr=False)
    lost: frozenset[str] = frozenset()

    @property
    def has_alpha(self) -> bool:
        return self.pixels.shape[2] in (2, 4)

    def cropped(self, window: tuple[slice, slice]) -> Self:
        return replace(self, pixels=self.pixels[window])

    def further_pages(self) -> Iterator["Picture"]:
        if self.pages is not None:
            with _opened(io.BytesIO(self.pages)) as (image, file):
                first = image.tell()
                for number in range(getattr(image, "n_frames", 1)):
                    if number != first:
                        image.seek(number)
                        yield replace(_picture(image, file), pages=None)


def check_size(height: int, width: int) -> None:
    """Refuse an empty image, or one over the limit."""
    require(height * width > 0, "the image has no pixels")
    require(height * width <= MAX_PIXELS, f"{width} × {height} is {TOO_LARGE}")


def read_picture(source: Path | IO[bytes]) -> Picture:
    """A file's first page. One over the limit is refused from its header."""
    with _opened(source) as (image, file):
        return replace(_picture(image, file), path=source if isinstance(source, Path) else None)


def picture_of(image: Image.Image) -> Picture:
    """The frame that a PIL image is at."""
    file, path = getattr(image, "fp", None), getattr(image, "filename", None)
    with _decoding(None):
        if file is not None and getattr(image, "tile", None) and image.format in ("TIFF", "PNG", "PPM"):
            # Not loaded yet. Loading it would cut 16-bit colour to 8 bits, and scramble a turned TIFF.
            with _opened(io.BytesIO(_content(file))) as (again, copy):
                again.seek(image.tell())
                picture = _picture(again, copy)
        else:
            picture = _picture(image, None)
    return replace(picture, path=Path(path) if isinstance(path, str) and path else None)


def decode(path: Path, upright: bool = True) -> Image.Image:
    """Pillow's image of a file, in its own mode."""
    with _opened(path) as (image, _):
        check_size(image.height, image.width)
        image.load()
        turn = _turn(image) if upright else None
        return image.copy() if turn is None else image.transpose(turn)


@contextlib.contextmanager
def _opened(source: Path | IO[bytes]) -> Iterator[tuple[Image.Image, IO[bytes]]]:
    # Given a path and not an open file, Pillow scrambles an uncompressed TIFF that has an orientation tag.
    with (
        _decoding(source if isinstance(source, Path) else None),
        source.open("rb") if isinstance(source, Path) else source as file,
        Image.open(file, formats=FORMATS) as image,
    ):
        yield image, file


@contextlib.contextmanager
def _decoding(path: Path | None) -> Iterator[None]:
    """Decoders raise errors of many types for a damaged file."""
    try:
        yield
    except Exception as error:
        if isinstance(error, Image.DecompressionBombError):
            message = f"the image is {TOO_LARGE}"
        elif isinstance(error, UnidentifiedImageError):
            message = "not an image in a format that irseg reads, such as JPEG, PNG, TIFF, HEIC or WebP"
        else:
            message = getattr(error, "strerror", None) or str(error) or "the image is damaged"
        raise InputError(message if path is None else f"{path}: {message}") from error


def _content(file: IO[bytes]) -> bytes:
    place = file.tell()
    file.seek(0)
    content = file.read()
    file.seek(place)
    return content


def _picture(image: Image.Image, file: IO[bytes] | None) -> Picture:
    check_size(image.height, image.width)
    has_pages = file is not None and image.format in _PAGED and getattr(image, "is_animated", False)
    deep = None if file is None else _deep_color(image, file)
    image.load()
    turn = _turn(image)
    layers = [_in_plain_mode(image)] if deep is None else list(map(Image.fromarray, deep))
    arrays = [np.asarray(layer if turn is None else layer.transpose(turn)) for layer in layers]
    pixels = np.atleast_3d(arrays[0]) if deep is None else np.dstack(arrays)
    if pixels.dtype.itemsize > 1:
        pixels = _deep_samples(pixels, image)
    lost = {f"{image.mode} colours"} if image.mode in ("CMYK", "LAB") else set()
    if image.info.get("bit_depth", 8) > 8 * pixels.dtype.itemsize:
        lost.add(f"{image.info['bit_depth']}-bit depth")
    info = _info(image, is_sideways=pixels.shape[:2] != image.size[::-1])
    return Picture(pixels, None, info, _exif(image), _content(file) if file and has_pages else None, frozenset(lost))


def _in_plain_mode(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")) or (image.mode == "1" and not image.has_transparency_data):
        return image
    mode = ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + "A" * image.has_transparency_data
    return image if image.mode == mode else image.convert(mode)


def _deep_color(image: Image.Image, file: IO[bytes]) -> np.ndarray | None:
    """The (C, H, W) samples of 16-bit colour, of which Pillow keeps only the upper byte. None for any other image."""
    if image.mode not in ("RGB", "RGBA"):
        return None
    tags, layout = getattr(image, "tag_v2", {}), str([tile.args for tile in getattr(image, "tile", ())][:1])
    is_deep = {
        "PNG": ";16" in layout and image.tell() == 0,
        "TIFF": 16 in tags.get(Base.BitsPerSample, ()),
        "PPM": "65535" in layout,
        "JPEG2000": True,
    }
    if not is_deep.get(image.format or ""):
        return None
    require(
        tags.get(Base.PlanarConfiguration) != 2, "16-bit colour in separate planes is not read; save it interleaved"
    )
    content, page = np.frombuffer(_content(file), np.uint8), image.tell()
    _, pages = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=(page, page + 1))
    if not pages or pages[0].dtype != np.uint16:
        return None
    channels = [0, 3] if "LA;" in layout else [2, 1, 0, 3][: 3 + image.has_transparency_data]
    return pages[0].transpose(2, 0, 1)[channels]


def _deep_samples(pixels: np.ndarray, image: Image.Image) -> np.ndarray:
    """Pillow applies neither "white is zero" nor a transparent value to grey of more than 8 bits."""
    if pixels.dtype.kind != "f":
        low, high = pixels.min(), pixels.max()
        require(low >= 0 and high <= 65535, f"integer pixels must fit 8 or 16 bits, but these span {low} to {high}")
        pixels = pixels.astype(np.uint8 if pixels.dtype.kind == "i" and high <= 255 else np.uint16)
    white = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    if getattr(image, "tag_v2", {}).get(Base.PhotometricInterpretation) == 0:
        return white - pixels
    if pixels.shape[2] == 1 and "transparency" in image.info:
        return np.dstack([pixels, (white * (pixels != image.info["transparency"])).astype(pixels.dtype)])
    return pixels


def _turn(image: Image.Image) -> Image.Transpose | None:
    """What stands the image upright. `ImageOps.exif_transpose` also rewrites all tags, and fails on an odd one."""
    with contextlib.suppress(Exception):
        value = image.getexif()[Base.Orientation]
        return _TURNS[int(value[0] if isinstance(value, bytes | tuple) else value)]
    return None


def _exif(image: Image.Image) -> dict[tuple[int, int], Any]:
    tags: dict[tuple[int, int], Any] = {}
    # Broken metadata is no reason to refuse the pixels.
    with contextlib.suppress(Exception):
        exif = image.getexif()
        for directory in (0, IFD.Exif, IFD.GPSInfo):
            values = exif.get_ifd(directory) if directory in exif else {} if directory else exif
            tags |= {(directory, tag): values[tag] for tag in values if tag not in _STORAGE_TAGS}
    return tags


def _info(image: Image.Image, is_sideways: bool) -> dict[str, Any]:
    info = {key: image.info.get(key) for key in ("icc_profile", "comment")}
    # Pillow gives 1 for a TIFF that has none.
    if min(dpi := image.info.get("dpi", (0, 0))) > 1:
        info["dpi"] = tuple(map(float, dpi[::-1] if is_sideways else dpi))
    if isinstance(xmp := image.info.get("xmp"), bytes):
        info["xmp"] = re.sub(rb'(tiff:Orientation(?:="|>))\d', rb"\g<1>1", xmp)
    texts = getattr(image, "text", {}) if image.format == "PNG" and not getattr(image, "is_animated", False) else {}
    info["text"] = {key: text for key, text in texts.items() if not key.startswith(("XML:", "Raw profile type"))}
    return {key: value for key, value in info.items() if value}
