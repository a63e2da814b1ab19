"""Builds the object that a config describes."""

import inspect
import types
import typing
from collections.abc import Sequence
from typing import Any

import hydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from irseg.errors import InputError
from irseg.settings.messages import explain


def build(node: Any, **arguments: Any) -> Any:
    """Instantiate a config's `_target_`, once its values have been checked against the target's annotations.

    A plain value, such as None, stands for itself.
    """
    if not isinstance(node, DictConfig):
        return node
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
    for item in node if isinstance(node, list) else ():
        _check_types(item)
    if not isinstance(node, dict):
        return
    target = hydra.utils.get_object(node["_target_"]) if "_target_" in node else None
    parameters = inspect.signature(target).parameters if target else {}
    for key, value in node.items():
        _check_types(value)
        if key in parameters and not _fits(value, parameters[key].annotation):
            expected = inspect.formatannotation(parameters[key].annotation).replace("collections.abc.", "")
            raise InputError(f"bad setting: {key} must be {expected}, not {value!r}")


def _fits(value: Any, annotation: Any) -> bool:
    if isinstance(value, dict):
        return True  # It may describe an object.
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
