"""`irseg report`."""

import importlib
from argparse import Namespace

from irseg.errors import require


def main(args: Namespace) -> int:
    require(not args.overrides, "irseg report takes no settings")
    importlib.import_module("irseg.experiments.report").print_report(args.folder)
    return 0
