"""Whole synthetic photographs: signs with several words, among clutter."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from irseg.data.photos import LabelledPhoto, PhotoSet
from irseg.errors import require
from irseg.imaging.boxes import enclosing, intersections
from irseg.synthesis.appearance import light, surfaces
from irseg.synthesis.camera import degrade
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.layout import EM, Glyph, Layout, beside, photograph, set_line
from irseg.synthesis.materials import Materials, contrasting_color, paint, random_color
from irseg.synthesis.patterns import log_uniform
from irseg.synthesis.texts import Texts

SIZE = 480, 640
_MOST_GLYPHS = 200
_PLACES_TRIED = 6


class PhotoGenerator:
    """Draws 640 × 480 photographs.

    Args:
        backdrops: (H, W, 3) uint8 photographs that show no text. Without any, all clutter is drawn too.
    """

    def __init__(self, fonts: FontSet, texts: Texts, backdrops: Sequence[np.ndarray] = ()) -> None:
        self.fonts = fonts
        self.texts = texts
        self.backdrops = backdrops
        self.materials = Materials()

    def draw(self, random: np.random.Generator, signs: int | None = None) -> LabelledPhoto:
        """A scene with up to `signs` signs: those that find no room are left out."""
        image = self._backdrop(random)
        taken, boxes, texts, smallest = np.zeros((0, 4)), [np.zeros((0, 4))], [], 50.0
        for _ in range(int(random.integers(1, 5)) if signs is None else signs):
            layout, words, word_of_glyph = self._sign(random)
            if (place := _free_place(layout.ink.shape, taken, random)) is None:
                continue
            window = image[place[1] : place[3], place[0] : place[2]]
            window[:] = self._painted(window, layout, random)
            y, x = np.nonzero((layout.ink > 0.25) & (layout.letters > 0))
            present, owners = np.unique(word_of_glyph[layout.letters[y, x] - 1], return_inverse=True)
            boxes.append(enclosing(np.stack([x, y, x + 1, y + 1], 1), owners) + np.tile(place[:2], 2))
            texts += [words[number] for number in present]
            taken, smallest = np.vstack([taken, place]), min(smallest, layout.em)
        return LabelledPhoto(degrade(image, 0.7 * smallest, random), np.concatenate(boxes), texts)

    def _backdrop(self, random: np.random.Generator) -> np.ndarray:
        if self.backdrops and random.random() < 0.75:
            photo = self.backdrops[int(random.integers(len(self.backdrops)))]
            angle = 90 * (random.random() < 0.2) + random.normal(0, 5)
            center = random.uniform(0.3, 0.7, 2) * photo.shape[1::-1]
            warp = cv2.getRotationMatrix2D(center.tolist(), angle, log_uniform(random, 0.6, 1.6))
            warp[0] *= random.choice([-1, 1])
            warp[:, 2] += np.array(SIZE[::-1]) / 2 - warp @ [*center, 1]
            pixels = cv2.warpAffine(photo, warp, SIZE[::-1], borderMode=cv2.BORDER_REFLECT)
        else:
            ground = self.materials.background((SIZE[0] // 2, SIZE[1] // 2), random_color(random), 0.4, random)
            pixels = cv2.resize((255 * ground.clip(0, 1)).astype(np.uint8), SIZE[::-1])
            for _ in range(random.integers(12)):
                _add_clutter(pixels, random)
        while random.random() < 0.3:
            _add_clutter(pixels, random)
        return pixels.astype(np.float32) / 255

    def _sign(self, random: np.random.Generator) -> tuple[Layout, list[str], np.ndarray]:
        """A block of lines, its words, and each glyph's word."""
        script = "hangul" if self.fonts.has("hangul") and random.random() < 0.06 else "latin"
        font, most_words = self.fonts.draw(random, script), int(random.integers(1, 5))
        glyphs: list[Glyph] = []
        words: list[str] = []
        for _ in range(1 if random.random() < 0.35 else random.integers(1, 6)):
            line = self._line(random, script, int(random.integers(1, most_words + 1)))
            if len(glyphs) + sum(map(len, line)) > _MOST_GLYPHS:
                break
            own_font = font if random.random() < 0.7 else self.fonts.draw(random, script)
            scale = 1.0 if not glyphs or random.random() < 0.6 else log_uniform(random, 0.45, 1.3)
            set_ = set_line(" ".join(line), own_font, random, scale)
            gap = EM * log_uniform(random, 0.05, 0.7)
            glyphs += beside(set_, glyphs, "below", gap, EM * random.normal(0, 0.7)) if glyphs else set_
            words += line
        lines_high = (max(g.box[3] for g in glyphs) - min(g.box[1] for g in glyphs)) / EM + 0.3
        rows = 1.2 * lines_high * log_uniform(random, 14, 280)

        def size_for(aspect: float) -> tuple[int, int]:
            height = min(rows, random.uniform(0.6, 1) * min(SIZE[0], SIZE[1] / aspect))
            return max(8, int(height)), int(np.clip(height * aspect, 8, SIZE[1]))

        layout = photograph(glyphs, [], size_for, random, looseness=0.6 / lines_high)
        layout = _turned(layout, random.normal(0, 7)) if random.random() < 0.15 else layout
        return layout, words, np.repeat(np.arange(len(words)), [len(word) for word in words])

    def _line(self, random: np.random.Generator, script: str, count: int) -> list[str]:
        words = [word for _ in range(count) for word in self.texts.phrase(random, script).split()]
        # The words of one line mostly share their case.
        style = (str.upper, str.lower, str.capitalize, str)[random.integers(4)]
        return [style(word) for word in words]

    def _painted(self, window: np.ndarray, layout: Layout, random: np.random.Generator) -> np.ndarray:
        """The sign as a plate, or its letters straight on what is there if that is plain enough."""
        mean, deviation = (value[:, 0].astype(np.float32) for value in cv2.meanStdDev(window))
        if deviation.mean() < 0.12 and random.random() < 0.7:
            color = contrasting_color(mean, random, 0.15 + deviation.mean())
            return paint(window, self.materials.face(layout.letters, color, mean, random), layout.ink)
        return light(*surfaces(layout, self.materials, random), layout.ink, random)


def _turned(layout: Layout, degrees: float) -> Layout:
    """The layout turned, and shrunk so that it keeps its size."""
    (height, width), turn = layout.ink.shape, math.radians(abs(degrees))
    rows = min(SIZE[0], math.ceil(height + width * math.sin(turn)))
    scale = min(width / (width + height * math.sin(turn)), rows / (height + width * math.sin(turn)))
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, scale)
    warp[1, 2] += (rows - height) / 2
    ink = cv2.warpAffine(layout.ink, warp, (width, rows))
    letters = cv2.warpAffine(layout.letters, warp, (width, rows), flags=cv2.INTER_NEAREST)
    return Layout(ink, letters, layout.visible, scale * layout.em)


def _free_place(size: tuple[int, ...], taken: np.ndarray, random: np.random.Generator) -> np.ndarray | None:
    corners = random.integers(np.subtract(SIZE, size)[::-1] + 1, size=(_PLACES_TRIED, 2))
    places = np.hstack([corners, corners + size[::-1]])
    free = places[intersections(places, taken).sum(1) == 0]
    return free[0] if len(free) else None


def _add_clutter(pixels: np.ndarray, random: np.random.Generator) -> None:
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
    points = list((shapes + random.uniform(-0.1, 0.9, 2) * SIZE[::-1]).astype(np.int32))
    color = (255 * random_color(random)).tolist()
    if random.random() < 0.6:
        cv2.fillPoly(pixels, points, color, cv2.LINE_AA)
    else:
        cv2.polylines(pixels, points, True, color, 1 + int(side * random.uniform(0, 0.08)), cv2.LINE_AA)


class SyntheticPhotos(PhotoSet):
    """Scenes in the built-in fonts. Photo i depends only on `seed` and i."""

    name = "synthetic"

    def __init__(self, count: int, seed: int = 0) -> None:
        require(count >= 1 and seed >= 0, "synthetic photos need a positive count, and a seed that is not negative")
        self.count = count
        self.seed = seed
        self._scenes = PhotoGenerator(FontSet(None), Texts(None))

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> LabelledPhoto:
        return self._scenes.draw(np.random.default_rng([self.seed, range(self.count)[index], 1]))
