"""What the dense network is trained on: real photos from other angles, with rendered signs and real words on them."""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np
import torch
from kornia.filters import motion_blur
from torch import Tensor

from irseg.data.photos import UNREADABLE, LabelledPhoto
from irseg.data.words import WordSet
from irseg.detection.network import COARSEST_STRIDE, HIGHEST_WORD, LOWEST_WORD
from irseg.errors import require
from irseg.imaging.outlines import Ribbon, fill, window_around
from irseg.synthesis.collage import Collage, moved, projected, random_view
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.pages import add_page
from irseg.synthesis.patterns import log_uniform
from irseg.synthesis.photos import PhotoGenerator, add_clutter, photographed
from irseg.synthesis.texts import Texts

from .dense_targets import dense_targets
from .draws import Example
from .real_text import RealPhotos, RealWord, outlined_words

# Real words are brought part of the way to this height, from above or below.
_MIDDLE_HEIGHT = 32
# The share of plain backdrops, and of pages among those.
_PLAIN_SHARE, _PAGES = 0.18, 0.5
# A rendered word is legible if its ink differs from the rest by this many grey levels, and deviations.
_LEAST_CONTRAST, _LEAST_SEPARATION = 12, 1.0


class PhotoExamples:
    """Draws squares of `side` pixels.

    Args:
        photos: the backdrops, whose own words count too. A set that is null is left out.
        words: sets of crops, which are pasted as the rendered signs are.
        drawn_share: the share of backdrops that are drawn, and not photos.
    """

    def __init__(
        self,
        fonts: str | None,
        word_list: str | None,
        side: int,
        drawn_share: float,
        photos: Mapping[str, RealPhotos | None],
        words: Mapping[str, WordSet | None],
    ) -> None:
        require(side > 0 and side % COARSEST_STRIDE == 0, f"side must be a positive multiple of {COARSEST_STRIDE}")
        require(0 <= drawn_share <= 1, f"drawn_share must be from 0 to 1, not {drawn_share}")
        self.generator = PhotoGenerator(FontSet(fonts), Texts(word_list), any_pose=True)
        self.side = side
        self.drawn_share = drawn_share
        self.sources = [source for source in photos.values() if source is not None]
        self.word_sets = [crops for crops in words.values() if crops is not None]
        self._photos: list[list[LabelledPhoto]] = []
        self._words: list[RealWord] = []

    def load(self, left_out: set[str], device: torch.device) -> None:
        """Keep the real data in memory. Crops with a `left_out` text may have been cut from a validation photo."""
        for source in self.sources:
            source.data.whole_photos().require_trainable()
        self._photos = [source.load() for source in self.sources]
        self._words = [word for crops in self.word_sets for word in outlined_words(crops, left_out, device)]

    def draw(self, random: np.random.Generator) -> Example:
        """The pixels, and their `dense_targets`."""
        if random.random() < _PLAIN_SHARE:
            return self._plain(random)
        is_rough, signs = False, random.integers(1, 9)
        if self._photos and random.random() >= self.drawn_share:
            odds = np.cumsum([source.share for source in self.sources])
            number = np.searchsorted(odds, random.random() * odds[-1])
            photos, is_rough = self._photos[number], self.sources[number].is_rough
            collage = Collage(viewed(photos[random.integers(len(photos))], self.side, random))
            signs *= random.random() < 0.75
        else:
            collage = Collage(self.generator.backdrop((self.side, self.side), random))
        real_words = len(collage.polygons)
        if not real_words and random.random() < 0.3:
            add_clutter(collage.pixels, random)
        sizes = [log_uniform(random, *((12, 45) if random.random() < 0.85 else (30, 220))) for _ in range(signs)]
        # The large signs go first, as they need the most room.
        for em in sorted(sizes, reverse=True):
            self.generator.add_sign(collage, em, random)
            if self._words and random.random() < 0.7:
                _paste_word(collage, self._words[random.integers(len(self._words))], random)
        photo = collage.photo()
        photo = _legible(photographed(photo, random) if signs and random.random() < 0.45 else photo, real_words)
        return torch.from_numpy(photo.pixels), *dense_targets(photo, ~collage.pasted & is_rough)

    def _plain(self, random: np.random.Generator) -> Example:
        """Without these, the network is lost where there is no clutter, and takes a page for a texture."""
        collage = Collage(self.generator.plain_backdrop((self.side, self.side), random))
        if random.random() < _PAGES:
            add_page(collage, self.generator.placards.fonts, self.generator.placards.texts, random)
            photo = photographed(collage.photo(), random) if random.random() < 0.4 else collage.photo()
            return torch.from_numpy(photo.pixels), *dense_targets(photo, np.zeros_like(collage.pasted))
        for em in sorted((log_uniform(random, 12, 130) for _ in range(random.integers(1, 7))), reverse=True):
            self.generator.add_print(collage, em, random)
        photo = _legible(collage.photo(), 0)
        return torch.from_numpy(photo.pixels), *dense_targets(photo, np.zeros_like(collage.pasted))


def _legible(photo: LabelledPhoto, first: int) -> LabelledPhoto:
    """Leaves open those words from number `first` on that glare or the camera has wiped out."""
    assert photo.mask is not None
    assert photo.ignored is not None
    texts, lost = list(photo.texts), np.zeros(photo.mask.shape, np.uint8)
    for number, polygon in enumerate(photo.outlines[first:], first):
        rows, columns = window = window_around(polygon, lost.shape)
        inside = np.zeros_like(lost[window])
        if inside.size and (ink := fill(inside, polygon - [columns.start, rows.start]) & photo.mask[window]).any():
            text, ground = (cv2.meanStdDev(photo.pixels[window], mask=part) for part in (ink, inside - ink))
            least = np.maximum(_LEAST_CONTRAST, _LEAST_SEPARATION * (text[1] + ground[1]) / 2)
            if (np.abs(text[0] - ground[0]) < least).all():
                texts[number] = UNREADABLE
                fill(lost, polygon)
    return replace(photo, texts=texts, mask=photo.mask & (lost == 0), ignored=photo.ignored | (lost > 0))


def viewed(photo: LabelledPhoto, side: int, random: np.random.Generator, any_pose: bool = True) -> LabelledPhoto:
    """A square of a photo, mostly with a word in it, at another scale and from another direction."""
    assert photo.mask is not None
    size, scale = photo.mask.shape, np.exp(random.normal(0, 0.25))
    center = random.uniform(0.15, 0.85, 2) * size[::-1]
    if photo.is_readable.any():
        word = Ribbon.of(photo.outlines[random.choice(np.flatnonzero(photo.is_readable))])
        height = max(word.height, 1)
        scale *= (_MIDDLE_HEIGHT / height) ** random.uniform(0, 0.6)
        scale = np.clip(scale, (LOWEST_WORD + 2) / height, HIGHEST_WORD / height).clip(0.15, 3)
        if random.random() < 0.75:
            center = 0.8 * word.middle.mean(0) + 0.2 * center + random.uniform(-0.25, 0.25, 2) * side / scale
        else:
            scale *= log_uniform(random, 0.8, 2.2)
    view = random_view((side, side), random, any_pose, obliqueness=0.5)
    warp = moved(side / 2, side / 2) @ view @ moved(*(side / 2 - scale * center)) @ np.diag([scale, scale, 1])
    between_centers = moved(-0.5, -0.5) @ warp @ moved(0.5, 0.5)
    # Warping alone would alias where it reduces.
    pixels = cv2.GaussianBlur(photo.pixels, (0, 0), 0.33 / scale) if scale < 0.7 else photo.pixels
    border = (random.integers(256, size=3) if random.random() < 0.6 else np.full(3, 255 * random.integers(2))).tolist()
    pixels = cv2.warpPerspective(pixels, between_centers, (side, side), borderValue=border)
    mask, ignored = (
        None if plane is None else cv2.warpPerspective(plane * np.uint8(255), between_centers, (side, side)) > 127
        for plane in (photo.mask, photo.ignored)
    )
    polygons = [projected(polygon, warp) for polygon in photo.outlines]
    # A word beyond the view's horizon would come out mirrored, or huge.
    shown = [
        number
        for number, (old, new) in enumerate(zip(photo.outlines, polygons, strict=True))
        if (old @ warp[2, :2] + warp[2, 2] > 0.2).all() and (new.max(0) > 0).all() and (new.min(0) < side).all()
    ]
    texts = [photo.texts[number] for number in shown]
    return LabelledPhoto.from_polygons(pixels, [polygons[number] for number in shown], texts, mask, ignored)


def _paste_word(collage: Collage, word: RealWord, random: np.random.Generator) -> None:
    """On a plate of its own background colour, or fading into the photo."""
    margin = 2 + int(word.outline.height * random.uniform(0.15, 0.9))
    plate = cv2.copyMakeBorder(word.pixels, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=word.ground)
    size, scale = plate.shape[:2], log_uniform(random, 0.7, 1.7)
    view = np.diag([scale, scale, 1]) @ random_view(size, random, any_pose=True, obliqueness=0.4)
    if (warp := collage.place(size, view, False, random)) is None:
        return
    rows, columns = (np.minimum(np.arange(length), np.arange(length)[::-1]) + 1 for length in size)
    alpha = (np.minimum.outer(rows, columns) / (margin if random.random() < 0.6 else 1)).clip(0, 1).astype(np.float32)
    collage.paste(plate.astype(np.float32) / 255, alpha, None, warp)
    collage.add_word(word.outline.mapped(1, margin), word.text, warp)


def recolored(images: Tensor) -> Tensor:
    """(B, 3, H, W) images in other colours, exposures and noise, and a few shaken, so that no two passes are alike."""

    def per_image(*shape: int) -> Tensor:
        return torch.rand(len(images), *shape, device=images.device)

    def now_and_then(chance: float) -> Tensor:
        return (per_image(1, 1, 1) < chance).to(images.dtype)

    if shaken := len(images) // 8:
        angles = 360 * torch.rand(shaken, device=images.device)
        moving = motion_blur(images[:shaken], 5, angles, torch.zeros_like(angles), "replicate", "bilinear")
        images = torch.cat([moving, images[shaken:]])
    # Rows that sum to 1 keep greys grey.
    mixing = torch.eye(3, device=images.device)[torch.where(per_image(1) < 0.6, per_image(3), 0).argsort(stable=True)]
    mixing = torch.lerp(mixing, (4 * per_image(3, 3)).softmax(2), 1.3 * per_image(1, 1) ** 2 - 0.3)
    images = (mixing @ images.flatten(2)).view(images.shape).clamp(1e-3, 1)
    images = images ** (0.8 * per_image(1, 1, 1) + 0.2 * per_image(3, 1, 1) - 0.5).exp()
    gain = 0.35 ** (now_and_then(0.3) * per_image(1, 1, 1))
    offset, is_inverted = (1 - gain) * per_image(1, 1, 1) ** 2, now_and_then(0.12)
    images = torch.addcmul(offset + gain * is_inverted, images, gain * (1 - 2 * is_inverted))
    return images.addcmul_(torch.randn_like(images), 0.03 * gain * per_image(1, 1, 1) ** 3).clamp_(0, 1)
