"""Scoring the masks of whole photos, as TexRNet (Xu et al., CVPR 2021) does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .significance import ratio

_COUNTS = "shared_pixels", "true_pixels", "found_pixels"


def count_pixels(found: np.ndarray, truth: np.ndarray, ignored: np.ndarray | None = None) -> dict[str, int]:
    """All that the figures need of one photo's (H, W) booleans."""
    if ignored is not None:
        found, truth = found & ~ignored, truth & ~ignored
    return {name: int(np.count_nonzero(m)) for name, m in zip(_COUNTS, (found & truth, truth, found), strict=True)}


def mask_columns(items: Sequence[Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """From `count_pixels`. A photo's precision is 0 if nothing was found, and its recall if it has no text."""
    shared, true, found = (np.array([item[name] for item in items], float) for name in _COUNTS)
    union = true + found - shared
    return {"shared": shared, "union": union, "precision": ratio(shared, found), "recall": ratio(shared, true)}


def mask_figures(means: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """In percent: the IoU of all pixels together, and the F of the mean precision and the mean recall."""
    precision, recall = 100 * means["precision"], 100 * means["recall"]
    return {
        "fg_iou": 100 * ratio(means["shared"], means["union"], empty=1),
        "f": ratio(2 * precision * recall, precision + recall),
        "precision": precision,
        "recall": recall,
    }
