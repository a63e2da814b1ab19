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

from ..reporting.records import INTERVAL_ENDS, RUN, flatten, key_of, read_record, write_record
from . import provenance
from .blocks import Item, Journal, blocks_of_shard, json_line

if TYPE_CHECKING:
    from torch.utils.tensorboard import SummaryWriter

_JOURNAL = "items.partial.jsonl"


class Run:
    """What an experiment gets: the config, the device, and the places to write to."""

    def __init__(self, config: DictConfig) -> None:
        hydra = HydraConfig.get()
        self.config = config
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

        return SummaryWriter(str(self.folder))

    def execute(self, experiment: Callable[["Run"], Mapping[str, float]]) -> None:
        """Run an experiment, or what is left of it. `metrics.json` is written last, so it marks a finished run."""
        with self._locked():
            self._refuse_changes()
            if (self.folder / "metrics.json").exists():
                return
            write_record(self.folder / "started.json", RUN, self._record)
            (self.folder / "error.txt").unlink(missing_ok=True)
            try:
                self._start()
                metrics = experiment(self)
                self._log_hyperparameters(metrics)
            except Exception as error:
                cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
                write_atomically(self.folder / "error.txt", cause + "\n")
                raise
            finally:
                if "board" in vars(self):
                    self.board.close()
            outcome = {"metrics": metrics, "seconds": time.perf_counter() - self._began}
            write_record(self.folder / "metrics.json", RUN, self._record | outcome)
            (self.folder / _JOURNAL).unlink(missing_ok=True)

    def collect(self, names: Sequence[str], measure: Callable[[range], Iterable[Item]], task: str) -> dict[int, Item]:
        """The items of this run's shard by their places in `names`, saved as they come.

        Args:
            measure: gives the items at some places, in order. It is not called for those that a killed run finished.
        """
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

    def _refuse_changes(self) -> None:
        if not (self.folder / "started.json").exists():
            return
        records = read_record(self.folder / "started.json", RUN), self._record
        before, now = (record["choices"] | flatten(record["config"], hidden=True) for record in records)
        # A setting that a later release added is no change, as long as it keeps its default.
        keys = before.keys() | set(map(key_of, self._record["overrides"]))
        changed = sorted(key for key in keys if before.get(key) != now.get(key))
        groups = [key for key in changed if key in self._record["choices"]]
        require(not changed, f"{self.folder} holds a run that was started with another {', '.join(groups or changed)}")

    def _start(self) -> None:
        for key in ("seed", "shard", "shards"):
            value = self.config[key]
            require(type(value) is int and value >= 0, f"{key} must be a whole number, not {value!r}")
        require(self.config.shard < self.config.shards, f"shard must be below shards, which is {self.config.shards}")
        self._record |= {"device": str(self.device), "device_name": provenance.device_name(self.device)}
        write_record(self.folder / "started.json", RUN, self._record)
        torch.manual_seed(self.config.seed)

    def _log_hyperparameters(self, metrics: Mapping[str, float]) -> None:
        from torch.utils.tensorboard.summary import hparams

        # The view starts with five settings that differ and five metrics, so copies and intervals would crowd it.
        typed = flatten(cast(dict[str, Any], OmegaConf.to_container(self.config, resolve=False)))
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
