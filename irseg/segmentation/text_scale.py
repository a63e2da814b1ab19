"""Closer looks at text that is too small for the working size: signs with several lines, and wide margins."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from irseg.boxes import chains, enclosing
from irseg.errors import require
from irseg.segmentation.lines import component_boxes, find_lines, shared_area
from irseg.segmentation.scaling import resample

Window = tuple[slice, slice]
# A line that spans this share of the image both ways leaves no room for another.
_FILLING = 0.5
_WORD_ASPECT = 2.0
# An input lower than this has no pixels for a closer look.
_LOWEST_INPUT = 40
# Beside and above a line, as shares of its height. The search often misses a letter at an end.
_MARGINS = np.array([0.8, 0.2])
_MAX_LINES = 600


def certainty(shares: np.ndarray) -> float:
    """The F-score that a mask would have if its soft labels were true probabilities."""
    inside = shares[shares > 0.5]
    return float(2 * inside.sum() / (inside.size + shares.sum() + 1e-6))


@dataclass(frozen=True)
class Survey:
    """The first fit's working size and certainty, its sure lines as (N, 4) boxes in input pixels, and the windows that
    need a fit of their own."""

    size: tuple[int, ...]
    certainty: float
    settled: np.ndarray
    windows: list[Window]


@dataclass(frozen=True)
class TextScale:
    """Finds the lines that the first fit saw too small, so that each is fitted at the working height by itself.

    Attributes:
        least_height: lines lower than this share of the image's shorter side get a closer look.
        least_certainty: a line counts if the `certainty` of its soft labels is at least this.
        trusted_certainty: a first fit this certain is kept whole beside the closer lines, and otherwise only its lines.
    """

    least_height: float
    least_certainty: float
    trusted_certainty: float

    def __post_init__(self) -> None:
        require(0 < self.least_height < 1 and 0 <= self.least_certainty <= 1, "text_scale takes shares from 0 to 1")

    def survey(self, shares: np.ndarray, pixels: np.ndarray) -> Survey | None:
        """For the first fit's (h, w) soft labels, and the (H, W, 3) input. None if nothing needs a closer look."""
        if min(pixels.shape[:2]) < _LOWEST_INPUT:
            return None
        lines = self._high_lines(shares)
        is_sure = np.array([self._is_line(shares[top:bottom, left:right]) for left, top, right, bottom in lines], bool)
        is_filling = (lines[:, 2:] - lines[:, :2] >= _FILLING * np.array(shares.shape[::-1])).all(1)
        # In a long crop even an unsure line that fills it is a hard word, and not a sign with more on it.
        if (is_filling & (is_sure | (max(shares.shape) >= _WORD_ASPECT * min(shares.shape)))).any():
            return None
        settled = lines[is_sure] * np.tile(np.divide(pixels.shape[1::-1], shares.shape[::-1]), 2)
        small = find_lines(pixels, 1.3 * self.least_height * min(pixels.shape[:2]))
        windows = [_window(box) for box in small if shared_area(box, settled).sum() < 0.5][:_MAX_LINES]
        return Survey(shares.shape, certainty(shares), settled, windows) if windows else None

    def sure_lines(self, survey: Survey, looks: Sequence[np.ndarray]) -> list[tuple[Window, np.ndarray]]:
        """The windows in which the closer look found text, with their soft labels."""
        return [(window, shares) for window, shares in zip(survey.windows, looks, strict=True) if self._is_line(shares)]

    def compose(self, first: np.ndarray, survey: Survey, sure: Sequence[tuple[Window, np.ndarray]]) -> np.ndarray:
        """The (H, W) soft labels of the settled lines and the `sure_lines`."""
        closer, kept = np.zeros_like(first), np.zeros_like(first)
        for window, shares in sure:
            np.maximum(closer[window], shares, out=closer[window])
        for window in [np.s_[:, :]] if survey.certainty >= self.trusted_certainty else map(_window, survey.settled):
            kept[window] = first[window]
        # The first fit's blurred version of a small line gives way to the closer one.
        found = resample((closer > 0.5).astype(np.float32), survey.size) > 0
        replaced = resample(cv2.dilate(found.astype(np.float32), np.ones((3, 3), np.uint8)), first.shape) > 0.5
        kept[replaced] = 0
        return np.maximum(closer, kept, out=closer)

    def _is_line(self, shares: np.ndarray) -> bool:
        return certainty(shares) >= self.least_certainty

    def _high_lines(self, shares: np.ndarray) -> np.ndarray:
        """(N, 4) boxes of the lines in a fit's own mask that need no closer look."""
        # A vertical line is a horizontal one with the axes exchanged.
        axes = [1, 0, 3, 2] if shares.shape[0] > 2 * shares.shape[1] else [0, 1, 2, 3]
        boxes, least = component_boxes(shares > 0.5)[0][:, axes], self.least_height * min(shares.shape)
        boxes = boxes[boxes[:, 3] - boxes[:, 1] >= 0.6 * least]
        lines = []
        for members in (boxes[chain] for chain in chains(boxes)):
            left, top, right, bottom = line = enclosing(members)
            # One compact piece may be a whole plate that was taken for a letter.
            is_shaped = len(members) >= 2 or right - left > 2 * (bottom - top)
            if is_shaped and (members[:, 3] - members[:, 1]).max() >= least:
                lines.append(line[axes])
        return np.array(lines, int).reshape(-1, 4)


def _window(box: np.ndarray) -> Window:
    margins = _MARGINS * min(box[2:] - box[:2]) + 1
    left, top, right, bottom = (max(0, round(edge)) for edge in box + np.concatenate([-margins, margins]))
    return np.s_[top:bottom, left:right]
