"""`irseg run`: hands the arguments to Hydra."""

import importlib
import os
import sys
from argparse import Namespace
from unittest import mock

from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException

from irseg.errors import InputError
from irseg.settings import explain


def main(args: Namespace) -> int:
    application = importlib.import_module("irseg.experiments.application").application
    # Hydra reads sys.argv, and wants -m before the overrides. Without the variable it prints its own traceback.
    arguments = ["irseg run", *(["--multirun"] if args.multirun else []), *args.overrides]
    with mock.patch.object(sys, "argv", arguments), mock.patch.dict(os.environ, HYDRA_FULL_ERROR="1"):
        try:
            application()
        except (HydraException, OmegaConfBaseException) as error:
            raise InputError(explain(error)) from error
    return 0
