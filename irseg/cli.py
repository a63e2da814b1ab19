"""The `irseg` command. It imports a command's code, and torch, only after the arguments have been parsed."""

import argparse
import importlib
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from irseg import __version__
from irseg.console import warn
from irseg.errors import InputError

_OVERRIDE = re.compile(r"[+~]*[A-Za-z_][\w.@]*=")
_SEGMENT_SETTINGS = """settings, after the other arguments:
  segmenter=NAME     joint (the default), paper, otsu, sauvola, kmeans or mrf
  polarity=WHICH     dark or light text; auto (the default) decides for each image
  device=WHERE       auto (the default), cpu or cuda
  segmenter.KEY=...  any value of the segmenter's config, such as segmenter.height=null
"""
_READ_SETTINGS = "  reader=NAME        ctc (the default), crf or tesseract\n"
_RUN_EXAMPLES = """examples:
  irseg run experiment=segmentation
  irseg run experiment=segmentation data=icdar2003 data.root=/data segmenter=sauvola
  irseg run -m experiment=segmentation segmenter.shading.specular=true,false
  irseg run experiment=segmentation --cfg job      print every setting instead of running

groups:
  experiment  segmentation (the default), recognition, solver, speed,
              train_crf, train_ctc, train_prior, train_feedback
  data        synthetic (the default), icdar2003, svt, folder
  segmenter   joint (the default), paper, otsu, sauvola, kmeans, mrf
  reader      ctc (the default), crf, tesseract

A run writes metrics.json, items.jsonl and TensorBoard events into a new folder below runs/.
Hydra's own flags, such as --config-dir, are passed on.
"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("irseg", description="Segment text in photographs by inverse rendering.")
    parser.add_argument("--version", action="version", version=f"irseg {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str, epilog: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    demo = add("demo", "Segment built-in rendered words; print a table and save a picture.", _SEGMENT_SETTINGS)
    demo.add_argument("-o", "--output", type=Path, default=Path("irseg-demo.png"), metavar="FILE", help="the picture")

    segment = add("segment", "Write NAME.mask.png and the fit, NAME.json, for each word image.", _SEGMENT_SETTINGS)
    segment.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="an image file, or a folder of them")
    segment.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write to")
    segment.add_argument("--min-height", type=int, default=0, metavar="N", help="enlarge masks to at least N rows")
    segment.add_argument("--panels", action="store_true", help="also write NAME.panels.png, a picture of the fit")

    read = add("read", "Print each word image's path, a tab, and its text.", _SEGMENT_SETTINGS + _READ_SETTINGS)
    read.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="an image file, or a folder of them")
    read.add_argument("--lexicon", type=Path, metavar="FILE", help="answer with one of its words (by lines or commas)")
    read.add_argument("--confidence", action="store_true", help="add a third column: the confidence, from 0 to 1")

    report = add("report", "Print one table over all the runs below a folder, with paired tests.", "")
    report.add_argument("folder", type=Path, metavar="DIR", help="a sweep's folder, or any folder above runs")

    run = add("run", "Run an experiment, or a sweep, with Hydra: irseg run experiment=NAME KEY=VALUE...", _RUN_EXAMPLES)
    run.add_argument("-m", "--multirun", action="store_true", help="sweep over comma-separated values")
    return parser


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    if arguments and arguments[0] == "run":
        args, args_for_hydra = parser.parse_known_args(arguments)
        args.overrides = args_for_hydra
        return args

    def is_override(position: int) -> bool:
        follows_flag = position > 0 and arguments[position - 1] in ("-o", "--output", "--lexicon")
        argument = arguments[position]
        return bool(_OVERRIDE.match(argument)) and not follows_flag and not os.path.lexists(argument)

    args, rest = parser.parse_known_args([word for i, word in enumerate(arguments) if not is_override(i)])
    if rest and (not hasattr(args, "paths") or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        args.paths += map(Path, rest)
    args.overrides = [word for i, word in enumerate(arguments) if is_override(i)]
    return args


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    args = _parse(sys.argv[1:] if arguments is None else arguments)
    try:
        return importlib.import_module(f"irseg.commands.{args.command}").main(args)
    except InputError as error:
        warn(error)
        return 1
    except KeyboardInterrupt:
        warn("interrupted")
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
