"""True masks, in whichever convention a set stores them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import cv2
import numpy as np

from irseg.errors import InputError, require
from irseg.io.pictures import decode

Background: TypeAlias = Literal["auto", "black", "white"]

_SAMPLED = 24
_TEXTSEG_TEXT, _TEXTSEG_EFFECT, _IGNORED = 100, 200, 255
_PASCAL_VOID = 224, 224, 192
_JPEG_NOISE = 32
_SQUARE = np.ones((3, 3), np.uint8)
_ADVICE = "set data.mask_background to black or white"


class MaskFiles:
    """Reads the masks of one set. What a single mask cannot tell, such as an empty one, is decided from a sample.

    Args:
        background: the colour of what is not text, or `auto` for the one that fills most of the masks and their edges.
    """

    def __init__(self, paths: Sequence[Path], background: Background = "auto") -> None:
        require(background in ("auto", "black", "white"), f"mask_background is auto, black or white, not {background}")
        self.paths = paths
        self._is_guessed = background == "auto"
        self._has_classes = False
        shares = []
        for path in paths[:: -(-len(paths) // _SAMPLED)]:
            values = _read(path)
            self._has_classes |= _text_class(values) is not None
            is_light = values.min(2) > max(_noise(path), int(values.max()) // 2)
            shares.append((is_light.mean(), _edge(is_light).mean()))
        in_area, on_edges = np.mean(shares, 0) > 0.5
        if self._is_guessed and in_area != on_edges:
            raise InputError(f"{paths[0].parent}: cannot tell whether the masks' text is light or dark; {_ADVICE}")
        self._is_on_white = bool(in_area) if self._is_guessed else background == "white"

    def read(self, index: int, size: Sequence[int]) -> tuple[np.ndarray, np.ndarray | None]:
        """(H, W) booleans of the text, and of the ignored pixels if there are any, for an image of `size`."""
        path = self.paths[index]
        values = _read(path)
        require_size(path, values, size)
        text_class = _text_class(values)
        if text_class or (self._has_classes and _has_only(values, 0, _TEXTSEG_EFFECT, _IGNORED)):
            return from_classes(values[..., 0], text_class or _TEXTSEG_TEXT)
        is_void = np.zeros(values.shape[:2], bool)
        if self._is_on_white:
            values = max(int(values.max()), 1 if values.shape[2] == 1 else 255) - values
        elif values.shape[2] == 3:
            is_void = (values == _PASCAL_VOID).all(2)
        ink = np.where(is_void, 0, values.max(2)).astype(np.float32)
        mask = _from_grey(path, ink) if values.shape[2] == 1 else _from_colors(path, ink)
        if self._is_guessed and _edge(mask).mean() > 0.9 and mask.mean() > 0.5:
            color = "white" if self._is_on_white else "black"
            raise InputError(
                f"{path}: its background is not {color}, as this set's is taken to be; save all masks in one way or, "
                f"if text does fill this one, {_ADVICE}"
            )
        return mask, is_void if is_void.any() else None


def require_size(path: Path, mask: np.ndarray, size: Sequence[int], kind: str = "mask") -> None:
    """Refuse a mask that is not (H, W) = `size`."""
    sizes = f"{mask.shape[1]} × {mask.shape[0]}, not {size[1]} × {size[0]}"
    require(mask.shape[:2] == tuple(size), f"{path}: the {kind}'s size differs from its image's: {sizes}")


def from_classes(classes: np.ndarray, text: int = _TEXTSEG_TEXT) -> tuple[np.ndarray, np.ndarray | None]:
    """The text, and the ignored pixels if any, of a map with 255 for "ignore". Other classes are background."""
    ignored = classes == _IGNORED
    return classes == text, ignored if ignored.any() else None


def _read(path: Path) -> np.ndarray:
    """(H, W, 1) for a grey mask or a cut-out's opacity, and (H, W, 3) for a coloured one."""
    picture = decode(path)
    if picture.has_transparency_data and (alpha := np.asarray(picture.convert("RGBA"))[..., 3:]).min() == 0:
        return alpha
    if picture.mode.startswith(("I", "F", "L")) and picture.mode != "LA":
        return np.asarray(picture)[..., None]
    if picture.mode == "1":
        return np.asarray(picture.convert("L"))[..., None]
    colors = np.asarray(picture.convert("RGB"))
    return colors[..., :1] if (colors == colors[..., :1]).all() else colors


def _noise(path: Path) -> int:
    return _JPEG_NOISE if path.suffix.lower().startswith(".j") else 0


def _edge(mask: np.ndarray) -> np.ndarray:
    return np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])


def _has_only(values: np.ndarray, *levels: int) -> bool:
    return values.shape[2] == 1 and sum(np.count_nonzero(values == level) for level in levels) == values.size


def _text_class(values: np.ndarray) -> int | None:
    """The text's value, if the mask is a map of classes in which 255 cannot be the text."""
    if (values == _TEXTSEG_TEXT).any() and _has_only(values, 0, _TEXTSEG_TEXT, _TEXTSEG_EFFECT, _IGNORED):
        return _TEXTSEG_TEXT if (values == 0).any() else None
    return 1 if all((values == level).any() for level in (0, 1, _IGNORED)) and _has_only(values, 0, 1, 255) else None


def _from_grey(path: Path, ink: np.ndarray) -> np.ndarray:
    """Text is above half of the strongest ink. Greys may soften its outline, but areas of them mean something else."""
    top = ink.max()
    mask = ink > max(top / 2, _noise(path))
    is_between = (ink > max(top / 8, _noise(path))) & (ink < 0.85 * top)
    if is_between.any():
        is_flat = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, _SQUARE) <= top / 32
        require(
            len(np.unique(ink)) > 3 and (is_between & is_flat).sum() < 0.02 * mask.sum(),
            f"{path}: cannot tell which of the mask's grey levels are text; use 0 and 255, or 100 for text and 255 for "
            "ignored pixels, in a PNG",
        )
    return mask


def _from_colors(path: Path, ink: np.ndarray) -> np.ndarray:
    """Text is every colour but the background's, up to the middle of its outline where that is soft."""
    mask = ink > _noise(path)
    is_faint = mask & (2 * ink <= cv2.dilate(ink, _SQUARE))
    outline = mask & (cv2.erode(mask.view(np.uint8), _SQUARE) == 0)
    return mask & ~is_faint if (is_faint & outline).sum() > 0.2 * outline.sum() else mask
