"""The pixels that are edited, and the way back from them to the picture with its own channels and depth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from irseg.editing.alpha import Letters, with_alpha
from irseg.imaging.outlines import Window, whole_window
from irseg.imaging.resampling import to_pixels
from irseg.io.images import as_layers, exposed
from irseg.io.pictures import Picture
from irseg.io.saving import quantized
from irseg.io.transparency import backdrop

# Channels that differ by less than this share of the peak are grey.
_GREY = 0.02


@dataclass(frozen=True)
class Mark:
    """A window of a canvas in which one word was edited."""

    window: Window
    letters: Letters


class Canvas:
    """A region of a picture, by default all of it.

    Attributes:
        pixels: (H, W, 3) float32, flattened and divided by their `peak`.
    """

    def __init__(self, picture: Picture, region: Window | None = None) -> None:
        self.picture, self.region = picture, region or whole_window(picture.pixels.shape)
        self._samples = picture.pixels[self.region]
        image, self.peak = exposed(picture.cropped(self.region))
        self.pixels = np.ascontiguousarray(to_pixels(image))

    @property
    def image(self) -> Tensor:
        """The pixels as (3, H, W)."""
        return torch.from_numpy(self.pixels).permute(2, 0, 1)

    @property
    def is_grey(self) -> bool:
        return self._samples.shape[2] < 3

    @cached_property
    def white(self) -> float:
        """The highest value that the file can hold, in the scale of `pixels`. 10 or 12 bits in 16 get no more."""
        if self._samples.dtype != np.uint16:
            return 1 / self.peak
        return (2 ** max(10, int(self.picture.pixels.max()).bit_length()) - 1) / 65535 / self.peak

    def repainted(self, pixels: np.ndarray, marks: Sequence[Mark]) -> Picture:
        """The picture with other `pixels`, which differ from its own only in the marks. All the rest keeps its very
        values. Grey stays grey unless it was painted."""
        samples = self.picture.pixels
        samples = samples * np.uint8(255) if samples.dtype == bool else samples.copy()
        if self.is_grey and any(np.ptp(pixels[mark.window], axis=2).max(initial=0) > _GREY for mark in marks):
            samples = samples[..., [0, 0, 0, 1][: samples.shape[2] + 2]]
        for mark in marks:
            new = torch.from_numpy(self.peak * pixels[mark.window]).permute(2, 0, 1)
            is_changed = (pixels[mark.window] != self.pixels[mark.window]) @ np.ones(3, bool)
            if self.picture.has_alpha:
                new, is_changed = with_alpha(self._layers[:, *mark.window], new, mark.letters, *self._backdrop)
            new = torch.cat([new[:3].mean(0, keepdim=True), new[3:]]) if samples.shape[2] < 3 else new
            np.copyto(samples[self.region][mark.window], quantized(new, samples.dtype), where=is_changed[..., None])
        return replace(self.picture, pixels=samples)

    @cached_property
    def _layers(self) -> Tensor:
        return as_layers(self._samples)

    @cached_property
    def _backdrop(self) -> tuple[float, float]:
        return backdrop(self._layers)
