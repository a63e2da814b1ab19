"""The Hydra application behind `irseg run`."""

import re
import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import hydra
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from irseg import settings

from .report import print_report
from .runs import Run


def _launch_name() -> str:
    """The random part keeps two launches in one second apart."""
    return f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{uuid.uuid4().hex[:4]}"


def _job_folder(number: int, overrides: Sequence[str]) -> str:
    """A sweep job's number and overrides, as one portable file name. Paths are left out."""
    shown = [text for text in overrides if not text.startswith("experiment=") and not re.search(r"[/\\]", text)]
    return re.sub(r"[^A-Za-z0-9.,=+-]", "_", ",".join([str(number), *shown]))[:200]


OmegaConf.register_new_resolver("launch", _launch_name, use_cache=True, replace=True)
OmegaConf.register_new_resolver("job_folder", _job_folder, replace=True)


class ReportAfterSweep(Callback):
    """Ends a sweep with the tables of `irseg report`."""

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        folder = Path(config.hydra.sweep.dir)
        if any(folder.rglob("metrics.json")):
            print_report(folder)
            print(f"The sweep is in {folder}")


@hydra.main(config_path=f"pkg://{settings.CONFIG_MODULE}", config_name="run", version_base="1.3")
def application(config: DictConfig) -> None:
    experiment = settings.build(config.experiment, _partial_=True)
    with Run(config) as run:
        run.finish(experiment(run))
