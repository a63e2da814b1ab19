"""Runs the trained networks of `joint`."""

import functools
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor, nn

from irseg.layers import fold_normalization
from irseg.segmentation.prior_network import FeedbackNetwork, PriorNetwork
from irseg.weights import load_weights

Precision = Literal["auto", "float32"]
# The activations of this many pixels stay in a CPU's cache.
_CPU_PIXELS = 80_000


@functools.lru_cache(maxsize=8)
def _load(kind: str, weights: str | None, modified: int, device: torch.device, dtype: torch.dtype) -> nn.Module:
    """Loading takes as long as segmenting ten words, and `irseg.segment` builds its segmenter at every call."""
    with torch.inference_mode(False), torch.random.fork_rng(devices=[]):
        network = PriorNetwork() if kind == "prior" else FeedbackNetwork()
        load_weights(network, kind, weights)
        fold_normalization(network)
        return network.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]


@functools.cache
def _cpu_has_bfloat16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


class TrainedNetwork:
    """A frozen network as a function of (B, C, H, W) tensors on any device.

    Args:
        kind: `prior` maps images to logits of text; `feedback` corrects those by the physical fit's residual.
        weights: a file from `experiment=train_KIND`; None takes the shipped one.
        precision: `auto` uses bfloat16 on a CPU that has instructions for it, which is about twice as fast.
    """

    def __init__(
        self, kind: Literal["prior", "feedback"], weights: str | None = None, precision: Precision = "auto"
    ) -> None:
        file = Path(weights or "").expanduser()
        self._key = kind, weights, file.stat().st_mtime_ns if file.is_file() else 0
        self._cpu_dtype = torch.bfloat16 if precision == "auto" and _cpu_has_bfloat16() else torch.float32
        # A bad file should fail now, before any work is done.
        _load(*self._key, torch.device("cpu"), self._cpu_dtype)

    def __call__(self, planes: Tensor) -> Tensor:
        network = _load(*self._key, planes.device, self._cpu_dtype if planes.is_cpu else torch.float32)
        count = max(1, _CPU_PIXELS // planes[0, 0].numel()) if planes.is_cpu else len(planes)
        return torch.cat([network(part) for part in planes.split(count)]).to(planes.dtype)
