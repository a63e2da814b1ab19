"""Measures the paper's claim that a trace's histogram does not change when the photo is moved, scaled or turned."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from irseg.gets.edges import EdgeTracer
from irseg.imaging.resampling import limited

from .trace_classifiers import Scorer, TracedPhoto, confusion

# Shift in pixels, scale, and angle in degrees.
_MOTIONS = {
    "none": (0, 1, 0),
    "shift 7 pixels": (7, 1, 0),
    "shift half a pixel": (0.5, 1, 0),
    "scale 0.5": (0, 0.5, 0),
    "scale 0.75": (0, 0.75, 0),
    "scale 1.5": (0, 1.5, 0),
    "turn 15": (0, 1, 15),
    "turn 36": (0, 1, 36),
    "turn 90": (0, 1, 90),
}
# A shorter trace cannot fill the ten buckets, and a change of one pixel is a large share of it.
_SHORTEST = 20


def _moved(pixels: np.ndarray, shift: float, scale: float, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """The whole photo on a canvas that holds it, and the (2, 3) map from old pixels to new."""
    size = np.array(pixels.shape[1::-1])
    source = limited(pixels, round(scale * size.max()))
    turn = cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2]
    canvas = (scale * np.abs(turn) @ size).round() + 2 * np.ceil(shift)

    def warp_of(extent: np.ndarray) -> np.ndarray:
        linear = turn * scale * size / extent
        return np.column_stack([linear, (canvas - 1) / 2 + shift - linear @ (extent - 1) / 2])

    warp, shape = warp_of(np.array(source.shape[1::-1])), canvas.astype(int).tolist()
    return cv2.warpAffine(source, warp, shape, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), warp_of(size)


def counterparts(before: TracedPhoto, after: TracedPhoto, warp: np.ndarray) -> np.ndarray:
    """For each trace, the one of about its size that holds most of its moved pixels, or −1 if it broke or merged."""
    old, new = before.traces, after.traces
    y, x = np.divmod(old.pixels, old.size[1])
    x, y = (warp @ [x, y, np.ones_like(x)]).round().astype(int)
    owners = cv2.dilate(new.paint(new.owners.astype(np.float32), -1), np.ones((2, 2), np.uint8)).astype(int)
    landed = owners[y.clip(0, new.size[0] - 1), x.clip(0, new.size[1] - 1)]
    (first, second), votes = np.unique([old.owners[landed >= 0], landed[landed >= 0]], axis=1, return_counts=True)
    sizes = old.lengths[first]
    growth = new.lengths[second] / sizes / abs(np.linalg.det(warp[:, :2])) ** 0.75
    is_same = (2 * votes > sizes) & (growth > 0.5) & (growth < 2)
    matches = np.full(old.count, -1)
    matches[first[is_same]] = second[is_same]
    return matches


def measure_invariance(
    photos: Sequence[TracedPhoto], tracer: EdgeTracer, scorers: Mapping[str, Scorer]
) -> dict[str, dict[str, float]]:
    """For each motion: the percentage of long text traces that survive it, the percentage of their angles that change
    their bucket, and the balanced accuracy on all survivors.

    `scorers` has one for `plain` and one for `rotated` histograms.
    """
    rows = {}
    for name, motion in _MOTIONS.items():
        found: dict[str, list[np.ndarray]] = defaultdict(list)
        for before in photos:
            pixels, warp = _moved(before.photo.pixels, *motion)
            after = TracedPhoto(replace(before.photo, pixels=pixels, marks=None), tracer)
            matches, is_long = counterparts(before, after, warp), before.traces.lengths >= _SHORTEST
            kept = np.flatnonzero(matches >= 0)
            compared = kept[(before.is_text & is_long)[kept]]
            found["survives"].append(matches[before.is_text & is_long] >= 0)
            found["is_text"].append(before.is_text[kept])
            for form, scorer in scorers.items():
                old, new = (photo.traces.histograms(form == "rotated") for photo in (before, after))
                found[f"change_{form}"].append(np.abs(old[compared] - new[matches[compared]]).sum(1) / 2)
                found[form].append(scorer(after)[matches[kept]])
        joined = {key: np.concatenate(parts) for key, parts in found.items()}
        is_text = joined["is_text"]
        if joined["survives"].any():
            rows[name] = {"survivors": 100 * float(joined["survives"].mean())}
            rows[name] |= {f"change_{form}": 100 * float(joined[f"change_{form}"].mean()) for form in scorers}
            for form in scorers:
                rows[name][f"balanced_accuracy_{form}"] = confusion(is_text, joined[form])["balanced_accuracy"]
    return rows
