"""The functions that `irseg` exports."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, overload

import torch

from irseg import settings
from irseg.console import track
from irseg.detection.base import Detector
from irseg.detection.finder import Finder
from irseg.detection.image_reading import read_images
from irseg.detection.layouts import Layout, segmenting
from irseg.detection.result import Detection
from irseg.editing.edit import Edit, Font, checked_text
from irseg.editing.eraser import Eraser
from irseg.editing.erasing import Erasing
from irseg.editing.naming import Name, window_of
from irseg.editing.replacer import Editor, Replacer, replacement, request_to_edit
from irseg.editing.results import Erasure, Replacement
from irseg.editing.surveyor import Request
from irseg.errors import InputError, require
from irseg.io.images import ImageLike, as_picture, as_pixels
from irseg.io.sources import Sources
from irseg.recognition.base import READING_HEIGHT, Reader, Reading
from irseg.recognition.lexicon import Lexicon
from irseg.segmentation.base import Segmenter
from irseg.segmentation.exposure import segment_exposed
from irseg.segmentation.polarity import Polarity
from irseg.segmentation.result import Segmentation
from irseg.segmentation.scaling import output_size
from irseg.settings.usage import Config
from irseg.streams import Result, alongside

LexiconLike = str | os.PathLike[str] | Iterable[str] | Lexicon
# The shipped choices of these groups keep nothing between calls, so that calls and threads can share them.
_STATELESS = "segmenter", "detector", "photo", "checker", "eraser", "replacer"
# Overrides whose part may differ from call to call: other code, a resolver, or a file that is read only once.
_MAY_CHANGE = re.compile(r"_target_|\$\{|reader.*weights")


@overload
def segment(images: ImageLike, segmenter: str | Segmenter | None = ..., **options: Any) -> Segmentation: ...
@overload
def segment(
    images: Iterable[ImageLike], segmenter: str | Segmenter | None = ..., **options: Any
) -> list[Segmentation]: ...
def segment(  # type: ignore[misc]
    images: ImageLike | Iterable[ImageLike],
    segmenter: str | Segmenter | None = None,
    *,
    layout: Layout | None = None,
    detector: str | Detector | None = None,
    polarity: Polarity | None = None,
    min_height: int = 0,
    device: str | torch.device | None = None,
    overrides: Sequence[str] = (),
    config_dir: str | os.PathLike[str] | None = None,
    recursive: bool = False,
    progress: bool = False,
) -> Segmentation | list[Segmentation]:
    """Find the text mask, light, materials and blur of word images, or of each word in photographs.

    Args:
        images: a path, PIL image, array or tensor gives one result. A list or other iterable of them, a folder, or a
            stack with four axes gives a list.
        segmenter: the name of a config in `configs/segmenter`, or a `Segmenter`.
        layout: "word" fits an image whole, and "photo" word by word; by default that is decided for each image.
        detector: what finds the words of a photo; see `detect`.
        polarity: "dark" or "light" says what colour the text is; by default that is decided for each image.
        min_height: enlarge masks to at least this many rows.
        device: "auto" (the default), "cpu" or "cuda".
        overrides: Hydra overrides, such as `["segmenter.shading.specular=false"]`.
        config_dir: a folder with configs of your own, and the modules that they name.
        recursive: also take the images in a folder's subfolders. The results follow the sorted paths.
        progress: show a progress bar on standard error.

    Raises:
        InputError: for a bad setting or image. That of an image in a list starts with its place there, from 0.

    >>> page = torch.ones(20, 40)
    >>> page[5:15, 10:14] = 0
    >>> int(segment(page, "otsu").mask.sum())
    40
    """
    sources = Sources(images, recursive)
    chosen = {"segmenter": segmenter, "layout": layout, "detector": detector}
    with _parts("segment", chosen, polarity, device, overrides, config_dir) as (part, where):
        pipeline = segmenting(part, where, min_height)
    words = sources.exposed(partial(output_size, min_height=min_height))
    return _collected(segment_exposed(pipeline, words), sources, "Segmenting", progress)


@overload
def read(images: ImageLike, lexicon: LexiconLike | None = ..., **options: Any) -> Reading: ...
@overload
def read(images: Iterable[ImageLike], lexicon: LexiconLike | None = ..., **options: Any) -> list[Reading]: ...
def read(  # type: ignore[misc]
    images: ImageLike | Iterable[ImageLike],
    lexicon: LexiconLike | None = None,
    *,
    segmenter: str | Segmenter | None = None,
    reader: str | Reader | None = None,
    polarity: Polarity | None = None,
    device: str | torch.device | None = None,
    overrides: Sequence[str] = (),
    config_dir: str | os.PathLike[str] | None = None,
    recursive: bool = False,
    progress: bool = False,
) -> Reading | list[Reading]:
    """Segment word images and read their masks. The other arguments are those of `segment`.

    Args:
        lexicon: a file's path, some words, or a `Lexicon`. A text that may well be one of its words is answered as it
            is spelled there. With `Lexicon(words, forced=True)` every text is.
        reader: "ctc" (the default), "neutral", "crf", "tesseract", "ppocr", or a `Reader`.

    >>> read(torch.ones(20, 40), ["exit"])
    Reading(text='', confidence=0.0)
    """
    sources = Sources(images, recursive)
    lexicon = _lexicon(lexicon)
    chosen = {"segmenter": segmenter, "reader": reader}
    with _parts("read", chosen, polarity, device, overrides, config_dir) as (part, where):
        pipeline = segmenting(part, where, READING_HEIGHT)
        built_reader = part("reader").to(where)
    if lexicon is not None:
        lexicon.check(built_reader.alphabet)
    words = (word.image for word in sources.exposed(partial(output_size, min_height=READING_HEIGHT)))
    return _collected(read_images(words, pipeline, built_reader, lexicon), sources, "Reading", progress)


@overload
def detect(images: ImageLike, detector: str | Detector | None = ..., **options: Any) -> Detection: ...
@overload
def detect(images: Iterable[ImageLike], detector: str | Detector | None = ..., **options: Any) -> list[Detection]: ...
def detect(  # type: ignore[misc]
    images: ImageLike | Iterable[ImageLike],
    detector: str | Detector | None = None,
    *,
    read: bool = False,
    lexicon: LexiconLike | None = None,
    segmenter: str | Segmenter | None = None,
    reader: str | Reader | None = None,
    polarity: Polarity | None = None,
    device: str | torch.device | None = None,
    overrides: Sequence[str] = (),
    config_dir: str | os.PathLike[str] | None = None,
    recursive: bool = False,
    progress: bool = False,
) -> Detection | list[Detection]:
    """Find the words in photographs. The other arguments are those of `segment` and `read`.

    Args:
        detector: "dense" (the default), "gets", "paper", "mser", or a `Detector`.
        read: also segment and read each word. That gives texts and a mask, and drops outlines that hold no text.

    >>> detect(torch.ones(200, 300)).words
    []
    """
    sources = Sources(images, recursive)
    chosen = {"detector": detector, "segmenter": segmenter, "reader": reader}
    with _parts("detect", chosen, polarity, device, overrides, config_dir) as (part, where):
        finder = Finder.from_parts(part, read, where, _lexicon(lexicon))
    return _collected(finder(sources.load(as_pixels)), sources, "Detecting", progress)


@overload
def erase(images: ImageLike, text: str | Sequence[str] | None = ..., **options: Any) -> Erasure: ...
@overload
def erase(images: Iterable[ImageLike], text: str | Sequence[str] | None = ..., **options: Any) -> list[Erasure]: ...
def erase(  # type: ignore[misc]
    images: ImageLike | Iterable[ImageLike],
    text: str | Sequence[str] | None = None,
    *,
    box: Sequence[int] | None = None,
    eraser: str | Eraser | None = None,
    segmenter: str | Segmenter | None = None,
    polarity: Polarity | None = None,
    device: str | torch.device | None = None,
    overrides: Sequence[str] = (),
    config_dir: str | os.PathLike[str] | None = None,
    recursive: bool = False,
    progress: bool = False,
) -> Erasure | list[Erasure]:
    """Take the text out of photographs or word images. The other arguments are those of `segment`.

    Args:
        text: erase only this word or phrase, or these, wherever they stand and whatever their case.
        box: erase only the words in x, y, width and height.
        eraser: "network" (the default), "telea", or an `Eraser`.

    Raises:
        InputError: also if an image has no such word. The message lists those that it has.

    >>> erase(torch.ones(200, 300)).polygons
    ()
    """
    sources, texts = Sources(images, recursive), [text] if isinstance(text, str) else [*(text or ())]
    require(bool(texts) or text is None, "the list of texts is empty; leave it out to erase all text")
    require(all(isinstance(one, str) for one in texts), f"text is a string or a list of strings, not {text!r}")
    names: list[Name] = [*texts, *([] if box is None else [box])]
    with _parts("erase", {"eraser": eraser, "segmenter": segmenter}, polarity, device, overrides, config_dir) as parts:
        erasing = Erasing.from_parts(*parts, reads=bool(names))
    requests = sources.load(lambda image: Request.of(as_picture(image), names))
    return _collected(_named(requests, erasing, sources, lambda _, erasure: erasure), sources, "Erasing", progress)


@overload
def replace(images: ImageLike, text: str | Mapping[Any, str], **options: Any) -> Replacement: ...
@overload
def replace(
    images: Iterable[ImageLike], text: str | Sequence[str] | Mapping[Any, str], **options: Any
) -> list[Replacement]: ...
def replace(
    images: ImageLike | Iterable[ImageLike],
    text: str | Sequence[str] | Mapping[Any, str],
    *,
    old: str | None = None,
    box: Sequence[int] | None = None,
    font: Font | None = None,
    recursive: bool = False,
    progress: bool = False,
    **options: Any,
) -> Replacement | list[Replacement]:
    """Set new text in word images or photographs, under their own light and blur. The `options` are those of `edit`.

    Args:
        text: one for all images, or one for each. For several words of a photo, a mapping from each one's old text or
            box to its new text.
        old: the text of the word or phrase in a photo.
        box: x, y, width and height of the word in a photo.
        font: a font's file or name. By default it is the installed font that is nearest to the old letters.

    Raises:
        InputError: also for empty text, a character that the font lacks, an image with no text, or an `old` text that
            is missing or stands twice.
    """
    sources, names = Sources(images, recursive), _one_name(old, box)
    sources.images = list(sources.images)
    if isinstance(text, Mapping):
        require(bool(text) and not names, "a mapping names at least one word, and goes with neither old nor box")
        names, texts = [*text], [[*map(checked_text, text.values())]] * len(sources.images)
    else:
        texts = [[checked_text(text)]] * len(sources.images) if isinstance(text, str) else [[one] for one in text]
    require(len(texts) == len(sources.images), f"there are {len(sources.images)} images, but {len(texts)} texts")
    editor, requests = _editor(**options), sources.load(lambda image: request_to_edit(as_picture(image), names))
    results = _named(requests, editor, sources, lambda number, edits: replacement(edits, texts[number], font))
    return _collected(results, sources, "Replacing", progress)


def edit(
    image: ImageLike, *, text: str | None = None, box: Sequence[int] | None = None, whole: bool = False, **options: Any
) -> Edit:
    """Fit one word for editing: that of a word image, or one in a photo.

    Args:
        text: that of the word or phrase in a photo. The edit is of the whole photo.
        box: x, y, width and height of the word in a photo. The edit is of that part alone, unless it is `whole`.
        options: `replacer`, which is "faithful" (the default), "paper" or "flat"; `eraser`, as for `erase`; and
            `segmenter`, `polarity`, `device`, `overrides` and `config_dir`, as for `segment`.
    """
    picture, names = as_picture(image), _one_name(text, box)
    if box is not None and not whole:
        picture = picture.cropped(window_of(box, picture.pixels.shape))
        names = [(0, 0, *picture.pixels.shape[1::-1])]
    return _editor(**options).edits(request_to_edit(picture, names))[0]


def _one_name(text: str | None, box: Sequence[int] | None) -> list[Name]:
    require(text is None or box is None, "name the word by its text or by its box, not by both")
    require(isinstance(text, str | None), f"the old text must be a string, not {text!r}")
    return [name for name in (text, box) if name is not None]


def _named(
    requests: Iterable[Request],
    stream: Callable[[Iterable[Request]], Iterable[Any]],
    sources: Sources,
    finish: Callable[[int, Any], Result],
) -> Iterator[Result]:
    """What `finish` makes of each image's number and answer. An answer that is an error is raised, with its image."""
    for number, (request, answer) in enumerate(alongside(requests, lambda one: one, stream)):
        with sources.naming(number, request.canvas.picture.path):
            if isinstance(answer, InputError):
                raise answer
            yield finish(number, answer)


def _editor(
    replacer: str | Replacer | None = None,
    eraser: str | Eraser | None = None,
    segmenter: str | Segmenter | None = None,
    polarity: Polarity | None = None,
    device: str | torch.device | None = None,
    overrides: Sequence[str] = (),
    config_dir: str | os.PathLike[str] | None = None,
) -> Editor:
    chosen = {"replacer": replacer, "eraser": eraser, "segmenter": segmenter}
    with _parts("replace", chosen, polarity, device, overrides, config_dir) as (part, where):
        return Editor(part, where)


def _lexicon(lexicon: LexiconLike | None) -> Lexicon | None:
    if lexicon is None or isinstance(lexicon, Lexicon):
        return lexicon
    return Lexicon.from_file(lexicon) if isinstance(lexicon, str | os.PathLike) else Lexicon(lexicon)


@contextlib.contextmanager
def _parts(
    config_name: str,
    parts: Mapping[str, Any],
    polarity: Polarity | None,
    device: str | torch.device | None,
    overrides: Sequence[str],
    config_dir: str | os.PathLike[str] | None,
) -> Iterator[tuple[Callable[[str], Any], torch.device]]:
    """What gives the object of a config group, and the device. In `parts`, a string or None stands for a config.

    A setting or a ready-made part that nothing has asked for by the end of the block is refused.
    """
    require(not isinstance(overrides, str), "overrides is a list of strings, not one string")
    ready = {group: part for group, part in parts.items() if not isinstance(part, str | None)}
    choices = {**parts, "polarity": polarity, "device": device}
    chosen = (
        *(f"{key}={value}" for key, value in choices.items() if value is not None and key not in ready),
        *overrides,
    )
    for group in ready:
        prefixes = (group, "polarity") if group == "segmenter" else (group,)
        require(
            not any(text.lstrip("+~").startswith(prefixes) for text in chosen),
            f"settings do not apply to a ready-made {group}",
        )
    is_shipped = config_dir is None and not any(map(_MAY_CHANGE.search, overrides))
    config = _shared(config_name, chosen).unread() if is_shipped else settings.compose(config_name, chosen, config_dir)
    unused = set(ready)

    def part(group: str) -> Any:
        unused.discard(group)
        if group in ready:
            return ready[group]
        if not is_shipped or group not in _STATELESS:
            return config.part(group)
        config[group]  # This counts as its use.
        return _shared_part(config_name, chosen, group)

    yield part, settings.pick_device(config.device)
    config.require_used()
    require(not unused, f"given, but not used here: {' '.join(sorted(unused))}")


@lru_cache(maxsize=64)
def _shared(config_name: str, chosen: tuple[str, ...]) -> Config:
    return settings.compose(config_name, chosen)


@lru_cache(maxsize=64)
def _shared_part(config_name: str, chosen: tuple[str, ...], group: str) -> Any:
    """Building one takes as long as segmenting a word."""
    return _shared(config_name, chosen).unread().part(group)


def _collected(results: Iterator[Any], sources: Sources, task: str, progress: bool) -> Any:
    """The one result of a single image, or a list."""
    total = len(sources.images) if isinstance(sources.images, Sequence) else None
    collected = list(track(results, task, total) if progress else results)
    return collected[0] if sources.is_single else collected
