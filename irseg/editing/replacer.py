"""From an image, or from some words of a photograph, to their `Edit`s and to the finished picture."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from irseg.editing.analysis import Analysis, Site
from irseg.editing.edit import Edit, Font, Mode, mask_of, picture_of, with_texts
from irseg.editing.eraser import Eraser
from irseg.editing.erasing import erased_pixels
from irseg.editing.font_library import FontLibrary
from irseg.editing.naming import Name, window_of
from irseg.editing.results import ReplacedWord, Replacement
from irseg.editing.surveyor import Request, Survey, Surveyor
from irseg.errors import InputError
from irseg.io.pictures import Picture
from irseg.recognition.base import Reader
from irseg.segmentation.physical.scene_fit import PhysicalFit
from irseg.segmentation.pipeline import solving
from irseg.streams import alongside


@dataclass(frozen=True)
class Replacer:
    """How a fit is turned into a picture.

    Attributes:
        mode: `paper` only renders; `faithful` adds what the model leaves unexplained; `flat` is the baseline.
        refit: None keeps the segmenter's own scene and edges.
        reader: finds a word by its text, and reads the old letters so that they can be compared with the fonts'.
        font_folders: where the nearest font is looked for, besides the built-in ones; None takes the system's.
    """

    mode: Mode
    refit: PhysicalFit | None
    reader: Reader
    font_folders: Sequence[str] | None


def request_to_edit(picture: Picture, names: Sequence[Name] = ()) -> Request:
    """With no name, the picture is edited whole, so it must not be too large for that."""
    if not names:
        window_of((0, 0, *picture.pixels.shape[1::-1]), picture.pixels.shape)
    return Request.of(picture, names)


class Editor:
    """Fits words for editing. The networks and the segmenter run on the device, and the rest on the CPU.

    Args:
        build: gives the `replacer`, the `eraser` and the parts of `segmenting` by their names.
    """

    def __init__(self, build: Callable[[str], Any], device: torch.device) -> None:
        self.replacer: Replacer = build("replacer")
        self.eraser: Eraser = build("eraser").to(device)
        self.library = FontLibrary(self.replacer.font_folders)
        self.surveyor = Surveyor(build, device, self.replacer.reader)

    def __call__(self, requests: Iterable[Request]) -> Iterator[list[Edit] | InputError]:
        """For each request the `Edit` of each word that it names, or why it has none."""
        for request, survey in alongside(requests, lambda one: one, lambda some: self.surveyor(some, erases=False)):
            try:
                yield survey if isinstance(survey, InputError) else self._edits(request, survey)
            except InputError as error:
                yield error

    def edits(self, request: Request) -> list[Edit]:
        """Those of one request."""
        found = next(self([request]))
        if isinstance(found, InputError):
            raise found
        return found

    @solving()
    def _edits(self, request: Request, survey: Survey) -> list[Edit]:
        erased = erased_pixels(request.canvas, survey, self.eraser)
        site = Site(request.canvas, survey, erased, self.surveyor, self.library, self.replacer.refit)
        return [Edit(Analysis(site, word), self.replacer.mode) for word in survey.chosen]


def replacement(edits: Sequence[Edit], texts: Sequence[str], font: Font | None) -> Replacement:
    """The picture with a new text for each of its words' edits."""
    edits = with_texts(edits, texts, font)
    words = (ReplacedWord(edit.old_text, text, edit.font) for edit, text in zip(edits, texts, strict=True) if edit.font)
    return Replacement(picture_of(edits), mask_of(edits), tuple(words))
