"""One run's folder: its record, its per-item results and its TensorBoard events."""

import functools
import json
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import torch
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf
from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

import irseg
from irseg import settings
from irseg.console import print_table
from irseg.data.files import write_atomically
from irseg.errors import require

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


class Run:
    """What an experiment gets: the config, the device, and the places to write to."""

    def __init__(self, config: DictConfig) -> None:
        runtime = HydraConfig.get().runtime
        self.config = config
        self.folder = Path(runtime.output_dir)
        self.device = settings.pick_device(config.device)
        self.choices = {str(group): name for group, name in runtime.choices.items() if not group.startswith("hydra")}
        self._resolved: Any = OmegaConf.to_container(config, resolve=True)
        self._started = time.perf_counter()
        require(type(config.seed) is int and config.seed >= 0, f"seed must be a whole number, not {config.seed!r}")
        require(not (self.folder / "metrics.json").exists(), f"{self.folder} already holds a finished run")

    def __enter__(self) -> Self:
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
        record = {
            "format": FORMAT,
            "version": VERSION,
            "metrics": metrics,
            "choices": self.choices,
            "config": self._resolved,
            "device": str(self.device),
            "versions": {"irseg": irseg.__version__, "torch": torch.__version__},
            "seconds": time.perf_counter() - self._started,
        }
        write_atomically(self.folder / "metrics.json", json.dumps(record, indent=1, allow_nan=False) + "\n")
        rows = [[name, str(value) if isinstance(value, int) else f"{value:.2f}"] for name, value in metrics.items()]
        print(" ".join(f"{group}={name}" for group, name in sorted(self.choices.items())))
        print_table(["metric", "value"], rows)
        print(f"The run is in {self.folder}")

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
