"""Rendered signs and photos with all their truth, as torch data sets."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset
from torch.utils.data._utils.collate import default_collate_fn_map

from irseg.data.photos import UNREADABLE, LabelledPhoto
from irseg.errors import require
from irseg.imaging.color import as_floats, channels_first
from irseg.imaging.outlines import Ribbon
from irseg.imaging.resampling import resample
from irseg.io.images import as_pixels, list_images
from irseg.rendering import Scene
from irseg.rendering.renderer import PHYSICAL_RENDERER
from irseg.synthesis.appearance import light, surfaces
from irseg.synthesis.camera import record
from irseg.synthesis.collage import Collage
from irseg.synthesis.font_set import INSTALLED, FontSet
from irseg.synthesis.inscribed import Inscribed
from irseg.synthesis.inscriptions import Inscriptions, pick
from irseg.synthesis.materials import Materials
from irseg.synthesis.patterns import log_uniform
from irseg.synthesis.photos import PhotoGenerator, small_em
from irseg.synthesis.texts import SHIPPED, Texts

Item = TypeVar("Item")

_SIGN_SIDES, _PHOTO_SIDES = (16, 2048), (64, 4096)
_MOST_TRIES = 20
# A word that the photo's edge cuts by more than this share of its height is unreadable.
_MOST_CUT = 0.3


class Sign(TypedDict):
    """
    Attributes:
        image: (3, H, W) in [0, 1].
        mask: (1, H, W) the share of text in each pixel, before the blur.
        polygon: (4, 2) x and y around the text, clockwise from its top left.
        scene: a batch of one. Its colours are the two surfaces' means.
    """

    image: Tensor
    mask: Tensor
    text: str
    polygon: Tensor
    scene: Scene


@dataclass(frozen=True, eq=False)
class Words:
    """A photo's words: their texts, their (K, 2) polygons, and for each the scene of its straightened outline."""

    texts: list[str]
    polygons: list[Tensor]
    scenes: list[Scene]


class Photo(TypedDict):
    """
    Attributes:
        image: (3, H, W) in [0, 1].
        mask: (1, H, W) ones on the strokes, and zeros elsewhere.
    """

    image: Tensor
    mask: Tensor
    words: Words


# In a `DataLoader`'s batch the scenes are one `Scene`, and the words of photos a list.
default_collate_fn_map[Scene] = lambda scenes, **_: scenes[0].map(lambda *parts: torch.cat(parts), *scenes[1:])
default_collate_fn_map[Words] = lambda words, **_: list(words)


class _Rendered(Dataset[Item]):
    """Item i depends only on the arguments and i, whichever worker draws it."""

    renderer = PHYSICAL_RENDERER

    def __init__(self, count: int, seed: int, backgrounds: str | Path | None) -> None:
        require(count >= 1 and seed >= 0, f"count must be positive and seed not negative, not {count} and {seed}")
        self.count, self.seed, self._backgrounds = count, seed, list[Path]()
        if backgrounds is not None:
            folder = Path(backgrounds).expanduser()
            self._backgrounds = list_images(folder) if folder.is_dir() else []
            require(bool(self._backgrounds), f"found no images in {folder}")

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Item:
        return self._draw(np.random.default_rng([self.seed, range(self.count)[index]]))

    def _draw(self, random: np.random.Generator) -> Item:
        raise NotImplementedError

    def _background(self, size: tuple[int, int], random: np.random.Generator) -> np.ndarray:
        """A piece of one of the backgrounds, as (H, W, 3) bytes."""
        pixels = as_pixels(pick(random, self._backgrounds))
        rows, columns = np.maximum(
            1, np.multiply(size, np.divide(pixels.shape[:2], size).min()) * random.uniform(0.5, 1)
        )
        top, left = (random.random(2) * np.subtract(pixels.shape[:2], [rows, columns])).astype(int)
        return resample(pixels[top : top + int(rows), left : left + int(columns)], size)


class RenderedSigns(_Rendered[Sign]):
    """Crops of one line each, with outlines, shadows, textures, glare, blur, noise and JPEG.

    Args:
        size: rows and columns. With None for the columns each crop follows its line, and may show bits of others.
        fonts: a folder; `installed` takes the system's, and None only the twelve built-in ones.
        word_list: a file with one word a line; `shipped` is English, and None gives random strings.
        backgrounds: a folder of photos without any text, to take textures from.

    Attributes:
        renderer: renders the scenes.
    """

    def __init__(
        self,
        count: int,
        size: tuple[int, int | None] = (64, 256),
        seed: int = 0,
        fonts: str | None = INSTALLED,
        word_list: str | None = SHIPPED,
        backgrounds: str | Path | None = None,
    ) -> None:
        super().__init__(count, seed, backgrounds)
        _require_within(size, _SIGN_SIDES)
        self._signs = Inscribed(FontSet(fonts), Inscriptions(word_list), Materials(), *size)

    def _draw(self, random: np.random.Generator) -> Sign:
        layout, text = self._signs.layout(random)
        materials = Materials([self._background((64, 256), random)] if self._backgrounds else [])
        image, scene = light(*surfaces(layout, materials, random), layout.ink, random)
        pixels, sigma, streak = record(image, layout.em, random)
        mask, polygon = (torch.tensor(part, dtype=torch.float32) for part in (layout.coverage[None], layout.outline))
        return Sign(image=_image(pixels), mask=mask, text=text, polygon=polygon, scene=_blurred(scene, sigma, streak))


class RenderedPhotos(_Rendered[Photo]):
    """Whole photos with a few signs at any angle, in perspective or bent, in the scripts that the fonts have.

    The arguments are those of `RenderedSigns`. The `backgrounds` lie behind the signs, in place of drawn clutter.
    """

    def __init__(
        self,
        count: int,
        size: tuple[int, int] = (480, 640),
        seed: int = 0,
        fonts: str | None = INSTALLED,
        word_list: str | None = SHIPPED,
        backgrounds: str | Path | None = None,
    ) -> None:
        super().__init__(count, seed, backgrounds)
        _require_within(size, _PHOTO_SIDES)
        self.size, self._generator = size, PhotoGenerator(FontSet(fonts), Texts(word_list), any_pose=True)

    def _draw(self, random: np.random.Generator) -> Photo:
        if self._backgrounds:
            collage = Collage(LabelledPhoto(self._background(self.size, random), np.zeros((0, 4)), []))
        else:
            collage = Collage(self._generator.backdrop(self.size, random))
        scenes, wanted = list[Scene](), random.integers(2, 7)
        for number in range(_MOST_TRIES):
            if number < wanted or not scenes:
                scenes += self._generator.add_sign(collage, log_uniform(random, 14, 0.3 * min(self.size)), random)
        photo = collage.photo()
        pixels, sigma, streak = record(photo.pixels / np.float32(255), small_em(photo), random)
        words = Words([], [], [])
        for polygon, text, scene in zip(photo.outlines, photo.texts, scenes, strict=True):
            inside, outline = polygon.clip(0, self.size[::-1]), Ribbon.of(polygon)
            if cv2.contourArea(inside.astype(np.float32)) >= 1:
                words.texts.append(text if np.abs(polygon - inside).max() <= _MOST_CUT * outline.height else UNREADABLE)
                words.polygons.append(torch.tensor(polygon, dtype=torch.float32))
                words.scenes.append(_blurred(scene, sigma, streak, outline.angle))
        return Photo(image=_image(pixels), mask=torch.from_numpy(collage.mask)[None].float(), words=words)


def _require_within(size: tuple[Any, ...], sides: tuple[int, int]) -> None:
    is_within = len(size) == 2 and all(side is None or sides[0] <= side <= sides[1] for side in size)
    require(is_within, f"the height and the width must be from {sides[0]} to {sides[1]}, not {size}")


def _image(pixels: np.ndarray) -> Tensor:
    return as_floats(channels_first(pixels)).contiguous()


def _blurred(scene: Scene, sigma: float, streak: list[float], angle: float = 0.0) -> Scene:
    """With the camera's blur too, as it is seen in a frame that is turned by `angle`."""
    turned = np.array(streak) @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    return replace(scene, sigma=(scene.sigma**2 + sigma**2).sqrt(), streak=scene.sigma.new_tensor(turned[None]))
