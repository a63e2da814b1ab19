"""From the input's size to the working size, and back."""

import functools
import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from irseg.batch import constant
from irseg.errors import require
from irseg.imaging.padded import Padded, Size
from irseg.io.pictures import MAX_PIXELS, TOO_LARGE
from irseg.rendering.blur import largest
from irseg.segmentation.base import Fit

# The longer side is rounded to a power of this, which stretches a word by at most 9%. Words then share shapes, and can
# be batched without padding, which would leak into their blur and their statistics.
_LENGTH_RATIO = 2 ** (1 / 4)
_MAX_ASPECT = 64
MIN_REDUCTION = 1.25
# An image guides the contour with at most this many pixels along a working pixel, which bounds the cost of a huge one.
_MAX_DETAIL = 8
_WINDOW_RADIUS = 2
_NOISE_VARIANCE = 1e-4


@functools.lru_cache(maxsize=2**16)
def working_size(size: tuple[int, ...], height: int | None) -> tuple[int, int]:
    """The (H, W) at which an image of `size` is fitted. It depends on nothing else in the batch."""
    if height is None:
        return size[0], size[1]
    aspect = _LENGTH_RATIO ** round(math.log(max(size) / min(size), _LENGTH_RATIO))
    if aspect > _MAX_ASPECT:
        # Enlarging a long thin strip to the full height would multiply its cost for nothing.
        height = min(height, max(min(size), round(height * math.sqrt(_MAX_ASPECT / aspect))))
    short, long = height, 4 * math.ceil(height * aspect / 4 - 1e-6)
    return (short, long) if size[0] <= size[1] else (long, short)


def output_size(size: tuple[int, ...], min_height: int) -> tuple[int, int]:
    """The mask's (H, W): the input's, or enlarged to `min_height` rows."""
    height = max(size[0], min_height)
    width = round(size[1] * height / size[0])
    require(height * width <= MAX_PIXELS, f"enlarged to {height} rows, the mask would be {TOO_LARGE}")
    return height, width


def restore_scores(fit: Fit, images: Padded, sizes: Sequence[Size]) -> Padded:
    """A batch's scores at the `sizes`, on its device and without reading from it.

    Where an image was reduced for the fit, the scores along the contour follow its own pixels, as in a guided filter:
    they are regressed on the colours in small windows, and that slope is applied to the detail that the reduction
    lost. This restores corners and thin ends.

    Args:
        images: what `fit.images` show, at any sizes. `Padded.whole` makes them of a (B, 3, H, W) tensor.
    """
    rows, columns = fit.scores.shape[2:]
    reductions = [min(height / rows, width / columns) for height, width in images.sizes]
    if max(reductions) < MIN_REDUCTION:
        return Padded.whole(fit.scores).resized(sizes)
    reduction, is_reduced = constant([reductions, [value >= MIN_REDUCTION for value in reductions]], fit.scores)
    guide = contour_guide(fit.images, fit.scores, is_reduced)
    guided = [
        (min(size[0], _MAX_DETAIL * rows), min(size[1], _MAX_DETAIL * columns)) if value >= MIN_REDUCTION else size
        for size, value in zip(sizes, reductions, strict=True)
    ]
    # What is finer than the optical blur is noise.
    optical = reduction * (0.25 * fit.scene.sigma / fit.pixel_size.amin(1)).clamp(max=1)
    sigma = 0.5 * (reduction / _MAX_DETAIL).clamp(min=1) + optical
    detail = images.smoothed(guided, sigma, largest(sigma, 0.5 + (1 + 0.5 / _MAX_DETAIL) * max(reductions))).planes
    slopes, scores = Padded.whole(guide).resized(guided).planes.split([3, 1], 1)
    for slope, channel in zip(slopes.split(1, 1), detail.split(1, 1), strict=True):
        scores = torch.addcmul(scores, slope, channel)
    return Padded(scores, guided).resized(sizes)


def contour_guide(images: Tensor, scores: Tensor, is_reduced: Tensor) -> Tensor:
    """(B, 4, H, W) three slopes and an offset, which turn a pixel's colour into its score at any resolution.

    Args:
        is_reduced: (B,) 1 for an image that has finer pixels than these, and 0 for one whose slopes are to be 0.
    """
    slopes = _slopes(images, scores) * is_reduced[:, None, None, None]
    return torch.cat([slopes, scores - (slopes * images).sum(1, keepdim=True)], 1)


def _slopes(images: Tensor, scores: Tensor) -> Tensor:
    """(B, 3, H, W) how the scores rise with each colour around a pixel of the contour, and 0 elsewhere."""
    moments = torch.cat([images, scores, images * scores, images.square().sum(1, keepdim=True)], 1)
    color, score, product, square = _window_mean(moments, _WINDOW_RADIUS).split([3, 1, 3, 1], 1)
    variance = (square - color.square().sum(1, keepdim=True)).abs_() + _NOISE_VARIANCE
    is_on_contour = _window_mean((scores > 0).to(scores.dtype), 1).sub_(0.5).abs_() < 0.45
    return torch.addcmul(product, color, score, value=-1).mul_(is_on_contour / variance)


def _window_mean(planes: Tensor, radius: int) -> Tensor:
    """A box filter. On a CPU, sums of shifted views are several times faster than pooling or convolving."""
    side, planes = 2 * radius + 1, pad(planes, (radius,) * 4, mode="replicate")
    for axis in (2, 3):
        first, second, *others = planes.unfold(axis, side, 1).unbind(-1)
        planes = functools.reduce(Tensor.add_, others, first + second)
    return planes.div_(side**2)
