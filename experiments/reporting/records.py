"""The records in the folders of runs and sweeps. Reading them needs no torch."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irseg.errors import InputError, require
from irseg.io.files import read_text, write_atomically

RUN, SWEEP = "irseg-run", "irseg-sweep"
VERSIONS = {RUN: 2, SWEEP: 1}
# A metric with one of these endings bounds the 95% interval of the one without.
INTERVAL_ENDS = "_low", "_high"
# The entries of every run's identity.
OWN_CODE, DEVICE = "irseg's code", "ran on"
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


def is_incidental(override: str) -> bool:
    """Whether a setting has no bearing on the result, so that a run may go on with another value."""
    return key_of(override).rpartition(".")[2] in ("workers", "accept_changes")


def write_record(path: Path, kind: str, content: Mapping[str, Any]) -> None:
    record = {"format": kind, "version": VERSIONS[kind], **content}
    write_atomically(path, json.dumps(record, indent=1, allow_nan=False) + "\n")


def read_record(path: Path, kind: str) -> dict[str, Any]:
    text, stranger = read_text(path), f"{path}: not the record of an irseg run"
    try:
        record = json.loads(text)
    except ValueError as error:
        raise InputError(stranger) from error
    require(isinstance(record, dict) and record.get("format") == kind, stranger)
    version = record.get("version")
    require(version in range(1, VERSIONS[kind] + 1), f"{path}: upgrade irseg to read version {version}")
    require(_KEYS[kind] <= record.keys(), stranger)
    if kind == RUN and version == 1:
        code = record.get("commit") or record.get("versions", {}).get("irseg", "")
        record["identity"] = {OWN_CODE: code[:16], DEVICE: record.get("device", "").partition(":")[0]}
    return record


@dataclass(frozen=True)
class Result:
    """A finished run, or all the shards of one.

    Attributes:
        settings: the choice in each of the config `groups`, and every value under its dotted name.
        overridden: the names of the settings that the command changed.
        identity: digests of the files and the code behind the settings, and the device.
    """

    folders: list[Path]
    settings: dict[str, Any]
    groups: list[str]
    overridden: list[str]
    metrics: dict[str, float]
    identity: dict[str, str]

    @staticmethod
    def read(folder: Path) -> "Result":
        record = read_record(folder / "metrics.json", RUN)
        require("metrics" in record, f"{folder / 'metrics.json'}: it has no metrics")
        values = flatten(record["config"], hidden=True)
        return Result(
            [folder],
            record["choices"] | {key: value for key, value in values.items() if not is_incidental(key)},
            list(record["choices"]),
            list(map(key_of, record["overrides"])),
            record["metrics"],
            record.get("identity", {}),
        )

    def items(self) -> list[dict[str, Any]]:
        lines = (line for folder in self.folders for line in read_text(folder / "items.jsonl").split("\n"))
        return [json.loads(line) for line in lines if line]

    def setting(self, key: str) -> str:
        """A setting as text; empty if the run has none of that name."""
        value = self.settings.get(key, "")
        return value if isinstance(value, str) else json.dumps(value)
