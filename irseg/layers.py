"""Building blocks of the small convolutional networks."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad
from torch.nn.utils import fuse_conv_bn_eval

from irseg.batch import batch_count
from irseg.quantization import IntegerConv, Quantized

Pair = int | tuple[int, int]
_CACHED_PIXELS = 90_000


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


class Hourglass(nn.Module):
    """Adds to features what ever coarser levels make of them. Their sides must be multiples of `2 ** len(coarser)`.

    Args:
        coarser: the channels of each level, at half the size of the one before.
    """

    def __init__(self, width: int, coarser: Sequence[int]) -> None:
        super().__init__()
        own, *others = coarser
        self.layers = nn.Sequential(
            ConvBlock(width, own, stride=2),
            ConvBlock(own, own),
            *([Hourglass(own, others)] if others else []),
            ConvBlock(own, own) if others else ConvBlock(own, own, padding=2, dilation=2),
            nn.Conv2d(own, width, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        return with_enlarged(features, self.layers(features))


def with_enlarged(features: Any, coarse: Tensor) -> Any:
    """(B, C, H, W) features, which may be `Quantized`, plus others with fewer pixels, each of which is repeated."""
    if isinstance(features, Quantized):
        return features.with_enlarged(coarse)
    return interpolate(coarse, features.shape[2:]).add_(features)


def shuffled(planes: Tensor) -> Tensor:
    """`pixel_shuffle(planes, 2)`, in less than half its time if the channels lie last."""
    count, _, height, width = planes.shape
    return planes.unflatten(1, (-1, 2, 2)).permute(0, 1, 4, 2, 5, 3).reshape(count, -1, 2 * height, 2 * width)


def as_tensor(features: Tensor | Quantized) -> Tensor:
    """For a layer that takes only floats."""
    return features.as_tensor() if isinstance(features, Quantized) else features


def laid_out(planes: Tensor, stride: int, weight: Tensor) -> Tensor:
    """A network's input: padded to a multiple of `stride`, channels-last, and in the weight's precision."""
    # Both in one step would take three times as long.
    return padded(planes, stride).contiguous(memory_format=torch.channels_last).to(weight.dtype)


def padded(planes: Tensor, stride: int) -> Tensor:
    """(B, C, H, W) planes whose last row and column are repeated up to a multiple of `stride`."""
    below, beside = (-side % stride for side in planes.shape[2:])
    return pad(planes, (0, beside, 0, below), mode="replicate") if below or beside else planes


def equal_batches(planes: Tensor) -> list[Tensor]:
    """(B, C, H, W) planes in parts that stay in a CPU's cache. Zeros may follow the last plane.

    oneDNN compiles each layer anew for each shape, in the time of twenty words. So a part is full or single.
    """
    if not planes.is_cpu:
        return [planes]
    count = batch_count(planes.shape[2:], _CACHED_PIXELS)
    *parts, last = planes.split(count)
    return [*parts, *(last.split(1) if 4 * (len(last) - 1) < count else [pad(last, (0,) * 7 + (count - len(last),))])]


def fold_normalization(model: nn.Module) -> None:
    """Merge each block's normalisation into its convolution, for faster inference."""
    for block in list(model.modules()):
        if isinstance(block, NormalizedConv) and isinstance(block.norm, nn.BatchNorm2d):
            block.conv, block.norm = fuse_conv_bn_eval(block.conv, block.norm), nn.Identity()


def quantize(model: nn.Module) -> None:
    """Replace each block and each other convolution by an `IntegerConv`."""
    for name, layer in model.named_children():
        if isinstance(layer, ConvBlock) and isinstance(layer.norm, nn.BatchNorm2d):
            model.add_module(name, IntegerConv(layer.conv, layer.norm))
        elif isinstance(layer, nn.Conv2d):
            model.add_module(name, IntegerConv(layer))
        else:
            quantize(layer)


@contextlib.contextmanager
def without_autocast() -> Iterator[None]:
    """Every operation in this thread keeps the type of its arguments, whatever autocast the caller has entered."""
    with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
        yield
