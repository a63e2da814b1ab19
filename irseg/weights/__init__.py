"""Trained weights: the files that ship with irseg, and how any such file is written and read."""

import functools
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import safetensors
import safetensors.torch
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from irseg import quantization
from irseg.errors import InputError, require
from irseg.io.files import write_atomically
from irseg.layers import fold_normalization, quantize

Model = TypeVar("Model", bound=nn.Module)
Precision = Literal["auto", "float32"]

VERSION = 2
# Up to this size of an input, bfloat16 saves a CPU less than it takes to compile the layers for it.
FEW_PIXELS = 25_000
_READABLE_VERSIONS = "1", "2"
_CPU = torch.device("cpu")


def save_weights(model: nn.Module, kind: str, path: Path, origin: Mapping[str, Any]) -> None:
    """Write a model as safetensors, its matrices and kernels in half precision. `origin` records how it was trained.

    A model with a `shape` attribute is built from those arguments when it is read.
    """
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in model.state_dict().items()}
    tensors = {name: tensor.half() if tensor.ndim > 1 else tensor for name, tensor in tensors.items()}
    metadata = {"format": f"irseg-{kind}", "version": str(VERSION), "origin": json.dumps(origin)}
    metadata["shape"] = json.dumps(getattr(model, "shape", {}))
    write_atomically(path, safetensors.torch.save(tensors, metadata))


def shipped(name: str) -> Path:
    """The file of weights that ship with irseg."""
    return Path(__file__).with_name(f"{name}.safetensors")


def shape_of(name: str) -> dict[str, Any]:
    """The arguments that a shipped model is built from."""
    with safetensors.safe_open(shipped(name), "pt") as archive:
        return dict(json.loads(archive.metadata()["shape"]))


def load_model(new_model: Callable[..., Model], kind: str, path: str | None) -> Model:
    """The model in a file, or in the shipped one if `path` is None."""
    file = shipped(kind) if path is None else Path(path).expanduser()
    try:
        with safetensors.safe_open(file, "pt") as archive:
            metadata = archive.metadata() or {}
            require(metadata.get("format") == f"irseg-{kind}", f"{file}: these are not weights of irseg's {kind} model")
            version = metadata.get("version")
            require(version in _READABLE_VERSIONS, f"{file}: upgrade irseg to read version {version}")
            with _OwnGenerator():
                model = new_model(**json.loads(metadata.get("shape", "{}"))).float()
            model.load_state_dict({name: archive.get_tensor(name) for name in archive.keys()})  # noqa: SIM118
    except InputError:
        raise
    except (OSError, RuntimeError, TypeError, ValueError, safetensors.SafetensorError) as error:
        raise InputError(f"{file}: cannot read the weights ({error})") from error
    return model


def frozen(
    new_model: Callable[..., Model],
    kind: str,
    path: str | None,
    device: torch.device = _CPU,
    dtype: torch.dtype = torch.float32,
) -> Model:
    """A model ready for inference. It is shared between callers, as loading takes as long as working on ten images."""
    file = Path(path or "").expanduser()
    stamp = (file.resolve(), file.stat().st_mtime_ns) if file.is_file() else None
    return cast(Model, _frozen(new_model, kind, path, stamp, device, dtype))


@functools.lru_cache(maxsize=16)
def _frozen(
    new_model: Callable[..., nn.Module],
    kind: str,
    path: str | None,
    stamp: Any,
    device: torch.device,
    dtype: torch.dtype,
) -> nn.Module:
    with torch.inference_mode(False):
        model = load_model(new_model, kind, path).eval().requires_grad_(False)
        (quantize if dtype == torch.int8 else fold_normalization)(model)
        dtype = dtype if dtype.is_floating_point else torch.float32
        return model.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]


class _OwnGenerator(TorchFunctionMode):
    """Keeps this thread's initialisers off the global generator. Restoring that would undo other threads' draws."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        draws = func.__name__.endswith(("uniform_", "normal_")) or func.__name__ in ("rand", "randn")
        return func(*args, **(kwargs or {}) | ({"generator": torch.Generator()} if draws else {}))


def inference_dtype(device: torch.device, precision: Precision, pixels: float | None = None) -> torch.dtype:
    """`auto` is float16 on a GPU, and the quickest type on a CPU. `float32` is at least that exact on every device.

    Args:
        pixels: those of an input whose shape will hardly recur. A CPU compiles each layer for it, which takes long in
            bfloat16 and longer in int8. None stands for the few shapes of words.
    """
    if device.type == "cpu":
        if precision == "auto" and pixels is None and quantization.is_available():
            return torch.int8
        is_worth_it = precision == "auto" and (pixels is None or pixels > FEW_PIXELS)
        return torch.bfloat16 if is_worth_it and _cpu_has_bfloat16() else torch.float32
    # cuDNN rounds float32 to TF32 unless a setting of the whole process forbids it. float64 is out of its reach.
    return torch.float16 if precision == "auto" else torch.float64


@functools.cache
def _cpu_has_bfloat16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
