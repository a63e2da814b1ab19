"""Scene text segmentation by inverse rendering."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from irseg.api import detect, edit, erase, read, replace, segment
    from irseg.detection.result import Detection
    from irseg.editing.edit import Edit
    from irseg.editing.results import Erasure, Replacement
    from irseg.errors import InputError, InputWarning
    from irseg.recognition.base import Reading
    from irseg.recognition.lexicon import Lexicon
    from irseg.rendering import Phong, Renderer, Scene
    from irseg.segmentation.fit_file import load_fit, save_fit
    from irseg.segmentation.physical.inverse_renderer import InverseRenderer
    from irseg.segmentation.result import Segmentation

__version__ = "0.3.0.dev0"
__all__ = [
    "Detection",
    "Edit",
    "Erasure",
    "InputError",
    "InputWarning",
    "InverseRenderer",
    "Lexicon",
    "Phong",
    "Reading",
    "Renderer",
    "Replacement",
    "Scene",
    "Segmentation",
    "detect",
    "edit",
    "erase",
    "load_fit",
    "read",
    "replace",
    "save_fit",
    "segment",
]

# Imported on first use, so that `irseg --help` does not wait for torch.
_HOMES = {
    "Detection": "detection.result",
    "Edit": "editing.edit",
    "Erasure": "editing.results",
    "InputError": "errors",
    "InputWarning": "errors",
    "InverseRenderer": "segmentation.physical.inverse_renderer",
    "Lexicon": "recognition.lexicon",
    "Phong": "rendering",
    "Reading": "recognition.base",
    "Renderer": "rendering",
    "Replacement": "editing.results",
    "Scene": "rendering",
    "Segmentation": "segmentation.result",
    "detect": "api",
    "edit": "api",
    "erase": "api",
    "load_fit": "segmentation.fit_file",
    "read": "api",
    "replace": "api",
    "save_fit": "segmentation.fit_file",
    "segment": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'irseg' has no attribute {name!r}")
    return getattr(importlib.import_module(f"irseg.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
