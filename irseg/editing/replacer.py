"""From an image, or a box in a photograph, to an `Edit` and to the finished picture."""

import functools
import numbers
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from irseg.detection.layouts import segmenting
from irseg.editing.analysis import Analysis
from irseg.editing.edit import Edit, Mode
from irseg.editing.font_library import FontLibrary
from irseg.errors import InputError, require
from irseg.imaging.resampling import resize
from irseg.io.images import Exposed, ImageLike, as_image, exposed
from irseg.io.pictures import Picture
from irseg.io.saving import save_picture
from irseg.recognition.base import Reader
from irseg.segmentation.physical.scene_fit import PhysicalFit
from irseg.segmentation.pipeline import solving
from irseg.segmentation.result import Segmentation
from irseg.segmentation.scaling import working_size
from irseg.streams import alongside

MAX_EDITED_PIXELS = 12_500_000
_MASK_HEIGHT, _EXPLAINING_HEIGHT = 96, 256


@dataclass(frozen=True, eq=False)
class Replacement:
    """An image with new text.

    Attributes:
        picture: with the input's channels, depth and metadata.
        mask: (H, W) booleans, True on the new text.
        font: the file that it is set in.
        old_text: what the reader made of the old text; empty if it was unsure.
    """

    picture: Picture = field(repr=False)
    mask: Tensor
    font: Path
    old_text: str

    @functools.cached_property
    def image(self) -> Tensor:
        """(3, H, W) in [0, 1], at the input's size."""
        return as_image(self.picture).contiguous()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the image to a PNG, JPEG, TIFF, BMP or WebP file. A warning names what that cannot keep."""
        save_picture(self.picture, path)


def window_of(box: Sequence[int] | None, size: Sequence[int]) -> tuple[slice, slice]:
    """The rows and columns of the box x, y, width, height in an image of `size` (H, W); all of it for None."""
    box = (0, 0, size[1], size[0]) if box is None else tuple(box)
    is_whole = all(isinstance(value, numbers.Real) and float(value).is_integer() for value in box)
    require(len(box) == 4 and is_whole, f"a box is four whole numbers, x, y, width and height, not {box}")
    x, y, width, height = map(int, box)
    require(min(width, height) > 0, f"the box {x},{y},{width},{height} has no area; it is x, y, width and height")
    require(
        0 <= x <= size[1] - width and 0 <= y <= size[0] - height,
        f"the box {x},{y},{width},{height} reaches outside the image, which is {size[1]} × {size[0]}",
    )
    limit = f"over the limit of {MAX_EDITED_PIXELS / 1e6} megapixels for editing; give the box of one word"
    require(width * height <= MAX_EDITED_PIXELS, f"{width} × {height} is {limit}")
    return np.s_[y : y + height, x : x + width]


@dataclass(frozen=True)
class Replacer:
    """How a fit is turned into a picture.

    Attributes:
        mode: `paper` only renders; `faithful` adds what the model leaves unexplained; `flat` is the baseline.
        refit: None keeps the segmenter's own scene and edges.
        reader: reads the old text, so that its letters can be compared with those of the fonts.
        font_folders: where the nearest font is looked for, besides the built-in ones; None takes the system's.
    """

    mode: Mode
    refit: PhysicalFit | None
    reader: Reader
    font_folders: Sequence[str] | None
    seed: int = 0


class Editor:
    """Fits images for editing. The segmenter and the reader run on the device, and the rest on the CPU.

    Args:
        build: gives the `replacer`, and the parts of `segmenting`, by their names.
        is_boxed: the images are known to be words, so none is refused as a whole photograph.
    """

    def __init__(self, build: Callable[[str], Any], device: torch.device, is_boxed: bool) -> None:
        self.replacer: Replacer = build("replacer")
        self.is_boxed, self.device = is_boxed, device
        self.library = FontLibrary(self.replacer.font_folders)
        self.pipeline = segmenting(build, device, _MASK_HEIGHT)
        self.reader = self.replacer.reader.to(device)

    def __call__(self, images: Iterable[ImageLike]) -> Iterator[Edit | InputError]:
        """For each image its `Edit`, or why it has none."""
        words = ((source, exposed(source)) for source in images)
        for (source, word), fit in alongside(words, lambda item: item[1].image, self.pipeline):
            try:
                yield self._edit(word, fit, source if isinstance(source, Picture) else None)
            except InputError as error:
                yield error

    def edit(self, image: ImageLike) -> Edit:
        """The `Edit` of one image."""
        found = next(self([image]))
        if isinstance(found, InputError):
            raise found
        return found

    def _edit(self, word: Exposed, fit: Segmentation, original: Picture | None) -> Edit:
        refit, seed = self.replacer.refit, self.replacer.seed
        with solving():
            fit = self._as_one_scene(word.image, fit) if fit.layout == "photo" else fit
            analysis = Analysis(word.image.cpu(), fit, self.reader, self.library, refit, seed, self.is_boxed)
            scene = replace(analysis.scene, colors=analysis.scene.colors * word.peak)
        return Edit(analysis, scene, self.replacer.mode, peak=word.peak, original=original)

    def _as_one_scene(self, image: Tensor, fit: Segmentation) -> Segmentation:
        """A loose crop is segmented word by word, but an edit has one light."""
        size = working_size(fit.size, min(*fit.size, _EXPLAINING_HEIGHT))
        images, labels = (resize(planes[None], size).to(self.device) for planes in (image, fit.soft_mask[None]))
        pixel_size = images.new_tensor([[fit.size[1] / size[1], fit.size[0] / size[0]]])
        whole = self.pipeline.segmenter.explain(images.clamp(0, 1), pixel_size, labels.clamp(0, 1)).to("cpu")
        explained = None if whole.explained is None else float(whole.explained)
        return replace(fit, scene=whole.scene, explained_variance=explained, layout="word", words=())


def pasted(edit: Edit, photo: Picture, window: tuple[slice, slice]) -> Replacement:
    """A copy of a photo with the edit, which has new text, in its window. All other pixels keep their very values."""
    assert edit.font is not None
    patch = edit.picture().pixels
    pixels = photo.pixels * np.uint8(255) if photo.pixels.dtype == bool else photo.pixels.copy()
    if pixels.dtype == np.uint16:
        # A file with 10 or 12 bits in its 16 gets no more.
        patch = patch.clip(max=2 ** max(10, int(pixels.max()).bit_length()) - 1)
    mask = torch.zeros(pixels.shape[:2], dtype=torch.bool)
    pixels[window], mask[window] = patch, edit.labels > 0.5
    return Replacement(replace(photo, pixels=pixels), mask, edit.font, edit.old_text)
