"""Whether a run may go on in a folder that an earlier start has used."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from irseg.errors import require

from ..reporting.records import DEVICE, flatten, is_incidental, key_of

_BOOKKEEPING = ".", "started.json", "error.txt", "events.out."


def holds_results(folder: Path) -> bool:
    """False where the run failed or was stopped before it saved anything."""
    return any(path.stat().st_size for path in folder.iterdir() if not path.name.startswith(_BOOKKEEPING))


def refuse_other_settings(folder: Path, earlier: Mapping[str, Any], record: Mapping[str, Any]) -> None:
    if earlier["version"] == 1:
        is_passed_over = record["config"]["accept_changes"] and (folder / "metrics.json").exists()
        advice = "irseg report shows it, but only that release can go on with it; use another folder"
        require(is_passed_over or not holds_results(folder), f"{folder} holds a run of irseg 0.2 or earlier: {advice}")
        return
    before, now = (side["choices"] | flatten(side["config"], hidden=True) for side in (earlier, record))
    # A setting that was added since is no change, as long as it keeps its default. The device counts as it is resolved.
    keys = (before.keys() | set(map(key_of, record["overrides"]))) - {"device"}
    changed = sorted(key for key in keys if before.get(key) != now.get(key) and not is_incidental(key))
    groups = [key for key in changed if key in record["choices"]]
    require(not changed, f"{folder} holds a run that was started with another {', '.join(groups or changed)}")


def joined_identity(folder: Path, before: Mapping[str, str], now: Mapping[str, str], accept: bool) -> dict[str, str]:
    """The identity of a run that goes on. An accepted change stays on record, as `OLD+NEW`."""
    changed = [key for key in {**before, **now} if before.get(key, "").rpartition("+")[2] != now.get(key, "")]
    named = ", ".join(f"the device ({before[key]}, now {now[key]})" if key == DEVICE else key for key in changed)
    advice = "Use another folder, or add accept_changes=true to keep its results"
    require(accept or not changed, f"{folder} holds a run since whose start this has changed: {named}. {advice}")
    return {**before, **{key: f"{before.get(key, '')}+{now.get(key, '')}" for key in changed}}
