"""Which fonts there are, and which characters they have."""

import functools
import os
from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from irseg.synthesis.fonts import file_and_index, load_font

if TYPE_CHECKING:
    from matplotlib.ft2font import FT2Font

_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
SYSTEM_FOLDERS = tuple(
    Path(os.path.expandvars(name))
    for name in (
        *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
        *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
        *("$WINDIR/Fonts", "$LOCALAPPDATA/Microsoft/Windows/Fonts"),
    )
)


def opens(font: Path) -> bool:
    """Whether it is a font with outlines that can be drawn."""
    try:
        load_font(font, 64).getbbox("Im")
    except OSError:
        return False
    return True


def faces_of(file: Path) -> Iterator[Path]:
    """The fonts in a file, which are several if it is a collection, and none if it is no font."""
    return takewhile(opens, (Path(f"{file}#{index}") if index else file for index in count()))


@functools.lru_cache(maxsize=8)
def fonts_in(*folders: Path) -> tuple[Path, ...]:
    """The fonts in the folders and their subfolders."""
    files = (path for folder in folders for path in sorted(folder.expanduser().rglob("*")))
    return tuple(font for file in dict.fromkeys(files) if file.suffix.lower() in _SUFFIXES for font in faces_of(file))


def tables_of(font: Path) -> "FT2Font":
    """FreeType's view of a font, for what Pillow does not tell."""
    from matplotlib.ft2font import FT2Font  # Slow to import.

    file, index = file_and_index(font)
    return FT2Font(str(file), face_index=index)


@functools.cache
def characters_of(font: Path) -> str:
    """All that it has a glyph for. As sets, those of a system's fonts would take a hundred megabytes."""
    return "".join(map(chr, tables_of(font).get_charmap()))


def lacking(font: Path, text: str) -> list[str]:
    """The characters of a text that a font has no glyph for."""
    return [character for character in dict.fromkeys(text) if character not in characters_of(font)]
