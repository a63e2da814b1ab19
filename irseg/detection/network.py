"""The dense network: for every place of a photo, whether it is a stroke, and how the word there lies."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate

from irseg.detection import backbone
from irseg.layers import ConvBlock, NormalizedConv, laid_out, padded, shuffled

# A band runs along the middle of a word, and has this share of its height. Without its two ends it is the word's core.
# The cores of close words do not touch, so each is one component.
BAND_HEIGHT = 0.4
CORE_STRIDE, POSE_STRIDE, COARSEST_STRIDE = 2, 4, backbone.GATE_CELL
STRIDES = 1, CORE_STRIDE, POSE_STRIDE
# The heights of the words that it learns from, in pixels.
LOWEST_WORD, HIGHEST_WORD = 7, 200
USUAL_HEIGHT = 32
# Where the channels of a pose are.
AXIS, DIRECTION, LOG_HEIGHT, SHEAR = slice(0, 2), slice(2, 4), 4, 5

# At strides 2 to 32.
_WIDTHS, _BLOCKS = (16, 32, 48, 80, 96), (1, 1, 2, 2)
_RARITY = -3.0
# Local contrast is measured over this many cells of this many pixels, twice. The floor keeps noise small.
_CELLS, _CELL, _CONTRAST_FLOOR = 7, 8, 0.02


def core_inset(length: float, height: float) -> float:
    """How far a word's core stays from each of its ends."""
    return min(0.3 * height, 0.25 * length)


def word_length(core_length: float, height: float) -> float:
    """The length of the word whose core has this length: the inverse of `core_inset`."""
    return min(core_length + 0.6 * height, 2 * core_length)


class Maps(NamedTuple):
    """What the network sees in (B, 3, H, W) photos.

    Attributes:
        strokes: (B, 1, H, W) logits.
        cores: (B, 2, H / 2, W / 2) logits: that a place is on a band and, if it is, that it is at a word's end. One
            map of cores would learn lines, as the few pixels between two words hardly count in its loss.
        poses: (B, 6, H / 4, W / 4). With θ the direction of reading: cos 2θ and sin 2θ, which hold even where a word
            could be upside down; cos θ and sin θ; the logarithm of the word's height over `USUAL_HEIGHT`; and the
            shear, how far its top lies ahead of its bottom, in heights.
    """

    strokes: Tensor
    cores: Tensor
    poses: Tensor


def _blocks(width: int, count: int) -> list[nn.Module]:
    return [ConvBlock(width, width) for _ in range(count)]


def _local_contrast(images: Tensor) -> Tensor:
    """Each pixel less the mean colour around it, over the deviation there."""
    cells = torch.cat([avg_pool2d(planes, _CELL) for planes in (images, images.square().mean(1, keepdim=True))], 1)
    for _ in range(2):
        cells = avg_pool2d(cells, _CELLS, 1, _CELLS // 2, count_include_pad=False)
    mean, square = cells.split([3, 1], 1)
    gain = 1 / ((square - mean.square().mean(1, keepdim=True)).clamp(min=0).sqrt() + _CONTRAST_FLOOR)
    mean, gain = interpolate(torch.cat([mean, gain], 1), scale_factor=_CELL, mode="bilinear").split([3, 1], 1)
    return (images - mean).mul_(gain)


class DenseNetwork(nn.Module):
    """A U-Net on images in [0, 1]. Nothing in it looks at the whole image, so it can run tile by tile.

    Its encoder knows photographs from ImageNet, and a shallow one beside it sees the local contrast. A stroke's logit
    has a part that is linear in that contrast, with slopes that the network predicts. A sign has two colours, so those
    slopes are smooth, and the product is what convolutions are slow to learn.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = ConvBlock(3, _WIDTHS[0], kernel=4, stride=2)
        self.down = nn.ModuleList(ConvBlock(finer, width, stride=2) for finer, width in pairwise(_WIDTHS[:3]))
        self.backbone = backbone.Backbone()
        self.across = nn.ModuleList(
            NormalizedConv(*widths, 1, padding=0) for widths in zip(backbone.WIDTHS, _WIDTHS[1:], strict=False)
        )
        self.context = nn.Sequential(
            ConvBlock(backbone.WIDTHS[-1], _WIDTHS[-1], stride=2),
            *(ConvBlock(_WIDTHS[-1], _WIDTHS[-1], padding=reach, dilation=reach) for reach in (1, 2)),
        )
        self.narrow = nn.ModuleList(nn.Conv2d(width, finer, 1) for finer, width in pairwise(_WIDTHS))
        self.up = nn.ModuleList(
            nn.Sequential(*_blocks(width, count)) for width, count in zip(_WIDTHS, _BLOCKS, strict=False)
        )
        self.word_head = nn.Conv2d(_WIDTHS[1], 8 + 6 + 3, 1)
        self.stroke_head = nn.Conv2d(_WIDTHS[0], 4, 1)

    def forward(self, images: Tensor) -> Maps:
        # Torch is several times slower on three channels that lie last.
        (height, width), images = images.shape[2:], padded(images.contiguous(), COARSEST_STRIDE)
        contrast = _local_contrast(images)
        encoded = self.backbone(images)
        levels = [self.stem(laid_out(contrast, COARSEST_STRIDE, self.word_head.weight))]
        for down, across, features in zip(self.down, self.across, encoded, strict=False):
            levels.append(across(features).add_(down(levels[-1])))
        levels += [self.across[-1](encoded[-1]), self.context(encoded[-1])]
        for level in reversed(range(len(self.up))):
            from_above = interpolate(self.narrow[level](levels[level + 1]), scale_factor=2)
            levels[level] = self.up[level](from_above.add_(levels[level]))
        cores, poses, slopes = self.word_head(levels[1]).float().contiguous().split([8, 6, 3], 1)
        linear = (interpolate(slopes, scale_factor=POSE_STRIDE, mode="bilinear") * contrast).sum(1, keepdim=True)
        strokes = shuffled(self.stroke_head(levels[0]).float() + _RARITY) + linear
        planes = strokes, shuffled(cores + _RARITY), poses
        return Maps(*(p[..., : -(-height // s), : -(-width // s)] for p, s in zip(planes, STRIDES, strict=True)))
