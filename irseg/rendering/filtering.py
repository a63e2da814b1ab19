"""Linear filters along one axis, with other taps for each image and each line. Blur and resampling both stand on it."""

import torch
from torch import Tensor


class AxisFilter:
    """Makes line m of image b the sum over k of `weights[b, m, k]` times its line `taps[b, m, k]`.

    That is a sparse matrix product, which `embedding_bag` does in one kernel on any device, without TF32. It needs the
    axis to be the slowest in an image's memory, and the result has that layout.

    Args:
        like: (B, ...) planes as it will be given, with N lines along `axis`. Their other sides do not matter.
        taps: (B, M, K) integers below N, or (M, K) for all images.
        weights: broadcast to (B, M, K).
    """

    def __init__(self, like: Tensor, axis: int, taps: Tensor, weights: Tensor) -> None:
        count, length, self._axis = like.shape[0], like.shape[axis], axis
        taps = taps + torch.arange(0, count * length, length, device=taps.device).view(count, 1, 1)
        self._taps, self._weights = taps.flatten(), weights.to(like.dtype).expand_as(taps).flatten()
        self._starts = torch.arange(0, taps.numel(), taps.shape[2], device=taps.device)

    def __call__(self, planes: Tensor) -> Tensor:
        lines = planes.movedim(self._axis, 1).contiguous()
        count, length, *others = lines.shape
        table = lines.view(count * length, -1)
        sums = torch.embedding_bag(table, self._taps, self._starts, per_sample_weights=self._weights)[0]
        return sums.view(count, -1, *others).movedim(1, self._axis)


def filter_axis(planes: Tensor, axis: int, taps: Tensor, weights: Tensor) -> Tensor:
    """One use of an `AxisFilter`."""
    return AxisFilter(planes, axis, taps, weights)(planes)
