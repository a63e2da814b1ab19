"""`irseg report`."""

import importlib
from argparse import Namespace

from irseg.console import one_line, print_table
from irseg.errors import require


def main(args: Namespace) -> int:
    require(not args.overrides, "irseg report takes no settings")
    report = importlib.import_module("irseg.experiments.report")
    finished, unfinished = report.find_runs(args.folder)
    for table in report.tables(finished):
        print_table(table.header, table.rows, table.title)
    for folder in unfinished:
        print(f"failed or unfinished: {one_line(folder)}")
    return 0
