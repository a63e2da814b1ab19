"""Whole synthetic photographs: signs with several words, among clutter or over a real photograph."""

from dataclasses import replace

import cv2
import numpy as np

from irseg.data.photos import LabelledPhoto, PhotoSet
from irseg.errors import require
from irseg.imaging.outlines import Ribbon
from irseg.rendering import Scene
from irseg.synthesis.appearance import light, scene_of, surfaces
from irseg.synthesis.camera import degrade
from irseg.synthesis.collage import Collage, random_view
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.materials import Materials, contrasting_color, paint, random_color, spread
from irseg.synthesis.patterns import log_uniform, thickened
from irseg.synthesis.placards import Placard, Placards
from irseg.synthesis.texts import Texts

SIZE = 480, 640
_LUMA = np.array([0.299, 0.587, 0.114])


class PhotoGenerator:
    """Draws photographs of signs.

    Args:
        any_pose: also words at any angle, bent, stacked, or cut by the photo's edge. Otherwise they are about level.
    """

    def __init__(self, fonts: FontSet, texts: Texts, any_pose: bool = False) -> None:
        self.placards = Placards(fonts, texts)
        self.any_pose = any_pose
        self.materials = Materials()

    def draw(self, random: np.random.Generator, backdrop: LabelledPhoto | None = None) -> LabelledPhoto:
        """Up to four signs over a backdrop, by default one of 640 × 480 that is drawn too, through a poor camera."""
        collage = Collage(self.backdrop(SIZE, random) if backdrop is None else backdrop)
        for _ in range(random.integers(1, 5)):
            self.add_sign(collage, log_uniform(random, 14, 280), random)
        return photographed(collage.photo(), random)

    def backdrop(self, size: tuple[int, int], random: np.random.Generator) -> LabelledPhoto:
        """A plain or textured surface with shapes on it, and no text."""
        grain, contrast = int(random.integers(1, 4)), log_uniform(random, 0.15, 1)
        ground = self.materials.background((size[0] // grain, size[1] // grain), random_color(random), contrast, random)
        pixels = cv2.resize((255 * ground.clip(0, 1)).astype(np.uint8), size[::-1])
        for _ in range(random.integers(12) * (random.random() < 0.75)):
            add_clutter(pixels, random)
        return LabelledPhoto(pixels, np.zeros((0, 4)), [])

    def add_sign(self, collage: Collage, em: float, random: np.random.Generator) -> list[Scene]:
        """Paste a sign in a font of up to `em` pixels, if there is room. Returns each word's scene in its own frame."""
        longest = max(collage.mask.shape) * random.uniform(0.5, 1.3 if self.any_pose else 0.75)
        placard = self.placards.draw(random, em, longest, self.any_pose)
        size, em = placard.coverage.shape, placard.layout.em
        if (warp := collage.place(size, random_view(size, random, self.any_pose), self.any_pose, random)) is None:
            return []
        color, alpha, scene = self._painted(placard, collage.pixels[collage.window(size, warp)], random)
        blur = min(em, 60) * log_uniform(random, 0.012, 0.06) * (random.random() < 0.4)
        collage.paste(color.astype(np.float32, copy=False), alpha, placard.coverage, warp, blur)
        scene = replace(scene, sigma=scene.sigma + blur)
        words = zip(placard.outlines, placard.texts, strict=True)
        return [_in_frame(scene, outline, collage.add_word(outline, text, warp)) for outline, text in words]

    def plain_backdrop(self, size: tuple[int, int], random: np.random.Generator) -> LabelledPhoto:
        """One colour, as on a screen or a page, or a gentle slope of it."""
        color = random_color(random) if random.random() < 0.75 else np.full(3, random.uniform(0.85, 1))
        slope = np.linspace(-1, 1, size[1])[:, None] * random.normal(0, 0.06) * (random.random() < 0.4)
        pixels = (255 * (color + slope).clip(0, 1)).astype(np.uint8)
        return LabelledPhoto(pixels[None].repeat(size[0], 0), np.zeros((0, 4)), [])

    def add_print(self, collage: Collage, em: float, random: np.random.Generator) -> None:
        """Paste clean letters of one colour onto a plain backdrop: often a single one, and some as bright as it is."""
        longest, most_letters = max(collage.mask.shape) * random.uniform(0.7, 1.4), 1 if random.random() < 0.3 else None
        placard = self.placards.draw(random, em, longest, self.any_pose, most_letters)
        size, behind = placard.coverage.shape, collage.pixels[0, 0] / np.float32(255)
        view = random_view(size, random, self.any_pose and random.random() < 0.6)
        if (warp := collage.place(size, view, self.any_pose, random)) is None:
            return
        color = contrasting_color(behind, random)
        if random.random() < 0.2:
            hue = random.normal(0, 1, 3)
            color = (behind + 0.45 * (hue := hue - hue @ _LUMA) / np.abs(hue).max()).clip(0, 1)
        collage.paste(spread(color.astype(np.float32), size), placard.layout.ink, placard.coverage, warp)
        for outline, text in zip(placard.outlines, placard.texts, strict=True):
            collage.add_word(outline, text, warp)

    def _painted(
        self, placard: Placard, behind: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, Scene]:
        """Colours, opacity and scene: of a plate, letters with a rim, or letters on what is behind if that is plain."""
        layout, (mean, deviation) = placard.layout, (value[:, 0] / 255 for value in cv2.meanStdDev(behind))
        if random.random() < (0.55 if deviation.mean() < 0.13 else 0.12):
            color = contrasting_color(mean, random, min(0.33, 0.13 + deviation.mean()))
            face = self.materials.face(layout.letters, color, mean.astype(np.float32), random)
            scene = scene_of(spread(mean, face.shape), face, layout.ink)
            if random.random() < 0.75:
                return face, layout.ink, scene
            rim = np.broadcast_to(contrasting_color(color, random), face.shape)
            alpha = thickened(layout.ink, min(layout.em, 90) * random.uniform(0.03, 0.12))
            return paint(rim, face, layout.ink), alpha, scene
        color, scene = light(*surfaces(layout, self.materials, random), layout.ink, random)
        return color, np.ones_like(layout.ink), scene


def _in_frame(scene: Scene, flat: Ribbon, pasted: Ribbon) -> Scene:
    """A placard's scene for one of its words, once that is straightened out of the photo. Exact if no view bends it."""
    (x, y, height), (cos, sin) = scene.light[0].tolist(), (np.cos(flat.angle), np.sin(flat.angle))
    zoom = np.array([pasted.length / flat.length, pasted.height / flat.height])
    place = zoom * ((np.array([x, y]) - flat.top[0]) @ [[cos, -sin], [sin, cos]])
    return replace(scene, light=scene.light.new_tensor([[*place, height * np.sqrt(zoom.prod())]]))


def photographed(photo: LabelledPhoto, random: np.random.Generator) -> LabelledPhoto:
    """The photo through a poor camera, whose blur leaves the smaller words just legible."""
    return replace(photo, pixels=degrade(photo.pixels.astype(np.float32) / 255, small_em(photo), random))


def small_em(photo: LabelledPhoto) -> float:
    """About the font size of the photo's smaller words, in pixels."""
    heights = [Ribbon.of(polygon).height for polygon in photo.outlines if len(polygon) % 2 == 0]
    return float(np.clip(np.quantile(heights, 0.25), 10, 40)) if heights else 30.0


def add_clutter(pixels: np.ndarray, random: np.random.Generator) -> None:
    """One shape, or a row or grid of them, as windows, railings and ornaments form."""
    side = log_uniform(random, 6, 150)
    sides = side * np.array([log_uniform(random, 0.15, 2.5), 1])
    counts = (1, 1) if random.random() < 0.4 else (random.integers(2, 12), random.integers(1, 4))
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ellipse = (np.stack([np.cos(turn), np.sin(turn)], 1) + 1) / 2
    outline = (corners, corners, ellipse, random.random((random.integers(3, 7), 2)))[random.integers(4)]
    cells = np.stack(np.meshgrid(*map(np.arange, counts)), -1).reshape(-1, 1, 2) * random.uniform(1.15, 2.2, 2)
    shapes = ((cells + outline) * sides) @ (np.eye(2) + random.normal(0, 0.06, (2, 2)))
    points = list((shapes + random.uniform(-0.1, 0.9, 2) * pixels.shape[1::-1]).astype(np.int32))
    color = (255 * random_color(random)).tolist()
    if random.random() < 0.6:
        cv2.fillPoly(pixels, points, color, cv2.LINE_AA)
    else:
        cv2.polylines(pixels, points, True, color, 1 + int(side * random.uniform(0, 0.08)), cv2.LINE_AA)


class SyntheticPhotos(PhotoSet):
    """Photos in the built-in fonts. Photo i depends only on `seed` and i."""

    name = "synthetic"
    has_masks = True

    def __init__(self, count: int, seed: int = 0) -> None:
        require(count >= 1 and seed >= 0, "synthetic photos need a positive count, and a seed that is not negative")
        self.count = count
        self.seed = seed
        self._generator = PhotoGenerator(FontSet(None), Texts(None))

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> LabelledPhoto:
        return self._generator.draw(np.random.default_rng([self.seed, range(self.count)[index], 1]))
