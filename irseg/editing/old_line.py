"""The shape of a line that is to be replaced: its course, its letters, and how a font has to be set to match them."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch

from irseg.editing.course import Band
from irseg.editing.crops import legible_text, letters_in
from irseg.editing.font_ranking import with_likely_slant
from irseg.editing.lettering import Lettering, measure, pieces_of, text_of
from irseg.editing.room import Room
from irseg.editing.shapes import signed_distance
from irseg.editing.slopes import turn_and_slant, upright
from irseg.editing.typesetting import Style
from irseg.recognition.base import Reader
from irseg.rendering.blur import blurred
from irseg.synthesis.font_inventory import lacking

# Over more characters, a font's own spacing drifts too far from the old text's to lay one over the other.
_LONGEST_OVERLAY = 40


class OldLine:
    """From the signed distance of its strokes on a plane, where it is level or runs along a `band`.

    Args:
        text: what it says, or empty if the reader has yet to look.
    """

    def __init__(self, distance: np.ndarray, band: Band | None, text: str, reader: Reader) -> None:
        self.band, self._plane, self._known, self._reader = band, distance.shape, text, reader
        flat = distance if band is None else band.flat(distance)
        self._is_letter = letters_in(flat > min(0, 0.5 * flat.max() - 0.5))
        self._ink = blurred(self._is_letter.astype(np.float32), 0.5)
        self._turn, slant = turn_and_slant(self._is_letter)
        self._upright = upright(self._ink, self._turn, slant)
        self._styles: dict[Path, tuple[Style, float]] = {}
        self.offset = 0.0

    @property
    def height(self) -> float:
        """On the plane."""
        return max(4, len(self._upright[0]) - 5)

    def set(self, text: str, style: Style, room: Room) -> np.ndarray:
        """The signed distance of a text in its place."""
        flat = style.set(text, room, self._ink.shape)
        return flat if self.band is None else self.band.placed(flat, self._plane)

    @property
    def box(self) -> np.ndarray:
        """Around its letters on the flat plane."""
        left, top, width, height = cv2.boundingRect(self._is_letter.view(np.uint8))
        return np.array([left, top, left + width, top + height])

    @cached_property
    def _pieces(self) -> tuple[list[slice], list[str]]:
        ink = self._upright[0]
        pieces = pieces_of(ink)
        if self._known and len(pieces) == 1:
            return pieces, [self._known]
        seen = self._reader.examine([torch.from_numpy(ink[:, piece]) for piece in pieces], as_they_are=True)
        return pieces, [legible_text(evidence.reading) for evidence in seen]

    @property
    def text(self) -> str:
        """Empty if the reader was unsure."""
        return text_of(*self._pieces, self.height)

    @cached_property
    def lettering(self) -> Lettering:
        ink = self._true_ink if self._true_ink.max() > 0.5 else self._ink

        def at_slant(slant: float) -> Lettering:
            standing, to_image, _ = upright(ink, self._turn, slant)
            pieces, texts = self._pieces
            ends = [slice(0, standing.shape[1])] if len(pieces) == 1 else pieces
            return measure(standing, to_image, slant, ends, texts)

        return with_likely_slant(at_slant(self._upright[2]), at_slant)

    @cached_property
    def _true_ink(self) -> np.ndarray:
        """With the outline moved by `offset`."""
        return (signed_distance(self._is_letter) + np.float32(self.offset + 0.5)).clip(0, 1)

    def style(self, font: Path) -> tuple[Style, float]:
        """The font as it has to be set, and how well the old text in it then covers the old letters."""
        if font not in self._styles:
            style, text = Style.of(self.lettering, font), self.lettering.text
            can_compare = self.lettering.is_read and len(text) <= _LONGEST_OVERLAY and not lacking(font, text)
            self._styles[font] = style.aligned(text, self._true_ink) if can_compare else (style, 0.0)
        return self._styles[font]
