"""What the line reader is trained on: the segmenter's masks of rendered and real words, and damaged true masks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from irseg.console import track
from irseg.data.cut_out import as_words
from irseg.data.patches import textless_crops
from irseg.data.photos import PhotoSet
from irseg.data.words import WordSet
from irseg.errors import require
from irseg.imaging.color import channels_first
from irseg.imaging.resampling import limited
from irseg.io.images import to_bytes
from irseg.recognition.alphabet import Alphabet, comparison_key
from irseg.recognition.line_network import NO_LINE, UPRIGHT, UPSIDE_DOWN, to_line
from irseg.recognition.line_shapes import INK_LEVEL, straightened
from irseg.segmentation.pipeline import Pipeline
from irseg.synthesis.damaged_masks import damaged_scores
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.inscribed import Inscribed
from irseg.synthesis.inscriptions import Inscriptions, pick
from irseg.synthesis.materials import Materials
from irseg.synthesis.patterns import log_uniform

from .draws import Example
from .real_crops import LeftOut, seen_anew
from .text_loss import padded_classes

_LONGEST_SIDE = 400
# One real word in this many is kept back, to calibrate the confidence.
_KEPT_BACK = 20
_TEXTURE_SHARE = 0.05


@dataclass(frozen=True)
class SeenWord:
    """A real word: its (H, W, 3) bytes, and the (H, W) bytes of the segmenter's soft mask."""

    text: str
    pixels: np.ndarray
    levels: np.ndarray


def seen_words(words: WordSet, pipeline: Pipeline) -> list[SeenWord]:
    """Each word with its mask."""
    images = [limited(to_bytes(word.image), _LONGEST_SIDE) for word in words]
    results = track(pipeline(map(channels_first, images)), f"Segmenting {words.name}", len(images))
    return list(map(SeenWord, words.texts, images, [result.levels.numpy() for result in results]))


class LineExamples:
    """Draws images and masks with their texts. `prepare` then segments the images, all at once.

    Args:
        fonts, word_list, common_words, script, accented_words: see `FontSet` and `Inscriptions`.
        sign_share: of the examples that are rendered signs.
        real_share: of those that are real `words`. The others are damaged true masks, which favour no segmenter.
        severity: of that damage; see `damaged_mask`.
        backgrounds: photos whose textless parts teach what is no text, and give the signs their textures.
    """

    def __init__(
        self,
        fonts: str | None,
        word_list: str | None,
        common_words: Sequence[str],
        script: str | None,
        accented_words: Sequence[str],
        sign_share: float,
        real_share: float,
        severity: float,
        words: Mapping[str, WordSet | PhotoSet | None],
        backgrounds: Mapping[str, WordSet | PhotoSet | None],
    ) -> None:
        is_split = min(sign_share, real_share) >= 0 and sign_share + real_share <= 1
        require(is_split, "sign_share and real_share cannot be negative, or add up to more than 1")
        require(0 <= severity <= 2, f"severity must be from 0 to 2, not {severity}")
        inscriptions = Inscriptions(word_list, common_words, script, accented_words)
        self.signs = Inscribed(FontSet(fonts), inscriptions, Materials())
        self.sign_share, self.real_share, self.severity = sign_share, real_share, severity
        self.word_sets = [as_words(data) for data in words.values() if data is not None and real_share > 0]
        self.backgrounds = [data.whole_photos() for data in backgrounds.values() if data is not None]
        require(bool(self.word_sets) or real_share == 0, "real_share needs a set of words")
        for photos in self.backgrounds:
            photos.require_trainable()
        for data in self.word_sets:
            data.require_trainable()
            self.signs.inscriptions.learn(data.texts)
        self.alphabet = Alphabet.of([self.signs.inscriptions.characters])
        self.kept_back: list[SeenWord] = []
        self._real: list[SeenWord] = []
        self._textures: list[np.ndarray] = []

    def load(self, pipeline: Pipeline, left_out: LeftOut, seed: int) -> None:
        """Keep the real data in memory, without the words that are outside the alphabet or also in `left_out`."""
        real = [
            word
            for words in self.word_sets
            for word in seen_words(words, pipeline)
            if self.alphabet.can_spell(comparison_key(word.text)) and not left_out.has(word.text, word.pixels.shape)
        ]
        require(bool(real) or not self.word_sets, "no real word is in the alphabet; name its script")
        self.kept_back = real[_KEPT_BACK - 1 :: _KEPT_BACK]
        self._real = [word for number, word in enumerate(real, 1) if number % _KEPT_BACK]
        random = np.random.default_rng([seed, 0, 1])
        self._textures = [crop for photos in self.backgrounds for crop in textless_crops(photos, 12, random)]
        patches = [cv2.resize(crop, (256, 64)) for crop in self._textures if crop.shape[1] > 2.5 * len(crop)]
        self.signs = replace(self.signs, materials=Materials(patches))

    def draw(self, random: np.random.Generator) -> Example:
        """An (H, W, 3) image or an (H, W) mask, its padded classes, its verdict, and whether to straighten it."""
        pixels, text = self._texture(random) if random.random() < _TEXTURE_SHARE else self._line(random)
        verdict, fate = UPRIGHT if text else NO_LINE, random.random()
        if text and fate < 0.08:
            pixels, verdict = pixels[::-1, ::-1], UPSIDE_DOWN
        elif len(text) > 1 and fate < 0.1:
            pixels, verdict = np.rot90(pixels, pick(random, (1, 3))), NO_LINE
        elif len(text) > 1 and fate < 0.115:
            rows = round(len(pixels) * random.uniform(0.2, 0.4))
            pixels, verdict = pixels[: rows + 2] if random.random() < 0.5 else pixels[-rows - 2 :], NO_LINE
        padded = padded_classes(self.alphabet, text if verdict == UPRIGHT else "")
        return torch.from_numpy(pixels.copy()), padded, torch.tensor(verdict), torch.tensor(random.random() < 0.8)

    def prepare(self, examples: Sequence[Example], pipeline: Pipeline) -> list[Example]:
        """Each as its (1, 32, W) line, classes and verdict."""
        results = iter(pipeline(pixels.permute(2, 0, 1) for pixels, *_ in examples if pixels.ndim == 3))
        ready: list[Example] = []
        for pixels, classes, verdict, straightens in examples:
            levels = (next(results).levels if pixels.ndim == 3 else pixels).cpu().numpy()
            if levels.max() >= INK_LEVEL:
                line = to_line(straightened(levels) if straightens else levels)
                ready.append((torch.from_numpy(line)[None].to(pixels.device), classes, verdict))
        return ready

    def _line(self, random: np.random.Generator) -> tuple[np.ndarray, str]:
        kind = random.random()
        if kind < self.real_share:
            word = pick(random, self._real)
            return word.levels if random.random() < 0.4 else _seen_anew(word.pixels, random), word.text
        layout, text = self.signs.layout(random)
        if kind < self.real_share + self.sign_share:
            return self.signs.image(layout, random), text
        scores = damaged_scores(layout.ink, layout.em, random, self.severity) * log_uniform(random, 1.2, 6)
        return (255 * (0.5 + scores).clip(0, 1)).astype(np.uint8), text

    def _texture(self, random: np.random.Generator) -> tuple[np.ndarray, str]:
        if self._textures and random.random() < 0.7:
            return _seen_anew(pick(random, self._textures), random), ""
        layout = self.signs.layout(random)[0]
        pixels = self.signs.image(replace(layout, ink=0 * layout.ink), random)
        return pixels if self.sign_share else cv2.equalizeHist(pixels[..., 0]), ""


def _seen_anew(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    height, width = pixels.shape[:2]
    size = np.array([height * random.uniform(1, 1.15), width * random.uniform(0.85, 1.3)]) * min(1, 48 / height)
    return seen_anew(pixels, height, tuple(size.clip(4).astype(int).tolist()), (-0.02, 0.1), random)[0]


def varied(lines: Tensor) -> Tensor:
    """(B, 1, H, W) lines in [0, 1], a little moved, bolder or thinner, and now and then hard, anew at each pass."""

    def per_line(*shape: int) -> Tensor:
        return torch.rand(len(lines), *shape, device=lines.device) - 0.5

    across = lines.shape[2] / lines.shape[3]
    spread = lines.new_tensor([[0.1 * across, 0.25 * across, 0.1 * across], [0.12, 0.14, 0.1]])
    matrices = lines.new_tensor([[1 + 0.05 * across, 0, 0], [0, 1.04, 0]]) + spread * per_line(2, 3)
    moved = grid_sample(lines, affine_grid(matrices, list(lines.shape), align_corners=False), align_corners=False)
    lines = torch.where(per_line(1, 1, 1) < 0.2, moved, lines)
    gain = torch.where(per_line(1, 1, 1) > 0.42, 6, 1 + (per_line(1, 1, 1) + 0.5) ** 3)
    return (0.5 + gain * (lines ** (0.8 * per_line(1, 1, 1)).exp() - 0.5)).clamp_(0, 1)
