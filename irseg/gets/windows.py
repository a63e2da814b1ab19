"""The sliding window that the paper argues against, and the count of memory reads by which it compares the two."""

import torch
from torch import Tensor, nn

SIDE = 28
_WINDOWS_AT_ONCE = 2048
_CONTRAST_FLOOR = 0.03
# Running sums along rows and columns read two values each, and the threshold reads the pixel: 5. The two differences
# read three pixels, and the flood fill's scan one.
_READS_OF_EVERY_PIXEL = 5 + 3 + 1
# The flood fill looks at an edge pixel's eight neighbours, and the histogram at its angle.
_READS_OF_AN_EDGE_PIXEL = 8 + 1


class WindowNetwork(nn.Sequential):
    """784 inputs and two hidden layers, from (B, 28, 28) windows in [0, 1] to (B, classes) logits."""

    def __init__(self, classes: int) -> None:
        layers = nn.Linear(SIDE * SIDE, 400), nn.ReLU(), nn.Linear(400, 200), nn.ReLU(), nn.Linear(200, classes)
        super().__init__(*layers)

    def forward(self, windows: Tensor) -> Tensor:
        centered = windows.flatten(1) - windows.mean((1, 2))[:, None]
        return super().forward(centered / (centered.norm(dim=1, keepdim=True) / SIDE + _CONTRAST_FLOOR))

    @torch.no_grad()
    def slide(self, grey: Tensor, stride: int) -> Tensor:
        """(⌈H / stride⌉, ⌈W / stride⌉, classes) logits of the windows around every stride-th pixel of (H, W) `grey`."""
        padded = nn.functional.pad(grey[None], (SIDE // 2, SIDE // 2 - 1) * 2, mode="replicate")[0]
        windows = padded.unfold(0, SIDE, stride).unfold(1, SIDE, stride)
        bands = windows.split(max(1, _WINDOWS_AT_ONCE // windows.shape[1]))
        return torch.cat([self(band.flatten(0, 1)) for band in bands]).unflatten(0, windows.shape[:2])


def window_reads(stride: int) -> float:
    """Reads for each pixel. A read is one load of an image's value by a plain program that takes a pixel at a time."""
    return SIDE * SIDE / stride**2


def trace_reads(edge_share: float) -> float:
    """The same for GETS, in a photo with this share of edge pixels."""
    return _READS_OF_EVERY_PIXEL + _READS_OF_AN_EDGE_PIXEL * edge_share
