"""Connected components."""

import cv2
import numpy as np


def component_boxes(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 4) boxes and (N,) areas of a mask's connected components."""
    stats = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:]
    return np.concatenate([stats[:, :2], stats[:, :2] + stats[:, 2:4]], 1), stats[:, 4]
