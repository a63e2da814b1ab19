"""From images to the same without their text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from PIL.ExifTags import IFD, Base

from irseg.editing.alpha import Letters
from irseg.editing.canvas import Canvas, Mark
from irseg.editing.eraser import Eraser
from irseg.editing.results import Erasure
from irseg.editing.surveyor import Request, Survey, Surveyor
from irseg.editing.writing import levels_in
from irseg.errors import InputError
from irseg.imaging.outlines import box_of
from irseg.imaging.resampling import to_pixels
from irseg.io.pictures import Picture
from irseg.rendering import BACKGROUND, Renderer
from irseg.segmentation.result import Segmentation
from irseg.segmentation.scaling import working_size
from irseg.streams import alongside

_LIGHT_HEIGHT = 64


@dataclass(frozen=True)
class Erasing:
    """Gives for each request of a stream its `Erasure`, or why it has none."""

    surveyor: Surveyor
    eraser: Eraser

    @staticmethod
    def from_parts(build: Callable[[str], Any], device: torch.device, reads: bool) -> "Erasing":
        """`build` gives a part by its name. Only words that are named need the `reader`."""
        return Erasing(Surveyor(build, device, build("reader") if reads else None), build("eraser").to(device))

    def __call__(self, requests: Iterable[Request]) -> Iterator[Erasure | InputError]:
        for request, survey in alongside(requests, lambda one: one, lambda some: self.surveyor(some, erases=True)):
            yield survey if isinstance(survey, InputError) else erasure(request.canvas, survey, self.eraser)


def erased_pixels(canvas: Canvas, survey: Survey, eraser: Eraser) -> np.ndarray:
    """The canvas's pixels without the chosen words."""
    pixels = eraser(canvas.pixels, survey.chosen, survey.kept, _light_of(survey.fit))
    for window in (word.surroundings(pixels.shape) for word in survey.chosen if canvas.is_grey):
        pixels[window] = pixels[window][..., 1:2]
    return pixels


def _light_of(fit: Segmentation | None) -> np.ndarray | None:
    """A word image's background under its light, if that is known."""
    if fit is None or not fit.light_is_known:
        return None
    size = working_size(fit.size, min(*fit.size, _LIGHT_HEIGHT))
    pixel_size = fit.scene.light.new_tensor([[fit.size[1] / size[1], fit.size[0] / size[0]]])
    background = Renderer(fit.shading).layers(fit.scene, size, pixel_size)[0, BACKGROUND]
    return np.ascontiguousarray(to_pixels(background.clamp(0, 1)))


def erasure(canvas: Canvas, survey: Survey, eraser: Eraser) -> Erasure:
    """The picture without the chosen words."""
    size, marks = canvas.picture.pixels.shape[:2], []
    mask = np.zeros(size, bool)
    for word in survey.chosen:
        mask[canvas.region][word.window] |= word.coarse_levels > 127
        window = word.surroundings(canvas.pixels.shape)
        marks.append(Mark(window, Letters(levels_in(window, [word]) / np.float32(255), word.height)))
    picture = _without_copies(canvas.repainted(erased_pixels(canvas, survey, eraser), marks))
    outlines = (word.outline.mapped(1, box_of(canvas.region)[:2]) for word in survey.chosen)
    return Erasure(picture, torch.from_numpy(mask), tuple(outline.points(size) for outline in outlines))


def _without_copies(picture: Picture) -> Picture:
    """Further pages, a camera's own notes and XMP's thumbnails may all still show the text."""
    note, xmp = (IFD.Exif, Base.MakerNote), str(picture.info.get("xmp", ""))
    has = {"further pages or frames": picture.pages, "maker's note": note in picture.exif, "XMP": "GImg:image" in xmp}
    info = {key: value for key, value in picture.info.items() if key != "xmp" or not has["XMP"]}
    exif = {key: value for key, value in picture.exif.items() if key != note}
    return replace(picture, pages=None, info=info, exif=exif, lost=picture.lost | {name for name in has if has[name]})
