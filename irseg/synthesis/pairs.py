"""Photos with rendered text, each with its twin that has none: the truth for erasing."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np

from irseg.data.patches import VIEW, textless_crops
from irseg.data.photos import LabelledPhoto, PhotoSet
from irseg.data.words import WordSet
from irseg.errors import require
from irseg.rendering.blur import blurred
from irseg.synthesis.appearance import lettered, light, on_band, surfaces
from irseg.synthesis.camera import degrade
from irseg.synthesis.collage import Collage, moved, random_view
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.layout import Layout
from irseg.synthesis.materials import Materials, contrasting_color, paint
from irseg.synthesis.patterns import log_uniform
from irseg.synthesis.photos import PhotoGenerator, small_em
from irseg.synthesis.placards import Placard, Placards
from irseg.synthesis.texts import Texts

_TRIES = 4
_EMS, _DRAWN_SIZE = (18, 90), (240, 320)
# Of the plates, those that hug their letters. Of all signs, those whose letters stand far out, by up to this factor.
_BAND_SHARE, _DEEP_SHARE, _DEEPEST = 0.2, 0.25, 2.2


class Pairs:
    """Writes on photos.

    Args:
        ems: the range of the font sizes, in pixels.
        plate_share: of the signs that bring a lit surface of their own, which stays in the twin.
        camera_share: of the pairs that go through a poor camera afterwards.
        may_jut: whether the photo's edge may cut words.
    """

    def __init__(
        self,
        fonts: FontSet,
        texts: Texts,
        ems: tuple[float, float],
        plate_share: float = 0.0,
        camera_share: float = 0.0,
        may_jut: bool = False,
    ) -> None:
        self.placards, self.materials = Placards(fonts, texts), Materials()
        self.ems, self.plate_share, self.camera_share, self.may_jut = ems, plate_share, camera_share, may_jut

    def draw(self, background: np.ndarray, random: np.random.Generator) -> LabelledPhoto:
        """Up to four signs on an (H, W, 3) uint8 photo. The result's `erased` is its twin."""
        collage = Collage(LabelledPhoto(background, np.zeros((0, 4)), []))
        twins = np.stack([background.astype(np.float32) / 255] * 2)
        for em in sorted((log_uniform(random, *self.ems) for _ in range(_TRIES)), reverse=True):
            longest = max(background.shape) * random.uniform(0.5, 1.6 if self.may_jut else 0.9)
            placard = self.placards.draw(random, em, longest, any_pose=True)
            size = placard.coverage.shape
            if (warp := collage.place(size, random_view(size, random, True), self.may_jut, random)) is not None:
                self._write(placard, warp, collage, twins, random)
            if collage.mask.mean() > 0.06:
                break
        photo = collage.photo()
        if random.random() < self.camera_share:
            seed = random.integers(2**63)
            pixels, erased = (degrade(twin, small_em(photo), np.random.default_rng(seed)) for twin in twins)
        else:
            pixels, erased = (255 * twins.clip(0, 1) + 0.5).astype(np.uint8)
        return replace(photo, pixels=pixels, erased=erased)

    def _write(
        self, placard: Placard, warp: np.ndarray, collage: Collage, twins: np.ndarray, random: np.random.Generator
    ) -> None:
        flat, (rows, columns) = placard.layout, collage.window(placard.coverage.shape, warp)
        written, erased = twins[:, rows, columns]
        to_window = moved(-columns.start - 0.5, -rows.start - 0.5) @ warp @ moved(0.5, 0.5)

        def seen(plane: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
            return cv2.warpPerspective(plane, to_window, written.shape[1::-1], flags=method)

        layout = replace(flat, ink=seen(placard.coverage), letters=seen(flat.letters, cv2.INTER_NEAREST))
        inside, lit = seen(np.ones_like(flat.ink)), np.asarray
        behind = erased.copy()
        if has_plate := random.random() < self.plate_share:
            behind, lit = self._plate(layout, random)
        mean, deviation = (value[:, 0].astype(np.float32) for value in cv2.meanStdDev(behind))
        if has_plate and random.random() < _BAND_SHARE:
            behind = on_band(behind, layout, self.materials, random)
        text = contrasting_color(mean.clip(0, 1), random, min(0.3, 0.13 + deviation.mean()))
        # Symbols and rules are no text, so they stay.
        behind = paint(behind, text, seen(flat.ink - placard.coverage))
        depth = random.uniform(1, _DEEPEST) if random.random() < _DEEP_SHARE else 1.0
        layers = lettered(layout, behind, mean, text, self.materials, random, depth)
        bare, change = lit(behind), lit(paint(*layers, layout.ink))
        blur = 0.35 + min(flat.em, 60) * log_uniform(random, 0.008, 0.05) * (random.random() < 0.5)
        change = blurred(change - bare, blur)
        if random.random() < 0.25:
            # The halos of a camera's sharpening.
            change += np.float32(random.uniform(0.2, 1)) * (change - blurred(change, random.uniform(0.8, 2)))
        surface = (paint(erased, bare, inside) if has_plate else bare) - erased
        written += surface + change * inside[..., None]
        erased += surface
        collage.mask[rows, columns] |= layout.ink > 0.45
        for outline, word in zip(placard.outlines, placard.texts, strict=True):
            collage.add_word(outline, word, warp)

    def _plate(self, layout: Layout, random: np.random.Generator) -> tuple[np.ndarray, Callable[..., np.ndarray]]:
        """A surface, and what lights it in the same way with and without letters."""
        blank, seed = replace(layout, ink=0 * layout.ink), random.integers(2**63)
        surface = surfaces(blank, self.materials, random)[0]
        return surface, lambda colors: light(colors, colors, blank.ink, np.random.default_rng(seed))[0]


class RenderedPairs(PhotoSet):
    """A seeded pair for each photo of a set that has a large piece without text, written straight onto that piece.

    Args:
        photos: a set that has a box around all its text. None takes `count` drawn backdrops.
        fonts, word_list: None takes the built-in fonts, and random strings.
    """

    has_masks = True

    def __init__(
        self, photos: WordSet | PhotoSet | None, count: int, fonts: str | None, word_list: str | None, seed: int
    ) -> None:
        require(count > 0, f"count must be positive, not {count}")
        lettering, random = (FontSet(fonts), Texts(word_list)), np.random.default_rng(seed)
        self._pairs, self._seed, self.name = Pairs(*lettering, _EMS), seed, "pairs"
        if photos is None:
            self._pieces = [PhotoGenerator(*lettering).backdrop(_DRAWN_SIZE, random).pixels for _ in range(count)]
            return
        whole, self.name = photos.whole_photos(), f"pairs-on-{photos.name}"
        require(whole.has_boxes and whole.is_complete, f"{photos.name} does not have a box around all its text")
        self._pieces = [*islice(textless_crops(whole, 1, random, VIEW), count)]
        require(bool(self._pieces), f"no photo of {photos.name} has a large piece without text")

    def __len__(self) -> int:
        return len(self._pieces)

    def __getitem__(self, index: int) -> LabelledPhoto:
        return self._pairs.draw(self._pieces[index], np.random.default_rng([self._seed, index]))
