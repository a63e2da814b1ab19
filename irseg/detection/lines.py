"""Words as lines of text."""

import numpy as np

from irseg.imaging.boxes import chains

_LINE_GAP = 2.5


def lines_of(words: np.ndarray) -> list[np.ndarray]:
    """The words' indices as lines from top to bottom, each from left to right."""
    return sorted(chains(words, _LINE_GAP), key=lambda line: words[line, 1].min() + words[line, 3].max())
