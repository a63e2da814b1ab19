"""Finds the words of an image that are to be edited, and those that have to stay."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch

from irseg.detection.image_reading import read_lines
from irseg.detection.layouts import AnyLayout, segmenting
from irseg.editing.canvas import Canvas
from irseg.editing.crops import NO_TEXT, RIVAL, SEVERAL_LINES, legible_text, main_line, writing_of
from irseg.editing.naming import Name, SeenWord, cut_by, lines_in, listed, missing, runs_that_read, window_of
from irseg.editing.photo_words import DOUBTFUL, is_credible, writings_in
from irseg.editing.writing import Writing
from irseg.errors import InputError, require
from irseg.imaging.boxes import areas, intersections
from irseg.imaging.outlines import Ribbon, Window, box_of, enclosing_window, fill, size_of, whole_window, window_around
from irseg.imaging.resampling import resample
from irseg.io.pictures import Picture
from irseg.recognition.alphabet import comparison_key
from irseg.recognition.base import Reader
from irseg.recognition.evidence import NOTHING, Evidence
from irseg.segmentation.pipeline import Pipeline
from irseg.segmentation.result import Segmentation
from irseg.streams import alongside, windows

_MASK_HEIGHT = 96
# In a box's shorter sides, and in pixels: how far around it the detector looks.
_CONTEXT = 1.25, 24
# A box whose words span less of it than this is fitted whole. That counts if they miss this share of its ink.
_FILLED, _MISSED = 0.9, 0.08
# A photo with several lines is an image of one if that covers this share of it.
_DOMINANT = 0.08


@dataclass(frozen=True, eq=False)
class Request:
    """A picture, and the names of words in it. With none, it is about all the text."""

    canvas: Canvas
    names: Sequence[str | Window] = ()
    is_word: bool = False

    @staticmethod
    def of(picture: Picture, names: Sequence[Name] = ()) -> "Request":
        """Only the boxes' surroundings are looked at. A box of the whole picture says that it is a word image."""
        size = picture.pixels.shape
        for text in (name for name in names if isinstance(name, str)):
            require(bool(comparison_key(text)), f"the text {text!r} has no letter or digit to look for; give its box")
        known = [name if isinstance(name, str) else window_of(name, size) for name in names]
        if not known or known == [whole_window(size)]:
            return Request(Canvas(picture), is_word=bool(known))
        region = enclosing_window(
            whole_window(size)
            if isinstance(name, str)
            else window_around(box_of(name).reshape(2, 2), size, _CONTEXT[0] * min(size_of(name)) + _CONTEXT[1])
            for name in known
        )
        return Request(Canvas(picture, region), [n if isinstance(n, str) else _within(region, n) for n in known])


@dataclass(frozen=True, eq=False)
class Survey:
    """
    Attributes:
        chosen: each is one line. `boxes` has the box that named it, if one did.
        fit: of a word image.
    """

    chosen: list[Writing]
    kept: list[Writing]
    boxes: dict[Writing, Window] = field(default_factory=dict)
    fit: Segmentation | None = None


class Surveyor:
    """
    Args:
        build: gives the parts of `segmenting` by their names.
        reader: is needed for all but the erasing of all text.
    """

    def __init__(self, build: Callable[[str], Any], device: torch.device, reader: Reader | None) -> None:
        self.pipeline = segmenting(build, device, _MASK_HEIGHT, DOUBTFUL)
        self.segmenter, self.device, self._reader = self.pipeline.segmenter, device, reader and reader.to(device)
        self._words, self._build = Pipeline(self.segmenter, device, _MASK_HEIGHT), build

    @property
    def reader(self) -> Reader:
        assert self._reader is not None
        return self._reader

    @cached_property
    def _photos(self) -> AnyLayout:
        """A named word is looked for as in a photo, whatever the `layout`."""
        return AnyLayout(
            self.segmenter, self.device, 0, "photo", self._build("detector"), self._build("photo"), DOUBTFUL
        )

    def __call__(self, requests: Iterable[Request], erases: bool) -> Iterator[Survey | InputError]:
        """For each request its survey, or why it has none.

        Args:
            erases: a text then names every word that has it, and no name means all the text. Otherwise a name has
                to mean one word, and no name the image's only line.
        """
        for window in windows(requests, lambda request: request.canvas.pixels[..., 0].size):
            fits = self._fits(window)
            crops = [n for n, fit in enumerate(fits) if fit.layout == "word" and (window[n].names or not erases)]
            seen = dict(zip(crops, self.reader.examine([fits[n].levels for n in crops]) if crops else [], strict=True))
            for number, (request, fit) in enumerate(zip(window, fits, strict=True)):
                try:
                    yield self._survey(request, fit, seen.get(number), erases)
                except InputError as error:
                    yield error

    def _fits(self, requests: Sequence[Request]) -> list[Segmentation]:
        def stream_for(request: Request) -> Any:
            is_boxed = not all(isinstance(name, str) for name in request.names)
            return self._words if request.is_word else self._photos if is_boxed else self.pipeline

        fits: dict[int, Segmentation] = {}
        for stream in dict.fromkeys(map(id, streams := [*map(stream_for, requests)])):
            numbers = [number for number, own in enumerate(streams) if id(own) == stream]
            fits |= dict(alongside(numbers, lambda number: requests[number].canvas.image, streams[numbers[0]]))
        return [fits[number] for number in range(len(requests))]

    def _survey(self, request: Request, fit: Segmentation, evidence: Evidence | None, erases: bool) -> Survey:
        if erases and not request.names:
            return _all_text(fit)
        if evidence is not None:
            whole = [SeenWord(Ribbon.of_box(box_of(whole_window(fit.size))), 0, evidence)]
            if not request.names or (len(request.names) == 1 and runs_that_read(whole, str(request.names[0]))[0]):
                if erases:
                    return _all_text(fit)
                line, others = main_line(fit, evidence)
                return Survey([line], others, fit=fit)
            fit = next(self._photos([request.canvas.image]))
        return self._of_photo(request, fit, erases)

    def _of_photo(self, request: Request, fit: Segmentation, erases: bool) -> Survey:
        lines, levels = read_lines(fit, self.reader), resample(fit.levels.numpy(), fit.size).copy()
        least = self._photos.detector.threshold
        words = [
            SeenWord(word.outline, number, word.evidence, fit.words[word.number].score >= least)
            for number, line in enumerate(lines)
            for word in line
        ]
        words = words if request.names else [word for word in words if word.is_sure]
        for name in request.names:
            if not isinstance(name, str):
                words = self._completed([*cut_by(box_of(name), words)], levels, request.canvas, name)
        runs = [(name, run) for name in request.names for run in self._named(words, name, erases)]
        runs = runs or [("", _only_line(words, fit.size))]
        numbers = [number for _, run in runs for number in run]
        require(erases or len(set(numbers)) == len(numbers), "two of the names mean the same word")
        # What is doubtful and lies on a chosen word is a piece of it.
        chosen_boxes = np.array([words[number].outline.box for number in numbers])
        known = {
            number: word
            for number, word in enumerate(words)
            if word.is_sure
            or number in numbers
            or intersections(word.outline.box[None], chosen_boxes).max() < 0.3 * areas(word.outline.box)
        }
        texts = [legible_text(word.evidence.reading) for word in known.values()]
        found = writings_in(levels, [word.outline for word in known.values()], texts, is_strict=True)
        writings = dict(zip(known, found, strict=False))
        chosen = [_as_named(Writing.joined([writings[number] for number in run]), name) for name, run in runs]
        require(erases or all(word.levels.max(initial=0) > 127 for word in chosen), NO_TEXT)
        boxes = {word: name for word, (name, _) in zip(chosen, runs, strict=True) if not isinstance(name, str)}
        return Survey(
            chosen, [*(word for number, word in writings.items() if number not in numbers), *found[len(known) :]], boxes
        )

    def _named(self, words: list[SeenWord], name: str | Window, erases: bool) -> Sequence[Sequence[int]]:
        if not isinstance(name, str):
            lines = lines_in(box_of(name), words)
            require(bool(lines), NO_TEXT.replace("image", "box"))
            sizes = [sum(words[number].outline.area for number in line) for line in lines]
            require(erases or sum(sizes[1:]) < RIVAL * sizes[0], "the box has several lines of text; give that of one")
            return lines if erases else lines[:1]
        can_read = self.reader.alphabet.can_spell(comparison_key(name))
        require(can_read, f"{name!r} is outside the reader's alphabet; give the word's box, which irseg detect finds")
        exact, plausible = runs_that_read(words, name)
        if not (runs := exact + plausible if erases else exact or plausible):
            raise missing(words, name)
        require(erases or len(runs) == 1, f"{name!r} stands {len(runs)} times: {listed(words, runs)}; give one box")
        return runs

    def _completed(self, words: list[SeenWord], levels: np.ndarray, canvas: Canvas, window: Window) -> list[SeenWord]:
        """The detector may have missed a box's word, or some of it. A fit of the box then takes its place, also in
        the `levels`."""
        box = box_of(window)
        found = [words[number].outline for line in lines_in(box, words)[:1] for number in line]
        points, axis = (
            np.vstack([np.zeros((0, 2)), *(outline.polygon for outline in found)]),
            np.argmax(box[2:] - box[:2]),
        )
        if found and np.ptp(points.clip(box[:2], box[2:])[:, axis]) >= _FILLED * (box[2:] - box[:2])[axis]:
            return words
        fit = next(self._words([canvas.image[:, *window]]))
        try:
            line, _ = main_line(fit, evidence := self.reader.examine([fit.levels])[0])
        except InputError:
            return words
        is_ink, is_found = line.coarse_levels > 127, np.zeros_like(line.coarse_levels)
        for outline in found:
            fill(is_found, outline.grown(*[0.1 * outline.height] * 2).polygon - box[:2])
        if found and np.count_nonzero(is_ink & (is_found == 0)) < _MISSED * np.count_nonzero(is_ink):
            return words
        np.maximum(levels[window], line.coarse_levels, out=levels[window])
        own = SeenWord(line.outline.mapped(1, box[:2]), -1 - len(words), evidence if line.text else Evidence(NOTHING))
        covered = {*chain(*lines_in(own.outline.box, words))}
        return [*(word for number, word in enumerate(words) if number not in covered), own]


def _within(region: Window, window: Window) -> Window:
    rows, columns = (
        slice(own.start - outer.start, own.stop - outer.start) for own, outer in zip(window, region, strict=True)
    )
    return rows, columns


def _as_named(word: Writing, name: str | Window) -> Writing:
    """The user knows the text better than the reader does, but may not have typed its case."""
    if not isinstance(name, str) or not name or comparison_key(name) == comparison_key(word.text):
        return word
    capitals = sum(map(str.isupper, word.text))
    cased = name.upper() if 2 * capitals > len(word.text) else name.title() if capitals else name.lower()
    return replace(word, text=cased if word.text else name)


def _only_line(words: Sequence[SeenWord], size: tuple[int, ...]) -> list[int]:
    """Of an image that was taken for a photo. Lines that its edges cut are no rivals."""
    lines = lines_in(box_of(whole_window(size)), words)
    require(bool(lines), NO_TEXT)
    others = [word.outline for number, word in enumerate(words) if number not in lines[0]]
    rivals = sum(other.area for other in others if other.box.min() > 1 and (other.box[2:] + 1 < size[::-1]).all())
    area = sum(words[number].outline.area for number in lines[0])
    is_alone = not rivals or (rivals < RIVAL * area and area > _DOMINANT * size[0] * size[1])
    require(is_alone, f"{SEVERAL_LINES}: {listed(words, [[number] for number in range(len(words))])}")
    return lines[0]


def _all_text(fit: Segmentation) -> Survey:
    if fit.layout == "word":
        return Survey([writing_of(fit.levels.numpy(), fit.size)] if fit.mask.any() else [], [], fit=fit)
    levels = resample(fit.levels.numpy(), fit.size)
    # The strokes of a word that stays must not come back as lone ones.
    credible, counts = [], np.ones_like(levels)
    for word in fit.words:
        if is_credible(levels, word):
            credible.append(Ribbon.of(np.array(word.polygon)))
        else:
            fill(counts, np.array(word.frame), 0)
    for outline in credible:
        fill(counts, outline.grown(*[0.3 * outline.height] * 2).polygon)
    return Survey(writings_in(levels * counts, credible), [])
