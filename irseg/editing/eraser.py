"""Takes words out of an image, with their outlines, shadows and halos, and paints what was behind them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from irseg.editing.eraser_network import HIGHEST_TEXT, STRIDE, EraserNetwork, hole_of
from irseg.editing.grain import borrowed_grain
from irseg.editing.remnants import ghost, is_calmer, remnants, with_fringe
from irseg.editing.straight_edges import with_straight_edges
from irseg.editing.view import FARTHEST, View, zoom_for
from irseg.editing.writing import Writing, distance_to, widened
from irseg.errors import require
from irseg.imaging.boxes import areas, intersections
from irseg.imaging.filling import inpainted, pyramid_fill
from irseg.imaging.outlines import Window, box_of
from irseg.imaging.resampling import resample, to_pixels
from irseg.segmentation.pipeline import solving
from irseg.weights import Precision, frozen, inference_dtype

Painter = Literal["network", "telea", "navier_stokes", "pyramid"]

_CPU = torch.device("cpu")
_METHODS = {"telea": cv2.INPAINT_TELEA, "navier_stokes": cv2.INPAINT_NS}
# In pixels: how much of a plain surface around a hole the painter sees.
_CONTEXT = 6
# Words share a window if their reductions differ by less than this, and up to this many reduced pixels.
_SAME_ZOOM, _LARGEST_WINDOW = 1.6, 600_000


@dataclass(frozen=True)
class Eraser:
    """Words are erased at a size at which they are at most `HIGHEST_TEXT` pixels high, the largest first.

    Attributes:
        painter: what fills the hole: the network, one of OpenCV's two methods, or a smooth surface.
        margin: the hole is the strokes and this share of their height around them. None has the network find it.
        straight_edges: are drawn through the hole before the network or the smooth surface fills the rest.
        grain: the strength of the noise and fine texture that is copied into the hole; 1 is the surroundings' own.
        weights: a file from `experiment=train_eraser`; None takes the shipped one.
    """

    painter: Painter = "network"
    margin: float | None = None
    straight_edges: bool = True
    grain: float = 0.8
    weights: str | None = None
    precision: Precision = "auto"
    seed: int = 0
    device: torch.device = _CPU

    def __post_init__(self) -> None:
        require(self.painter in get_args(Painter), f"painter must be one of {', '.join(get_args(Painter))}")
        require(0 <= (self.margin or 0) <= FARTHEST, f"margin must be from 0 to {FARTHEST}, or null")
        require(0 <= self.grain <= 2, f"grain must be from 0 to 2, not {self.grain}")

    def to(self, device: torch.device) -> Self:
        """One whose networks run on the device. A bad file of weights fails here."""
        moved = replace(self, device=device)
        if self.weights is not None:
            moved._network(_LARGEST_WINDOW)
        return moved

    def __call__(
        self,
        pixels: np.ndarray,
        words: Sequence[Writing],
        kept: Sequence[Writing] = (),
        light: np.ndarray | None = None,
    ) -> np.ndarray:
        """A copy of an (H, W, 3) float32 image without the `words`. It differs only in their `surroundings`, and not
        on the strokes of those that are `kept`.

        Args:
            light: the background as a fit renders it, at any size. The painter then only has to add what that lacks.
        """
        light = None if light is None else resample(light, pixels.shape[:2], cv2.INTER_LINEAR)
        pixels, random, everyone = pixels.copy(), np.random.default_rng(self.seed), [*words, *kept]
        boxes, is_left = np.array([box_of(word.window) for word in everyone]), np.ones(len(everyone), bool)
        for window, members in _groups(words, pixels.shape):
            is_left[members] = False
            near = np.flatnonzero(is_left & (intersections(box_of(window)[None], boxes)[0] > 0))
            parts = members, near[near < len(words)], near[near >= len(words)]
            view = View(pixels, window, *([everyone[index] for index in part] for part in parts))
            with solving():
                self._erase(pixels[window], view, None if light is None else resample(light[window], view.size), random)
        return pixels

    def _erase(self, pixels: np.ndarray, view: View, light: np.ndarray | None, random: np.random.Generator) -> None:
        """In place. The other words are in the hole too, so that the painter does not continue them."""
        hole, is_plain = self._hole(view)
        if hole.all() or not (hole & view.is_near).any():
            return
        smooth = self._painted(view.pixels, hole, light, is_plain)
        if self.margin is None:
            left = widened(remnants(smooth, hole, view.is_near, view.ink, (view.lowest, view.height)), 2)
            left |= ghost(smooth, view.own, view.insides & view.is_near, view.height)
            if left.any() and not (wider := hole | left).all():
                again = self._painted(view.pixels, wider, light, is_plain)
                hole, smooth = (wider, again) if is_calmer(again, smooth, wider & view.is_near) else (hole, smooth)
        share, painted = view.share(hole), resample(smooth, pixels.shape[:2])
        if self.painter in _METHODS:
            blank = resample(hole.view(np.uint8), share.shape, cv2.INTER_NEAREST) | (share > 0)
            painted = inpainted(pixels, blank, _METHODS[self.painter])
        if self.grain:
            painted = painted + np.float32(self.grain) * borrowed_grain(pixels, smooth, hole, view.height, random)
        cv2.copyTo(cv2.blendLinear(painted.clip(0, 1), pixels, share, 1 - share), (share > 0).view(np.uint8), pixels)

    def _hole(self, view: View) -> tuple[np.ndarray, bool]:
        """And whether the surface around it is plain."""
        if self.margin is None:
            images, strokes, insides = map(self._batch, (view.pixels, view.strokes, view.insides))
            reach = hole_of(self._network(view.strokes.size).reach(images, strokes, insides), strokes)
            hole, is_plain = with_fringe(view.pixels, view.confined(self._pixels(reach, view.size)[..., 0] > 0))
        else:
            hole, is_plain = distance_to(view.strokes) <= self.margin * view.height + 1.5, False
        # Where bold letters leave nothing to paint from, the hole stays as narrow as they are.
        return hole if hole.mean() < 0.97 else view.strokes, is_plain

    def _painted(self, pixels: np.ndarray, hole: np.ndarray, light: np.ndarray | None, is_plain: bool) -> np.ndarray:
        """OpenCV's methods run later, at full size. Up to there they get the network's hole, for a fair comparison."""
        if light is not None:
            return light + self._painted(pixels - light, hole, None, is_plain)
        known, rest = with_straight_edges(pixels, hole) if self.straight_edges else (pixels, hole)
        images, holes = self._batch(known), self._batch(rest)
        if is_plain:
            # What lies further off, such as the sign's frame, would only tint it.
            images = pyramid_fill(images, self._batch(widened(hole, _CONTEXT) & ~rest))
        is_smooth = self.painter == "pyramid" or (self.painter != "network" and self.margin is not None)
        painted = pyramid_fill(images, 1 - holes) if is_smooth else self._network(hole.size).painted(images, holes)
        return cv2.copyTo(self._pixels(painted, hole.shape), hole.view(np.uint8), pixels.copy())

    def _network(self, pixels: int) -> EraserNetwork:
        dtype = inference_dtype(self.device, self.precision, pixels)
        return frozen(EraserNetwork, "eraser", self.weights, self.device, dtype)

    def _batch(self, planes: np.ndarray) -> Tensor:
        """An (H, W) or (H, W, C) array as the networks take it."""
        batch = torch.from_numpy(np.atleast_3d(planes)).to(self.device, torch.float32).permute(2, 0, 1)[None]
        return pad(batch, (0, -batch.shape[3] % STRIDE, 0, -batch.shape[2] % STRIDE), mode="replicate")

    @staticmethod
    def _pixels(batch: Tensor, size: tuple[int, ...]) -> np.ndarray:
        return np.ascontiguousarray(to_pixels(batch[0, :, : size[0], : size[1]]))


def _groups(words: Sequence[Writing], size: tuple[int, ...]) -> Iterator[tuple[Window, list[int]]]:
    """Windows, each with the numbers of its words. Words share one where that is no more work than two."""
    boxes, zooms = np.zeros((len(words), 4), int), np.zeros(len(words))
    groups: list[list[int]] = []
    for number in sorted(range(len(words)), key=lambda number: -max(words[number].height, HIGHEST_TEXT)):
        box, zoom, count = box_of(words[number].surroundings(size)), zoom_for(words[number].height), len(groups)
        merged = np.hstack([np.minimum(boxes[:count, :2], box[:2]), np.maximum(boxes[:count, 2:], box[2:])])
        own, before, after = (areas(part) for part in (box, boxes[:count], merged))
        fits = (after <= before + 1.3 * own) & (zoom < _SAME_ZOOM * zooms[:count])
        fits &= after * zooms[:count] ** 2 <= _LARGEST_WINDOW
        if fits.any():
            best = int(np.where(fits, after - before, np.inf).argmin())
            boxes[best] = merged[best]
            groups[best].append(number)
        else:
            boxes[count], zooms[count] = box, zoom
            groups.append([number])
    for (left, top, right, bottom), members in zip(boxes.tolist(), groups, strict=False):
        yield np.s_[top:bottom, left:right], members
