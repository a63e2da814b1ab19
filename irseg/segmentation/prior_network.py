"""The shape prior's network."""

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad, pixel_shuffle

from irseg.layers import ConvBlock

# The network learns from words of this height, so it knows letters of up to about this size.
HEIGHT = 48
_COARSEST_STRIDE = 8
# Keeps the noise of a blank image from being stretched into contrast.
_CONTRAST_FLOOR = 0.01


class PriorNetwork(nn.Module):
    """A U-Net from (B, 3, H, W) images to (B, 1, H, W) logits of each pixel's share of text.

    Its finest layers run at half size and emit four pixels each, which is a quarter of the work.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down_half = nn.Sequential(ConvBlock(3, 32, kernel=4, stride=2), ConvBlock(32, 32))
        self.down_quarter = nn.Sequential(ConvBlock(32, 64, stride=2), ConvBlock(64, 64))
        self.down_eighth = nn.Sequential(ConvBlock(64, 96, stride=2), ConvBlock(96, 96))
        # The mean over the whole word tells every place what the text and its background look like.
        self.context = nn.Linear(96, 96)
        self.up_eighth = nn.Sequential(ConvBlock(96, 96, padding=(1, 2), dilation=(1, 2)), nn.Conv2d(96, 64, 1))
        self.up_quarter = nn.Sequential(ConvBlock(64, 64), ConvBlock(64, 64), nn.Conv2d(64, 32, 1))
        self.up_half = nn.Sequential(ConvBlock(32, 32), nn.Conv2d(32, 4, 3, padding=1))

    def forward(self, images: Tensor) -> Tensor:
        height, width = images.shape[2:]
        images = images - images.mean((2, 3), keepdim=True)
        images = images / (images.square().mean((1, 2, 3), keepdim=True).sqrt() + _CONTRAST_FLOOR)
        if height % _COARSEST_STRIDE or width % _COARSEST_STRIDE:
            images = pad(images, (0, -width % _COARSEST_STRIDE, 0, -height % _COARSEST_STRIDE), mode="replicate")
        half = self.down_half(images.contiguous(memory_format=torch.channels_last))
        quarter = self.down_quarter(half)
        eighth = self.down_eighth(quarter)
        eighth = self.up_eighth(eighth + self.context(eighth.mean((2, 3)))[..., None, None])
        quarter = self.up_quarter(quarter + interpolate(eighth, scale_factor=2))
        half = self.up_half(half + interpolate(quarter, scale_factor=2))
        return pixel_shuffle(half, 2)[..., :height, :width]
