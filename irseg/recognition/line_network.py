"""The line reader's network, and the form in which it sees a mask."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from irseg.imaging.resampling import resample
from irseg.layers import ConvBlock, as_tensor
from irseg.recognition.alphabet import BASIC, Alphabet
from irseg.recognition.line_shapes import ink_of

HEIGHT = 32
FRAME_WIDTH = 4
# What a line may show.
UPRIGHT, UPSIDE_DOWN, NO_LINE = range(3)
# Narrow letters need two frames each when they repeat.
_STRETCH = 1.25
_SHORT_STRETCH, _SHORT_POWER = 2.1, 0.6
_WIDTH_RATIO = 2 ** (1 / 4)
_MAX_WIDTH = 8192


def to_line(levels: np.ndarray, widens: bool = True) -> np.ndarray:
    """A uint8 mask cropped to its ink and resampled to (32, W). Widths are rounded so that lines batch.

    Args:
        widens: give a short line more room, as it may be a whole word seen from the side.
    """
    if (ink := ink_of(levels)).size == 0:
        return np.zeros((HEIGHT, HEIGHT), np.uint8)
    return resample(ink, (HEIGHT, line_width(ink.shape[1] / ink.shape[0], widens)), cv2.INTER_LINEAR)


def line_width(aspect: float, widens: bool = True) -> int:
    """The columns that `to_line` gives to ink that is `aspect` times as wide as high."""
    aspect = max(0.5, _STRETCH * aspect, widens * _SHORT_STRETCH * aspect**_SHORT_POWER)
    rounded = HEIGHT * _WIDTH_RATIO ** round(math.log(aspect, _WIDTH_RATIO))
    return min(_MAX_WIDTH, FRAME_WIDTH * round(rounded / FRAME_WIDTH))


class Frames(NamedTuple):
    """(B, W / 4, classes) logits of the characters, and (B, 3) of `UPRIGHT`, `UPSIDE_DOWN` and `NO_LINE`."""

    characters: Tensor
    verdicts: Tensor | None


class _Memory(nn.Module):
    """Adds to each frame what a bidirectional LSTM makes of the whole line."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)

    def forward(self, features: Tensor) -> Tensor:
        features = as_tensor(features)
        return features + self.lstm(features[:, :, 0].mT)[0].mT[:, :, None]


class LineNetwork(nn.Module):
    """Maps (B, 1, 32, W) lines in [0, 1] to `Frames`, for any W. A weights file records the arguments.

    Args:
        alphabet: the characters of an `Alphabet`.
        widths: the channels at 16, 8, 4 and 1 rows.
        depth: how many more blocks work at 4 rows.
        dilations: of the blocks that work along the line.
        has_memory: whether an LSTM follows those. Such a network also gives verdicts, and takes soft and widened lines.
        vocabulary: the lists of a `Vocabulary`, which only decoding uses.
    """

    calibration: Tensor

    def __init__(
        self,
        alphabet: str = BASIC.characters,
        widths: Sequence[int] = (32, 48, 96, 192),
        depth: int = 1,
        dilations: Sequence[int] = (1, 2, 3, 1),
        has_memory: bool = False,
        vocabulary: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self.alphabet, self.has_memory = Alphabet(alphabet), has_memory
        self.shape: dict[str, Any] = {"alphabet": alphabet, "widths": [*widths], "depth": depth}
        self.shape |= {"dilations": [*dilations], "has_memory": has_memory, "vocabulary": [*vocabulary]}
        fine, middle, coarse, wide = widths
        layers = [
            ConvBlock(1, fine, kernel=4, stride=2),
            ConvBlock(fine, middle, stride=2),
            ConvBlock(middle, middle),
            ConvBlock(middle, coarse, stride=(2, 1)),
            *(ConvBlock(coarse, coarse) for _ in range(depth)),
            ConvBlock(coarse, wide, kernel=(4, 1), padding=0),
            *(ConvBlock(wide, wide, kernel=(1, 3), padding=(0, step), dilation=(1, step)) for step in dilations),
            *([_Memory(wide)] if has_memory else []),
            nn.Conv2d(wide, 1 + len(alphabet) + 3 * has_memory, 1),
        ]
        for number, layer in enumerate(layers):
            self.add_module(str(number), layer)
        # The slope and the bias that take the logit of a text's likelihood to that of its being right.
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]), persistent=has_memory)

    def forward(self, lines: Tensor) -> Frames:
        for layer in self.children():
            lines = layer(lines)
        logits = lines[:, :, 0].mT.float()
        return Frames(logits[..., :-3], logits[..., -3:].mean(1)) if self.has_memory else Frames(logits, None)
