"""Connected components."""

from typing import NamedTuple

import cv2
import numpy as np


class Components(NamedTuple):
    """(H, W) `labels`, from 1 and 0 outside the mask, and the (N, 4) boxes, (N,) areas and (N, 2) centroids x, y."""

    labels: np.ndarray
    boxes: np.ndarray
    areas: np.ndarray
    centroids: np.ndarray

    def sums(self, where: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        """(N,) sums of (H, W) `values` over each one's pixels at which `where` is True, or else their number.

        >>> components_of(np.array([[True, True, False, True]])).sums(np.array([[True, True, True, False]])).tolist()
        [2, 0]
        """
        return np.bincount(self.labels[where], None if values is None else values[where], len(self.areas) + 1)[1:]


def components_of(mask: np.ndarray, connectivity: int = 8) -> Components:
    """The 4- or 8-connected components of (H, W) booleans."""
    # OpenCV's default algorithm takes three times as long over the statistics.
    found = cv2.connectedComponentsWithStatsWithAlgorithm(mask.view(np.uint8), connectivity, cv2.CV_32S, cv2.CCL_BBDT)
    _, labels, stats, centroids = found
    corners, sizes, areas = stats[1:, :2], stats[1:, 2:4], stats[1:, 4]
    return Components(labels, np.hstack([corners, corners + sizes]), areas, centroids[1:])
