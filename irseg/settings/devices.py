"""Chooses the device to compute on."""

import functools
import warnings

import torch

from irseg.errors import require


def pick_device(name: str | torch.device) -> torch.device:
    """The device for `auto`, `cpu`, `cuda` or `cuda:N`."""
    if name == "auto":
        return _automatic() if torch.cuda.is_available() else torch.device("cpu")
    kind, _, number = str(name).partition(":")
    require(kind in ("cpu", "cuda") and (number or "0").isdecimal(), f"device must be auto, cpu or cuda, not {name!r}")
    require(kind == "cpu" or int(number or 0) < torch.cuda.device_count(), f"device={name}: PyTorch sees no such GPU")
    require(kind == "cpu" or _has_kernels(str(name)), f"device={name}: this build of PyTorch has no kernels for it")
    return torch.device(name)


@functools.cache
def _automatic() -> torch.device:
    names = "cuda", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))
    if name := next(filter(_has_kernels, names), None):
        return torch.device(name)
    warnings.warn("this build of PyTorch has no kernels for the GPU, so irseg uses the CPU", stacklevel=3)
    return torch.device("cpu")


@functools.cache
def _has_kernels(name: str) -> bool:
    """PyTorch also counts a GPU that is older or newer than all it was compiled for, so try a kernel."""
    try:
        return bool(torch.ones(1, device=name).sum())
    except RuntimeError as error:
        if "no kernel image" in str(error) or "invalid device function" in str(error):
            return False
        raise
