"""Notices the settings that were given but have no effect."""

import re
from collections.abc import Mapping
from typing import Any

from omegaconf import DictConfig, OmegaConf

from irseg.errors import require
from irseg.settings.building import build

# A method that draws nothing at random is right with any seed.
_ALWAYS_USED = "seed", "device"


class Config:
    """A composed config that notes which of its top-level settings are read, as `config.reader` or `config["reader"]`.

    Args:
        given: the top-level settings that each override changes.
    """

    def __init__(self, tree: DictConfig, given: Mapping[str, set[str]]) -> None:
        self.tree, self.given = tree, given
        self._read = set(_ALWAYS_USED)

    def __getitem__(self, key: str) -> Any:
        self._read.add(key)
        return self.tree[key]

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        return self[key]

    def unread(self) -> "Config":
        """The same settings, none of which counts as read."""
        return Config(self.tree, self.given)

    def part(self, key: str) -> Any:
        """The object that a top-level setting describes."""
        return build(self[key])

    def unused(self) -> list[str]:
        """The overrides of settings that were not read, by themselves or through an interpolation such as `${seed}`."""
        typed: Any = OmegaConf.to_container(self.tree) if self.given else {}
        used, pending = set(), self._read | _interpolated([text for text, keys in self.given.items() if not keys])
        while pending:
            used |= pending
            pending = _interpolated([typed.get(key) for key in pending]) - used
        return [text for text, keys in self.given.items() if not keys <= used]

    def require_used(self) -> None:
        """Call this once all parts are built, and before the work begins."""
        require(not self.unused(), f"given, but not used here: {' '.join(self.unused())}")


def _interpolated(values: object) -> set[str]:
    return set(re.findall(r"\$\{(?:oc\.select:)?[\s.]*(\w+)", str(values)))
