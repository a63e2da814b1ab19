"""The records in the folders of runs and sweeps. Reading them needs no torch."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irseg.errors import InputError, require
from irseg.io.files import read_text, write_atomically

RUN, SWEEP = "irseg-run", "irseg-sweep"
VERSION = 1
# A metric with one of these endings bounds the 95% interval of the one without.
INTERVAL_ENDS = "_low", "_high"
_KEYS = {RUN: {"choices", "overrides", "config"}, SWEEP: {"overrides", "jobs"}}


def flatten(tree: Mapping[str, Any], prefix: str = "", hidden: bool = False) -> dict[str, Any]:
    """Nested settings under their dotted names; the `_target_` keys only if `hidden`."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.", hidden)
        elif hidden or not key.startswith("_"):
            flat[prefix + key] = value
    return flat


def key_of(override: str) -> str:
    """The name of the setting that an override changes."""
    return override.lstrip("+~").partition("=")[0]


def write_record(path: Path, kind: str, content: Mapping[str, Any]) -> None:
    record = {"format": kind, "version": VERSION, **content}
    write_atomically(path, json.dumps(record, indent=1, allow_nan=False) + "\n")


def read_record(path: Path, kind: str) -> dict[str, Any]:
    text, stranger = read_text(path), f"{path}: not the record of an irseg run"
    try:
        record = json.loads(text)
    except ValueError as error:
        raise InputError(stranger) from error
    require(isinstance(record, dict) and record.get("format") == kind, stranger)
    require(record.get("version") == VERSION, f"{path}: upgrade irseg to read version {record.get('version')}")
    require(_KEYS[kind] <= record.keys(), stranger)
    return record


@dataclass(frozen=True)
class Result:
    """A finished run, or all the shards of one.

    Attributes:
        settings: the choice in each of the config `groups`, and every value under its dotted name.
        overridden: the names of the settings that the command changed.
        target: the experiment's function.
    """

    folders: list[Path]
    settings: dict[str, Any]
    groups: list[str]
    overridden: list[str]
    metrics: dict[str, float]
    target: str
    commit: str | None

    @staticmethod
    def read(folder: Path) -> "Result":
        record = read_record(folder / "metrics.json", RUN)
        require("metrics" in record, f"{folder / 'metrics.json'}: it has no metrics")
        return Result(
            [folder],
            record["choices"] | flatten(record["config"]),
            list(record["choices"]),
            list(map(key_of, record["overrides"])),
            record["metrics"],
            record["config"]["experiment"]["_target_"],
            record.get("commit"),
        )

    def items(self) -> list[dict[str, Any]]:
        lines = (line for folder in self.folders for line in read_text(folder / "items.jsonl").split("\n"))
        return [json.loads(line) for line in lines if line]

    def setting(self, key: str) -> str:
        """A setting as text; empty if the run has none of that name."""
        value = self.settings.get(key, "")
        return value if isinstance(value, str) else json.dumps(value)
