"""The paper's view of a mask: each connected component is a character, with one centred HOG descriptor."""

import cv2
import numpy as np
from skimage.feature import hog

from irseg.imaging.components import components_of

_SIDE, _INK_SIDE, _CELL, _ORIENTATIONS = 24, 22, 4, 9
DESCRIPTOR_SIZE = (_SIDE // _CELL - 1) ** 2 * 4 * _ORIENTATIONS
# A component is a speck if it is this much lower than the word's typical one.
_SPECK_HEIGHT = 0.4
_MAX_CHARACTERS = 512

Window = tuple[slice, slice]


def find_characters(mask: np.ndarray) -> list[tuple[Window, np.ndarray]]:
    """Each character's box in the mask and its pixels in that box, from left to right.

    Specks are dropped, except that a dot just above a narrow component joins it, as on i and j.
    """
    numbers, boxes, area, centroids = components_of(mask, connectivity=4)
    if len(area) == 0:
        return []
    left, top, right, bottom = boxes.T
    width, height, middle = right - left, bottom - top, centroids[:, 0]
    # The median by ink, so that no number of specks moves it.
    order = np.argsort(height)
    typical = height[order[np.searchsorted(np.cumsum(area[order]), area.sum() / 2)]]
    is_small = height < _SPECK_HEIGHT * typical
    bodies = np.flatnonzero(~is_small)
    bodies = bodies[np.argsort(-area[bodies], kind="stable")[:_MAX_CHARACTERS]]
    characters = []
    for body in bodies[np.argsort(middle[bodies], kind="stable")]:
        members = np.array([body])
        if width[body] < 0.6 * height[body]:
            gap, slack = top[body] - bottom, 0.2 * height[body]
            is_over = (
                (gap >= 0) & (gap < 0.4 * height[body]) & (middle > left[body] - 1) & (middle < right[body] + slack)
            )
            is_dot = is_small & is_over & (width < 2 * width[body]) & (area > 0.04 * area[body])
            members = np.append(members, np.flatnonzero(is_dot))
        window = np.s_[top[members].min() : bottom[members].max(), left[members].min() : right[members].max()]
        characters.append((window, np.isin(numbers[window], members + 1)))
    return characters


def describe(pixels: np.ndarray) -> np.ndarray:
    """The HOG descriptor of a character, scaled without stretching and centred in a square."""
    size = [max(1, round(side * _INK_SIDE / max(pixels.shape))) for side in pixels.shape]
    ink = cv2.resize(pixels.astype(np.float32), size[::-1], interpolation=cv2.INTER_AREA)
    square = np.pad(ink, [((_SIDE - side) // 2, (_SIDE - side + 1) // 2) for side in size])
    # A binary edge has only a few gradient directions until it is smoothed.
    smooth = cv2.GaussianBlur(square, (3, 3), 0.7, borderType=cv2.BORDER_CONSTANT)
    return hog(smooth, _ORIENTATIONS, (_CELL, _CELL), (2, 2)).astype(np.float32)
