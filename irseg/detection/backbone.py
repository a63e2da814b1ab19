"""The dense network's encoder: MobileNetV3-Large (Howard et al. 2019) down to a sixteenth of the photo's size."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, hardsigmoid, hardswish, relu

from irseg.batch import fixed_constant
from irseg.layers import NormalizedConv, laid_out

# Each block's kernel, inner width, outputs and squeezed width. The first block of a stage halves the size.
_STAGES = (
    ((3, 64, 24, 0), (3, 72, 24, 0)),
    ((5, 72, 40, 24), (5, 120, 40, 32), (5, 120, 40, 32)),
    ((3, 240, 80, 0), (3, 200, 80, 0), (3, 184, 80, 0), (3, 184, 80, 0), (3, 480, 112, 120), (3, 672, 112, 168)),
)
WIDTHS = tuple(stage[-1][2] for stage in _STAGES)
# Channels are gated by their mean over this many cells of this many pixels.
GATE_CELL, _GATE_CELLS = 32, 5
_STEM = 16
# The widest features of this many pixels at half size stay in a CPU's cache.
_BAND_PIXELS = 8000
# ImageNet's colours.
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class _LocalGate(nn.Module):
    """Squeeze and excitation over a neighbourhood. Over the whole image, it would make words depend on their tile."""

    def __init__(self, width: int, squeezed: int, stride: int) -> None:
        super().__init__()
        self.squeeze, self.excite = nn.Conv2d(width, squeezed, 1), nn.Conv2d(squeezed, width, 1)
        self.cell = GATE_CELL // stride

    def forward(self, features: Tensor) -> Tensor:
        squeezed = self.squeeze(avg_pool2d(features, self.cell))
        squeezed = avg_pool2d(squeezed, _GATE_CELLS, 1, _GATE_CELLS // 2, count_include_pad=False)
        gates = hardsigmoid(self.excite(squeezed.relu())).permute(0, 2, 3, 1)[:, :, None, :, None]
        cells = features.permute(0, 2, 3, 1).unflatten(2, (-1, self.cell)).unflatten(1, (-1, self.cell))
        return (cells * gates).flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)


class _InvertedResidual(nn.Module):
    def __init__(self, inputs: int, kernel: int, inner: int, outputs: int, squeezed: int, step: int, stride: int):
        super().__init__()
        self.expand = NormalizedConv(inputs, inner, 1, padding=0) if inner > inputs else None
        self.filter = NormalizedConv(inner, inner, kernel, step, kernel // 2, groups=inner)
        self.gate = _LocalGate(inner, squeezed, stride) if squeezed else nn.Identity()
        self.project = NormalizedConv(inner, outputs, 1, padding=0)
        self.activation: Callable[..., Tensor] = hardswish if stride >= 16 else relu

    def forward(self, features: Tensor) -> Tensor:
        inner = features if self.expand is None else self.activation(self.expand(features), inplace=True)
        result = self.project(self.gate(self.activation(self.filter(inner), inplace=True)))
        return result.add_(features) if result.shape == features.shape else result


class Backbone(nn.Module):
    """From (B, 3, H, W) images in [0, 1], whose sides are multiples of `GATE_CELL`, to features at strides 4, 8, 16."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = NormalizedConv(3, _STEM, stride=2)
        self.first = _InvertedResidual(_STEM, 3, _STEM, _STEM, 0, 1, 2)
        self.stages, inputs = nn.ModuleList(), _STEM
        for number, shapes in enumerate(_STAGES):
            blocks: list[nn.Module] = []
            for shape in shapes:
                blocks.append(_InvertedResidual(inputs, *shape, 1 if blocks else 2, 4 << number))
                inputs = shape[2]
            self.stages.append(nn.Sequential(*blocks))

    def forward(self, images: Tensor) -> list[Tensor]:
        mean, deviation = fixed_constant((_MEAN, _DEVIATION), images)[..., None, None]
        images = laid_out((images - mean).div_(deviation), GATE_CELL, self.stem.conv.weight)
        half = self.first(hardswish(self.stem(images), inplace=True))
        halving, following = self.stages[0].children()
        levels = [following(_in_bands(halving, half) if half.is_cpu and not self.training else halving(half))]
        for stage in self.stages[1:]:
            levels.append(stage(levels[-1]))
        return levels


def _in_bands(halving: nn.Module, features: Tensor) -> Tensor:
    """The same as `halving(features)`, for a block with one 3 × 3 kernel, but several times as fast."""
    rows = 2 * max(4, _BAND_PIXELS // features.shape[3] // 2)
    below = range(rows, features.shape[2], rows)
    bands = [halving(features[:, :, top - 2 : top + rows])[:, :, 1:] for top in below]
    return torch.cat([halving(features[:, :, :rows]), *bands], 2).contiguous(memory_format=torch.channels_last)
