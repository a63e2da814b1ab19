"""Runs the trained networks of `joint`."""

import functools
from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import Tensor, nn

from irseg.layers import equal_batches
from irseg.segmentation.joint.prior_network import FeedbackNetwork, PriorNetwork
from irseg.weights import Precision, frozen, inference_dtype


class TrainedNetwork:
    """A frozen network as a function of (B, C, H, W) tensors on any device.

    Args:
        kind: `prior` maps images to logits of text; `feedback` corrects those by the physical fit's residual.
        weights: a file from `experiment=train_KIND`; None takes the shipped prior, or the prior's own feedback network.
        precision: see `inference_dtype`.
        prior: for `feedback`, the prior's weights. If they come without such a network, the shipped prior's serves.
    """

    def __init__(
        self,
        kind: Literal["prior", "feedback"],
        weights: str | None = None,
        precision: Precision = "auto",
        prior: str | None = None,
    ) -> None:
        self._kind, self._weights, self._precision, self._prior = kind, weights, precision, prior
        # A bad file should fail now, before any work is done.
        self._load(torch.device("cpu"))

    def _load(self, device: torch.device) -> nn.Module:
        load = functools.partial(frozen, device=device, dtype=inference_dtype(device, self._precision))
        return load(PriorNetwork, "prior", self._weights) if self._kind == "prior" else self.feedback(load)

    def feedback(self, load: Callable[..., Any]) -> FeedbackNetwork:
        """The feedback network that the arguments name, through `frozen` or `load_model`."""
        if self._weights is not None:
            return load(FeedbackNetwork, "feedback", self._weights)
        return load(PriorNetwork, "prior", self._prior).feedback or load(PriorNetwork, "prior", None).feedback

    def __call__(self, planes: Tensor) -> Tensor:
        with torch.inference_mode():
            results = [*map(self._load(planes.device), equal_batches(planes))]
        return torch.cat(results)[: len(planes)].to(planes.dtype)
