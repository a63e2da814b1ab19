"""All that is measured of a word before it is edited. The costly parts are worked out when they are first needed.

Images here are (H, W, 3) float32 arrays in the canvas's scale, over the word's window.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import torch
from torch import Tensor

from irseg.editing.canvas import Canvas
from irseg.editing.course import band_of
from irseg.editing.crops import NO_TEXT
from irseg.editing.font_library import FontLibrary
from irseg.editing.old_line import OldLine
from irseg.editing.photometry import edges_that_fit, widest_blur
from irseg.editing.residue import Residue
from irseg.editing.room import Room
from irseg.editing.shapes import coverage, signed_distance
from irseg.editing.surveyor import Survey, Surveyor
from irseg.editing.writing import Writing, distance_to, levels_in, widened
from irseg.errors import require
from irseg.imaging.color import channel_sums, squared_lengths
from irseg.imaging.filling import pyramid_fill
from irseg.imaging.outlines import box_of, common_part, enclosing_window, size_of, whole_window, window_around
from irseg.imaging.resampling import resample, resize, to_pixels
from irseg.rendering import Renderer, Scene
from irseg.rendering.blur import blurred
from irseg.rendering.renderer import PHYSICAL_RENDERER
from irseg.segmentation.physical.inverse_renderer import scene_for
from irseg.segmentation.physical.scene_fit import PhysicalFit
from irseg.synthesis.materials import paint

# Shapes are kept on a plane where the text's height is in this range, as far as its size and OpenCV's warps allow.
_PLANE_HEIGHTS, _LOWEST_PLANE, _LARGEST_PLANE, _WIDEST_PLANE = (72, 256), 20, 3_000_000, 30_000
# Light and effects are measured with the text at most this high.
_SMALL_HEIGHT = 56
_FINEST_SIGMA = 3.0
# In heights: how far new text may spread beside a word of a photo and above it, where an edit starts to fade, and
# how far descenders reach.
_BESIDE, _ABOVE, _FADE, _DESCENT = 2.5, 0.6, 0.3, 0.2


@dataclass(frozen=True, eq=False)
class Site:
    """What the edits of one image share.

    Attributes:
        erased: the canvas's pixels without all the chosen words.
        refit: None keeps the segmenter's own scene and edges.
    """

    canvas: Canvas
    survey: Survey
    erased: np.ndarray
    surveyor: Surveyor
    library: FontLibrary
    refit: PhysicalFit | None


class Analysis:
    """One of a site's chosen words.

    Attributes:
        window: of the canvas: all of a word image, or the part of a photo that the edit may change.
        distance: the old letters' signed distance, on a plane of its own size over the window.
        height, sigma: the old letters' and their blur's, in the image's pixels.
    """

    def __init__(self, site: Site, word: Writing) -> None:
        self.site, self.word, size = site, word, site.erased.shape
        self.is_crop, band = site.survey.fit is not None, band_of(word, _BESIDE, _ABOVE + 0.2)
        reach = band.outline if band else word.outline.grown(_BESIDE * word.height, _ABOVE * word.height)
        box = site.survey.boxes.get(word)
        # Descenders may hang out of a box, or the new text would have to leave its baseline.
        descent = np.diag([0, _DESCENT * word.height])
        corners = reach.polygon if box is None else box_of(box).reshape(2, 2) + descent
        space = window_around(corners, size)
        margin = window_around(box_of(space).reshape(2, 2), size, _FADE * word.height)
        self.window = whole_window(size) if self.is_crop else enclosing_window([word.surroundings(size), margin])
        self.pixels, self.erased = site.canvas.pixels[self.window], site.erased[self.window]
        self.size = rows, columns = size_of(self.window)
        zoom = np.clip(word.height, *_PLANE_HEIGHTS) / word.height
        zoom = min(zoom, max(1, _LARGEST_PLANE / (rows * columns)) ** 0.5, _WIDEST_PLANE / max(self.size))
        is_legible = zoom * word.height >= min(word.height, _LOWEST_PLANE)
        require(is_legible, "the line is too long to edit; name a part of it")
        levels = word.levels if self.is_crop else levels_in(self.window, [word])
        is_ink = resample(levels, tuple(max(2, round(zoom * side)) for side in self.size)) > 127
        require(bool(is_ink.any()), NO_TEXT)
        self.distance, self.zoom = signed_distance(is_ink), len(is_ink) / rows
        band = band and band.mapped(box_of(self.window)[:2], self.zoom)
        self.line = OldLine(self.distance, band, word.text, site.surveyor.reader)
        self._space = whole_window(size) if self.is_crop else space
        self.height = self.line.height / self.zoom
        self._reduction = min(1, _SMALL_HEIGHT / self.height)
        self._small_size = tuple(max(1, round(self._reduction * side)) for side in self.size)
        self._pixel_size = torch.tensor(
            [[columns / self._small_size[1], rows / self._small_size[0]]], dtype=torch.float32
        )
        self._small, self._ground = (resample(part, self._small_size) for part in (self.pixels, self.erased))
        self._first_scene, renderer = self._explained(), site.surveyor.segmenter.renderer
        layers = renderer.layers(self._first_scene, self._small_size, self._pixel_size)[0]
        self._background, self._text = (np.ascontiguousarray(to_pixels(layer)) for layer in layers)
        self.sigma = float(self._first_scene.sigma)
        if site.refit is not None:
            contrast = self._text - self._ground
            seen = channel_sums((self._small - self._ground) * contrast)
            most = widest_blur(self._small, coverage(self.distance, self._small_size), self._reduction * self.height)
            start = self._reduction * self.sigma
            self.line.offset, sigma = edges_that_fit(seen, self.distance, self.line.height, start, most)
            self.distance, self.sigma = self.distance + np.float32(self.line.offset), sigma / self._reduction

    def _explained(self) -> Scene:
        """The segmenter's scene of the window."""
        if (fit := self.site.survey.fit) is not None:
            return fit.scene
        surveyor, (image, labels) = self.site.surveyor, self._alone()
        inputs = (part.to(surveyor.device) for part in (image, self._pixel_size, labels))
        return surveyor.segmenter.explain(*inputs).scene.to("cpu")

    def _alone(self) -> tuple[Tensor, Tensor]:
        """The small image as a batch, with no other word in it, and its labels."""
        image = torch.from_numpy(self._small).permute(2, 0, 1)[None].contiguous()
        if self._foreign.any():
            image = pyramid_fill(image, torch.from_numpy(~widened(self._foreign, 2)).float()[None, None])
        return image.clamp(0, 1), torch.from_numpy(coverage(self.distance, self._small_size))[None, None]

    @cached_property
    def _neighbours(self) -> np.ndarray:
        """Booleans over the window: the strokes of the words that stay."""
        return levels_in(self.window, self.site.survey.kept) > 127

    @cached_property
    def _fellows(self) -> np.ndarray:
        """Likewise, those of the other words that are edited."""
        return levels_in(self.window, (word for word in self.site.survey.chosen if word is not self.word)) > 127

    @cached_property
    def _foreign(self) -> np.ndarray:
        return self._reduced(self._neighbours | self._fellows)

    def _reduced(self, mask: np.ndarray) -> np.ndarray:
        return resample(mask * np.uint8(255), self._small_size) > 64

    @cached_property
    def lead(self) -> np.ndarray | None:
        """By how many pixels each of the window's is nearer to this word than to any other that is edited."""
        return distance_to(self._fellows) - distance_to(self.labels > 0.3) if self._fellows.any() else None

    @cached_property
    def say(self) -> np.ndarray | None:
        """(H, W) how much of an edit shows: none on other words and at the window's edge. None is all of it."""
        if self.is_crop:
            return None
        fades = []
        for axis, length in zip(self.window, self.site.erased.shape, strict=False):
            steps = np.arange(axis.stop - axis.start, dtype=np.float32) / (_FADE * self.height + 1)
            fades.append(np.minimum(steps + (axis.start == 0), steps[::-1] + (axis.stop == length)).clip(max=1))
        say = np.outer(*fades) * (distance_to(self._neighbours) / 2 - 0.75).clip(0, 1)
        return say if self.lead is None else say * (self.lead > 0)

    @cached_property
    def renderer(self) -> Renderer:
        return Renderer(self.site.surveyor.segmenter.renderer.shading) if self.site.refit is None else PHYSICAL_RENDERER

    @cached_property
    def scene(self) -> Scene:
        """In the window's pixels."""
        if self.site.refit is None:
            return self._first_scene
        return scene_for(self.site.refit, *self._alone(), self._pixel_size, self.sigma)

    def render(self, labels: np.ndarray, scene: Scene) -> np.ndarray:
        """The pure rendering of (H, W) labels. A wide blur leaves no detail, so it is rendered small."""
        small = torch.from_numpy(resample(labels, self._size_for(float(scene.sigma))))
        pixel_size = small.new_tensor([[self.size[1] / small.shape[1], self.size[0] / small.shape[0]]])
        return to_pixels(resize(self.renderer(small[None, None], scene, pixel_size)[0], self.size))

    def _size_for(self, sigma: float) -> tuple[int, ...]:
        return tuple(max(1, round(side / max(1, sigma / _FINEST_SIGMA))) for side in self.size)

    @cached_property
    def labels(self) -> np.ndarray:
        """The old letters' (H, W) share of each pixel."""
        return coverage(self.distance, self.size)

    def written(self, shape: np.ndarray) -> np.ndarray:
        """The erased window with other letters, of this signed distance, in the manner of the old ones."""
        size, residue = self._size_for(self.sigma), self._residue
        text = resample(blurred(coverage(shape, size), self.sigma * size[0] / self.size[0]), self.size).clip(0, 1)
        face = resample(self._text + residue.face, self.size, cv2.INTER_LINEAR) + self._grain
        effects = residue.effects.drawn(residue.effects.planes(shape))
        return paint(self.erased, face, text) + resample(effects, self.size)

    @cached_property
    def _residue(self) -> Residue:
        sigma = self._reduction * self.sigma
        model = paint(self._ground, self._text, blurred(self._small_labels, sigma))
        residual = self._small - model
        residual[widened(self._foreign)] = 0
        return Residue.of(residual, self.distance, self._reduction * self.height, sigma)

    @cached_property
    def _grain(self) -> np.ndarray:
        """The background's noise without its edges, at most as strong as that on the old letters."""
        detail, is_deep = self.erased - blurred(self.erased, 1.0), distance_to(self.labels < 0.5) > 2 * self.sigma + 2
        strength = float(np.median(np.abs(detail[::3, ::3])))
        own = np.median(np.abs(self.pixels - blurred(self.pixels, 1.0))[is_deep]) if is_deep.sum() > 20 else strength
        return detail.clip(-2.5 * strength, 2.5 * strength) * np.float32(min(0.8, own / (strength + 1e-5)))

    @cached_property
    def color(self) -> np.ndarray:
        """The old letters' mean."""
        return self._on_letters(self._text)

    def _on_letters(self, small: np.ndarray) -> np.ndarray:
        return np.tensordot(self._small_labels, small, 2) / (self._small_labels.sum() + 1e-6)

    @cached_property
    def _small_labels(self) -> np.ndarray:
        return coverage(self.distance, self._small_size)

    @cached_property
    def room(self) -> Room:
        """On the line's flat plane."""
        errors, contrast = self._ground - self._background, np.linalg.norm(self.color - self._on_letters(self._ground))
        errors -= self._on_letters(errors)
        is_busy = squared_lengths(errors) > (0.45 * contrast) ** 2
        is_out = np.ones(self.size, bool)
        if parts := common_part(self.window, self._space):
            is_out[parts[0]] = False
        if self.lead is not None:
            is_out |= self.lead < 0.2 * self.height
        planes = np.dstack([is_busy, self._foreign, self._reduced(is_out)]).astype(np.float32)
        limits = resample(planes, self.distance.shape, cv2.INTER_NEAREST).reshape(*self.distance.shape, 3)
        if self.line.band is not None:
            limits[[0, -1], :, 2] = limits[:, [0, -1], 2] = 1
            limits = self.line.band.flat(limits)
        return Room.around(self.line.box, limits)

    def in_canvas(self, scene: Scene, sign: int = 1) -> Scene:
        """The window's scene in the picture's pixels and scale or, with a `sign` of −1, back."""
        canvas = self.site.canvas
        origin = scene.light.new_tensor([*(box_of(self.window) + box_of(canvas.region))[:2], 0])
        return replace(scene, light=scene.light + sign * origin, colors=scene.colors * canvas.peak**sign)
