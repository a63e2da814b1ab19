"""`experiment=train_eraser`: the networks that find a text's reach and paint what was behind it."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits

from irseg.editing.eraser_network import EraserNetwork, hole_of
from irseg.imaging.filling import pyramid_fill
from irseg.weights import load_model

from .runner.runs import Run
from .training.loop import Trainer
from .training.pair_examples import PairExamples, varied

_HELD_OUT = 192
# A mean change of this much in 3 × 3 pixels can be seen. On a texture it takes more.
_VISIBLE, _HIDDEN_BY_TEXTURE = 4 / 255, 1.5
# A remnant is worse than a pixel that was painted for nothing.
_COST_OF_A_MISS = 2.0
_PAINTING_WEIGHT = 4.0


def run(
    run: Run, examples: PairExamples, network: Mapping[str, Sequence[int]], trainer: Trainer, start: str | None
) -> dict[str, float]:
    model = EraserNetwork(**network)
    if start is not None:
        model = load_model(EraserNetwork, "eraser", None if start == "eraser" else start)
    examples.load(random := np.random.default_rng([run.config.seed, 0]))
    held_out = torch.stack([examples.draw(random)[0] for _ in range(min(_HELD_OUT, trainer.examples))]).to(run.device)

    def loss(planes: Tensor) -> Tensor:
        images, twins, strokes, words = varied(planes)
        reach, is_changed = model.reach(images, strokes, words), _is_changed(images, twins)
        weights = 1 + (_COST_OF_A_MISS - 1) * is_changed
        finding = binary_cross_entropy_with_logits(reach, is_changed, weights, reduction="none").mean((1, 2, 3))
        hole = hole_of(reach.detach(), strokes)
        return (finding + _PAINTING_WEIGHT * _painting_loss(model.painted(images, hole) - twins, hole)).sum()

    def validate() -> dict[str, float]:
        images, twins, strokes, words = (held_out / 255).split([3, 3, 1, 1], 1)
        hole, is_changed = hole_of(model.reach(images, strokes, words), strokes), _is_changed(images, twins)
        near = torch.maximum(hole, is_changed)
        scores = {"reach_iou": float(100 * (hole * is_changed).sum() / near.sum().clamp(min=1))}
        for name, result in (("psnr", model.painted(images, hole)), ("smooth_psnr", pyramid_fill(images, 1 - hole))):
            errors = ((result - twins).square() * near).mean((1, 2, 3)) / near.mean((1, 2, 3))
            scores[name] = float(-10 * (errors + 1e-6).log10().nanmean())
        return scores

    return trainer.train(run, model, "eraser", examples.draw, loss, validate)


def _is_changed(images: Tensor, twins: Tensor) -> Tensor:
    texture = avg_pool2d((twins - avg_pool2d(twins, 3, 1, 1, count_include_pad=False)).abs().mean(1, True), 7, 1, 3)
    change = (images - twins).abs().amax(1, keepdim=True) / (_VISIBLE + _HIDDEN_BY_TEXTURE * texture)
    return (avg_pool2d(change.clamp(max=3), 3, 1, 1) > 1).float()


def _painting_loss(errors: Tensor, hole: Tensor) -> Tensor:
    """(B,). Errors in the slopes count too, which keeps edges sharp. The root gives a plain sign, where the eye sees
    the least error, as much say as a busy one."""
    slopes = sum(errors.diff(dim=axis).abs().mean((1, 2, 3)) for axis in (2, 3))
    total = (hole * (errors.abs() + 3 * errors.square())).mean((1, 2, 3)) + 0.25 * slopes
    return 0.5 * (total + 1e-4).sqrt()
