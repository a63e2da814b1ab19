"""What the readers are trained on."""

from collections.abc import Sequence

import numpy as np

from irseg import settings
from irseg.console import track
from irseg.data.words import WordSet
from irseg.errors import require
from irseg.segmentation.pipeline import Pipeline
from irseg.synthesis.damaged_masks import DamagedMask, damaged_mask
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.texts import Texts

from ..runner.runs import Run

_HELD_OUT = 512


class ReaderExamples:
    """Damaged true masks of rendered words and, optionally, every segmenter's masks of real words in equal parts.

    Args:
        severity: see `damaged_mask`.
        real_share: the share of the examples that comes from the run's `data`.
        segmenters: whose masks of those words to use.
    """

    def __init__(
        self, fonts: str | None, word_list: str | None, severity: float, real_share: float, segmenters: Sequence[str]
    ) -> None:
        require(0 <= real_share <= 1 and 0 <= severity <= 2, "real_share must be from 0 to 1, and severity from 0 to 2")
        self.fonts = FontSet(fonts)
        self.texts = Texts(word_list)
        self.severity = severity
        self.real_share = real_share
        self.segmenters = segmenters
        self._real: list[DamagedMask] = []

    def segment_real_words(self, run: Run) -> None:
        """Prepare the real examples, if any are asked for."""
        if self.real_share == 0:
            return
        words: WordSet = settings.build(run.config.data)
        words.require_trainable()
        for name in self.segmenters:
            pipeline = Pipeline(
                settings.build(settings.compose("segment", [f"segmenter={name}"]).segmenter), run.device, 48
            )
            results = track(pipeline(word.image for word in words), f"Segmenting with {name}", len(words))
            self._real += [
                DamagedMask(r.mask.numpy(), text, None) for r, text in zip(results, words.texts, strict=True)
            ]

    def draw(self, random: np.random.Generator) -> DamagedMask:
        """One example."""
        if self._real and random.random() < self.real_share:
            return self._real[random.integers(len(self._real))]
        return damaged_mask(self.fonts, self.texts, random, self.severity)

    def held_out(self, seed: int, count: int) -> list[DamagedMask]:
        """Rendered examples from a random stream that no round of training uses."""
        random = np.random.default_rng([seed, 0])
        return [damaged_mask(self.fonts, self.texts, random, self.severity) for _ in range(min(count, _HELD_OUT))]
