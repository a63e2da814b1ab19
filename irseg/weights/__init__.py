"""Trained weights: the files that ship with irseg, and how any such file is written and read."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import nn

from irseg.data.files import write_atomically
from irseg.errors import InputError, require

VERSION = 1


def save_weights(model: nn.Module, kind: str, path: Path, origin: Mapping[str, Any]) -> None:
    """Write a model as safetensors, its matrices and kernels in half precision. `origin` records how it was trained."""
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in model.state_dict().items()}
    tensors = {name: tensor.half() if tensor.ndim > 1 else tensor for name, tensor in tensors.items()}
    metadata = {"format": f"irseg-{kind}", "version": str(VERSION), "origin": json.dumps(origin)}
    write_atomically(path, safetensors.torch.save(tensors, metadata))


def load_weights(model: nn.Module, kind: str, path: str | None) -> None:
    """Fill a model from a file, or from the shipped one if `path` is None, and freeze it for inference."""
    file = Path(__file__).with_name(f"{kind}.safetensors") if path is None else Path(path).expanduser()
    try:
        with safetensors.safe_open(file, "pt") as archive:
            metadata = archive.metadata() or {}
            require(metadata.get("format") == f"irseg-{kind}", f"{file}: these are not weights of irseg's {kind} model")
            require(metadata["version"] == str(VERSION), f"{file}: upgrade irseg to read version {metadata['version']}")
            model.load_state_dict({name: archive.get_tensor(name) for name in archive.keys()})  # noqa: SIM118
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{file}: cannot read the weights ({error})") from error
    model.eval().requires_grad_(False)
