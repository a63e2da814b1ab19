"""What the eraser is trained on: squares with rendered text, and the same without."""

from collections.abc import Mapping

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate

from irseg.data.patches import textless_crops
from irseg.data.photos import PhotoSet
from irseg.data.words import WordSet
from irseg.editing.eraser_network import HIGHEST_TEXT, STRIDE
from irseg.errors import require
from irseg.imaging.outlines import Ribbon, fill
from irseg.imaging.resampling import resample
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.inscriptions import pick
from irseg.synthesis.materials import Materials
from irseg.synthesis.pairs import Pairs
from irseg.synthesis.photos import PhotoGenerator
from irseg.synthesis.texts import Texts

from .draws import Example

_PIECES_OF_A_PHOTO = 14
_DRAWN_SHARE = 0.15


class PairExamples:
    """Draws squares of `side` pixels.

    Args:
        backgrounds: photos whose textless parts are written on. A set that is null is left out.
    """

    def __init__(
        self, fonts: str | None, word_list: str | None, side: int, backgrounds: Mapping[str, WordSet | PhotoSet | None]
    ) -> None:
        require(side > 0 and side % STRIDE == 0, f"side must be a positive multiple of {STRIDE}")
        lettering = FontSet(fonts), Texts(word_list)
        self.pairs = Pairs(*lettering, (11, 1.4 * HIGHEST_TEXT), plate_share=0.4, camera_share=0.45, may_jut=True)
        self.drawn, self.side = PhotoGenerator(*lettering), side
        self.backgrounds = [data.whole_photos() for data in backgrounds.values() if data is not None]
        self._pieces: list[np.ndarray] = []

    def load(self, random: np.random.Generator) -> None:
        """Keep pieces of the photos in memory, each half as large again as a square."""
        shape, size = ((0.7 * self.side, 3.5 * self.side), (1, 1)), (3 * self.side // 2,) * 2
        for photos in self.backgrounds:
            photos.require_trainable()
            self._pieces += (resample(crop, size) for crop in textless_crops(photos, _PIECES_OF_A_PHOTO, random, shape))
        self.pairs.materials = Materials(self._pieces)

    def draw(self, random: np.random.Generator) -> Example:
        """(8, side, side) bytes: the colours with text and without, its strokes, and the insides of its outlines."""
        if self._pieces and random.random() > _DRAWN_SHARE:
            piece, side = pick(random, self._pieces), int(self.side * random.uniform(0.9, 1.5))
            top, left = random.integers(len(piece) - side + 1, size=2)
            background = resample(piece[top : top + side, left : left + side], (self.side, self.side))
            background = np.ascontiguousarray(np.rot90(background, int(random.integers(4)) * (random.random() < 0.4)))
        else:
            background = self.drawn.backdrop((self.side, self.side), random).pixels
        pair = self.pairs.draw(background, random)
        assert pair.mask is not None
        assert pair.erased is not None
        words = np.zeros(pair.mask.shape, np.uint8)
        for outline in map(Ribbon.of, pair.outlines):
            margins = (outline.height * random.normal(0.04, 0.08, 2)).clip(-0.2 * min(outline.height, outline.length))
            fill(words, outline.grown(*margins).polygon, 255)
        planes = cv2.merge([pair.pixels, pair.erased, pair.mask * np.uint8(255), words])
        return (torch.from_numpy(planes).permute(2, 0, 1).contiguous(),)


def varied(planes: Tensor) -> list[Tensor]:
    """A batch's images, their twins, strokes and words, in other colours and with a segmenter's mistakes."""

    def per_image(*shape: int) -> Tensor:
        return torch.rand(len(planes), *(shape or (1, 1, 1)), device=planes.device)

    def noise(cells: int) -> Tensor:
        return interpolate(per_image(1, cells, cells), planes.shape[2:], mode="bilinear")

    planes = torch.where(per_image() < 0.3, planes.flip(3), planes) / 255
    colors = planes[:, :6].unflatten(1, (2, 3))
    colors = colors.take_along_dim(per_image(1, 3, 1, 1).argsort(2), 2).flatten(1, 2)
    colors = torch.where(per_image() < 0.1, 1 - colors, colors)
    strokes = avg_pool2d(planes[:, 6:7], 3, 1, 1) + 0.5 * planes[:, 6:7] + 0.5 * per_image() * (noise(24) - 0.5)
    is_kept = (noise(12) > 0.7 * per_image() ** 4) & (
        (is_seen := noise(4) > 0.55 * per_image() ** 3) | (per_image() < 0.3)
    )
    words = planes[:, 7:] * (is_seen | (per_image() < 0.7))
    return [*colors.split(3, 1), ((strokes > 0.3 + 0.75 * per_image()) & is_kept).float(), words]
