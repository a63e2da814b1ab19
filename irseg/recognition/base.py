"""What every reader takes and returns."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from irseg.errors import InputError
from irseg.layers import without_autocast
from irseg.recognition.alphabet import BASIC, Alphabet
from irseg.recognition.arrangements import examine_arrangements
from irseg.recognition.evidence import NOTHING, Evidence, Reading
from irseg.recognition.lexicon import Lexicon
from irseg.recognition.line_shapes import INK_LEVEL

__all__ = ["READING_HEIGHT", "Evidence", "Reader", "Reading"]

# Masks of small words are enlarged to this many rows for reading, which keeps their sub-pixel edges.
READING_HEIGHT = 48


class Reader:
    """Reads (H, W) masks: booleans that are True on text, or its share in floats or bytes. A subclass defines `look`.

    Attributes:
        alphabet: what it can write.
        sees_soft_masks: whether `look` gets bytes. Otherwise it gets booleans.
        sees_pictures: whether it has a `look_at_picture`.
        any_arrangement: whether masks are also tried straightened, turned, and as several lines.
    """

    alphabet: Alphabet = BASIC
    sees_soft_masks = False
    sees_pictures = False
    any_arrangement = False

    def __call__(self, masks: Sequence[Tensor], lexicon: Lexicon | None = None) -> list[Reading]:
        return [evidence.choose(lexicon) for evidence in self.examine(masks)]

    def examine(self, masks: Sequence[Tensor], as_they_are: bool = False) -> list[Evidence]:
        """The evidence in each mask. `as_they_are` takes each for one level line, the right way up."""
        levels = [_levels(mask) for mask in masks]
        with torch.inference_mode(), without_autocast():
            is_free = self.any_arrangement and not as_they_are
            return examine_arrangements(levels, self._look_at_any) if is_free else self._look_at_any(levels)

    def _look_at_any(self, levels: Sequence[np.ndarray]) -> list[Evidence]:
        masks = levels if self.sees_soft_masks else [plane > 127 for plane in levels]
        has_text = [plane.max(initial=0) >= (INK_LEVEL if self.sees_soft_masks else 1) for plane in masks]
        seen = iter(self.look([mask for mask, keep in zip(masks, has_text, strict=True) if keep]))
        return [next(seen) if keep else Evidence(NOTHING) for keep in has_text]

    def look(self, masks: Sequence[np.ndarray]) -> Sequence[Evidence]:
        """The evidence in masks that are not empty, each as one line."""
        raise NotImplementedError

    def look_at_picture(self, pixels: np.ndarray) -> Evidence:
        """The evidence in an (H, W, 3) uint8 word that no segmenter has seen, from a reader that can do without one."""
        raise InputError("this reader sees only masks; reader=ppocr and reader=tesseract also read pictures")

    def to(self, device: torch.device) -> "Reader":
        """Move the reader's model, if it runs anywhere but on the CPU."""
        return self


def _levels(mask: Tensor) -> np.ndarray:
    is_bytes = mask.dtype == torch.uint8 and bool((mask > 1).any())
    return (mask if is_bytes else (255 * mask.detach()).clamp(0, 255).byte()).cpu().numpy()
