"""What is left of a word at the edge of its hole: on a plain surface the least of it shows."""

import os

import cv2
import numpy as np

from irseg.editing.writing import widened

_ONES = np.ones(3, np.float32)


def with_fringe(pixels: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """The (H, W) hole with those pixels beside it that stand out from an (H, W, 3) image's surface further off."""
    _WIDTH, _WINDOW, _DEVIATIONS, _VISIBLE = eval(os.environ.get("X", "2,15,3,0.01"))
    is_near = widened(hole, _WIDTH)
    known = cv2.merge([(~is_near).astype(np.float32)] * 3)
    counts, sums, squares = (cv2.blur(part, (_WINDOW,) * 2) for part in (known, known * pixels, known * pixels**2))
    means = sums / (counts + 1e-6)
    variances = (squares / (counts + 1e-6) - means**2) @ _ONES
    is_odd = np.square(pixels - means) @ _ONES > _DEVIATIONS**2 * variances + 3 * _VISIBLE**2
    return hole | (is_near & widened(is_odd & ~hole & (counts[..., 0] > 0.02)))
