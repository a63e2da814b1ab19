"""The built-in fonts, and rasterising text."""

import functools
import importlib.util
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

# Matplotlib ships these, so the default synthetic words need no system font.
_BUILT_IN = (
    *(f"DejaVuSans{style}" for style in ("", "-Bold", "-Oblique", "-BoldOblique", "Mono", "Mono-Bold")),
    *(f"DejaVuSerif{style}" for style in ("", "-Bold", "-BoldItalic")),
    *(f"STIXGeneral{style}" for style in ("", "Bol", "BolIta")),
)


def built_in_fonts() -> list[Path]:
    """Twelve Latin fonts that are installed with irseg."""
    # Importing Matplotlib only to ask for its folder would take a quarter of a second.
    spec = importlib.util.find_spec("matplotlib")
    assert spec is not None
    folder = Path(str(spec.origin)).parent / "mpl-data" / "fonts" / "ttf"
    return [folder / f"{name}.ttf" for name in _BUILT_IN]


@functools.lru_cache(maxsize=8192)
def load_font(path: Path, size: int) -> ImageFont.FreeTypeFont:
    """The font at `size` pixels to the em. The basic layout gives the same pixels with and without libraqm."""
    return ImageFont.FreeTypeFont(path, size, layout_engine=ImageFont.Layout.BASIC)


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
    pieces = list(zip(pens, text, strict=True)) if pens else [(0.0, text)]
    left, top, right, bottom = 0.0, 0.0, 0.0, 0.0
    for pen, piece in pieces:
        box = face.getbbox(piece, anchor="ls")
        left, top = min(left, pen + box[0]), min(top, box[1])
        right, bottom = max(right, pen + box[2]), max(bottom, box[3])
    x, y = math.ceil(-left), math.ceil(-top)
    page = Image.new("L", (x + int(right) + 2, y + int(bottom) + 2))
    for pen, piece in pieces:
        ImageDraw.Draw(page).text((x + pen, y + baseline % 1), piece, 255, face, anchor="ls")
    box = page.getbbox() or (x, y, x + 1, y + 1)
    return Glyph(np.asarray(page.crop(box)), box[0] - x, box[1] - y + math.floor(baseline))


def set_text(text: str, font: Path, size: int) -> Tensor:
    """The (H, W) ink coverage of one line, in [0, 1], cropped to the ink."""
    return torch.tensor(rasterize(text, load_font(font, size)).ink, dtype=torch.float32) / 255
