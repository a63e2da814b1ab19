"""`irseg report`."""

import importlib
from argparse import Namespace

from irseg.errors import require


def main(args: Namespace) -> int:
    require(not args.overrides, "irseg report takes no settings")
    report = importlib.import_module("irseg.experiments.reporting.report")
    output = args.output or args.folder / "irseg-report"
    report.write_report(*report.print_report(args.folder), output)
    print(f"The tables as Markdown, CSV and LaTeX, and their plots, are in {output}")
    return 0
