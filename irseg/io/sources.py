"""The images that a caller passed: one, a list, a stack or a folder. A bad one is named by its place."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from irseg.errors import InputError
from irseg.io.images import Exposed, ImageLike, check_range, exposed
from irseg.io.own_files import input_images
from irseg.io.pictures import MAX_PIXELS, check_size
from irseg.streams import windows

Loaded = TypeVar("Loaded")


class Sources:
    """Whatever `irseg.segment` and the like take as their images.

    Attributes:
        is_single: whether the caller passed just one image, and so expects just one result.
    """

    def __init__(self, images: Any, recursive: bool = False) -> None:
        if isinstance(images, str | os.PathLike) and Path(images).is_dir():
            images = input_images(Path(images), recursive)
        elif isinstance(images, np.ndarray | Tensor) and images.ndim == 4:
            images = list(images)
        one = str, bytes, os.PathLike, Image.Image, np.ndarray, Tensor
        self.is_single = isinstance(images, one) or not isinstance(images, Iterable)
        self.images: Iterable[ImageLike] = [images] if self.is_single else images

    @contextlib.contextmanager
    def naming(self, number: int, path: object = None) -> Iterator[None]:
        """Say which image an `InputError` is about: by its place in the list, from 0, and by its path if it has one."""
        try:
            yield
        except InputError as error:
            named = error.about(path) if isinstance(path, str | os.PathLike) else error
            raise (named if self.is_single else named.about(f"image {number}")) from error

    def load(self, load: Callable[[ImageLike], Loaded]) -> Iterator[Loaded]:
        """What `load` makes of each image."""
        for number, source in enumerate(self.images):
            with self.naming(number, source):
                loaded = load(source)
            yield loaded

    def exposed(self, check: Callable[[tuple[int, ...]], object]) -> Iterator[Exposed]:
        """What `exposed` makes of each image, whose size `check` may refuse. A GPU is waited for once for many."""
        for window in windows(enumerate(self.images), _pixels_held):
            ready: dict[int, Any] = {number: source for number, source in window if _is_ready(source)}
            bounds = dict(zip(ready, _bounds(list(ready.values())), strict=True))
            for number, source in window:
                with self.naming(number, source):
                    word = _exposed(ready[number], *bounds[number]) if number in ready else exposed(source)
                    check(word.image.shape[1:])
                yield word


def _pixels_held(item: tuple[int, Any]) -> int:
    """Any other source ends its window, so that it is loaded before the next is asked for."""
    return item[1].numel() // 3 if _is_ready(item[1]) else MAX_PIXELS


def _is_ready(source: object) -> bool:
    """Whether it is an RGB tensor on a GPU that needs nothing but scaling."""
    if not isinstance(source, Tensor) or source.is_cpu or source.ndim != 3:
        return False
    return len(source) == 3 and source.numel() > 0 and (source.is_floating_point() or source.dtype == torch.uint8)


def _bounds(images: list[Tensor]) -> list[list[float]]:
    values = [value.to(images[0].device) for image in images for value in image.detach().aminmax()]
    return torch.stack(values).view(-1, 2).tolist() if values else []


def _exposed(image: Tensor, low: float, high: float) -> Exposed:
    check_size(*image.shape[1:])
    if image.dtype == torch.uint8:
        return Exposed(image.float().div_(high or 255), high / 255 or 1.0)
    check_range(low, high)
    image, peak = image.detach().float(), high if 0 < high < 1 else 1.0
    image = image.clamp(0, 1) if low < 0 or high > 1 else image
    return Exposed(image if peak == 1 else image / peak, peak)
