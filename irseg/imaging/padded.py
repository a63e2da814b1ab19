"""Images of different sizes as one batch, which is resampled in a few calls however many they are."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from irseg.batch import constant
from irseg.rendering.filtering import filter_axis

Size = tuple[int, ...]
# From (B, M, K) distances to the old pixels, and the (B, 1, 1) distance between two new ones, to weights.
Kernel = Callable[[Tensor, Tensor], Tensor]


@dataclass(frozen=True, eq=False)
class Padded:
    """B images, each in the top left corner of its plane. The rest of a plane is never read.

    Attributes:
        planes: (B, C, H, W) floats, as high as the highest image and as wide as the widest.
        sizes: each image's own height and width.

    >>> pair = Padded.stack([torch.ones(1, 2, 4), torch.eye(3)[None]])
    >>> pair.resized([(1, 1), (1, 1)]).planes.flatten()
    tensor([1.0000, 0.3333])
    """

    planes: Tensor
    sizes: Sequence[Size]

    @classmethod
    def whole(cls, planes: Tensor) -> Self:
        """A (B, C, H, W) batch whose images fill their planes."""
        return cls(planes, [tuple(planes.shape[2:])] * len(planes))

    @classmethod
    def stack(cls, images: Sequence[Tensor], device: torch.device | None = None) -> Self:
        """(C, H, W) images, as floats or bytes, in float32 with 1 for white. They go to `device` in one transfer."""
        sizes, are_bytes = [tuple(image.shape[1:]) for image in images], {i.dtype for i in images} == {torch.uint8}
        height, width = map(max, zip(*sizes, strict=True))
        # With the rows outermost, as `filter_axis` needs them first.
        shape, dtype = (len(images), height, len(images[0]), width), torch.uint8 if are_bytes else torch.float32
        planes = images[0].new_zeros(shape, dtype=dtype).transpose(1, 2)
        for number, (image, (rows, columns)) in enumerate(zip(images, sizes, strict=True)):
            planes[number, :, :rows, :columns] = image.float() / 255 if image.dtype == torch.uint8 != dtype else image
        planes = planes.to(device).float()
        return cls(planes.div_(255) if are_bytes else planes, sizes)

    def resized(self, sizes: Sequence[Size]) -> "Padded":
        """Each image at its own new size: by area along an axis that shrinks, and bicubically along one that grows."""
        planes = self.planes
        for axis, old, new in self._sides(sizes):
            if old != new:
                steps = [before / after for before, after in zip(old, new, strict=True)]
                kernel = _area if min(steps) >= 1 else _cubic if max(steps) <= 1 else _area_or_cubic
                planes = _resample(planes, axis, old, new, kernel, max((s + 1) / 2 if s >= 1 else 2 for s in steps))
        return Padded(planes, sizes)

    def smoothed(self, sizes: Sequence[Size], sigma: Tensor, max_sigma: float) -> "Padded":
        """Each image at its own new size, through a Gaussian of the (B,) `sigma`, from 0.5 to `max_sigma` pixels."""

        def gaussian(distances: Tensor, _: Tensor) -> Tensor:
            # It is lowered to end at 3σ, so that more taps for another image of the batch change nothing.
            return (-0.5 * (distances / sigma[:, None, None]).square().clamp_(max=10)).exp().sub(math.exp(-4.5)).relu_()

        planes = self.planes
        for axis, old, new in self._sides(sizes):
            planes = _resample(planes, axis, old, new, gaussian, 3 * max_sigma)
        return Padded(planes, sizes)

    def _sides(self, sizes: Sequence[Size]) -> list[tuple[int, Size, Size]]:
        return list(zip((2, 3), zip(*self.sizes, strict=True), zip(*sizes, strict=True), strict=True))


def _resample(planes: Tensor, axis: int, old: Size, new: Size, kernel: Kernel, reach: float) -> Tensor:
    """From the `old` lengths to the `new` ones, by a kernel that is 0 from `reach` on. The edge pixels are repeated."""
    device = planes.device
    lengths, steps = constant([old, new], planes.new_empty(0, dtype=torch.float64))[..., None, None]
    steps = lengths / steps
    # The first tap of each new pixel, and how far beyond it the pixel's centre lies. float32 is too coarse for this.
    start = torch.arange(0.5, max(new), dtype=torch.float64, device=device)[:, None] * steps + (0.5 - reach)
    first, offsets = start.floor(), torch.arange(math.ceil(2 * reach), device=device)
    distances = ((start - first + (reach - 1)).to(planes.dtype) - offsets).abs_()
    weights = kernel(distances, steps.to(planes.dtype))
    taps = (first.long() + offsets).clamp_(min=0).clamp_(max=lengths.long() - 1)
    return filter_axis(planes, axis, taps, weights / weights.sum(2, keepdim=True))


def _area(distances: Tensor, steps: Tensor) -> Tensor:
    return ((steps + 1) / 2 - distances).clamp_(0, 1)


def _cubic(distances: Tensor, _: Tensor) -> Tensor:
    """Keys' kernel with a = −0.75, as in OpenCV and PyTorch."""
    near, far = distances.clamp(max=1), distances.clamp(1, 2)
    return (1.25 * near - 2.25) * near.square() + 1 - 0.75 * (far - 1) * (far - 2).square()


def _area_or_cubic(distances: Tensor, steps: Tensor) -> Tensor:
    return torch.where(steps >= 1, _area(distances, steps), _cubic(distances, steps))
