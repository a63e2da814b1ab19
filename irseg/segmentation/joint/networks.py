"""Runs the trained networks of `joint`."""

import functools
from typing import Literal

import torch
from torch import Tensor

from irseg.segmentation.joint.prior_network import FeedbackNetwork, PriorNetwork
from irseg.weights import Precision, frozen, inference_dtype

# The activations of this many pixels stay in a CPU's cache.
_CPU_PIXELS = 80_000


class TrainedNetwork:
    """A frozen network as a function of (B, C, H, W) tensors on any device.

    Args:
        kind: `prior` maps images to logits of text; `feedback` corrects those by the physical fit's residual.
        weights: a file from `experiment=train_KIND`; None takes the shipped one.
        precision: see `inference_dtype`.
    """

    def __init__(
        self, kind: Literal["prior", "feedback"], weights: str | None = None, precision: Precision = "auto"
    ) -> None:
        self._load = functools.partial(frozen, PriorNetwork if kind == "prior" else FeedbackNetwork, kind, weights)
        self._precision = precision
        # A bad file should fail now, before any work is done.
        self._load(torch.device("cpu"), inference_dtype(torch.device("cpu"), precision))

    def __call__(self, planes: Tensor) -> Tensor:
        network = self._load(planes.device, inference_dtype(planes.device, self._precision))
        count = max(1, _CPU_PIXELS // planes[0, 0].numel()) if planes.is_cpu else len(planes)
        return torch.cat([network(part) for part in planes.split(count)]).to(planes.dtype)
