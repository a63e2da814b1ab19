"""`experiment=train_feedback`: the network that corrects the prior by the physical fit's residual."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import torch
from torch import Tensor

from irseg import settings
from irseg.batch import batches_of_equal_size
from irseg.errors import require
from irseg.rendering.blur import Blur
from irseg.segmentation.joint.labels import Comparison, LabelsThroughBlur
from irseg.segmentation.joint.prior_network import FeedbackNetwork
from irseg.segmentation.metrics import overlap

from .runner.runs import Run
from .training.draws import Example
from .training.loop import Trainer
from .training.sign_examples import SignExamples, mask_loss

_BATCH_PIXELS = 300_000


def run(run: Run, examples: SignExamples, trainer: Trainer) -> dict[str, float]:
    method = settings.build(run.config.segmenter)
    is_joint = isinstance(getattr(method, "labels", None), LabelsThroughBlur)
    require(is_joint and method.prior is not None, "train_feedback needs segmenter=joint, with a prior")
    feedback = run.config.segmenter.labels.feedback
    require(not (feedback and feedback.weights), "train_feedback starts afresh, so feedback.weights would not be used")
    network = FeedbackNetwork()
    step = replace(method.labels, feedback=network)
    # Without updates the segmenter stops where the feedback network takes over.
    method.labels = replace(step, steps=0, bias=0)

    @torch.no_grad()
    def fit_all(signs: Sequence[Example]) -> list[Example]:
        """For each sign: its comparison's planes, its σ and its true coverage."""
        prepared: list[Example] = []
        for _, batch in batches_of_equal_size({i: sign[0].shape[:2] for i, sign in enumerate(signs)}, _BATCH_PIXELS):
            fit = method(
                torch.stack([signs[i][0] for i in batch]).to(run.device).permute(0, 3, 1, 2).contiguous() / 255
            )
            comparison = step.compare(fit, method.renderer, method.renderer.blur(fit.scene))[0]
            planes = torch.cat(list(vars(comparison).values()), 1).clamp(-1e4, 1e4).half()
            prepared += zip(planes, fit.scene.sigma, (signs[i][1] for i in batch), strict=True)
        return prepared

    def logits(planes: Tensor, sigma: Tensor) -> Tensor:
        comparison = Comparison(*planes.float().split(1, 1))
        return step.solve(comparison, comparison.logits, Blur(sigma[:, None].expand(-1, 2)))

    def loss(planes: Tensor, sigma: Tensor, coverage: Tensor) -> Tensor:
        return mask_loss(logits(planes, sigma), coverage / 255)

    held_out = fit_all(examples.prepare(run, trainer.examples))

    def validate() -> dict[str, float]:
        scores = []
        for planes, sigma, truth in held_out:
            corrected = logits(planes[None], sigma[None])[0]
            scores.append([overlap(found > 0, truth.to(run.device) > 127)[0] for found in (corrected, planes[:1])])
        return {
            "synthetic_f": 100 * fmean(s[0] for s in scores),
            "synthetic_f_of_prior": 100 * fmean(s[1] for s in scores),
        }

    return trainer.train(run, network, "feedback", examples.draw, loss, validate, fit_all)
