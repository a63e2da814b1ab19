"""The format of a run's `started.json` and `metrics.json`. Reading it needs no torch."""

from collections.abc import Mapping
from typing import Any

FORMAT = "irseg-run"
VERSION = 1


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under their dotted names, without the `_target_` keys."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        elif not key.startswith("_"):
            flat[prefix + key] = value
    return flat
