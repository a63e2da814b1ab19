"""What the user gets for one photograph, in Python and as files."""

import json
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw
from torch import Tensor

from irseg.imaging.resampling import limited
from irseg.synthesis.fonts import built_in_fonts, load_font

FORMAT = "irseg-detection"
VERSION = 1
_OVERLAY_SIDE = 1600
_GREEN = 0, 255, 0


@dataclass(frozen=True)
class FoundWord:
    """A word in a photo.

    Attributes:
        box: x, y, width and height in the pixels of the upright photo.
        polygon: its outline's x and y, clockwise from the top left of its first letter. `box` is around it.
        direction: in which it is read, in degrees clockwise from the right.
        score: from 0 to 1.
        line: the number of its line of text, from 0 at the top.
        text, confidence: its `Reading`, if reading was asked for.
    """

    box: tuple[int, int, int, int]
    polygon: tuple[tuple[float, float], ...]
    direction: float
    score: float
    line: int
    text: str | None = None
    confidence: float | None = None


@dataclass(frozen=True, eq=False)
class Detection:
    """A photo's words, line by line and from left to right.

    Attributes:
        size: the photo's height and width.
        mask: (H, W) booleans, True on the text of those words, if reading was asked for.
    """

    words: list[FoundWord]
    size: tuple[int, int]
    mask: Tensor | None = None

    def to_json(self, source: str | None = None) -> str:
        """The content of NAME.json. `source` notes which photo it is of."""
        words = [{key: value for key, value in vars(word).items() if value is not None} for word in self.words]
        record = {"format": FORMAT, "version": VERSION, "source": source, "width": self.size[1], "height": self.size[0]}
        return json.dumps(record | {"words": words}, indent=1, allow_nan=False) + "\n"

    def overlay(self, pixels: np.ndarray, max_side: int = _OVERLAY_SIDE) -> np.ndarray:
        """The (H, W, 3) uint8 photo, reduced to at most `max_side` pixels, with the boxes and texts drawn on it."""
        picture = Image.fromarray(limited(pixels, max_side))
        scale, pen = picture.width / self.size[1], 1 + max(picture.size) // 700
        canvas, font = ImageDraw.Draw(picture), load_font(built_in_fonts()[0], 8 + 4 * pen)
        for word in self.words:
            x, y, width, height = (scale * value for value in word.box)
            canvas.rectangle((x, y, x + width, y + height), outline=_GREEN, width=pen)
            if word.text:
                place = x, max(0, y - 1.2 * font.size)
                canvas.text(place, word.text, _GREEN, font, stroke_width=pen, stroke_fill=(0, 0, 0))
        return np.asarray(picture)
