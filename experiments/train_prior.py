"""`experiment=train_prior`, `train_joint` and `finetune_prior`: the shape prior of `joint`, then its feedback."""

from collections.abc import Mapping
from typing import Any

import torch
from kornia.augmentation import RandomChannelShuffle, RandomInvert
from torch import Tensor

from irseg.errors import require
from irseg.segmentation.joint.networks import TrainedNetwork
from irseg.segmentation.joint.prior_network import FeedbackNetwork, PriorNetwork
from irseg.weights import load_model, save_weights

from .runner.runs import Run
from .train_feedback import joint_of, train_feedback
from .training.loop import Trainer
from .training.sign_examples import SignExamples


def run(
    run: Run, examples: SignExamples, trainer: Trainer, feedback: Trainer, network: Mapping[str, Any], start: str | None
) -> dict[str, float]:
    is_unset = (run.config.segmenter.get("prior") or {}).get("weights") is None
    require(is_unset, "segmenter.prior.weights would not be used; name the weights to go on from as experiment.start")
    method, step = joint_of(run)
    weights = None if start == "prior" else start
    prior = PriorNetwork(**network) if start is None else load_model(PriorNetwork, "prior", weights)
    corrector, prior.feedback = prior.feedback or FeedbackNetwork(network["feedback"]), None
    examples.load(run, trainer.examples, weights, step.bias)
    # So that no pass over an example sees the same colours.
    recolor = torch.nn.Sequential(RandomChannelShuffle(p=1), RandomInvert(p=0.15))

    def loss(images: Tensor, *labels: Tensor) -> Tensor:
        return examples.objective(prior(recolor(images.permute(0, 3, 1, 2) / 255)).float(), *labels)

    def validate() -> dict[str, float]:
        return examples.scores(lambda images: prior(images) + step.bias)

    metrics = trainer.train(run, prior, "prior", examples.draw, loss, validate)
    # The feedback network corrects one prior's mistakes, so it has to follow.
    method.prior = TrainedNetwork("prior", str(file := run.folder / "prior.safetensors"))
    metrics |= train_feedback(run, method, corrector, examples, feedback, stage="joint")
    prior.feedback = corrector
    save_weights(prior, "prior", file, run.portable_settings())
    return metrics
