"""The fonts that text can be set in, and their letters in a form that is quick to compare."""

import functools
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from irseg.editing.shapes import stroke_width
from irseg.errors import InputError, require
from irseg.synthesis.font_inventory import SYSTEM_FOLDERS, fonts_in, lacking, opens
from irseg.synthesis.fonts import built_in_fonts, file_and_index, load_font, rasterize

THUMBNAIL = 20
_EM = 64
_PLAIN_STYLES = ("regular", "book", "roman", "normal", "medium")


def thumbnail(ink: np.ndarray) -> np.ndarray:
    """(H, W) float32 ink that is cropped to itself, as a flat square."""
    square = cv2.resize(ink, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(square, (3, 3), 0.6).ravel()


@dataclass(frozen=True)
class Letter:
    """One character in one font, stood upright. Lengths are in ems, and y points down from the baseline."""

    shape: np.ndarray
    width: float
    top: float
    bottom: float
    stroke: float


@functools.cache
def has_latin(font: Path) -> bool:
    """A font without Latin letters draws one and the same box for all."""
    return load_font(font, _EM).getbbox("I") != load_font(font, _EM).getbbox("m")


@functools.cache
def slant_of(font: Path) -> float:
    """How far a font's stems lean to the right for each unit of height."""
    moments = cv2.moments(rasterize("I", load_font(font, _EM)).ink)
    slant = -moments["mu11"] / moments["mu02"] if moments["mu02"] > 0 else 0.0
    return slant if 0.06 < slant < 0.7 else 0.0


@functools.lru_cache(maxsize=100_000)
def letter_of(font: Path, character: str) -> Letter:
    glyph = rasterize(character, load_font(font, _EM))
    ink, top = glyph.ink / np.float32(255), glyph.top
    if slant := slant_of(font):
        shear = np.array([[1, slant, 0], [0, 1, 0]])
        ink = cv2.warpAffine(ink, shear, (ink.shape[1] + int(slant * len(ink)) + 2, len(ink)))
    x, y, width, height = cv2.boundingRect((ink > 0.4).view(np.uint8))
    if width == 0:
        return Letter(np.full(THUMBNAIL**2, 9, np.float16), 0.5, -0.7, 0, 0.1)
    shape = thumbnail(ink[y : y + height, x : x + width]).astype(np.float16)
    return Letter(shape, width / _EM, (top + y) / _EM, (top + y + height) / _EM, stroke_width(ink) / _EM)


@functools.cache
def has_lower_case(font: Path) -> bool:
    """Some fonts draw capitals for the small letters."""
    return bool(np.square(letter_of(font, "r").shape - letter_of(font, "R").shape.astype(np.float32)).mean() > 0.04)


def _name_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


class FontLibrary:
    """The built-in fonts, and those in some folders.

    Args:
        folders: searched with their subfolders; None takes the system's.
    """

    def __init__(self, folders: Sequence[str] | None = None) -> None:
        self._folders = SYSTEM_FOLDERS if folders is None else tuple(map(Path, folders))
        for folder in folders or ():
            require(Path(folder).expanduser().is_dir(), f"{folder}: no such folder of fonts")

    @functools.cached_property
    def fonts(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys([*built_in_fonts(), *fonts_in(*self._folders)]))

    def named(self, name: str | os.PathLike[str]) -> Path:
        """A font by its file (FILE#N in a collection), its name, or its family and style, as "DejaVu Sans Bold"."""
        font = Path(os.path.expanduser(name))  # noqa: PTH111  Path's own raises on a name like "~font".
        if os.path.isfile(file := file_and_index(font)[0]):  # noqa: PTH113  A name may be too long for a path.
            require(opens(file), f"{name}: not a TrueType or OpenType font")
            require(opens(font), f"{name}: the file has no face of that number; its first is 0")
            return font
        wanted, of_family = _name_key(str(name)), []
        for font in self.fonts:
            family, style = (_name_key(part or "") for part in load_font(font, _EM).getname())
            if wanted in (family + style, _name_key(font.name)) or (wanted == family and style in _PLAIN_STYLES[:4]):
                return font
            if wanted in (family, _name_key(font.stem)):
                of_family.append((style not in _PLAIN_STYLES, len(style), font))
        require(bool(of_family), f"found no font file, and no installed font, named {name}")
        return min(of_family)[2]


def first_that_sets(fonts: Iterable[Path], text: str) -> Path:
    """The first font that has every character of a text."""
    tried, always_lacking = [], set(text)
    for font in fonts:
        if not (missing := lacking(font, text)):
            return font
        tried.append(font)
        always_lacking &= set(missing)
    names = ", ".join(f"{character!r} (U+{ord(character):04X})" for character in sorted(always_lacking)[:5])
    if len(tried) == 1:
        raise InputError(f"the font {tried[0].name} has no {names}")
    raise InputError(f"no installed font has {names or 'all the characters of the text'}; name a font file that does")
