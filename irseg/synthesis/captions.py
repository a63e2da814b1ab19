"""Captions in any script, for pictures of results."""

import functools
from pathlib import Path

from PIL import Image, ImageDraw

from irseg.synthesis.font_inventory import SYSTEM_FOLDERS, fonts_in, lacking
from irseg.synthesis.fonts import built_in_fonts, can_shape, face_for, load_font, needs_shaping

_BUILT_IN = built_in_fonts()[0]


@functools.cache
def _plainest_first(folders: tuple[Path, ...]) -> list[Path]:
    def oddness(font: Path) -> tuple[bool, ...]:
        family, style = (name or "" for name in load_font(font, 64).getname())
        return style not in ("Regular", "Book"), "Sans" not in family, "Mono" in family

    return sorted(fonts_in(*folders), key=oddness)


def _reach(font: Path, text: str) -> int:
    """How many characters it can set before one that it lacks."""
    return min(map(text.index, lacking(font, text)), default=len(text))


def font_for(text: str) -> Path:
    """The plainest font that has all the text's characters, or else the most from its start. DejaVu Sans is first."""
    if text.isascii() or not lacking(_BUILT_IN, text):
        return _BUILT_IN
    fonts = [_BUILT_IN, *_plainest_first(SYSTEM_FOLDERS)]
    return next((font for font in fonts if not lacking(font, text)), None) or max(fonts, key=lambda f: _reach(f, text))


def draw_caption(
    picture: Image.Image,
    corner: tuple[float, float],
    text: str,
    size: int,
    color: int | tuple[int, ...],
    outline: int = 0,
) -> None:
    """Draw one line of text onto a picture, in as many installed fonts as it takes.

    No text is refused. A character that no font has shows as a box, and one that cannot be shaped here as U+FFFD.

    Args:
        corner: x and y of the line's top left.
        size: pixels to the em.
        outline: the width of a black outline, in pixels.
    """
    text = " ".join(text.splitlines()).replace("\t", " ")
    if needs_shaping(text) and not can_shape():
        text = "".join("\ufffd" if needs_shaping(character) else character for character in text)
    x, baseline = corner[0], corner[1] + load_font(_BUILT_IN, size).getmetrics()[0]
    canvas = ImageDraw.Draw(picture)
    while text:
        font = font_for(text)
        end = len(text) if text.isascii() else max(1, _reach(font, text))
        piece, text, face = text[:end], text[end:], face_for(text[:end], font, size)
        # A caption that begins with an Arabic word would else have all its parts in reverse order.
        order = "ltr" if needs_shaping(piece) else None
        canvas.text((x, baseline), piece, color, face, "ls", direction=order, stroke_width=outline, stroke_fill="black")
        x += face.getlength(piece) if text else 0
