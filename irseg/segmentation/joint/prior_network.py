"""The networks of `joint`: the shape prior, and the feedback from the physical fit."""

from torch import Tensor, nn

from irseg.layers import ConvBlock, as_tensor, laid_out, shuffled, with_enlarged

# The network learns from words of this height, so it knows letters of up to about this size.
HEIGHT = 48
_COARSEST_STRIDE = 8
# Keeps the noise of a blank image from being stretched into contrast.
_CONTRAST_FLOOR = 0.01


class PriorNetwork(nn.Module):
    """A U-Net from (B, 3, H, W) images to (B, 1, H, W) logits of each pixel's share of text.

    Its finest layers run at half size and emit four pixels each, which is a quarter of the work.

    Attributes:
        feedback: the network that has learned to correct this prior. One file holds both, so they stay together.
    """

    def __init__(self, has_feedback: bool = False) -> None:
        super().__init__()
        self.feedback = FeedbackNetwork() if has_feedback else None
        self.down_half = nn.Sequential(ConvBlock(3, 32, kernel=4, stride=2), ConvBlock(32, 32))
        self.down_quarter = nn.Sequential(ConvBlock(32, 64, stride=2), ConvBlock(64, 64))
        self.down_eighth = nn.Sequential(ConvBlock(64, 96, stride=2), ConvBlock(96, 96))
        # The mean over the whole word tells every place what the text and its background look like.
        self.context = nn.Linear(96, 96)
        self.up_eighth = nn.Sequential(ConvBlock(96, 96, padding=(1, 2), dilation=(1, 2)), nn.Conv2d(96, 64, 1))
        self.up_quarter = nn.Sequential(ConvBlock(64, 64), ConvBlock(64, 64), nn.Conv2d(64, 32, 1))
        self.up_half = nn.Sequential(ConvBlock(32, 32), nn.Conv2d(32, 4, 3, padding=1))

    @property
    def shape(self) -> dict[str, bool]:
        return {"has_feedback": self.feedback is not None}

    def forward(self, images: Tensor) -> Tensor:
        height, width = images.shape[2:]
        images = images - images.mean((2, 3), keepdim=True)
        images = images / (images.square().mean((1, 2, 3), keepdim=True).sqrt() + _CONTRAST_FLOOR)
        half = self.down_half(laid_out(images, _COARSEST_STRIDE, self.context.weight))
        quarter = self.down_quarter(half)
        eighth = self.down_eighth(quarter)
        eighth = self.up_eighth(with_enlarged(eighth, self.context(as_tensor(eighth).mean((2, 3)))[..., None, None]))
        quarter = self.up_quarter(with_enlarged(quarter, eighth))
        half = self.up_half(with_enlarged(half, quarter))
        return shuffled(half)[..., :height, :width]


class FeedbackNetwork(nn.Sequential):
    """From the (B, 6, H, W) comparison of image and fit to two planes: a change of the logits, and trust in the fit."""

    def __init__(self) -> None:
        super().__init__(
            ConvBlock(6, 32, kernel=4, stride=2),
            ConvBlock(32, 32, padding=2, dilation=2),
            ConvBlock(32, 32),
            head := nn.Conv2d(32, 8, 1),
        )
        # Untrained, it changes nothing.
        for parameter in head.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        height, width = features.shape[2:]
        return shuffled(super().forward(laid_out(features, 2, next(self.parameters()))))[..., :height, :width]
