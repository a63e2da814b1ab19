"""From the input's size to the working size, and back."""

import math

import cv2
import numpy as np
from torch import Tensor

from irseg.errors import require
from irseg.imaging.resampling import resample, to_pixels
from irseg.io.images import MAX_PIXELS, TOO_LARGE
from irseg.segmentation.base import Fit

# The longer side is rounded to a power of this, which stretches a word by at most 9%. Words then share shapes, and can
# be batched without padding, which would leak into their blur and their statistics.
_LENGTH_RATIO = 2 ** (1 / 4)
_MAX_ASPECT = 64
_MIN_REDUCTION = 1.25
_WINDOW = 5, 5
_SUM = np.ones((1, 3), np.float32)
_NOISE_VARIANCE = np.float32(1e-4)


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


def restore_scores(fit: Fit, image: Tensor, size: tuple[int, ...]) -> np.ndarray:
    """The (H, W) scores, at `size`, of a batch of one on the CPU.

    Where `image` was reduced for the fit, the scores along the contour follow its own pixels, as in a guided filter:
    they are regressed on the colours in small windows, and that slope is applied to the detail that the reduction
    lost. This restores corners and thin ends.
    """
    scores, reduction = fit.scores.numpy()[0, 0], min(fit.pixel_size.tolist()[0])
    if reduction < _MIN_REDUCTION:
        return resample(scores, size)
    coarse = np.ascontiguousarray(fit.images.numpy()[0].transpose(1, 2, 0))
    spread = cv2.cvtColor(scores, cv2.COLOR_GRAY2RGB)
    mean = cv2.blur(coarse, _WINDOW)
    covariance = cv2.blur(coarse * spread, _WINDOW) - mean * cv2.blur(spread, _WINDOW)
    variance = cv2.transform(cv2.blur(coarse * coarse, _WINDOW) - mean * mean, _SUM)
    near_contour = cv2.morphologyEx((scores > 0).view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    slopes = covariance * cv2.cvtColor(near_contour / (np.abs(variance) + _NOISE_VARIANCE), cv2.COLOR_GRAY2RGB)
    offsets = scores - cv2.transform(slopes * coarse, _SUM)
    # What is finer than the optical blur is noise.
    fine = resample(_smooth(to_pixels(image), 0.5 + min(0.25 * fit.scene.sigma.item(), reduction)), size)
    fine *= resample(slopes, size)
    return cv2.transform(fine, _SUM) + resample(offsets, size)


def _smooth(pixels: np.ndarray, sigma: float) -> np.ndarray:
    """A wide Gaussian becomes the box of equal variance, whose cost does not grow with σ."""
    return cv2.GaussianBlur(pixels, (0, 0), sigma) if sigma < 2 else cv2.blur(pixels, (int(12**0.5 * sigma) | 1,) * 2)
