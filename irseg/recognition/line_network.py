"""The line reader's network, and the form in which it sees a mask."""

import math

import cv2
import numpy as np
from torch import Tensor, nn

from irseg.layers import ConvBlock
from irseg.recognition.alphabet import ALPHABET

# Class 0 is CTC's blank, and class i the character i − 1 of this.
CHARACTERS = ALPHABET + " "
HEIGHT = 32
FRAME_WIDTH = 4
# Narrow letters need two frames each when they repeat.
_STRETCH = 1.25
_WIDTH_RATIO = 2 ** (1 / 4)
_MAX_WIDTH = 8192


def to_line(mask: np.ndarray) -> np.ndarray:
    """A boolean mask cropped to its ink and resampled to (32, W) uint8. Widths are rounded so that lines batch."""
    pixels = np.ascontiguousarray(mask).view(np.uint8)
    left, top, width, height = cv2.boundingRect(pixels)
    if width == 0:
        return np.zeros((HEIGHT, HEIGHT), np.uint8)
    rounded = HEIGHT * _WIDTH_RATIO ** round(math.log(max(0.5, _STRETCH * width / height), _WIDTH_RATIO))
    columns = min(_MAX_WIDTH, FRAME_WIDTH * round(rounded / FRAME_WIDTH))
    ink: np.ndarray = pixels[top : top + height, left : left + width] * np.uint8(255)
    # One axis at a time: OpenCV averages by area only if neither axis grows.
    for size in ((width, HEIGHT), (columns, HEIGHT)):
        ink = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if size[0] * size[1] < ink.size else cv2.INTER_LINEAR)
    return ink


class LineNetwork(nn.Sequential):
    """Maps (B, 1, 32, W) lines in [0, 1] to (B, W / 4, classes) logits. It is all convolutions, so any W will do."""

    def __init__(self) -> None:
        super().__init__(
            ConvBlock(1, 32, kernel=4, stride=2),
            ConvBlock(32, 48, stride=2),
            ConvBlock(48, 48),
            ConvBlock(48, 96, stride=(2, 1)),
            ConvBlock(96, 96),
            ConvBlock(96, 192, kernel=(4, 1), padding=0),
            *(ConvBlock(192, 192, kernel=(1, 3), padding=(0, step), dilation=(1, step)) for step in (1, 2, 3, 1)),
            nn.Conv2d(192, 1 + len(CHARACTERS), 1),
        )

    def forward(self, lines: Tensor) -> Tensor:
        return super().forward(lines)[:, :, 0].mT


def best_path(logits: Tensor) -> str:
    """The text of the likeliest class of each frame of (T, classes), with repeats merged and blanks dropped."""
    classes = logits.argmax(1).unique_consecutive().tolist()
    return " ".join("".join(CHARACTERS[index - 1] for index in classes if index).split())
