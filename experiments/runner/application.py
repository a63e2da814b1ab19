"""The Hydra application behind `irseg run`."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from irseg import settings
from irseg.errors import InputError, require
from irseg.settings.composing import Loader
from irseg.settings.overrides import as_typed

from ..reporting.collation import offered
from ..reporting.report import print_run
from . import provenance
from .runs import Run
from .sweeps import Refusal, Sweep


def run_job(config: DictConfig) -> None:
    """One run, in this process or in a launcher's."""
    settings.import_from(provenance.launch(HydraConfig.get())["config_dir"])

    def experiment(run: Run) -> dict[str, float]:
        function = settings.build(run.config.experiment, _partial_=True)
        can_merge = config.shards == 1 or offered(config.experiment._target_, "summarize") is not None
        require(can_merge, "this experiment does not split into shards")
        return function(run)

    run = Run(config)
    run.execute(experiment)
    if HydraConfig.get().mode == RunMode.RUN:
        print_run(run.folder)
    print(f"The run is in {os.path.relpath(run.folder) if run.folder.is_relative_to(Path.cwd()) else run.folder}")


def launch(arguments: Sequence[str]) -> None:
    """Hand a command line to Hydra, and end a sweep with its report, whether or not all its jobs succeeded."""
    application = hydra.main(f"pkg://{settings.CONFIG_MODULE}", "run", version_base="1.3")(run_job)
    can_sweep = any(re.match(r"(-m|--multirun|hydra\.mode=MULTIRUN)$|\+*sweep=", text) for text in arguments)
    with (
        mock.patch.object(sys, "argv", ["irseg run", *(as_typed(text, can_sweep) for text in arguments)]),
        # Without this Hydra prints its own traceback.
        mock.patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
        mock.patch("hydra._internal.hydra.ConfigLoaderImpl", Loader),
        # Python 3.14 checks each help text as it is added, and one of Hydra's is not a string.
        mock.patch.object(argparse.ArgumentParser, "_check_help", create=True),
    ):
        try:
            application()
        except (HydraException, OmegaConfBaseException) as error:
            raise InputError(settings.explain(error)) from error
        except Refusal as refusal:
            raise InputError(str(refusal)) from None
        finally:
            Sweep.report()
