"""The grey-level baselines of Otsu (1979) and of Sauvola and Pietikäinen (2000)."""

import torch
from torch import Tensor

from irseg.errors import require
from irseg.imaging.color import luminance
from irseg.segmentation.base import Fit, Segmenter
from irseg.segmentation.polarity import Polarity, is_inverted

_BINS = 256


def stretched_grey(images: Tensor) -> Tensor:
    """(B, 1, H, W) luminance, stretched to span [0, 1] in each image."""
    grey = luminance(images)
    grey = grey - grey.amin((2, 3), keepdim=True)
    return grey / grey.amax((2, 3), keepdim=True).clamp(min=1e-6)


def otsu_threshold(grey: Tensor) -> Tensor:
    """The (B, 1, 1, 1) level in [0, 1] with the largest variance between its two classes."""
    bins = (grey.flatten(1) * _BINS).long().clamp(max=_BINS - 1)
    counts = torch.zeros(len(grey), _BINS, dtype=torch.long, device=grey.device)
    counts.scatter_add_(1, bins, torch.ones_like(bins))
    below = counts.cumsum(1).double()
    moment = (counts * torch.arange(_BINS, device=grey.device)).cumsum(1).double()
    above = below[:, -1:] - below
    variance = (moment[:, -1:] * below - moment * below[:, -1:]).square() / (below * above).clamp(min=1)
    # Every level in an empty stretch of the histogram ties; its middle gives the best edges when enlarged.
    first, last = variance.argmax(1), _BINS - 1 - variance.flip(1).argmax(1)
    return (((first + last) / 2 + 1) / _BINS).to(grey.dtype).view(-1, 1, 1, 1)


def window_mean(images: Tensor, radius: int) -> Tensor:
    """The mean over the part of each pixel's (2 radius + 1)² window that lies in the image, by running sums."""
    means = images.double()
    for axis in (2, 3):
        place = torch.arange(images.shape[axis], device=images.device)
        start, stop = (place - radius).clamp(min=0), (place + radius + 1).clamp(max=len(place))
        sums = torch.nn.functional.pad(means.transpose(axis, 3).cumsum(3), (1, 0))
        means = ((sums[..., stop] - sums[..., start]) / (stop - start)).transpose(axis, 3)
    return means.to(images.dtype)


class Otsu(Segmenter):
    """One threshold for the whole image."""

    def score(self, images: Tensor) -> Tensor:
        grey = stretched_grey(images)
        return grey - otsu_threshold(grey)


class Sauvola(Segmenter):
    """Text is darker than `m (1 + k (s / R − 1))`, with m and s the local mean and deviation, and R = 0.5.

    The rule is not symmetric, so light text is inverted first; Otsu's split tells which it is.

    Args:
        window: the window's side as a share of the image's shorter side.
        k: how far below the mean the threshold lies where the image is flat.
    """

    def __init__(self, window: float, k: float, height: int | None = 48, polarity: Polarity = "auto") -> None:
        super().__init__(height, polarity)
        require(window > 0, f"window must be positive, not {window}")
        self.window = window
        self.k = k

    def score(self, images: Tensor) -> Tensor:
        grey = stretched_grey(images)
        text_is_dark = is_inverted(images, grey > otsu_threshold(grey), self.polarity)
        grey = torch.where(text_is_dark[:, None, None, None], grey, 1 - grey)
        radius = max(1, round(self.window * min(images.shape[2:]) / 2))
        mean, mean_square = window_mean(torch.cat([grey, grey.square()], 1), radius).split(1, 1)
        deviation = (mean_square - mean.square()).clamp(min=0).sqrt()
        return mean * (1 + self.k * (deviation / 0.5 - 1)) - grey

    def orient(self, fit: Fit) -> Fit:
        return fit
