"""`experiment=train_prior`, `train_joint` and `finetune_prior`: the shape prior of `joint`, then its feedback."""

import torch
from kornia.augmentation import RandomChannelShuffle, RandomInvert
from torch import Tensor

from irseg.errors import require
from irseg.segmentation.joint.networks import TrainedNetwork
from irseg.segmentation.joint.prior_network import PriorNetwork
from irseg.weights import load_model, save_weights

from .runner.runs import Run
from .train_feedback import joint_of, train_feedback
from .training.loop import Trainer
from .training.sign_examples import SignExamples


def run(run: Run, examples: SignExamples, trainer: Trainer, feedback: Trainer, start: str | None) -> dict[str, float]:
    is_unset = (run.config.segmenter.get("prior") or {}).get("weights") is None
    require(is_unset, "segmenter.prior.weights would not be used; name the weights to go on from as experiment.start")
    method, step = joint_of(run)
    weights = None if start == "prior" else start
    network = PriorNetwork() if start is None else load_model(PriorNetwork, "prior", weights)
    network.feedback = None
    examples.load(run, trainer.examples, weights, step.bias)
    # So that no pass over an example sees the same colours.
    recolor = torch.nn.Sequential(RandomChannelShuffle(p=1), RandomInvert(p=0.15))

    def loss(images: Tensor, *labels: Tensor) -> Tensor:
        return examples.objective(network(recolor(images.permute(0, 3, 1, 2) / 255)).float(), *labels)

    def validate() -> dict[str, float]:
        return examples.scores(lambda images: network(images) + step.bias)

    metrics = trainer.train(run, network, "prior", examples.draw, loss, validate)
    # The feedback network corrects one prior's mistakes, so it has to follow.
    method.prior = TrainedNetwork("prior", str(file := run.folder / "prior.safetensors"))
    network.feedback = TrainedNetwork("feedback", prior=weights).feedback(load_model)
    metrics |= train_feedback(run, method, network.feedback, examples, feedback, stage="joint")
    save_weights(network, "prior", file, run.portable_settings())
    return metrics
