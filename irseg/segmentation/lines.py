"""Proposes lines of text: chains of components that are alike in height. Boxes are left, top, right, bottom."""

import cv2
import numpy as np

from irseg.boxes import areas, chains, enclosing, intersections
from irseg.segmentation.scaling import resample

_SEARCH_SIDE = 900
_LOWEST_LETTER = 5
_MAX_COMPONENTS = 4000
# A slanted line's box would hold its neighbours too, unless the line is cut into pieces of this many components.
_PIECE = 14


def component_boxes(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 4) boxes and (N,) areas of a mask's connected components."""
    stats = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:]
    return np.concatenate([stats[:, :2], stats[:, :2] + stats[:, 2:4]], 1), stats[:, 4]


def shared_area(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The (N,) share of `box` that each of the (N, 4) others covers."""
    return intersections(box[None], others)[0] / areas(box)


def find_lines(pixels: np.ndarray, highest: float) -> list[np.ndarray]:
    """Boxes of pieces of lines in an (H, W, 3) image, whose letters are at most `highest` pixels high.

    Letters are what is darker, or lighter, than its surroundings. Those that the image's edge cuts are left out.
    """
    scale = min(1.0, _SEARCH_SIDE / max(pixels.shape))
    size = [max(1, round(side * scale)) for side in pixels.shape[:2]]
    grey = cv2.cvtColor(resample(pixels, tuple(size)), cv2.COLOR_RGB2GRAY)
    window = (max(15, min(size) // 8) | 1,) * 2
    relief = grey - cv2.blur(grey, window)
    level = 0.02 + 0.5 * cv2.blur(np.abs(relief), window)
    lines = []
    for mask in (relief > level, relief < -level):
        boxes, inks = component_boxes(mask)
        width, height = (boxes[:, 2:] - boxes[:, :2]).T
        is_letter = (height >= _LOWEST_LETTER) & (height <= highest * scale) & (width < 6 * height)
        is_letter &= (inks > 0.12 * width * height) & (boxes[:, 1] > 0) & (boxes[:, 3] < size[0])
        kept = np.flatnonzero(is_letter)
        kept = kept[np.argsort(-inks[kept], kind="stable")[:_MAX_COMPONENTS]]
        for chain in (kept[members] for members in chains(boxes[kept])):
            if len(chain) >= 2 and width[chain].sum() > 1.2 * height[chain].max():
                pieces = np.array_split(chain, -(-len(chain) // _PIECE))
                lines += [(inks[piece].sum(), enclosing(boxes[piece]) / scale) for piece in pieces]
    # The gaps and counters of a line form a chain too, inside its box.
    chosen = np.zeros((0, 4))
    for _, box in sorted(lines, key=lambda line: -(line[1][2:] - line[1][:2]).prod()):
        is_alike = chosen[:, 3] - chosen[:, 1] < 2 * (box[3] - box[1])
        if shared_area(box, chosen[is_alike]).sum() < 0.85:
            chosen = np.vstack([chosen, box])
    return list(chosen)
