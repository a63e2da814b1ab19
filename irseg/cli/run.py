"""`irseg run`: hands the arguments to Hydra."""

import contextlib
import importlib
from argparse import Namespace
from pathlib import Path

from irseg import settings


def main(args: Namespace) -> int:
    working, arguments = Path(), args.overrides
    if args.resume is not None:
        working, arguments = importlib.import_module("irseg.experiments.runner.sweeps").resumption(
            args.resume, arguments
        )
    # Hydra wants its flags before the overrides or after them, but not between two.
    flags = ["--multirun"] if args.multirun and args.resume is None else []
    if args.config_dir is not None:
        flags.append(f"--config-dir={settings.import_from(args.config_dir)}")
    with contextlib.chdir(working):
        importlib.import_module("irseg.experiments.runner.application").launch([*flags, *arguments])
    return 0
