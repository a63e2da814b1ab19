"""One run's folder: its record, its per-item results and its TensorBoard events."""

import contextlib
import functools
import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import filelock
import torch
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from irseg import settings
from irseg.console import track
from irseg.errors import InputError, require
from irseg.io.files import write_atomically

from ..reporting.records import DEVICE, INTERVAL_ENDS, RUN, flatten, key_of, read_record, write_record
from . import provenance
from .blocks import Item, Journal, blocks_of_shard, json_line
from .determinism import determinism
from .fingerprints import fingerprints
from .resuming import holds_results, joined_identity, refuse_other_settings
from .sweeps import job_config

if TYPE_CHECKING:
    from torch.utils.tensorboard import SummaryWriter

_JOURNAL = "items.partial.jsonl"


class Run:
    """What an experiment gets: the config, the device, and the places to write to.

    An experiment reads its config groups first. An override that is still unused when it turns to `collect`,
    `save_items` or `board` is refused.
    """

    def __init__(self, config: DictConfig) -> None:
        hydra = HydraConfig.get()
        self.config = job_config(config, hydra)
        self.folder = Path(hydra.runtime.output_dir)
        self._began = time.perf_counter()
        self._record: dict[str, Any] = {
            "choices": provenance.choices(hydra),
            **provenance.launch(hydra),
            "config": OmegaConf.to_container(config, resolve=True),
            "versions": provenance.versions(),
            "commit": provenance.commit(),
        }

    @functools.cached_property
    def device(self) -> torch.device:
        return settings.pick_device(self.config.device)

    @functools.cached_property
    def board(self) -> "SummaryWriter":
        """The TensorBoard writer."""
        from torch.utils.tensorboard import SummaryWriter  # Slow to import, and a finished run needs none.

        self.config.require_used()
        return SummaryWriter(str(self.folder))

    def execute(self, experiment: Callable[["Run"], Mapping[str, float]]) -> None:
        """Run an experiment, or what is left of it. `metrics.json` is written last, so it marks a finished run."""
        with self._locked():
            self._take_over()
            if (self.folder / "metrics.json").exists():
                return
            write_record(self.folder / "started.json", RUN, self._record)
            (self.folder / "error.txt").unlink(missing_ok=True)
            try:
                if "identity" not in self._record:
                    self._identify()
                    write_record(self.folder / "started.json", RUN, self._record)
                torch.manual_seed(self.config.seed)
                with determinism(self.config.deterministic):
                    metrics = experiment(self)
                self._log_hyperparameters(metrics)
            except Exception as error:
                cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
                write_atomically(self.folder / "error.txt", cause + "\n")
                raise
            finally:
                if "board" in vars(self):
                    self.board.close()
            outcome: dict[str, Any] = {"metrics": metrics, "seconds": time.perf_counter() - self._began}
            outcome |= {"unused": list(map(key_of, self.config.unused()))}
            write_record(self.folder / "metrics.json", RUN, self._record | outcome)
            (self.folder / _JOURNAL).unlink(missing_ok=True)

    def collect(self, names: Sequence[str], measure: Callable[[range], Iterable[Item]], task: str) -> dict[int, Item]:
        """The items of this run's shard by their places in `names`, saved as they come.

        Args:
            measure: gives the items at some places, in order. It is not called for those that a killed run finished.
        """
        self.config.require_used()
        blocks = blocks_of_shard(len(names), self.config.shard, self.config.shards)
        journal = Journal(self.folder / _JOURNAL)
        done = [[item["name"] for item in items] for items in journal.blocks]
        expected = [[names[place] for place in block] for block in blocks[: len(done)]]
        require(done == expected, f"{self.folder} holds a run that was started on other data")

        def progress(left: Sequence[range]) -> Iterator[None]:
            for block in left:
                items = []
                for place, item in zip(block, measure(block), strict=True):
                    items.append({"name": names[place], **item})
                    yield
                if "board" in vars(self):
                    self.board.flush()
                journal.add(items)

        for _ in track(progress(blocks[len(done) :]), task, sum(map(len, blocks[len(done) :]))):
            pass
        items = [item for block in journal.blocks for item in block]
        self.save_items(items)
        return dict(enumerate(items, blocks[0].start))

    def save_items(self, items: Iterable[Mapping[str, Any]]) -> None:
        """Write one JSON line per item."""
        self.config.require_used()
        write_atomically(self.folder / "items.jsonl", "".join(map(json_line, items)))

    def portable_settings(self, *groups: str) -> dict[str, Any]:
        """The settings of seed, experiment, data and `groups`, with every path cut down to its last part."""
        chosen = flatten({key: self._record["config"][key] for key in ("seed", "experiment", "data", *groups)})
        return {key: Path(value).name if isinstance(value, str) else value for key, value in chosen.items()}

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            lock = filelock.FileLock(self.folder / ".lock").acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(f"{self.folder} holds a run that is still going") from None
        with lock:
            yield

    def _check_settings(self) -> None:
        for key in ("seed", "shard", "shards"):
            value = self.config[key]
            require(type(value) is int and value >= 0, f"{key} must be a whole number, not {value!r}")
        require(self.config.shard < self.config.shards, f"shard must be below shards, which is {self.config.shards}")
        for key in ("deterministic", "accept_changes"):
            require(type(self.config[key]) is bool, f"{key} must be true or false, not {self.config[key]!r}")

    def _identify(self) -> None:
        """Other GPUs differ by rounding, as two runs on one do unless they are deterministic."""
        self._check_settings()
        name = provenance.device_name(self.device)
        where = name if self.config.deterministic and self.device.type == "cuda" else self.device.type
        identity = fingerprints(self._record["config"]) | {DEVICE: where}
        self._record |= {"device": str(self.device), "device_name": name, "identity": identity}

    def _take_over(self) -> None:
        """Refuse the folder if it holds another run. This writes nothing."""
        if not (self.folder / "started.json").exists():
            return
        earlier = read_record(self.folder / "started.json", RUN)
        refuse_other_settings(self.folder, earlier, self._record)
        if holds_results(self.folder):
            self._identify()
            identities = earlier.get("identity", {}), self._record["identity"]
            self._record["identity"] = joined_identity(self.folder, *identities, self.config.accept_changes)

    def _log_hyperparameters(self, metrics: Mapping[str, float]) -> None:
        from torch.utils.tensorboard.summary import hparams

        # The view starts with five settings that differ and five metrics, so copies and intervals would crowd it.
        typed = flatten(cast(dict[str, Any], OmegaConf.to_container(self.config.tree, resolve=False)))
        copies = {key for key, value in typed.items() if str(value).startswith("${")}
        values = {
            key: value if isinstance(value, int | float | str) else json.dumps(value)
            for key, value in (self._record["choices"] | flatten(self._record["config"])).items()
            if key not in copies
        }
        scalars = {f"metrics/{name}": value for name, value in metrics.items() if not name.endswith(INTERVAL_ENDS)}
        # `add_hparams` would open a second run. The first summary, which fixes the columns, is left out: TensorBoard
        # would take one run's for the whole sweep, but without it shows the settings of all runs.
        for summary in hparams(values, scalars)[1:]:
            self.board._get_file_writer().add_summary(summary)
        for tag, value in scalars.items():
            self.board.add_scalar(tag, value, 0)
