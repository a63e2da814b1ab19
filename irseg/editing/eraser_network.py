"""The eraser's two networks: one finds all that belongs to the letters, and one paints what was behind that."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate, max_pool2d

from irseg.imaging.filling import pyramid_fill
from irseg.layers import ConvBlock, Hourglass, laid_out, shuffled

# They learn from words of up to about this height.
HIGHEST_TEXT = 56
STRIDE = 16
# Keeps the noise of a plain surface from being stretched into contrast.
_CONTRAST_FLOOR = 0.008


class _UNet(nn.Sequential):
    """Its finest layers run at half size, and emit four pixels each."""

    def __init__(self, inputs: int, outputs: int, widths: Sequence[int], fine_blocks: int) -> None:
        half, *coarser = widths
        super().__init__(
            ConvBlock(inputs, half, kernel=4, stride=2),
            *(ConvBlock(half, half) for _ in range(fine_blocks - 1)),
            Hourglass(half, coarser),
            ConvBlock(half, half),
            head := nn.Conv2d(half, 4 * outputs, 3, padding=1),
        )
        nn.init.zeros_(head.weight)

    def forward(self, planes: Tensor) -> Tensor:
        return shuffled(super().forward(laid_out(planes, STRIDE, next(self.parameters())))).float()


class EraserNetwork(nn.Module):
    """All its planes are (B, C, H, W) floats, with sides that are multiples of `STRIDE`.

    The painter never sees the pixels that it paints over, so no trace of them can show through.

    Args:
        finder, painter: each network's channels at half the size, and at each coarser level.
    """

    def __init__(self, finder: Sequence[int] = (16, 32, 56), painter: Sequence[int] = (32, 56, 96, 128)) -> None:
        super().__init__()
        self.shape = {"finder": [*finder], "painter": [*painter]}
        self.finder, self.painter = _UNet(5, 1, finder, fine_blocks=1), _UNet(4, 3, painter, fine_blocks=2)

    def reach(self, images: Tensor, strokes: Tensor, words: Tensor) -> Tensor:
        """Logits of the pixels that the text changes, with its outlines, shadows and halos.

        Args:
            strokes: a rough mask of the text, and `words` the insides of its outlines, both from 0 to 1.
        """
        return self.finder(torch.cat([_normalized(images, floor=0.02)[0], 2 * strokes, words], 1))

    def painted(self, images: Tensor, hole: Tensor) -> Tensor:
        """The images with other pixels where the `hole` is 1."""
        smooth = pyramid_fill(images, 1 - hole)
        planes, contrast = _normalized(smooth, _CONTRAST_FLOOR)
        return torch.addcmul(smooth, hole * contrast, self.painter(torch.cat([planes, hole], 1)))


def hole_of(reach: Tensor, strokes: Tensor) -> Tensor:
    """Zeros and ones: what has to be painted, which is at least the strokes and a pixel around them."""
    return ((reach > 0) | (max_pool2d(strokes, 3, 1, 1) > 0.5)).to(strokes.dtype)


def _normalized(images: Tensor, floor: float) -> tuple[Tensor, Tensor]:
    """In units of the local contrast, and that contrast. So a faint pattern is treated as a strong one is."""

    def local_mean(planes: Tensor) -> Tensor:
        cells = avg_pool2d(avg_pool2d(planes, STRIDE // 2), 5, 1, 2, count_include_pad=False)
        return interpolate(cells, planes.shape[2:], mode="bilinear")

    detail = images - local_mean(images)
    contrast = local_mean(detail.square().mean(1, keepdim=True)).sqrt() + floor
    return detail / contrast, contrast
