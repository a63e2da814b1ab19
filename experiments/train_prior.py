"""`experiment=train_prior`: the shape prior of `segmenter=joint`."""

from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from irseg import settings
from irseg.data.patches import textless_patches
from irseg.data.scenes import SceneWords
from irseg.errors import require
from irseg.segmentation.metrics import overlap
from irseg.segmentation.prior_network import HEIGHT, PriorNetwork
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.materials import Materials
from irseg.synthesis.signs import Signs
from irseg.synthesis.texts import Texts

from .runs import Run
from .training import Trainer

_HELD_OUT = 256


def recolor(images: Tensor) -> Tensor:
    """Shuffle the channels and invert a few images, so that no pass over an example sees the same colours."""
    inverted = torch.rand(len(images), 1, 1, 1).to(images.device) < 0.15
    images = images[:, torch.randperm(3)]
    return torch.where(inverted, 1 - images, images)


def mask_loss(logits: Tensor, coverage: Tensor) -> Tensor:
    """Cross-entropy plus one minus the soft F-score, which gives thin lettering as much weight as bold."""
    entropy = torch.nn.functional.binary_cross_entropy_with_logits(logits, coverage, reduction="none").mean((1, 2, 3))
    shares = logits.sigmoid()
    mismatch = (shares - coverage).square().sum((1, 2, 3)) / ((shares.square() + coverage.square()).sum((1, 2, 3)) + 20)
    return (entropy + mismatch).sum()


def run(run: Run, fonts: str | None, word_list: str | None, photo_textures: bool, trainer: Trainer) -> dict[str, float]:
    random = np.random.default_rng([run.config.seed, 0])
    patches = []
    if photo_textures:
        words = settings.build(run.config.data)
        require(isinstance(words, SceneWords), "photo_textures needs whole photographs, as data=icdar2003 has")
        words.require_trainable()
        patches = textless_patches(words.photos, random)
    signs = Signs(FontSet(fonts), Texts(word_list), Materials(patches), HEIGHT)
    network = PriorNetwork()

    def draw(random: np.random.Generator) -> tuple[Tensor, Tensor]:
        sign = signs.draw(random)
        return torch.from_numpy(sign.image), torch.from_numpy((255 * sign.coverage).round().astype(np.uint8))[None]

    def loss(images: Tensor, coverage: Tensor) -> Tensor:
        return mask_loss(network(recolor(images.permute(0, 3, 1, 2) / 255)).float(), coverage / 255)

    held_out = [draw(random) for _ in range(min(trainer.examples, _HELD_OUT))]

    def validate() -> dict[str, float]:
        masks = (network(image.permute(2, 0, 1)[None].to(run.device) / 255)[0].cpu() > 0 for image, _ in held_out)
        return {
            "synthetic_f": 100
            * fmean(overlap(m, truth > 127)[0] for m, (_, truth) in zip(masks, held_out, strict=True))
        }

    return trainer.train(run, network, "prior", draw, loss, validate)
