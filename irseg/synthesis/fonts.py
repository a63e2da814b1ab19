"""Finding fonts, and setting text in them."""

import functools
import importlib.util
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

FONT_SUFFIXES = (".ttf", ".otf", ".ttc")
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
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def set_text(text: str, font: Path, size: int) -> Tensor:
    """The (H, W) ink coverage of one line, in [0, 1], cropped to the ink."""
    face = load_font(font, size)
    left, top, right, bottom = (int(edge) for edge in face.getbbox(text))
    page = Image.new("L", (max(1, right - left), max(1, bottom - top)))
    ImageDraw.Draw(page).text((-left, -top), text, fill=255, font=face)
    return torch.from_numpy(np.array(page.crop(page.getbbox()))) / 255
