"""Building blocks of the small convolutional networks."""

import contextlib
from collections.abc import Iterator
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

Pair = int | tuple[int, int]


class NormalizedConv(nn.Module):
    """Convolution and batch normalisation. Once it is frozen, it keeps its statistics in training too."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: Pair = 3,
        stride: Pair = 1,
        padding: Pair = 1,
        dilation: Pair = 1,
        groups: int = 1,
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)

    def forward(self, features: Tensor) -> Tensor:
        return self.norm(self.conv(features))

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and self.conv.weight.requires_grad)


class ConvBlock(NormalizedConv):
    """Convolution, batch normalisation and ReLU. It adds its input where the shapes allow that."""

    def forward(self, features: Tensor) -> Tensor:
        result = super().forward(features).relu_()
        return result + features if result.shape == features.shape else result


def fold_normalization(model: nn.Module) -> None:
    """Merge each block's normalisation into its convolution, for faster inference."""
    for block in list(model.modules()):
        if isinstance(block, NormalizedConv) and isinstance(block.norm, nn.BatchNorm2d):
            block.conv, block.norm = fuse_conv_bn_eval(block.conv, block.norm), nn.Identity()


@contextlib.contextmanager
def without_autocast() -> Iterator[None]:
    """Every operation in this thread keeps the type of its arguments, whatever autocast the caller has entered."""
    with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
        yield
