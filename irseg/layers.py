"""Building blocks of the small convolutional networks."""

import contextlib
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

Pair = int | tuple[int, int]


class ConvBlock(nn.Module):
    """Convolution, batch normalisation and ReLU. It adds its input where the shapes allow that."""

    def __init__(
        self, inputs: int, outputs: int, kernel: Pair = 3, stride: Pair = 1, padding: Pair = 1, dilation: Pair = 1
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)

    def forward(self, features: Tensor) -> Tensor:
        result = self.norm(self.conv(features)).relu_()
        return result + features if result.shape == features.shape else result


def fold_normalization(model: nn.Module) -> None:
    """Merge each block's normalisation into its convolution, for faster inference."""
    for block in list(model.modules()):
        if isinstance(block, ConvBlock) and isinstance(block.norm, nn.BatchNorm2d):
            block.conv, block.norm = fuse_conv_bn_eval(block.conv, block.norm), nn.Identity()


@contextlib.contextmanager
def without_autocast() -> Iterator[None]:
    """Every operation in this thread keeps the type of its arguments, whatever autocast the caller has entered."""
    with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
        yield
