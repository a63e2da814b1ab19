"""The shape prior: what letters look like, learned from rendered signs."""

import functools

import torch
from torch import Tensor

from irseg.layers import fold_normalization
from irseg.segmentation.prior_network import PriorNetwork
from irseg.weights import load_weights, weights_stamp

# Activations of this many pixels stay in a CPU's cache.
_CPU_PIXELS = 80_000


@functools.lru_cache(maxsize=4)
def _network(weights: str | None, stamp: int, device: torch.device) -> PriorNetwork:
    """Loading takes as long as segmenting ten words, and `irseg.segment` builds its segmenter at every call."""
    with torch.inference_mode(False), torch.random.fork_rng(devices=[]):
        network = PriorNetwork()
        load_weights(network, "prior", weights)
        fold_normalization(network)
        return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


class ShapePrior:
    """Gives (B, 1, H, W) logits of text for (B, 3, H, W) images.

    Args:
        weights: a file from `experiment=train_prior`; None takes the shipped one.
    """

    def __init__(self, weights: str | None = None) -> None:
        self._load = functools.partial(_network, weights, weights_stamp(weights))
        self._load(torch.device("cpu"))

    def __call__(self, images: Tensor) -> Tensor:
        network = self._load(images.device)
        count = max(1, _CPU_PIXELS // images[0, 0].numel()) if images.is_cpu else len(images)
        return torch.cat([network(part.float()) for part in images.split(count)]).to(images.dtype)
