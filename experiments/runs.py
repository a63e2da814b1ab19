"""One run's folder: its record, its per-item results and its TensorBoard events."""

import functools
import json
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import torch
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

import irseg
from irseg import settings
from irseg.console import print_table
from irseg.data.files import write_atomically
from irseg.errors import require

from .records import FORMAT, VERSION, flatten


class Run:
    """What an experiment gets: the config, the device, and the places to write to."""

    def __init__(self, config: DictConfig) -> None:
        runtime = HydraConfig.get().runtime
        self.config = config
        self.folder = Path(runtime.output_dir)
        self.device = settings.pick_device(config.device)
        self.choices = {str(group): name for group, name in runtime.choices.items() if name and "/" not in str(group)}
        self._resolved: Any = OmegaConf.to_container(config, resolve=True)
        self._started = time.perf_counter()
        require(type(config.seed) is int and config.seed >= 0, f"seed must be a whole number, not {config.seed!r}")
        require(not (self.folder / "metrics.json").exists(), f"{self.folder} already holds a finished run")

    def __enter__(self) -> Self:
        started = self.folder / "started.json"
        if started.exists():
            before, now = flatten(json.loads(started.read_text())["config"]), flatten(self._resolved)
            changed = sorted(key for key in before.keys() | now.keys() if before.get(key) != now.get(key))
            require(not changed, f"{self.folder} holds a run that was started with another {', '.join(changed)}")
        write_atomically(started, json.dumps(self._record(), indent=1) + "\n")
        torch.manual_seed(self.config.seed)
        return self

    def __exit__(self, *exception: object) -> None:
        if "board" in vars(self):
            self.board.close()

    @functools.cached_property
    def board(self) -> SummaryWriter:
        """The TensorBoard writer."""
        return SummaryWriter(str(self.folder))

    def save_items(self, items: Iterable[Mapping[str, Any]]) -> None:
        """Write one JSON line per item."""
        lines = (json.dumps(item, ensure_ascii=False, allow_nan=False) + "\n" for item in items)
        write_atomically(self.folder / "items.jsonl", "".join(lines))

    def finish(self, metrics: Mapping[str, float]) -> None:
        """Record and print the metrics. `metrics.json` is written last, so it marks a finished run."""
        self._log_hyperparameters(metrics)
        record = self._record() | {"metrics": metrics, "seconds": time.perf_counter() - self._started}
        write_atomically(self.folder / "metrics.json", json.dumps(record, indent=1, allow_nan=False) + "\n")
        if HydraConfig.get().mode == RunMode.RUN:
            rows = [[name, str(value) if isinstance(value, int) else f"{value:.2f}"] for name, value in metrics.items()]
            print_table(["metric", "value"], rows)
        print(f"The run is in {self.folder}")

    def portable_settings(self) -> dict[str, Any]:
        """The seed and the experiment's settings, with every path cut down to its last part."""
        chosen = flatten({key: self._resolved[key] for key in ("seed", "experiment", "data")})
        return {key: Path(value).name if isinstance(value, str) else value for key, value in chosen.items()}

    def _record(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "choices": self.choices,
            "overrides": list(HydraConfig.get().overrides.task),
            "config": self._resolved,
            "device": str(self.device),
            "versions": {"irseg": irseg.__version__, "torch": torch.__version__},
        }

    def _log_hyperparameters(self, metrics: Mapping[str, float]) -> None:
        values = {
            key: value if isinstance(value, int | float | str) else json.dumps(value)
            for key, value in (self.choices | flatten(self._resolved)).items()
        }
        scalars = {f"metrics/{name}": value for name, value in metrics.items()}
        # `add_hparams` would open a second run. The first summary, which fixes the columns, is left out: TensorBoard
        # would take one run's for the whole sweep, but without it shows the settings of all runs.
        for summary in hparams(values, scalars)[1:]:
            self.board._get_file_writer().add_summary(summary)
        for tag, value in scalars.items():
            self.board.add_scalar(tag, value, 0)
