"""Files, PIL images, arrays and tensors, all turned into one form: (3, H, W) float32 RGB in [0, 1]."""

import os
import warnings
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
import torch
from PIL import Image, ImageOps, UnidentifiedImageError
from torch import Tensor

from irseg.errors import InputError, require

ImageLike: TypeAlias = str | os.PathLike[str] | Image.Image | np.ndarray | Tensor

MAX_PIXELS = 100_000_000
SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp"})
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
_LONGEST_PNG = 1_000_000
TOO_LARGE = f"over the limit of {MAX_PIXELS // 10**6} megapixels"


def check_size(height: int, width: int) -> None:
    """Refuse an empty image, or one over the limit."""
    require(height * width > 0, "the image has no pixels")
    require(height * width <= MAX_PIXELS, f"{width} × {height} is {TOO_LARGE}")


def list_images(folder: Path) -> list[Path]:
    """The image files directly in a folder, by name. Hidden ones, such as macOS's `._` files, are passed over."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and not path.is_dir()
    )


def as_image(source: ImageLike) -> Tensor:
    """Any supported image as (3, H, W) float32 in [0, 1]. A tensor stays on its device.

    Arrays are (H, W) or (H, W, C) and tensors (H, W) or (C, H, W), with C of 1 (grey), 2 (grey and alpha), 3 or 4
    (RGBA). The other order is taken where only it can be meant. Integers are 8 or 16 bits; floats lie in [0, 1].
    """
    if isinstance(source, str | os.PathLike):
        return read_image(Path(source))
    if isinstance(source, Image.Image):
        check_size(source.height, source.width)
        return _from_pil(ImageOps.exif_transpose(source))
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Tensor):
        return _from_tensor(source.detach(), channels_last=False)
    raise InputError(f"an image is a path, a PIL image, an array or a tensor, not {type(source).__name__}")


def as_pixels(source: ImageLike) -> np.ndarray:
    """Any supported image as (H, W, 3) uint8: what `as_image` gives, without its cost for a photo in that form."""
    if isinstance(source, str | os.PathLike):
        picture = decode(Path(source))
        if picture.mode != "RGB" or picture.has_transparency_data:
            try:
                return to_bytes(_from_pil(picture))
            except InputError as error:
                raise error.about(source) from error
        source = np.asarray(picture)
    if isinstance(source, np.ndarray) and source.dtype == np.uint8 and source.shape[2:] == (3,):
        check_size(*source.shape[:2])
        return np.ascontiguousarray(source)
    return to_bytes(as_image(source))


def to_bytes(image: Tensor) -> np.ndarray:
    """A (C, H, W) image in [0, 1] as (H, W, C) uint8."""
    return image.clamp(0, 1).mul_(255).round_().to(torch.uint8).permute(1, 2, 0).contiguous().cpu().numpy()


def read_image(path: Path) -> Tensor:
    """Decode a file, turned upright as its EXIF tag says."""
    try:
        return _from_pil(decode(path))
    except InputError as error:
        raise error.about(path) from error


def decode(path: Path, upright: bool = True) -> Image.Image:
    """Pillow's image of a file. One over the limit is refused from its header."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            check_size(image.height, image.width)
            image.load()
            return ImageOps.exif_transpose(image) if upright else image.copy()
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: the image is {TOO_LARGE}") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: not a JPEG, PNG, TIFF, BMP or WebP image") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def encode_png(image: Tensor | np.ndarray) -> bytes:
    """An 8-bit PNG of (H, W) booleans or bytes, of (H, W, 3) bytes, or of a (3, H, W) image in [0, 1]."""
    if isinstance(image, Tensor):
        image = to_bytes(image) if image.is_floating_point() else image.cpu().numpy()
    pixels = image * np.uint8(255) if image.dtype == bool else image
    require(max(pixels.shape) <= _LONGEST_PNG, f"a PNG cannot be written with a side over {_LONGEST_PNG} pixels")
    # Pillow would take four times as long, and longer than finding a photo's words.
    return cv2.imencode(".png", pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


def _from_pil(image: Image.Image) -> Tensor:
    # Pillow's conversion to RGB would clip the deep grey modes at 255.
    if not image.mode.startswith(("I", "F")):
        mode = "RGBA" if image.has_transparency_data else "RGB"
        image = image if image.mode == mode else image.convert(mode)
    return _from_array(np.asarray(image))


def _from_array(array: np.ndarray) -> Tensor:
    require(array.dtype.kind in "buif", f"an image array holds numbers, not {array.dtype}")
    if array.ndim == 2:
        check_size(*array.shape)
    elif array.ndim == 3:
        check_size(*sorted(array.shape)[1:])
    # A copy, as torch takes no negative strides, read-only memory or foreign byte order.
    return _from_tensor(torch.from_numpy(array.astype(array.dtype.newbyteorder("="), order="C")), channels_last=True)


def _from_tensor(pixels: Tensor, channels_last: bool) -> Tensor:
    shape = tuple(pixels.shape)
    if pixels.ndim == 2:
        pixels = pixels[None]
    elif pixels.ndim == 3 and shape[2] <= 4 and (channels_last or shape[0] > 4):
        pixels = pixels.permute(2, 0, 1)
    require(pixels.ndim == 3 and 1 <= len(pixels) <= 4, f"an image has two axes and 1 to 4 channels, not shape {shape}")
    check_size(*pixels.shape[1:])
    image = _to_unit_range(pixels)
    if len(image) in (2, 4):
        image = _over_backdrop(image[:-1], image[-1:])
    return image.expand(3, -1, -1)


def _to_unit_range(pixels: Tensor) -> Tensor:
    image = pixels.float()
    if pixels.dtype == torch.bool:
        return image
    if pixels.dtype == torch.uint8:
        return image.div_(255)
    low, high = float(image.amin()), float(image.amax())
    require(bool(np.isfinite([low, high]).all()), "the image has NaN or infinite pixels")
    if pixels.is_floating_point():
        # Resampling and highlights overshoot a little; 0..255 or standardised values are a mistake.
        require(low >= -0.25 and high <= 2, f"float pixels must lie in [0, 1], but these span {low:.3g} to {high:.3g}")
        return image.clamp(0, 1)
    require(low >= 0 and high < 2**16, f"integer pixels must fit 8 or 16 bits, but these span {low:.0f} to {high:.0f}")
    return image.div_(255 if high <= 255 and pixels.dtype != torch.uint16 else 2**16 - 1)


def _over_backdrop(color: Tensor, alpha: Tensor) -> Tensor:
    """Composite over white, or over black when the image is only light ink, which white would swallow."""
    visible = alpha[0] > 0.5 * alpha.amax()
    is_light_ink = visible.sum() < 0.75 * visible.numel() and not (visible & (color.mean(0) < 0.6)).any()
    return torch.lerp(torch.full_like(color, 0.0 if is_light_ink else 1.0), color, alpha)
