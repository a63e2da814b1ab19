"""Runs a frozen network of `ConvBlock`s in 8-bit integers, which an x86 CPU does two to four times as fast as floats.

It needs no calibration: a block's batch normalisation already tells how large its outputs get. So any weights will do.
"""

import functools
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

# A block's outputs are cut off at this many deviations of its widest channel. About one in 20,000 is.
_DEVIATIONS = 5.0
# Without VNNI instructions two products are summed in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 63
_LARGEST_BYTE = 255
_SHAPES_KEPT = 32


@functools.cache
def is_available() -> bool:
    """Whether this processor and this build of torch have fast integer convolutions."""
    return bool(torch.cpu.get_capabilities().get("avx2")) and hasattr(torch.ops.onednn, "qconv_pointwise")


@dataclass(frozen=True, eq=False)
class Quantized:
    """(B, C, H, W) activations as channels-last bytes that span `low` to `high`. The span is the same for any input,
    so an image's result does not depend on its batch."""

    levels: Tensor
    low: float
    high: float

    @property
    def shape(self) -> torch.Size:
        return self.levels.shape

    @property
    def step(self) -> float:
        return (self.high - self.low) / _LARGEST_BYTE

    @property
    def zero(self) -> int:
        """The level that stands for 0."""
        return round(-self.low / self.step)

    @classmethod
    def of(cls, values: Tensor, low: float, high: float) -> "Quantized":
        span, rows = cls(values, low, high), _rows(values)
        return span._holding(cv2.addWeighted(rows, 1 / span.step, rows, 0, span.zero, dtype=cv2.CV_8U))

    def __add__(self, other: "Quantized") -> "Quantized":
        # Two terms are hardly ever at their extremes together.
        total = Quantized(self.levels, -math.hypot(self.low, other.low), math.hypot(self.high, other.high))
        first, second = self.step / total.step, other.step / total.step
        offset = total.zero - first * self.zero - second * other.zero
        return total._holding(cv2.addWeighted(_rows(self.levels), first, _rows(other.levels), second, offset))

    def as_tensor(self) -> Tensor:
        return self.levels.float().sub_(self.zero).mul_(self.step)

    def with_enlarged(self, coarse: Tensor) -> "Quantized":
        """Plus floats with fewer pixels, each of which is repeated. They are taken to be no larger than these."""
        term = Quantized.of(coarse, -self.high, self.high)
        return self + replace(term, levels=nn.functional.interpolate(term.levels, self.shape[2:]))

    def _holding(self, rows: np.ndarray) -> "Quantized":
        count, channels, height, width = self.shape
        levels = torch.from_numpy(rows.reshape(count, height, width, channels).transpose(0, 3, 1, 2))
        return Quantized(levels, self.low, self.high)


def _rows(planes: Tensor) -> np.ndarray:
    """As OpenCV takes them. Its sums round and saturate in one pass, where torch needs four."""
    return planes.numpy().transpose(0, 2, 3, 1).reshape(-1, planes.shape[3] * planes.shape[1])


class IntegerConv(nn.Module):
    """Stands in for a convolution, which then gives floats, or with `norm` for a whole block, which gives `Quantized`.

    Floats that come in, such as the image, have no known span, and are convolved as they are.
    """

    def __init__(self, conv: nn.Conv2d, norm: nn.BatchNorm2d | None = None) -> None:
        super().__init__()
        self.conv = conv if norm is None else fuse_conv_bn_eval(conv, norm)
        self._high = None if norm is None else float((norm.bias + _DEVIATIONS * norm.weight.abs()).max().clamp(1e-6))
        weight = self.conv.weight.detach()
        self._steps = (weight.abs().amax((1, 2, 3)) / _LARGEST_WEIGHT).clamp(min=1e-12)
        self._weight = (weight / self._steps[:, None, None, None]).round().to(torch.int8).contiguous()
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._geometry = conv.stride, conv.padding, conv.dilation, conv.groups
        self._packed = functools.lru_cache(maxsize=_SHAPES_KEPT)(self._pack)

    def forward(self, features: Tensor | Quantized) -> Tensor | Quantized:
        result = self._integers(features) if isinstance(features, Quantized) else self.conv(features)
        if self._high is None:
            return result
        block = Quantized.of(result, 0, self._high) if result.is_floating_point() else Quantized(result, 0, self._high)
        if block.shape != features.shape:
            return block
        return block + features if isinstance(features, Quantized) else block.as_tensor() + features

    def _pack(self, shape: torch.Size, step: float, zero: int) -> Tensor:
        """The layout that oneDNN wants depends on the input, and it takes milliseconds to convert any other."""
        return torch.ops.onednn.qconv_prepack(self._weight, self._steps, step, zero, *self._geometry, shape)

    def _integers(self, features: Quantized) -> Tensor:
        source = features.step, features.zero
        packed = self._packed(features.shape, *source)
        target = (1.0, 0, torch.float32) if self._high is None else (self._high / _LARGEST_BYTE, 0, None)
        weights = packed, self._steps, self._zeros, self.conv.bias
        # A byte cannot be negative, which is the ReLU.
        convolve = torch.ops.onednn.qconv_pointwise.default
        return convolve(features.levels, *source, *weights, *self._geometry, *target, "none", [], "")
