"""The fonts of a folder, sorted by the scripts that they can set."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from irseg.errors import require
from irseg.synthesis.font_inventory import SYSTEM_FOLDERS, characters_of, fonts_in, lacking, tables_of
from irseg.synthesis.fonts import built_in_fonts
from irseg.synthesis.texts import SCRIPTS

INSTALLED = "installed"
_SCRIPT_ODDS = {
    "latin": 76,
    "hangul": 14,
    "han": 4,
    "kana": 1.5,
    "cyrillic": 1.5,
    "greek": 0.5,
    "thai": 0.8,
    "devanagari": 0.8,
    "arabic": 0.9,
}
_TRIES = 20
_SYMBOLS_UNDER_A = ("Alpha", "a10")
# DSEG has fonts of seven and of fourteen segments, and one of weather signs.
_SEVEN_SEGMENTS, _NO_LETTERS = "DSEG7", "DSEG"


@dataclass(frozen=True)
class Face:
    """A font, and what drawing one needs to know of it."""

    path: Path
    family: str
    popularity: float
    scripts: frozenset[str]


def _face(path: Path) -> Face | None:
    """None for a font that states no weight, or that hides symbols under the letters."""
    font, characters = tables_of(path), set(characters_of(path))
    metrics, post = font.get_sfnt_table("OS/2"), font.get_sfnt_table("post")
    if not (metrics and post) or font.get_glyph_name(font.get_char_index(ord("A"))) in _SYMBOLS_UNDER_A:
        return None
    by_weight = 0.3 if metrics["usWeightClass"] < 350 else 1.0 if metrics["usWeightClass"] < 600 else 1.8
    scripts = frozenset(name for name, letters in SCRIPTS.items() if characters.issuperset(letters))
    family = font.family_name.removeprefix("ADF ").partition(" ")[0]
    return Face(path, family, by_weight * (0.35 if any(post["italicAngle"]) else 1.0), scripts)


class FontSet:
    """Draws fonts as signs use them: bold more often than thin or italic, and no family crowding out the others.

    Args:
        folder: searched with all its subfolders; None takes the built-in fonts, and `installed` the system's too.

    Attributes:
        meters: fonts of seven segments, which are good for numbers only.
    """

    def __init__(self, folder: str | None) -> None:
        folders = () if folder is None else SYSTEM_FOLDERS if folder == INSTALLED else (Path(folder),)
        fonts = *(built_in_fonts() if folder in (None, INSTALLED) else ()), *fonts_in(*folders)
        self.faces = list(filter(None, map(_face, fonts)))
        self.meters = [
            face.path for face in self.faces if face.family == _SEVEN_SEGMENTS and "CHAN" not in face.path.name
        ]
        self.faces = [face for face in self.faces if face.family not in (_SEVEN_SEGMENTS, _NO_LETTERS)]
        self._choices: dict[str, tuple[list[Face], np.ndarray]] = {}
        for script in SCRIPTS:
            if faces := [face for face in self.faces if script in face.scripts]:
                sizes = Counter(face.family for face in faces)
                odds = np.array([face.popularity / sizes[face.family] ** 0.6 for face in faces])
                self._choices[script] = faces, np.cumsum(odds) / odds.sum()
        require("latin" in self._choices, f"found no font with Latin letters and digits in {folder}")

    def draw_script(self, random: np.random.Generator) -> str:
        """One of the scripts that the fonts can set: mostly Latin."""
        scripts = list(self._choices)
        odds = np.cumsum([_SCRIPT_ODDS[script] for script in scripts])
        return scripts[np.searchsorted(odds, random.random() * odds[-1])]

    def draw(self, random: np.random.Generator, script: str = "latin") -> Path:
        """A random font for the script."""
        faces, cumulative = self._choices[script]
        return faces[np.searchsorted(cumulative[:-1], random.random())].path

    def draw_for(self, text: str, random: np.random.Generator) -> Path | None:
        """A random font that has all the characters of a text, if one is found."""
        if text.isascii():
            return self.draw(random)
        # Few fonts have Hangul, say, so it would take many draws from all of them.
        script = next((name for name in self._choices if max(text) in SCRIPTS[name]), "latin")
        return next((font for _ in range(_TRIES) if not lacking(font := self.draw(random, script), text)), None)
