"""Seeded words from the renderer, with their true masks and scenes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import interpolate, pad

from irseg.data.photos import PhotoSet
from irseg.data.words import Word, WordSet
from irseg.errors import require
from irseg.rendering import Renderer, Scene
from irseg.synthesis.fonts import built_in_fonts, face_for, rasterize, set_text

_VOCABULARY = """
    airport arcade avenue bakery bank books bridge cafe castle cinema city closed college danger dental east entrance
    exit ferry fresh garage garden grill harbour hotel jazz kiosk library light market metro motel museum north office
    open park pharmacy pizza plaza police private pull push quay river road sale school shop south square station stop
    street studio taxi theatre tickets tower travel valley welcome west yard zone 2013 365 1984 708
""".split()  # noqa: SIM905
_MIN_CONTRAST = 0.25
_SAMPLES = 4


@dataclass(frozen=True, eq=False)
class WordPair:
    """A word image and a text to put in its place. A synthetic one has the `truth`, and the `font` of both texts."""

    image: Tensor
    text: str
    new_text: str
    truth: Tensor | None = None
    font: Path | None = None


class SyntheticWords(WordSet):
    """Words that follow the paper's model exactly, but for noise, clipping and 8-bit rounding.

    Word i depends only on `seed` and i. Each range is [low, high], and is drawn from uniformly.

    Args:
        count: how many words.
        height: rows of each image.
        sigma: the blur, in pixels.
        highlight: the brightness that the specular term adds straight below the light.
        noise: the standard deviation of the Gaussian noise.
    """

    name = "synthetic"

    def __init__(
        self,
        count: int = 256,
        height: int = 64,
        sigma: Sequence[float] = (0, 5),
        highlight: Sequence[float] = (0, 0.8),
        noise: float = 0.01,
        seed: int = 0,
    ) -> None:
        require(count >= 1 and 8 <= height <= 4096, "synthetic words need a positive count and a height of 8 to 4096")
        require(noise >= 0 and seed >= 0, "noise and seed cannot be negative")
        for name, span in (("sigma", sigma), ("highlight", highlight)):
            require(len(span) == 2 and 0 <= span[0] <= span[1], f"{name} must be [low, high], from 0 up, not {span}")
        self.count = count
        self.height = height
        self.sigma = sigma
        self.highlight = highlight
        self.noise = noise
        self.seed = seed
        self.fonts = built_in_fonts()

    @property
    def texts(self) -> list[str]:
        return [self._text(self._generator(index)) for index in range(self.count)]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Word:
        index = range(self.count)[index]
        random = self._generator(index)
        text = self._text(random)
        mask = self._mask(text, random)
        scene = self._scene(mask.shape, random)
        return Word(self._photograph(mask, scene, random), text, mask, scene)

    def pair(self, index: int, new_text: str) -> WordPair:
        """Word i's text and another in one font and scene, centred on one baseline. The scene is not that of word i."""
        random = np.random.default_rng([self.seed, range(self.count)[index], 2])
        texts, font = (self._text(self._generator(index)), new_text), self.fonts[random.integers(len(self.fonts))]
        rows = _SAMPLES * self.height
        em = round(rows * random.uniform(0.6, 0.8))
        faces = {text: face_for(text, font, em) for text in texts}
        longest = max(face.getlength(text) for text, face in faces.items())
        columns = _SAMPLES * math.ceil((longest + rows * random.uniform(0.3, 0.6)) / _SAMPLES)
        scene, images = self._scene((self.height, columns // _SAMPLES), random), []
        for text in texts:
            line, page = rasterize(text, faces[text], baseline=0.72 * rows), Image.new("L", (columns, rows))
            page.paste(Image.fromarray(line.ink), (math.ceil((columns - line.ink.shape[1]) / 2), line.top))
            labels = torch.tensor(np.asarray(page.reduce(_SAMPLES)), dtype=torch.float32) / 255
            images.append(self._photograph(labels, scene, random))
        return WordPair(images[0], *texts, images[1], font)

    def _photograph(self, labels: Tensor, scene: Scene, random: np.random.Generator) -> Tensor:
        image = Renderer()(labels[None, None], scene)[0]
        image = image + self.noise * torch.from_numpy(random.standard_normal(tuple(image.shape), dtype=np.float32))
        return (image.clamp(0, 1) * 255).round() / 255

    def whole_photos(self) -> PhotoSet:
        from irseg.synthesis.photos import SyntheticPhotos  # It loads the font tools, which the words do not need.

        return SyntheticPhotos(self.count, self.seed)

    def _generator(self, index: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, index])

    @staticmethod
    def _text(random: np.random.Generator) -> str:
        word = _VOCABULARY[random.integers(len(_VOCABULARY))]
        return (word.upper(), word.capitalize(), word)[random.integers(3)]

    def _mask(self, text: str, random: np.random.Generator) -> Tensor:
        ink = set_text(text, self.fonts[random.integers(len(self.fonts))], 2 * self.height)
        left, right, top, bottom = (round(share * self.height) for share in random.uniform(0.06, 0.18, 4))
        rows = self.height - top - bottom
        size = rows, max(1, round(ink.shape[1] * rows / ink.shape[0]))
        return pad(interpolate(ink[None, None], size, mode="area")[0, 0], (left, right, top, bottom)) > 0.5

    def _scene(self, size: tuple[int, ...], random: np.random.Generator) -> Scene:
        height, width = size
        diffuse = random.uniform(0.05, 0.85, (2, 3))
        while abs(diffuse[0].mean() - diffuse[1].mean()) < _MIN_CONTRAST:
            diffuse = random.uniform(0.05, 0.85, (2, 3))
        gloss = np.array([[1.0], [random.uniform(0.6, 1)]])
        specular = random.uniform(self.highlight[0], self.highlight[1]) * gloss * np.ones(3)
        light = [random.uniform(0.1, 0.9) * width, random.uniform(0, 1) * height, random.uniform(0.6, 1.5) * width]
        shininess = np.exp(random.uniform(math.log(10), math.log(80), 2))
        values = light, np.stack([diffuse, specular], 1), shininess, random.uniform(self.sigma[0], self.sigma[1])
        return Scene(*(torch.tensor(value, dtype=torch.float32)[None] for value in values))
