"""The built-in fonts, and rasterising text."""

import functools
import importlib.util
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageFont, features
from torch import Tensor

from irseg.errors import InputError

# Matplotlib ships these, so the default synthetic words need no system font.
_BUILT_IN = (
    *(f"DejaVuSans{style}" for style in ("", "-Bold", "-Oblique", "-BoldOblique", "Mono", "Mono-Bold")),
    *(f"DejaVuSerif{style}" for style in ("", "-Bold", "-BoldItalic")),
    *(f"STIXGeneral{style}" for style in ("", "Bol", "BolIta")),
)
# The blocks whose letters join, stack or change places.
_COMPLEX_SCRIPTS = re.compile(
    "[\u0590-\u109f"  # Hebrew and Arabic, the Indic scripts, Thai, Lao, Tibetan and Myanmar
    "\u1100-\u11ff\ud7b0-\ud7ff"  # Hangul in separate jamo
    "\u1700-\u1c4f\ua800-\uaaff\uabc0-\uabff\U00011000-\U00011fff"  # Mongolian, Khmer and the other Brahmic scripts
    "\U0001f1e6-\U0001f1ff\U0001f3fb-\U0001f3ff]"  # Flags and skin tones
)


def built_in_fonts() -> list[Path]:
    """Twelve Latin fonts that are installed with irseg."""
    return [*_built_in_fonts()]


@functools.cache
def _built_in_fonts() -> list[Path]:
    # Importing Matplotlib only to ask for its folder would take a quarter of a second.
    spec = importlib.util.find_spec("matplotlib")
    assert spec is not None
    folder = Path(str(spec.origin)).parent / "mpl-data" / "fonts" / "ttf"
    return [folder / f"{name}.ttf" for name in _BUILT_IN]


def file_and_index(font: Path) -> tuple[Path, int]:
    """A font is a path. The faces of a collection after its first, which is 0, have their number behind its name.

    >>> file, index = file_and_index(Path("NotoSansCJK.ttc#2"))
    >>> file.name, index
    ('NotoSansCJK.ttc', 2)
    """
    parts = re.fullmatch(r"(.+\.\w+)#([0-9]{1,4})", Path(font).name)
    return (Path(font).with_name(parts[1]), int(parts[2])) if parts else (font, 0)


@functools.lru_cache(maxsize=8192)
def load_font(font: Path, size: int, shaping: bool = False) -> ImageFont.FreeTypeFont:
    """The font at `size` pixels to the em. Without `shaping` it gives the same pixels with and without Raqm."""
    file, index = file_and_index(font)
    engine = ImageFont.Layout.RAQM if shaping else ImageFont.Layout.BASIC
    return ImageFont.FreeTypeFont(file, size, index, layout_engine=engine)


def needs_shaping(text: str) -> bool:
    """Whether the text comes out wrong if each character is drawn by itself, from left to right."""
    return not text.isascii() and any(
        _COMPLEX_SCRIPTS.match(character)
        or unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf")
        or unicodedata.bidirectional(character) in ("R", "AL", "AN")
        for character in text
    )


def can_shape() -> bool:
    """Pillow's wheels hold the shaping library Raqm, but it works only where FriBiDi is installed."""
    return bool(features.check_feature("raqm"))


def face_for(text: str, font: Path, size: int) -> ImageFont.FreeTypeFont:
    """`load_font` with the layout that the text needs. Text that cannot be shaped here is refused."""
    if (shaping := needs_shaping(text)) and not can_shape():
        first = next(filter(needs_shaping, text))
        raise InputError(
            f"text with U+{ord(first):04X} {unicodedata.name(first, '')} needs shaping or right-to-left layout, which "
            "Pillow can do only with Raqm and FriBiDi; install FriBiDi (Debian: libfribidi0; Fedora, Arch, Homebrew "
            "and conda: fribidi; Windows: fribidi.dll on the PATH), and use Pillow's wheel from PyPI"
        )
    return load_font(font, size, shaping)


@dataclass(frozen=True)
class Glyph:
    """The (H, W) uint8 ink of a character or a line, and its top left corner on the page."""

    ink: np.ndarray
    left: int
    top: int

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom."""
        return self.left, self.top, self.left + self.ink.shape[1], self.top + self.ink.shape[0]

    def moved(self, right: float, down: float) -> "Glyph":
        return Glyph(self.ink, self.left + round(right), self.top + round(down))


def rasterize(text: str, face: ImageFont.FreeTypeFont, pens: Sequence[float] = (), baseline: float = 0) -> Glyph:
    """One line, cropped to its ink; one blank pixel if it has none. It starts at x = 0, and stands on y = `baseline`.

    Args:
        pens: the x of each character, in place of the font's own spacing.
    """
    masks, boxes = [], []
    for pen, piece in zip(pens, text, strict=True) if pens else [(0.0, text)]:
        # This is what `ImageDraw.text` draws. For that we would have to know the size, and so set the text twice.
        mask, (x, y) = face.getmask2(piece, "L", anchor="ls", start=(pen % 1, baseline % 1))
        x, y = x + math.floor(pen), y + math.floor(baseline)
        masks.append(mask)
        boxes.append((x, y, x + mask.size[0], y + mask.size[1]))
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    x, y = min(lefts), min(tops)
    page = Image.new("L", (max(rights) - x, max(bottoms) - y))
    for mask, box in zip(masks, boxes, strict=True):
        page.im.paste(255, (box[0] - x, box[1] - y, box[2] - x, box[3] - y), mask)
    box = page.getbbox() or (0, 0, 1, 1)
    return Glyph(np.asarray(page.crop(box)), x + box[0], y + box[1])


def set_text(text: str, font: Path, size: int) -> Tensor:
    """The (H, W) ink coverage of one line, in [0, 1], cropped to the ink."""
    return torch.tensor(rasterize(text, face_for(text, font, size)).ink, dtype=torch.float32) / 255
