"""The functions that `irseg` exports."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from irseg import settings
from irseg.console import track
from irseg.data.images import ImageLike, as_image, list_images
from irseg.errors import require
from irseg.recognition.base import READING_HEIGHT, Reader, Reading
from irseg.recognition.lexicon import Lexicon
from irseg.recognition.pipeline import read_images
from irseg.segmentation.base import Segmenter
from irseg.segmentation.pipeline import Pipeline
from irseg.segmentation.polarity import Polarity
from irseg.segmentation.result import Segmentation

LexiconLike = str | os.PathLike[str] | Iterable[str] | Lexicon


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
    polarity: Polarity | None = None,
    min_height: int = 0,
    device: str | torch.device | None = None,
    overrides: Sequence[str] = (),
    progress: bool = False,
) -> Segmentation | list[Segmentation]:
    """Find the text mask, light, materials and blur of word images.

    Args:
        images: a path, PIL image, array or tensor gives one result. A list or other iterable of them, a folder, or a
            stack with four axes gives a list.
        segmenter: the name of a config in `configs/segmenter`, or a `Segmenter`.
        polarity: "dark" or "light" says what colour the text is; by default that is decided for each image.
        min_height: enlarge masks to at least this many rows.
        device: "auto" (the default), "cpu" or "cuda".
        overrides: Hydra overrides, such as `["segmenter.shading.specular=false"]`.
        progress: show a progress bar on standard error.

    Raises:
        InputError: for a bad image or setting.

    >>> page = torch.ones(20, 40)
    >>> page[5:15, 10:14] = 0
    >>> int(segment(page, "otsu").mask.sum())
    40
    """
    sources, is_single = _sources(images)
    parts, where = _build("segment", {"segmenter": segmenter}, polarity, device, overrides)
    pipeline = Pipeline(parts["segmenter"], where, min_height)
    results = list(_tracked(pipeline(map(as_image, sources)), sources, "Segmenting", progress))
    return results[0] if is_single else results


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
    progress: bool = False,
) -> Reading | list[Reading]:
    """Segment word images and read their masks. The other arguments are those of `segment`.

    Args:
        lexicon: a file's path, some words, or a `Lexicon`. The answer is then one of its words, spelled as it is there.
        reader: "ctc" (the default), "crf", "tesseract", or a `Reader`.

    >>> read(torch.ones(20, 40), ["exit"])
    Reading(text='', confidence=0.0)
    """
    sources, is_single = _sources(images)
    if lexicon is not None and not isinstance(lexicon, Lexicon):
        lexicon = Lexicon.from_file(lexicon) if isinstance(lexicon, str | os.PathLike) else Lexicon(lexicon)
    parts, where = _build("read", {"segmenter": segmenter, "reader": reader}, polarity, device, overrides)
    pipeline = Pipeline(parts["segmenter"], where, READING_HEIGHT)
    readings = read_images(map(as_image, sources), pipeline, parts["reader"].to(where), lexicon)
    results = list(_tracked(readings, sources, "Reading", progress))
    return results[0] if is_single else results


def _sources(images: Any) -> tuple[Iterable[ImageLike], bool]:
    """The images one by one, and whether the caller passed just one."""
    if isinstance(images, str | os.PathLike) and Path(images).is_dir():
        return list_images(Path(images)), False
    if isinstance(images, np.ndarray | Tensor):
        return (list(images), False) if images.ndim == 4 else ([images], True)
    is_single = isinstance(images, str | bytes | os.PathLike | Image.Image) or not isinstance(images, Iterable)
    return ([images] if is_single else images), is_single


def _build(
    config_name: str,
    parts: Mapping[str, Any],
    polarity: Polarity | None,
    device: str | torch.device | None,
    overrides: Sequence[str],
) -> tuple[dict[str, Any], torch.device]:
    """The object for each config group in `parts`, where a string or None stands for a config, and the device."""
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
    config = settings.compose(config_name, chosen)
    built = {group: ready[group] if group in ready else settings.build(config[group]) for group in parts}
    return built, settings.pick_device(config.device)


def _tracked(results: Iterator[Any], sources: Iterable[ImageLike], task: str, progress: bool) -> Iterable[Any]:
    total = len(sources) if isinstance(sources, Sequence) else None
    return track(results, task, total) if progress else results
