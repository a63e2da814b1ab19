"""Runs the trained networks of `joint`."""

import functools
from typing import Literal

import torch
from torch import Tensor

from irseg.segmentation.joint.prior_network import FeedbackNetwork, PriorNetwork
from irseg.weights import frozen

Precision = Literal["auto", "float32"]
# The activations of this many pixels stay in a CPU's cache.
_CPU_PIXELS = 80_000


@functools.cache
def _cpu_has_bfloat16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


class TrainedNetwork:
    """A frozen network as a function of (B, C, H, W) tensors on any device.

    Args:
        kind: `prior` maps images to logits of text; `feedback` corrects those by the physical fit's residual.
        weights: a file from `experiment=train_KIND`; None takes the shipped one.
        precision: `auto` uses float16 on a GPU, and bfloat16 on a CPU that has instructions for it, which is about
            twice as fast. `float32` is at least that exact on every device.
    """

    def __init__(
        self, kind: Literal["prior", "feedback"], weights: str | None = None, precision: Precision = "auto"
    ) -> None:
        self._load = functools.partial(frozen, PriorNetwork if kind == "prior" else FeedbackNetwork, kind, weights)
        self._cpu_dtype = torch.bfloat16 if precision == "auto" and _cpu_has_bfloat16() else torch.float32
        # cuDNN rounds float32 to TF32 unless a setting of the whole process forbids it. float64 is out of its reach.
        self._gpu_dtype = torch.float16 if precision == "auto" else torch.float64
        # A bad file should fail now, before any work is done.
        self._load(torch.device("cpu"), self._cpu_dtype)

    def __call__(self, planes: Tensor) -> Tensor:
        network = self._load(planes.device, self._cpu_dtype if planes.is_cpu else self._gpu_dtype)
        count = max(1, _CPU_PIXELS // planes[0, 0].numel()) if planes.is_cpu else len(planes)
        return torch.cat([network(part) for part in planes.split(count)]).to(planes.dtype)
