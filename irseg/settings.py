"""Composes configs and builds their objects, for the Python functions and the commands alike."""

import copy
import functools
import inspect
import os
import sys
import types
import typing
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import hydra
import torch
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from irseg.errors import InputError, require

CONFIG_MODULE = "irseg.configs"


def compose(name: str, overrides: Sequence[str] = (), config_dir: str | os.PathLike[str] | None = None) -> DictConfig:
    """A primary config with Hydra overrides applied. It also works inside the caller's own Hydra application.

    Args:
        config_dir: a folder with more choices for the config groups, and the modules that those name.
    """
    if config_dir is None:
        return copy.deepcopy(_compose(name, tuple(overrides)))
    # Not from the cache, as the user may be editing those files.
    folder = QuotedString(f"file://{import_from(config_dir)}", Quote.single).with_quotes()
    return _compose.__wrapped__(name, (*overrides, f"hydra.searchpath=[{folder}]"))


def import_from(config_dir: str | os.PathLike[str] | None) -> Path | None:
    """Let `_target_` name the modules in a user's config folder. It comes last, so it hides no installed module."""
    if config_dir is None:
        return None
    folder = Path(config_dir).expanduser().resolve()
    require(folder.is_dir(), f"{config_dir}: no such config folder")
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    return folder


@functools.lru_cache(maxsize=64)
def _compose(name: str, overrides: tuple[str, ...]) -> DictConfig:
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_module(CONFIG_MODULE, version_base="1.3"):
            config = hydra.compose(name, list(overrides))
        OmegaConf.resolve(config)
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(explain(error)) from error
    finally:
        GlobalHydra.instance().hydra = callers
    return config


def explain(error: Exception) -> str:
    """Hydra's complaint about a setting, in one line."""
    first_line = str(error).strip().splitlines()[0]
    if isinstance(error, MissingConfigException) and "launcher/" in str(error.missing_cfg_file):
        return 'no such launcher; joblib and submitit need pip install ".[joblib]" or ".[slurm]" in irseg\'s folder'
    if isinstance(error, MissingConfigException) and error.options:
        return f"no such choice: {error.missing_cfg_file}; there are {', '.join(error.options)}"
    if first_line.startswith("Error loading") and error.__cause__ is not None:
        return f"bad setting: {first_line} {error.__cause__}"
    if first_line.startswith("Could not override"):
        return "no such setting: " + first_line.split("'")[1]
    if first_line.startswith("Ambiguous value"):
        return f"{first_line}; to sweep over a list, use irseg run -m"
    return f"bad setting: {first_line}"


def build(node: DictConfig | None, **arguments: Any) -> Any:
    """Instantiate a config's `_target_`, once its values have been checked against the target's annotations."""
    if node is None:
        return None
    try:
        _check_types(OmegaConf.to_container(node, resolve=True, throw_on_missing=True))
        return hydra.utils.instantiate(node, _convert_="all", **arguments)
    except (HydraException, OmegaConfBaseException, ImportError) as error:
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        if isinstance(error, HydraException) and not isinstance(error.__cause__, TypeError):
            raise
        raise InputError(explain(error.__cause__ if isinstance(error.__cause__, TypeError) else error)) from error


def _check_types(node: Any) -> None:
    """Without this, `specular=flase` would be a non-empty string, and so true."""
    if not isinstance(node, dict):
        return
    target = hydra.utils.get_object(node["_target_"]) if "_target_" in node else None
    parameters = inspect.signature(target).parameters if target else {}
    for key, value in node.items():
        if isinstance(value, dict):
            _check_types(value)
        elif key in parameters and not _fits(value, parameters[key].annotation):
            expected = inspect.formatannotation(parameters[key].annotation).replace("collections.abc.", "")
            raise InputError(f"bad setting: {key} must be {expected}, not {value!r}")


def _fits(value: Any, annotation: Any) -> bool:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        return any(_fits(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin in (Sequence, list):
        return isinstance(value, list) and all(_fits(item, arguments[0]) for item in value)
    if annotation is float:
        return type(value) in (int, float) and abs(value) < float("inf")
    if annotation in (bool, int):
        return type(value) is annotation
    kind = origin or annotation
    return kind in (Any, inspect.Parameter.empty) or not isinstance(kind, type) or isinstance(value, kind)


def files_behind(node: Any) -> list[Path]:
    """The source file of every `_target_` in a plain config, and every existing file that its values name."""
    if isinstance(node, dict):
        source = inspect.getsourcefile(hydra.utils.get_object(node["_target_"])) if "_target_" in node else None
        return [path for value in (source, *node.values()) for path in files_behind(value)]
    return [Path(node).expanduser()] if isinstance(node, str) and Path(node).expanduser().is_file() else []


def pick_device(name: str | torch.device) -> torch.device:
    """The device for `auto`, `cpu`, `cuda` or `cuda:N`."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, number = str(name).partition(":")
    require(kind in ("cpu", "cuda") and (number or "0").isdecimal(), f"device must be auto, cpu or cuda, not {name!r}")
    require(kind == "cpu" or int(number or 0) < torch.cuda.device_count(), f"device={name}: PyTorch sees no such GPU")
    return torch.device(name)
