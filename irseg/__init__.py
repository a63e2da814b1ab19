"""Scene text segmentation by inverse rendering."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from irseg.api import detect, read, segment
    from irseg.errors import InputError
    from irseg.gets.result import Detection
    from irseg.recognition.base import Reading
    from irseg.recognition.lexicon import Lexicon
    from irseg.rendering import Phong, Renderer, Scene
    from irseg.segmentation.fit_file import load_fit, save_fit
    from irseg.segmentation.result import Segmentation

__version__ = "0.1.0"
__all__ = [
    "Detection",
    "InputError",
    "Lexicon",
    "Phong",
    "Reading",
    "Renderer",
    "Scene",
    "Segmentation",
    "detect",
    "load_fit",
    "read",
    "save_fit",
    "segment",
]

# Imported on first use, so that `irseg --help` does not wait for torch.
_HOMES = {
    "Detection": "gets.result",
    "InputError": "errors",
    "Lexicon": "recognition.lexicon",
    "Phong": "rendering",
    "Reading": "recognition.base",
    "Renderer": "rendering",
    "Scene": "rendering",
    "Segmentation": "segmentation.result",
    "detect": "api",
    "load_fit": "segmentation.fit_file",
    "read": "api",
    "save_fit": "segmentation.fit_file",
    "segment": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'irseg' has no attribute {name!r}")
    return getattr(importlib.import_module(f"irseg.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
