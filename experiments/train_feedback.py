"""`experiment=train_feedback`: the network that corrects the prior by the physical fit's residual."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import torch
from torch import Tensor

from irseg import settings
from irseg.batch import batches_of_equal_size
from irseg.errors import require
from irseg.rendering.blur import Blur
from irseg.segmentation.em import InverseRendering
from irseg.segmentation.joint.labels import Comparison, LabelsThroughBlur
from irseg.segmentation.joint.networks import TrainedNetwork
from irseg.segmentation.joint.prior_network import FeedbackNetwork
from irseg.segmentation.pipeline import batch_pixels
from irseg.weights import load_model

from .runner.runs import Run
from .training.draws import Example
from .training.loop import Trainer
from .training.sign_examples import SignExamples


def run(run: Run, examples: SignExamples, trainer: Trainer, start: str | None) -> dict[str, float]:
    (method, step), prior = joint_of(run), run.config.segmenter.prior.get("weights")
    weights = None if start == "prior" else start
    network = TrainedNetwork("feedback", weights, prior=prior).feedback(load_model) if start else FeedbackNetwork()
    examples.load(run, trainer.examples, prior, step.bias)
    return train_feedback(run, method, network, examples, trainer)


def joint_of(run: Run) -> tuple[InverseRendering, LabelsThroughBlur]:
    """The run's segmenter, and its label step."""
    method = settings.build(run.config.segmenter)
    is_joint = isinstance(getattr(method, "labels", None), LabelsThroughBlur)
    require(is_joint and method.prior is not None, "this training needs segmenter=joint, with a prior")
    feedback = run.config.segmenter.labels.feedback
    require(not (feedback and feedback.get("weights")), "feedback.weights would not be used; see experiment.start")
    return method, method.labels


def train_feedback(
    run: Run,
    method: InverseRendering,
    network: FeedbackNetwork,
    examples: SignExamples,
    trainer: Trainer,
    stage: str = "",
) -> dict[str, float]:
    """Train the network through the method's label step, and score the masks of the whole method."""
    assert isinstance(method.labels, LabelsThroughBlur)
    step, whole, until_labels = replace(method.labels, feedback=network), copy(method), copy(method)
    whole.labels, until_labels.labels = step, lambda fit, renderer: fit

    @torch.no_grad()
    def fit_all(signs: Sequence[Example]) -> list[Example]:
        """Each with its comparison's planes, its σ and its streak in place of its image."""
        prepared: list[Example] = []
        sizes = {index: sign[0].shape[:2] for index, sign in enumerate(signs)}
        for _, batch in batches_of_equal_size(sizes, batch_pixels(run.device)):
            fit = until_labels(torch.stack([signs[i][0] for i in batch]).permute(0, 3, 1, 2).contiguous() / 255)
            comparison, scene = step.compare(fit, method.renderer, method.renderer.blur(fit.scene))[0], fit.scene
            planes = torch.cat(list(vars(comparison).values()), 1).clamp(-1e4, 1e4).half()
            blurs = scene.sigma[:, None] if scene.streak is None else torch.cat([scene.sigma[:, None], scene.streak], 1)
            prepared += ((own, blur, *signs[i][1:]) for own, blur, i in zip(planes, blurs, batch, strict=True))
        return prepared

    def loss(planes: Tensor, blurs: Tensor, *labels: Tensor) -> Tensor:
        comparison = Comparison(*planes.float().split(1, 1))
        streak = blurs[:, 1:] if blurs.shape[1] > 1 else None
        blur = Blur(blurs[:, :1].expand(-1, 2), streak, method.renderer.max_sigma)
        return examples.objective(step.solve(comparison, comparison.logits, blur), *labels)

    def validate() -> dict[str, float]:
        return examples.scores(lambda images: (whole(images).scores + 0.5).logit(1e-3))

    return trainer.train(run, network, "feedback", examples.draw, loss, validate, fit_all, stage=stage)
