"""Starts the dense network's encoder from ImageNet weights."""

from collections.abc import Iterator
from pathlib import Path

import safetensors.torch
from torch import nn

from irseg.detection.backbone import Backbone
from irseg.errors import InputError
from irseg.layers import NormalizedConv

# timm's numbers of the stage and of the block in it, for each of our blocks.
_BLOCKS = [f"blocks.{stage}.{block}" for stage, count in enumerate((1, 2, 3, 4, 2)) for block in range(count)]


def load_pretrained(backbone: Backbone, source: str) -> None:
    """Fill it from timm's `mobilenetv3_large_100`: a safetensors file, or a model's name on the Hugging Face hub."""
    try:
        tensors = safetensors.torch.load_file(_file(source))
        for module, name in _counterparts(backbone):
            module.load_state_dict({key: tensors[f"{name}.{key}"] for key in module.state_dict()})
    except (OSError, KeyError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        raise InputError(f"{source}: cannot take timm's mobilenetv3_large_100 from it ({error})") from error
    freeze_early_layers(backbone)


def freeze_early_layers(backbone: Backbone) -> None:
    """Those down to stride 4. They find edges and colours, and cost most of a backward pass."""
    for early in (backbone.stem, backbone.first, backbone.stages[0]):
        early.requires_grad_(False)


def _file(source: str) -> Path | str:
    if source.endswith(".safetensors"):
        return Path(source).expanduser()
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise InputError(f"""downloading {source} needs an extra: pip install ".[hub]" in irseg's folder""") from error
    return hf_hub_download(source, "model.safetensors")


def _counterparts(backbone: Backbone) -> Iterator[tuple[nn.Module, str]]:
    yield from ((backbone.stem.conv, "conv_stem"), (backbone.stem.norm, "bn1"))
    blocks = [backbone.first, *(block for stage in backbone.stages for block in stage.children())]
    for block, name in zip(blocks, _BLOCKS, strict=True):
        layers = [layer for layer in block.children() if isinstance(layer, NormalizedConv)]
        roles = ("pw", "dw", "pwl") if len(layers) == 3 else ("dw", "pw")
        for number, (layer, role) in enumerate(zip(layers, roles, strict=True), 1):
            yield from ((layer.conv, f"{name}.conv_{role}"), (layer.norm, f"{name}.bn{number}"))
        gates = block.get_submodule("gate").children()
        yield from zip(gates, (f"{name}.se.conv_reduce", f"{name}.se.conv_expand"), strict=False)
