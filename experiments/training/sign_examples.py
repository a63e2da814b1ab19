"""What the networks of `joint` are trained on, and by which loss."""

import numpy as np
import torch
from torch import Tensor

from irseg import settings
from irseg.data.boxed_words import BoxedWords
from irseg.data.patches import textless_patches
from irseg.errors import require
from irseg.segmentation.joint.prior_network import HEIGHT
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.materials import Materials
from irseg.synthesis.signs import Signs
from irseg.synthesis.texts import Texts

from ..runner.runs import Run

_HELD_OUT = 256


class SignExamples:
    """Rendered signs, each an (H, W, 3) image and its (1, H, W) coverage, in bytes.

    Args:
        photo_textures: also take backgrounds from the photographs of the run's `data`.
    """

    def __init__(self, fonts: str | None, word_list: str | None, photo_textures: bool) -> None:
        self.signs = Signs(FontSet(fonts), Texts(word_list), Materials(), HEIGHT)
        self.photo_textures = photo_textures

    def prepare(self, run: Run, count: int) -> list[tuple[Tensor, Tensor]]:
        """Cut the textures. Returns examples from a random stream that no round of training uses."""
        random = np.random.default_rng([run.config.seed, 0])
        if self.photo_textures:
            words = settings.build(run.config.data)
            require(isinstance(words, BoxedWords), "photo_textures needs whole photographs, as data=icdar2003 has")
            words.require_trainable()
            self.signs.materials = Materials(textless_patches(words.photos, random))
        return [self.draw(random) for _ in range(min(count, _HELD_OUT))]

    def draw(self, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        """One example."""
        sign = self.signs.draw(random)
        return torch.from_numpy(sign.image), torch.from_numpy((255 * sign.coverage).round().astype(np.uint8))[None]


def mask_loss(logits: Tensor, coverage: Tensor) -> Tensor:
    """Cross-entropy plus one minus the soft F-score, which gives thin lettering as much weight as bold."""
    entropy = torch.nn.functional.binary_cross_entropy_with_logits(logits, coverage, reduction="none").mean((1, 2, 3))
    shares = logits.sigmoid()
    mismatch = (shares - coverage).square().sum((1, 2, 3)) / ((shares.square() + coverage.square()).sum((1, 2, 3)) + 20)
    return (entropy + mismatch).sum()
