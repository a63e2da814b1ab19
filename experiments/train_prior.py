"""`experiment=train_prior`: the shape prior of `segmenter=joint`."""

from statistics import fmean

import torch
from kornia.augmentation import RandomChannelShuffle, RandomInvert
from torch import Tensor

from irseg.segmentation.joint.prior_network import PriorNetwork
from irseg.segmentation.metrics import overlap

from .runner.runs import Run
from .training.loop import Trainer
from .training.sign_examples import SignExamples, mask_loss


def run(run: Run, examples: SignExamples, trainer: Trainer) -> dict[str, float]:
    network = PriorNetwork()
    # So that no pass over an example sees the same colours.
    recolor = torch.nn.Sequential(RandomChannelShuffle(p=1), RandomInvert(p=0.15))
    held_out = examples.prepare(run, trainer.examples)

    def loss(images: Tensor, coverage: Tensor) -> Tensor:
        return mask_loss(network(recolor(images.permute(0, 3, 1, 2) / 255)).float(), coverage / 255)

    def validate() -> dict[str, float]:
        masks = (network(image.permute(2, 0, 1)[None].to(run.device) / 255)[0].cpu() > 0 for image, _ in held_out)
        return {
            "synthetic_f": 100
            * fmean(overlap(m, truth > 127)[0] for m, (_, truth) in zip(masks, held_out, strict=True))
        }

    return trainer.train(run, network, "prior", examples.draw, loss, validate)
