"""Letter shapes as signed distances, which can be thickened and drawn at any size."""

import cv2
import numpy as np

from irseg.imaging.resampling import resample
from irseg.rendering.blur import blurred


def signed_distance(is_inside: np.ndarray) -> np.ndarray:
    """(H, W) float32 distances to the outline, positive inside."""
    inside, outside = (
        cv2.distanceTransform(part.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5) for part in (is_inside, ~is_inside)
    )
    distance = np.where(is_inside, inside - 0.5, 0.5 - outside).clip(-1e4, 1e4)
    # This rounds off the steps of the pixels.
    return blurred(distance, 0.7)


def coverage(distance: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """The share of each pixel that a shape covers, when its plane is drawn at (H, W)."""
    zoom = size[0] / distance.shape[0]
    if zoom > 1:
        distance = zoom * resample(distance, size)
    return resample((distance + 0.5).clip(0, 1), size).clip(0, 1)


def stroke_width(ink: np.ndarray) -> float:
    """Twice the area over the outline's length: the mean width of long strokes. `ink` is (H, W) float32 coverage."""
    padded = cv2.copyMakeBorder(ink, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    outline = np.hypot(cv2.Sobel(padded, -1, 1, 0), cv2.Sobel(padded, -1, 0, 1)).sum() / 8
    return float(2 * ink.sum() / max(outline, 1e-6))
