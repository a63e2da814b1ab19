"""What the user gets for one photograph, in Python and as files."""

import json
import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from PIL import Image, ImageDraw
from torch import Tensor

from irseg.errors import require
from irseg.imaging.outlines import Points, Ribbon, window_around
from irseg.imaging.resampling import limited
from irseg.recognition.base import Reading
from irseg.synthesis.captions import draw_caption

FORMAT = "irseg-detection"
VERSION = 2
_OVERLAY_SIDE = 1600
_GREEN = 0, 255, 0


@dataclass(frozen=True)
class FoundWord:
    """A word in a photo.

    Attributes:
        box: x, y, width and height in the pixels of the upright photo.
        polygon: its outline's x and y, clockwise from the top left of its first letter. `box` is around it.
        direction: in which it is read, in degrees clockwise from the right, from −180 to 180.
        score: from 0 to 1.
        line: the number of its line of text, from 0 at the top.
        text, confidence: its `Reading`, if reading was asked for.
    """

    box: tuple[int, int, int, int]
    polygon: Points
    direction: float
    score: float
    line: int
    text: str | None = None
    confidence: float | None = None

    @classmethod
    def of(cls, outline: Ribbon, score: float, line: int, reading: Reading | None, size: tuple[int, int]) -> Self:
        """In a photo of `size` (H, W)."""
        polygon = outline.points(size)
        rows, columns = window_around(np.array(polygon), size)
        box = columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
        return cls(box, polygon, round(math.degrees(outline.angle), 1), score, line, **vars(reading) if reading else {})


@dataclass(frozen=True, eq=False)
class Detection:
    """A photo's words, line by line and in their direction of reading.

    Attributes:
        size: the photo's height and width.
        mask: (H, W) booleans, True on the text of those words, if reading was asked for.
    """

    words: list[FoundWord]
    size: tuple[int, int]
    mask: Tensor | None = None

    def record(self, source: str | None = None) -> dict[str, Any]:
        """The content of NAME.json. `source` notes which photo it is of."""
        words = [{key: value for key, value in vars(word).items() if value is not None} for word in self.words]
        record = {"format": FORMAT, "version": VERSION, "source": source, "width": self.size[1], "height": self.size[0]}
        return record | {"words": words}

    def to_json(self, source: str | None = None) -> str:
        """The `record` as text."""
        return json.dumps(self.record(source), indent=1, allow_nan=False) + "\n"

    @classmethod
    def from_record(cls, record: dict[str, Any], mask: Tensor | None = None) -> Self:
        """Of any version. In the first, a word was only its upright box."""
        require(
            record["version"] <= VERSION, f"the detection has version {record['version']}; upgrade irseg to read it"
        )
        words = []
        for word in record["words"]:
            x, y, width, height = word["box"]
            corners = word.get("polygon", [(x, y), (x + width, y), (x + width, y + height), (x, y + height)])
            shape = {"box": (x, y, width, height), "polygon": tuple(map(tuple, corners))}
            words.append(FoundWord(**{"direction": 0.0, **word, **shape}))
        return cls(words, (record["height"], record["width"]), mask)

    def overlay(self, pixels: np.ndarray, max_side: int = _OVERLAY_SIDE) -> np.ndarray:
        """The (H, W, 3) uint8 photo, reduced to at most `max_side` pixels, with the outlines and texts drawn on it.

        A dot marks the corner where a word starts.
        """
        picture = Image.fromarray(limited(pixels, max_side))
        scale, pen = picture.width / self.size[1], 1 + max(picture.size) // 700
        canvas, size = ImageDraw.Draw(picture), 8 + 4 * pen
        for word in self.words:
            corners = [(scale * x, scale * y) for x, y in word.polygon]
            canvas.line([*corners, corners[0]], _GREEN, pen)
            canvas.circle(corners[0], 1.5 * pen + 1, _GREEN)
            if word.text:
                place = scale * word.box[0], max(0, scale * word.box[1] - 1.2 * size)
                draw_caption(picture, place, word.text, size, _GREEN, outline=pen)
        return np.asarray(picture)
