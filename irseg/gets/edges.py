"""The paper's four steps: adaptive threshold, Haar differences, edge traces, and their angle histograms."""

from dataclasses import dataclass

import cv2
import numpy as np

from irseg.errors import require
from irseg.imaging.boxes import enclosing

BUCKETS = 10
SHORTEST_TRACE = 3


def adaptive_threshold(grey: np.ndarray, radius: int) -> np.ndarray:
    """Equations 1 and 2: each uint8 pixel, plus 128, minus the mean of the (2n + 1)² window around it."""
    return cv2.addWeighted(grey, 1, cv2.blur(grey, (2 * radius + 1,) * 2), -1, 128)


def haar_differences(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Equations 3 and 4: α and β, each pixel minus the one below it and the one to its right. 0 where there is none."""
    pixels = grey.astype(np.int16)
    alpha, beta = np.zeros_like(pixels), np.zeros_like(pixels)
    np.subtract(pixels[:-1], pixels[1:], out=alpha[:-1])
    np.subtract(pixels[:, :-1], pixels[:, 1:], out=beta[:, :-1])
    return alpha, beta


def edge_pixels(alpha: np.ndarray, beta: np.ndarray, threshold: int) -> np.ndarray:
    """Equations 5 and 6: a pixel is an edge if `|α| + |β| > γ`."""
    return np.abs(alpha) + np.abs(beta) > threshold


def angle_histograms(angles: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """(count, 10) shares of each owner's angles in equal buckets, the first of which starts at −π."""
    # Many angles are exact multiples of π / 2. The nudge keeps rounding from choosing their bucket, and wraps π to −π.
    buckets = (angles * np.float32(BUCKETS / (2 * np.pi)) + np.float32(BUCKETS / 2 + 1e-5)).astype(np.int32)
    buckets[buckets == BUCKETS] = 0
    counts = np.bincount((buckets + BUCKETS * owners).ravel(), minlength=BUCKETS * count).astype(np.float32)
    counts = counts.reshape(count, BUCKETS)
    return counts / (counts @ np.ones((BUCKETS, 1), np.float32))


def from_dominant_angle(histograms: np.ndarray) -> np.ndarray:
    """Each histogram shifted cyclically to start at its fullest bucket, which is the paper's rotation invariance."""
    order = (histograms.argmax(1)[:, None] + np.arange(BUCKETS)) % BUCKETS
    return np.take_along_axis(histograms, order, 1)


@dataclass(frozen=True)
class Traces:
    """The edge traces of an (H, W) image.

    Attributes:
        count: how many.
        pixels: (P,) flat indices of all their pixels, in the image's order.
        owners: (P,) each pixel's trace, from 0.
        angles: (P,) each pixel's gradient angle, from −π to π.
    """

    size: tuple[int, ...]
    count: int
    pixels: np.ndarray
    owners: np.ndarray
    angles: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        """(count,) numbers of pixels."""
        return np.bincount(self.owners)

    def histograms(self, rotate: bool = False) -> np.ndarray:
        """The paper's (count, 10) features."""
        shares = angle_histograms(self.angles, self.owners, self.count)
        return from_dominant_angle(shares) if rotate else shares

    def boxes(self) -> np.ndarray:
        """(count, 4) boxes."""
        y, x = np.divmod(self.pixels, self.size[1])
        return enclosing(np.stack([x, y, x + 1, y + 1]).T, self.owners)

    def crossing(self, marks: np.ndarray) -> np.ndarray:
        """(count,) booleans: whether a trace has a pixel where the (H, W) marks are not zero."""
        return np.bincount(self.owners[marks.ravel()[self.pixels] > 0], minlength=self.count) > 0

    def paint(self, values: np.ndarray, background: int = 0) -> np.ndarray:
        """An (H, W, ...) image with each of the P pixels set to its row of `values`."""
        image = np.full((self.size[0] * self.size[1], *values.shape[1:]), background, values.dtype)
        image[self.pixels] = values
        return image.reshape(*self.size, *values.shape[1:])


@dataclass(frozen=True)
class EdgeTracer:
    """Steps 1 to 3 of the paper.

    Attributes:
        radius: n, which makes the adaptive threshold's window 2n + 1 pixels wide.
        threshold: γ, in grey levels.
    """

    radius: int = 15
    threshold: int = 14

    def __post_init__(self) -> None:
        require(1 <= self.radius <= 1000 and self.threshold >= 0, "radius must be 1 to 1000, threshold not negative")

    def __call__(self, grey: np.ndarray) -> Traces:
        """The 8-connected traces of at least three pixels in an (H, W) uint8 image."""
        alpha, beta = haar_differences(adaptive_threshold(grey, self.radius))
        is_edge = edge_pixels(alpha, beta, self.threshold)
        pixels = np.flatnonzero(is_edge)
        components: np.ndarray = cv2.connectedComponents(is_edge.view(np.uint8))[1].ravel()[pixels]
        is_long = np.bincount(components) >= SHORTEST_TRACE
        kept = is_long[components]
        pixels, owners = pixels[kept], (np.cumsum(is_long) - 1)[components[kept]]
        angles = np.arctan2(alpha.ravel()[pixels], beta.ravel()[pixels], dtype=np.float32)
        return Traces(grey.shape, int(is_long.sum()), pixels, owners, angles)
