"""The functions that `irseg` exports."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from irseg import settings
from irseg.data.images import ImageLike, as_image, list_images
from irseg.errors import require
from irseg.segmentation.base import Segmenter
from irseg.segmentation.pipeline import Pipeline
from irseg.segmentation.polarity import Polarity
from irseg.segmentation.result import Segmentation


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
    pipeline = _pipeline(segmenter, polarity, min_height, device, overrides)
    results = list(_tracked(pipeline(map(as_image, sources)), sources, "Segmenting", progress))
    return results[0] if is_single else results


def _sources(images: Any) -> tuple[Iterable[ImageLike], bool]:
    """The images one by one, and whether the caller passed just one."""
    if isinstance(images, str | os.PathLike) and Path(images).is_dir():
        return list_images(Path(images)), False
    if isinstance(images, np.ndarray | Tensor):
        return (list(images), False) if images.ndim == 4 else ([images], True)
    is_single = isinstance(images, str | bytes | os.PathLike | Image.Image) or not isinstance(images, Iterable)
    return ([images] if is_single else images), is_single


def _pipeline(
    segmenter: str | Segmenter | None,
    polarity: Polarity | None,
    min_height: int,
    device: str | torch.device | None,
    overrides: Sequence[str],
) -> Pipeline:
    require(not isinstance(overrides, str), "overrides is a list of strings, not one string")
    choices = {"polarity": polarity, "device": device, "segmenter": segmenter}
    if isinstance(segmenter, Segmenter):
        require(polarity is None and not overrides, "polarity and overrides do not apply to a ready-made Segmenter")
        del choices["segmenter"]
    config = settings.compose("segment", [*(f"{k}={v}" for k, v in choices.items() if v is not None), *overrides])
    method = segmenter if isinstance(segmenter, Segmenter) else settings.build(config.segmenter)
    return Pipeline(method, settings.pick_device(config.device), min_height)


def _tracked(results: Iterator[Any], sources: Iterable[ImageLike], task: str, progress: bool) -> Iterable[Any]:
    if not progress:
        return results
    from irseg.console import track

    return track(results, task, len(sources) if isinstance(sources, Sequence) else None)
