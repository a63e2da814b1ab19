"""Synthetic prices, dates, times and negative numbers, in which one lost point or sign changes the meaning."""

import datetime
from pathlib import Path
from typing import Any

import numpy as np

from irseg.errors import require
from irseg.synthesis.font_inventory import fonts_in, lacking
from irseg.synthesis.inscriptions import pick
from irseg.synthesis.words import SyntheticWords

_CHARACTERS = "0123456789.,:/-$€£"
_PRICES = "${}.{:02}", "£{}.{:02}", "€{}.{:02}", "{},{:02}€", "{}.{:02}", "{},{:02}"
_DATES = "%d/%m/%Y", "%d.%m.%Y", "%Y-%m-%d", "%m/%d", "%d.%m.%y"
_TIMES = "%H:%M", "%H:%M:%S", "%H.%M"
_NEGATIVES = "-{}", "-{}.{}", "-{},{}"
_EPOCH, _SECONDS = datetime.datetime(1990, 1, 1), 50 * 365 * 86400


class SyntheticNumbers(SyntheticWords):
    """A quarter of each kind. The other arguments are those of `SyntheticWords`.

    Args:
        fonts: a folder, of which every font with the digits and signs is used. None takes the built-in fonts.
    """

    name = "synthetic-numbers"

    def __init__(self, fonts: str | None = None, **words: Any) -> None:
        super().__init__(**words)
        self.fonts = [
            f for f in (self.fonts if fonts is None else fonts_in(Path(fonts))) if not lacking(f, _CHARACTERS)
        ]
        require(bool(self.fonts), f"found no font with {_CHARACTERS} in {fonts}")

    @staticmethod
    def _text(random: np.random.Generator) -> str:
        forms, whole = pick(random, (_PRICES, _DATES, _TIMES, _NEGATIVES)), int(10 ** random.uniform(0, 3))
        if forms in (_DATES, _TIMES):
            return (_EPOCH + datetime.timedelta(seconds=int(random.integers(_SECONDS)))).strftime(pick(random, forms))
        return pick(random, forms).format(whole, random.integers(100))
