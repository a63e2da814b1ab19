"""Finds the line of text in a word image, and the room around it."""

import numpy as np
import torch

from irseg.errors import require
from irseg.imaging.boxes import chains, enclosing
from irseg.imaging.components import components_of
from irseg.imaging.resampling import resample
from irseg.recognition.base import Reader
from irseg.segmentation.result import Segmentation, certainty

NO_TEXT = "found no text in the image"
# Below the first certainty a mask is no text, and above the second it is. Between them it has to be readable.
_CERTAINTIES = 0.5, 0.7
_LEAST_CONFIDENCE_OF_A_LETTER = 0.4
_LINE_HEIGHTS = 96, 256
_LARGEST_PLANE = 3_000_000
_MOST_PIECES = 1500
_WIDEST_PHOTO, _LOWEST_PHOTO = 2.3, 240


def shows_text(fit: Segmentation, reader: Reader) -> bool:
    """Foliage and patterns give a mask too, but one with unsure labels that does not read as anything."""
    sureness = certainty(fit.soft_mask.numpy())
    if not _CERTAINTIES[0] <= sureness < _CERTAINTIES[1]:
        return sureness >= _CERTAINTIES[1]
    (reading,) = reader([fit.mask])
    return len(reading.text) >= 2 and reading.confidence >= _LEAST_CONFIDENCE_OF_A_LETTER ** len(reading.text)


def is_whole_photo(fit: Segmentation, letters: np.ndarray, reader: Reader) -> bool:
    """Whether an image of a photo's shape is a scene, in which a plate or a window passes for the `letters`, or the
    text is a small part of what has to be explained."""
    height, width = fit.size
    if height < _LOWEST_PHOTO or width >= _WIDEST_PHOTO * height:
        return False
    explained, is_small = fit.explained_variance or 0, letters.any(1).mean() < 0.3
    is_unreadable = reader([torch.from_numpy(letters)])[0].confidence < 0.3
    # Text in another script is unreadable too, but then the fit is good.
    return (is_small and explained < 0.5) or (is_unreadable and explained < 0.9)


def main_line(fit: Segmentation) -> tuple[np.ndarray, np.ndarray]:
    """The line's pixels, and those of its letters without stray marks, on a plane where it is 96 to 256 pixels high."""
    shares = fit.soft_mask.numpy()
    boxes = components_of(shares > 0.5).boxes
    require(0 < len(boxes) <= _MOST_PIECES, NO_TEXT)
    height = (boxes[:, 3] - boxes[:, 1]).max()
    zoom = min(np.clip(height, *_LINE_HEIGHTS) / height, (_LARGEST_PLANE / shares.size) ** 0.5)
    is_ink = resample(shares, tuple(max(2, round(zoom * side)) for side in shares.shape)) > 0.5
    pieces, boxes, inks, _ = components_of(is_ink)
    require(len(boxes) > 0, NO_TEXT)

    lines = sorted(chains(boxes, reach=4), key=lambda line: -inks[line].sum())
    is_cut, heights = (boxes[:, 1] == 0) | (boxes[:, 3] == len(is_ink)), boxes[:, 3] - boxes[:, 1]
    line = _with_stacked_parts(enclosing(boxes[lines[0]]), boxes, is_cut)
    middles, tall = (boxes[:, 1] + boxes[:, 3]) / 2, line[3] - line[1]
    is_level = (middles > line[1]) & (middles < line[3])
    # Dots and accents lie just outside the letters' rows.
    is_mark = (heights < 0.35 * tall) & (middles > line[1] - 0.4 * tall) & (middles < line[3] + 0.15 * tall)
    is_mark &= boxes[:, 2] - boxes[:, 0] < 0.6 * tall
    others = ~is_level & ~is_mark & ~is_cut
    require(
        inks[others].sum() < 0.4 * inks[is_level].sum(),
        "the image has several lines of text; give the box of one word, which irseg detect can find",
    )
    is_big = is_level & (heights >= 0.3 * tall)
    is_big = is_big if is_big.any() else is_level
    stands_over = ((boxes[:, None, 0] < boxes[is_big, 2]) & (boxes[:, None, 2] > boxes[is_big, 0])).any(1)
    is_line = is_level | (is_mark & stands_over)
    return np.append(False, is_line)[pieces], np.append(False, is_line & stands_over)[pieces]


def _with_stacked_parts(line: np.ndarray, boxes: np.ndarray, is_cut: np.ndarray) -> np.ndarray:
    """The line's box with the parts that reach well into its rows, as those of Hangul and Han characters do."""
    for _ in range(3):
        shared = np.minimum(boxes[:, 3], line[3]) - np.maximum(boxes[:, 1], line[1])
        parts = boxes[shared > np.where(is_cut, 0.5, 0.25) * (boxes[:, 3] - boxes[:, 1])]
        line = enclosing(np.vstack([line, parts]))
    return line


def room_around(box: np.ndarray, is_busy: np.ndarray) -> np.ndarray:
    """The box, grown to each side for as long as the (H, W) background is plain, but not quite to where it ends."""
    left, top, right, bottom = box.tolist()
    margin, room = 0.08 * (bottom - top), []
    axes = (is_busy[top:bottom].mean(0), left, right), (is_busy[:, left:right].mean(1), top, bottom)
    for profile, low, high in axes:
        stops = np.flatnonzero(profile > 0.2)
        first, end = stops[stops < low].max(initial=-1) + 1, stops[stops >= high].min(initial=len(profile))
        # A neighbouring word needs more distance than the image's edge does.
        gaps = [margin * (1 if edge in (0, len(profile)) else 4) for edge in (first, end)]
        room.append((min(low, first + gaps[0]), max(high, end - gaps[1])))
    return np.array(room).T.ravel()
