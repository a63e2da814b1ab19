"""`deterministic=true`: the same bits from every run on one kind of GPU."""

import contextlib
import os
from collections.abc import Iterator

import torch

from irseg.errors import InputError


@contextlib.contextmanager
def determinism(is_on: bool) -> Iterator[None]:
    """Allow only PyTorch's deterministic kernels, for a while."""
    if not is_on:
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    before = torch.get_deterministic_debug_mode(), torch.backends.cudnn.benchmark
    torch.set_deterministic_debug_mode("error")
    torch.backends.cudnn.benchmark = False
    try:
        yield
    except RuntimeError as error:
        kernel, found, _ = str(error).partition(" does not have a deterministic implementation")
        if found:
            raise InputError(f"deterministic=true: PyTorch has no deterministic {kernel}; use device=cpu") from error
        raise
    finally:
        torch.set_deterministic_debug_mode(before[0])
        torch.backends.cudnn.benchmark = before[1]
