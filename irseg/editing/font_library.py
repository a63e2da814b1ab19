"""The fonts that text can be set in, and their letters in a form that is quick to compare."""

import functools
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from irseg.editing.shapes import stroke_width
from irseg.errors import InputError, require
from irseg.synthesis.fonts import FONT_SUFFIXES, built_in_fonts, load_font

THUMBNAIL = 20
_EM = 64
_SYSTEM_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
    *("$WINDIR/Fonts", "$LOCALAPPDATA/Microsoft/Windows/Fonts"),
)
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


def _ink(font: Path, character: str) -> tuple[np.ndarray, int]:
    """A glyph's coverage, and the y of its first row."""
    face, page = load_font(font, _EM), Image.new("L", (2 * _EM, 2 * _EM))
    ImageDraw.Draw(page).text((_EM // 2, 3 * _EM // 2), character, 255, face, anchor="ls")
    box = page.getbbox() or (0, 0, 0, 0)
    return np.asarray(page.crop(box)) / np.float32(255), box[1] - 3 * _EM // 2


@functools.cache
def has_latin(font: Path) -> bool:
    """A font without Latin letters draws one and the same box for all."""
    return load_font(font, _EM).getbbox("I") != load_font(font, _EM).getbbox("m")


@functools.cache
def slant_of(font: Path) -> float:
    """How far a font's stems lean to the right for each unit of height."""
    ink = _ink(font, "I")[0]
    moments = cv2.moments(ink) if ink.size else {"mu02": 0.0}
    slant = -moments["mu11"] / moments["mu02"] if moments["mu02"] > 0 else 0.0
    return slant if 0.06 < slant < 0.7 else 0.0


@functools.lru_cache(maxsize=100_000)
def letter_of(font: Path, character: str) -> Letter:
    ink, top = _ink(font, character)
    if ink.size and (slant := slant_of(font)):
        shear = np.array([[1, slant, 0], [0, 1, 0]])
        ink = cv2.warpAffine(ink, shear, (ink.shape[1] + int(slant * len(ink)) + 2, len(ink)))
    x, y, width, height = cv2.boundingRect((ink > 0.4).view(np.uint8)) if ink.size else (0, 0, 0, 0)
    if width == 0:
        return Letter(np.full(THUMBNAIL**2, 9, np.float16), 0.5, -0.7, 0, 0.1)
    shape = thumbnail(ink[y : y + height, x : x + width]).astype(np.float16)
    return Letter(shape, width / _EM, (top + y) / _EM, (top + y + height) / _EM, stroke_width(ink) / _EM)


def has_lower_case(font: Path) -> bool:
    """Some fonts draw capitals for the small letters."""
    return bool(np.square(letter_of(font, "r").shape - letter_of(font, "R").shape.astype(np.float32)).mean() > 0.04)


@functools.lru_cache(maxsize=256)
def _characters_of(font: Path) -> frozenset[str]:
    from matplotlib.ft2font import FT2Font

    return frozenset(map(chr, FT2Font(str(font)).get_charmap()))


def lacking(font: Path, text: str) -> list[str]:
    """The characters of a text that a font has no glyph for."""
    return [character for character in dict.fromkeys(text) if character not in _characters_of(font)]


def _name_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _opens(font: Path) -> bool:
    try:
        has_latin(font)
    except OSError:
        return False
    return True


@functools.lru_cache(maxsize=8)
def _fonts_in(folders: tuple[Path, ...]) -> list[Path]:
    found = (path for folder in folders for path in sorted(folder.rglob("*")) if path.suffix.lower() in FONT_SUFFIXES)
    return [path for path in dict.fromkeys([*built_in_fonts(), *found]) if _opens(path)]


class FontLibrary:
    """The built-in fonts, and those in some folders.

    Args:
        folders: searched with their subfolders; None takes the system's.
    """

    def __init__(self, folders: Sequence[str] | None = None) -> None:
        names = map(os.path.expandvars, _SYSTEM_FOLDERS) if folders is None else folders
        self._folders = tuple(Path(name).expanduser() for name in names)
        for folder in () if folders is None else self._folders:
            require(folder.is_dir(), f"{folder}: no such folder of fonts")

    @property
    def fonts(self) -> list[Path]:
        return _fonts_in(self._folders)

    def named(self, name: str | os.PathLike[str]) -> Path:
        """A font by its file, its file's name, or its family and style, such as "DejaVu Sans Bold"."""
        if os.path.isfile(file := os.path.expanduser(name)):  # noqa: PTH111, PTH113  A name may be too long for a path.
            require(_opens(Path(file)), f"{name}: not a TrueType or OpenType font")
            return Path(file)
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
