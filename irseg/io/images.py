"""Files, PIL images, arrays and tensors, all turned into one form: (3, H, W) float32 RGB in [0, 1]."""

import functools
import math
import os
from pathlib import Path
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from irseg.errors import InputError, notify, require
from irseg.io.pictures import FORMATS, Picture, check_size, picture_of, read_picture
from irseg.io.transparency import flattened

ImageLike: TypeAlias = str | os.PathLike[str] | Image.Image | np.ndarray | Tensor | Picture

_LONGEST_PNG = 1_000_000


class Exposed(NamedTuple):
    """An image divided by its `peak`, the brightest value that it had. Nothing found in it depends on the gain."""

    image: Tensor
    peak: float


def is_image_name(path: Path) -> bool:
    """Whether a name ends as those of a format that we read. Hidden files, such as macOS's `._` ones, do not count."""
    return path.suffix.lower() in _suffixes() and not path.name.startswith(".")


@functools.cache
def _suffixes() -> set[str]:
    return {suffix for suffix, kind in Image.registered_extensions().items() if kind in (*FORMATS, "MPO")}


def list_images(folder: Path) -> list[Path]:
    """The image files directly in a folder, by name."""
    return sorted(path for path in folder.iterdir() if is_image_name(path) and not path.is_dir())


def as_image(source: ImageLike) -> Tensor:
    """Any supported image as (3, H, W) float32 in [0, 1]. A tensor stays on its device.

    Arrays are (H, W) or (H, W, C) and tensors (H, W) or (C, H, W), with C of 1 (grey), 2 (grey and alpha), 3 or 4
    (RGBA). A tensor may also be (H, W, C), where only that can be meant. Integers are 8 or 16 bits, and floats
    lie in [0, 1].
    """
    return flattened(as_layers(source)).expand(3, -1, -1)


def read_image(path: Path) -> Tensor:
    """Decode a file, turned upright as its EXIF tag says."""
    return as_image(path)


def exposed(source: ImageLike) -> Exposed:
    """Any supported image as `as_image` gives it, brightened until its brightest value is 1."""
    image = as_image(source)
    peak = float(image.amax()) or 1.0
    return Exposed(image if peak == 1 else image / peak, peak)


def as_pixels(source: ImageLike) -> np.ndarray:
    """What `exposed` gives, as (H, W, 3) uint8, and without its cost for a photo in that form."""
    source = _first_page(source) if isinstance(source, str | os.PathLike) else source
    pixels = source.pixels if isinstance(source, Picture) else source
    if not (isinstance(pixels, np.ndarray) and pixels.dtype == np.uint8 and pixels.shape[2:] == (3,)):
        return to_bytes(exposed(source).image)
    check_size(*pixels.shape[:2])
    pixels, peak = np.ascontiguousarray(pixels), int(pixels.max()) or 255
    levels = to_bytes((torch.arange(256, dtype=torch.float32, device="cpu") / 255 / (peak / 255))[None, None])
    return pixels if peak == 255 else cv2.LUT(pixels, levels)


def as_picture(source: ImageLike) -> Picture:
    """Any supported image with its own channels, depth and metadata, on the CPU."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, str | os.PathLike):
        return read_picture(Path(source))
    if isinstance(source, Image.Image):
        return picture_of(source)
    samples = _samples(source)
    if samples.dtype not in (torch.bool, torch.uint8, torch.uint16):
        samples = _to_unit_range(samples) if samples.is_floating_point() else samples.to(_integer_type(samples))
    return Picture(samples.permute(1, 2, 0).cpu().numpy())


def as_layers(source: ImageLike) -> Tensor:
    """Any supported image as (C, H, W) float32 in [0, 1], with its own 1 to 4 channels."""
    if not isinstance(source, str | os.PathLike | Image.Image | Picture):
        return _to_unit_range(_samples(source))
    picture = _first_page(source) if isinstance(source, str | os.PathLike) else as_picture(source)
    try:
        return _to_unit_range(_samples(picture.pixels))
    except InputError as error:
        raise error.about(picture.path or "the image") from error


def check_range(low: float, high: float) -> None:
    """Refuse floats with these bounds unless they are an image's."""
    require(math.isfinite(low) and math.isfinite(high), "the image has NaN or infinite pixels")
    # Resampling and highlights overshoot a little; 0..255 or standardised values are a mistake.
    require(low >= -0.25 and high <= 2, f"float pixels must lie in [0, 1], but these span {low:.3g} to {high:.3g}")


def to_bytes(image: Tensor) -> np.ndarray:
    """A (C, H, W) image in [0, 1] as (H, W, C) uint8."""
    return image.clamp(0, 1).mul_(255).round_().to(torch.uint8).permute(1, 2, 0).contiguous().cpu().numpy()


def encode_png(image: Tensor | np.ndarray) -> bytes:
    """An 8-bit PNG of (H, W) booleans or bytes, of (H, W, 3) bytes, or of a (3, H, W) image in [0, 1]."""
    if isinstance(image, Tensor):
        image = to_bytes(image) if image.is_floating_point() else image.cpu().numpy()
    pixels = image * np.uint8(255) if image.dtype == bool else image
    require(max(pixels.shape) <= _LONGEST_PNG, f"a PNG cannot be written with a side over {_LONGEST_PNG} pixels")
    # Pillow would take four times as long, and longer than finding a photo's words.
    return cv2.imencode(".png", pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


def _first_page(path: str | os.PathLike[str]) -> Picture:
    picture = read_picture(Path(path))
    if picture.pages is not None:
        notify(f"{path}: passed over all pages or frames but the first")
    return picture


def _samples(source: object) -> Tensor:
    """An array or a tensor as (C, H, W), in its own type."""
    if not isinstance(source, np.ndarray | Tensor):
        raise InputError(f"an image is a path, a PIL image, an array or a tensor, not {type(source).__name__}")
    shape, is_array = tuple(source.shape), isinstance(source, np.ndarray)
    has_channels_last = len(shape) == 3 and shape[2] <= 4 and (is_array or shape[0] > 4)
    *channels, height, width = (shape[2], *shape[:2]) if has_channels_last else shape if len(shape) > 1 else (0, 0, 0)
    stack = "pass several images as a list, or with four axes"
    require(
        channels in ([], [1], [2], [3], [4]), f"an image has two axes and 1 to 4 channels, not shape {shape}; {stack}"
    )
    require(
        not is_array or has_channels_last or channels in ([], [1]),
        f"an array of shape {shape} could be one image or several grey ones; move its channels last, or {stack}",
    )
    check_size(height, width)
    if isinstance(source, np.ndarray):
        require(source.dtype.kind in "buif", f"an image array holds numbers, not {source.dtype}")
        # A copy, as torch takes no negative strides, read-only memory or foreign byte order.
        source = torch.from_numpy(source.astype(source.dtype.newbyteorder("="), order="C"))
    pixels = source.detach()
    return pixels.permute(2, 0, 1) if has_channels_last else pixels if channels else pixels[None]


def _to_unit_range(pixels: Tensor) -> Tensor:
    image = pixels.float()
    if pixels.is_floating_point():
        low, high = torch.stack(image.aminmax()).tolist()
        check_range(low, high)
        return image.clamp(0, 1)
    return image if pixels.dtype == torch.bool else image.div_(torch.iinfo(_integer_type(pixels)).max)


def _integer_type(pixels: Tensor) -> torch.dtype:
    if pixels.dtype in (torch.uint8, torch.uint16):
        return pixels.dtype
    low, high = torch.stack(pixels.float().aminmax()).tolist()
    require(low >= 0 and high < 2**16, f"integer pixels must fit 8 or 16 bits, but these span {low:.0f} to {high:.0f}")
    return torch.uint8 if high <= 255 else torch.uint16
