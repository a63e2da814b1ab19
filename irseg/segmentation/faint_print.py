"""Takes print that shows through from behind out of a word's mask. To a shape prior it is as good as any."""

import cv2
import numpy as np
from torch import Tensor

from irseg.imaging.color import as_floats
from irseg.imaging.resampling import resample, to_pixels

_WORKING_SIDE = 32
# From the first share of the ink's contrast to the second, a stroke goes from faint to whole.
_FAINT = 0.33, 0.45
# With less than this share of the mask faint, there is nothing to take out.
_LEAST_SHARE = 0.05


def without_faint_print(image: Tensor, levels: np.ndarray) -> np.ndarray | None:
    """The (H, W) uint8 mask of a (3, h, w) image without the strokes that are only a little darker than their paper.

    None if it has no such strokes, or if its text is the lighter layer: nothing shows through that.
    """
    size = [
        max(1, round(side * _WORKING_SIDE / max(min(levels.shape), max(levels.shape) / 64))) for side in levels.shape
    ]
    grey, shares = (
        resample(to_pixels(as_floats(image).mean(0, keepdim=True))[..., 0], (*size,)),
        resample(levels, (*size,)),
    )
    is_text, is_paper = shares > 127, (shares < 32).astype(np.float32)
    if not (is_text.any() and is_paper.any()):
        return None
    # Relative to the paper nearby, so that letters in a shadow keep their contrast.
    paper, weight = (cv2.blur(plane, (_WORKING_SIDE // 2 + 1,) * 2) + 1e-4 for plane in (grey * is_paper, is_paper))
    darkness = cv2.dilate(1 - grey * weight / paper, np.ones((3, 3), np.uint8))
    if (ink := np.quantile(darkness[is_text], 0.9)) < 0.25:
        return None
    kept = np.interp(darkness / ink, _FAINT, [0, 1]).astype(np.float32)
    if kept[is_text].mean() > 1 - _LEAST_SHARE:
        return None
    return (levels * cv2.resize(kept, levels.shape[::-1])).astype(np.uint8)
