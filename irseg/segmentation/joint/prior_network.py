"""The networks of `joint`: the shape prior, and the feedback from the physical fit."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn
from torch.nn.functional import interpolate, pixel_shuffle

from irseg.layers import ConvBlock, Hourglass, laid_out

# The network learns from words of this height, so it knows letters of up to about this size.
HEIGHT = 48
_COARSEST_STRIDE = 8
# Keeps the noise of a blank image from being stretched into contrast.
_CONTRAST_FLOOR = 0.01


class PriorNetwork(nn.Module):
    """A U-Net from (B, 3, H, W) images to (B, 1, H, W) logits of each pixel's share of text.

    Its finest layers run at half size and emit four pixels each, which is a quarter of the work.

    Args:
        widths: the channels at a half, a quarter and an eighth of the size.
        is_lean: leaves out three blocks of the finer levels, which are the costly ones.
        feedback: the widths of a `FeedbackNetwork`.

    Attributes:
        feedback: the network that has learned to correct this prior. One file holds both, so they stay together.
    """

    def __init__(
        self, widths: Sequence[int] = (32, 64, 96), is_lean: bool = False, feedback: Sequence[int] | None = None
    ) -> None:
        super().__init__()
        self._shape = {"widths": [*widths], "is_lean": is_lean}
        self.feedback = None if feedback is None else FeedbackNetwork(feedback)
        half, quarter, eighth = widths

        def spare(width: int) -> list[ConvBlock]:
            return [] if is_lean else [ConvBlock(width, width)]

        self.down_half = nn.Sequential(ConvBlock(3, half, kernel=4, stride=2), *spare(half))
        self.down_quarter = nn.Sequential(ConvBlock(half, quarter, stride=2), ConvBlock(quarter, quarter))
        self.down_eighth = nn.Sequential(ConvBlock(quarter, eighth, stride=2), ConvBlock(eighth, eighth))
        # The mean over the whole word tells every place what the text and its background look like.
        self.context = nn.Linear(eighth, eighth)
        along = ConvBlock(eighth, eighth, padding=(1, 2), dilation=(1, 2))
        self.up_eighth = nn.Sequential(along, nn.Conv2d(eighth, quarter, 1))
        self.up_quarter = nn.Sequential(ConvBlock(quarter, quarter), *spare(quarter), nn.Conv2d(quarter, half, 1))
        self.up_half = nn.Sequential(*spare(half), nn.Conv2d(half, 4, 3, padding=1))

    @property
    def shape(self) -> dict[str, Any]:
        return self._shape | {"feedback": None if self.feedback is None else self.feedback.shape["widths"]}

    def forward(self, images: Tensor) -> Tensor:
        height, width = images.shape[2:]
        images = images - images.mean((2, 3), keepdim=True)
        images = images / (images.square().mean((1, 2, 3), keepdim=True).sqrt() + _CONTRAST_FLOOR)
        half = self.down_half(laid_out(images, _COARSEST_STRIDE, self.context.weight))
        quarter = self.down_quarter(half)
        eighth = self.down_eighth(quarter)
        eighth = self.up_eighth(eighth + self.context(eighth.mean((2, 3)))[..., None, None])
        quarter = self.up_quarter(quarter + interpolate(eighth, scale_factor=2))
        half = self.up_half(half + interpolate(quarter, scale_factor=2))
        return pixel_shuffle(half, 2)[..., :height, :width]


class FeedbackNetwork(nn.Sequential):
    """From the (B, 6, H, W) comparison of image and fit to two planes: a change of the logits, and trust in the fit.

    Args:
        widths: the channels at half the size, and at each coarser level.
    """

    def __init__(self, widths: Sequence[int] = (32,)) -> None:
        half, *coarser = widths
        super().__init__(
            ConvBlock(6, half, kernel=4, stride=2),
            Hourglass(half, coarser, dilation=(1, 2)) if coarser else ConvBlock(half, half, padding=2, dilation=2),
            ConvBlock(half, half),
            head := nn.Conv2d(half, 8, 1),
            nn.PixelShuffle(2),
        )
        self.shape = {"widths": [*widths]}
        # Untrained, it changes nothing.
        for parameter in head.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        (height, width), stride = features.shape[2:], 2 ** len(self.shape["widths"])
        return super().forward(laid_out(features, stride, next(self.parameters())))[..., :height, :width]
