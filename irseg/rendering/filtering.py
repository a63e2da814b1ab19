"""Linear filters along one axis, with other taps for each image and each line. Blur and resampling both stand on it."""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


def filter_axis(planes: Tensor, axis: int, taps: Tensor, weights: Tensor) -> Tensor:
    """Make line m of image b the sum over k of `weights[b, m, k]` times its line `taps[b, m, k]`.

    That is a sparse matrix product, which `embedding_bag` does in one kernel on any device, without TF32. It needs the
    axis to be the slowest in an image's memory, and the result has that layout.

    Args:
        planes: (B, ...), with N lines along `axis`.
        taps: (B, M, K) integers below N, or (M, K) for all images.
        weights: broadcast to (B, M, K).
    """
    lines = planes.movedim(axis, 1)
    count, length = lines.shape[:2]
    taps = taps + torch.arange(0, count * length, length, device=taps.device)[:, None, None]
    weights = weights.to(planes.dtype).expand_as(taps).flatten(0, 1)
    table = lines.contiguous().view(count * length, -1)
    sums = embedding_bag(taps.flatten(0, 1), table, mode="sum", per_sample_weights=weights)
    return sums.view(count, -1, *lines.shape[2:]).movedim(1, axis)
