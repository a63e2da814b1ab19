"""The fonts of a folder, sorted by the scripts that they can set."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont, TTLibError

from irseg.errors import require
from irseg.synthesis.fonts import FONT_SUFFIXES, built_in_fonts
from irseg.synthesis.texts import SCRIPTS

_SYMBOLS_UNDER_A = ("Alpha", "a10")


@dataclass(frozen=True)
class Face:
    """A font file, and what choosing among fonts needs to know of it."""

    path: Path
    family: str
    weight: int
    is_italic: bool
    scripts: frozenset[str]


def read_face(path: Path) -> Face | None:
    """None for a file that is no font, or that hides symbols under the letters."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    try:
        with TTFont(path, fontNumber=0, lazy=True) as font:
            glyphs = font.getBestCmap() or {}
            if glyphs.get(ord("A")) in _SYMBOLS_UNDER_A:
                return None
            scripts = frozenset(name for name, letters in SCRIPTS.items() if all(ord(c) in glyphs for c in letters))
            family = (font["name"].getBestFamilyName() or path.stem).removeprefix("ADF ").split()[0]
            return Face(path, family, font["OS/2"].usWeightClass, bool(font["post"].italicAngle), scripts)
    except (TTLibError, KeyError, OSError):
        return None


class FontSet:
    """Draws fonts as signs use them: bold more often than thin or italic, and no family crowding out the others.

    Args:
        folder: searched with all its subfolders; None takes the built-in fonts.
    """

    def __init__(self, folder: str | None) -> None:
        paths = built_in_fonts() if folder is None else sorted(Path(folder).expanduser().rglob("*"))
        self.faces = [face for path in paths if path.suffix.lower() in FONT_SUFFIXES and (face := read_face(path))]
        self._choices: dict[str, tuple[list[Face], np.ndarray]] = {}
        for script in SCRIPTS:
            if faces := [face for face in self.faces if script in face.scripts]:
                sizes = Counter(face.family for face in faces)
                odds = np.array([_popularity(face) / sizes[face.family] ** 0.6 for face in faces])
                self._choices[script] = faces, np.cumsum(odds) / odds.sum()
        require("latin" in self._choices, f"found no font with Latin letters and digits in {folder}")

    def has(self, script: str) -> bool:
        """Whether any font can set the script."""
        return script in self._choices

    def draw(self, random: np.random.Generator, script: str = "latin") -> Path:
        """A random font for the script."""
        faces, cumulative = self._choices[script]
        return faces[np.searchsorted(cumulative[:-1], random.random())].path


def _popularity(face: Face) -> float:
    by_weight = 0.3 if face.weight < 350 else 1.0 if face.weight < 600 else 1.8
    return by_weight * (0.35 if face.is_italic else 1.0)
