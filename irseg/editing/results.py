"""What the user gets from erasing and from replacing."""

import functools
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor

from irseg.imaging.outlines import Points
from irseg.io.images import as_image
from irseg.io.pictures import Picture
from irseg.io.saving import save_picture

FORMAT = "irseg-erasure"
VERSION = 1


@dataclass(frozen=True, eq=False)
class _Result:
    picture: Picture = field(repr=False)
    mask: Tensor = field(repr=False)

    @functools.cached_property
    def image(self) -> Tensor:
        """(3, H, W) in [0, 1], at the input's size."""
        return as_image(self.picture).contiguous()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the image to a PNG, JPEG, TIFF, BMP or WebP file. A warning names what that cannot keep."""
        save_picture(self.picture, path)


@dataclass(frozen=True, eq=False)
class Erasure(_Result):
    """An image without its text, or without some words.

    Attributes:
        picture: with the input's channels, depth and metadata. Every function takes it as an image.
        mask: (H, W) booleans, True on the strokes that were erased.
        polygons: the outlines of the words, and of any lone strokes, that were erased.
    """

    polygons: tuple[Points, ...]

    def record(self) -> dict[str, Any]:
        """The content of NAME.json. It holds no text, as that was meant to go."""
        height, width = self.mask.shape
        return {"format": FORMAT, "version": VERSION, "width": width, "height": height, "polygons": self.polygons}


@dataclass(frozen=True)
class ReplacedWord:
    """
    Attributes:
        old_text: what the reader made of the old text; empty if it was unsure.
        font: the file that the new `text` is set in.
    """

    old_text: str
    text: str
    font: Path


@dataclass(frozen=True, eq=False)
class Replacement(_Result):
    """An image with new text.

    Attributes:
        picture: with the input's channels, depth and metadata. Every function takes it as an image.
        mask: (H, W) booleans, True on the new text.
        words: in the order in which they were named.
    """

    words: tuple[ReplacedWord, ...]

    @property
    def font(self) -> Path:
        """The first word's."""
        return self.words[0].font

    @property
    def old_text(self) -> str:
        """The first word's."""
        return self.words[0].old_text
