"""The `irseg` command. It imports a command's code, and torch, only after the arguments have been parsed."""

import argparse
import contextlib
import gc
import importlib
import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from irseg import __version__
from irseg.cli.messages import flush_or_discard, name_system_error, threads_in_one_line, warnings_in_one_line
from irseg.console import warn
from irseg.errors import InputError

_OVERRIDE = re.compile(r"[+~]*[A-Za-z_][\w.@]*=")
_SEGMENT_SETTINGS = """settings, after the other arguments:
  segmenter=NAME     joint (the default), paper, otsu, sauvola, kmeans, kmeans_flattened or mrf
  layout=WHICH       word fits an image whole, photo word by word; auto (the default) decides for each image
  polarity=WHICH     dark or light text; auto (the default) decides for each image
  device=WHERE       auto (the default), cpu or cuda
  segmenter.KEY=...  any value of the segmenter's config, such as segmenter.height=null
"""
_READ_SETTINGS = "  reader=NAME        ctc (the default), neutral, crf, ppocr or tesseract\n"
_DETECT_SETTINGS = """settings, after the other arguments:
  detector=NAME      dense (the default), gets, paper or mser
  detector.KEY=...   any value of the detector's config, such as detector.threshold=0.2
  device=WHERE       auto (the default), cpu or cuda
With --read, those of irseg read apply too.
"""
_REPLACE_SETTINGS = """settings, after the other arguments:
  replacer=NAME      faithful (the default) keeps texture and noise; paper is the pure re-rendering; flat
  polarity=WHICH     dark or light text; auto (the default) decides
  device=WHERE       auto (the default), cpu or cuda

examples:
  irseg replace word.png Bakery -o new.png
  irseg replace photo.jpg South Door --text NORTH --text GATE -o new.png

Put -- before a TEXT that starts with a dash.
"""
_ERASE_SETTINGS = """settings, after the other arguments:
  eraser=NAME        network (the default), or the baseline telea
  eraser.KEY=...     any value of the eraser's config, such as eraser.grain=0
  device=WHERE       auto (the default), cpu or cuda
Those of irseg segment apply too.
"""
_RUN_EXAMPLES = """examples:
  irseg run experiment=segmentation
  irseg run experiment=segmentation data=icdar2003 data.root=/data segmenter=sauvola
  irseg run -m experiment=segmentation segmenter.shading.specular=true,false seed=0,1,2
  irseg run -m shards=4 'shard=range(4)' hydra/launcher=joblib
  irseg run sweep=table_1 data_folder=/data        a sweep from configs/sweep
  irseg run experiment=segmentation --cfg job      print every setting instead of running

groups:
  experiment  segmentation (the default), recognition, gets, detection, windows, mnist, replacement, erasing,
              textless, solver, speed, finetune_prior, finetune_reader, finetune_detector, train_crf, train_ctc,
              train_reader, train_prior, train_joint, train_feedback, train_dense, train_detector, train_eraser
  data        synthetic (the default), folder, photos, marked, lmdb, icdar2003, svt, icdar2013, icdar2015, textseg,
              totaltext, numbers, pooled, pairs, enstext
  segmenter   joint (the default), paper, otsu, sauvola, kmeans, kmeans_flattened, mrf
  reader      ctc (the default), neutral, crf, ppocr, tesseract
  detector    dense (the default), gets, paper, mser
  replacer    faithful (the default), paper, flat
  eraser      network (the default), telea

A run writes metrics.json, items.jsonl and TensorBoard events into a new folder below runs/.
Hydra's own flags are passed on.
"""
_FORCE_LEXICON = "answer with the likeliest of its words, however unlike the text that is"
_TAKE_A_VALUE = ("-o", "--output", "--lexicon", "--font", "--config-dir", "--box", "--text")


def _tagged(flag: str, value: str) -> tuple[str, str]:
    return flag, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("irseg", description="Segment text in photographs by inverse rendering.")
    parser.add_argument("--version", action="version", version=f"irseg {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str, epilog: str) -> argparse.ArgumentParser:
        command = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        if epilog:
            command.add_argument("--config-dir", type=Path, metavar="DIR", help="a folder of your configs and modules")
        return command

    def add_files(command: argparse.ArgumentParser, output: bool) -> None:
        command.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="an image file, or a folder of them")
        command.add_argument("-r", "--recursive", action="store_true", help="also take the images in subfolders")
        command.add_argument("--workers", type=int, metavar="N", help="processes; by default one a core, up to 8")
        if output:
            command.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="where to write")

    def add_names(command: argparse.ArgumentParser, verb: str) -> None:
        for flag, metavar, which in (("text", "OLD", "with this text"), ("box", "X,Y,W,H", "in this box")):
            summary = f"{verb} the word {which}; may be repeated"
            tagged = partial(_tagged, flag)
            command.add_argument(f"--{flag}", action="append", dest="names", type=tagged, metavar=metavar, help=summary)

    demo = add("demo", "Segment built-in rendered words; print a table and save a picture.", _SEGMENT_SETTINGS)
    demo.add_argument("-o", "--output", type=Path, default=Path("irseg-demo.png"), metavar="FILE", help="the picture")
    demo.add_argument("--photo", action="store_true", help="segment, erase and replace the text of a rendered photo")

    segment = add("segment", "Write NAME.mask.png and the fit, NAME.json, for each word or photo.", _SEGMENT_SETTINGS)
    add_files(segment, output=True)
    segment.add_argument("--min-height", type=int, default=0, metavar="N", help="enlarge masks to at least N rows")
    segment.add_argument("--panels", action="store_true", help="also write NAME.panels.png, a picture of the fit")

    read = add("read", "Print each word image's path, a tab, and its text.", _SEGMENT_SETTINGS + _READ_SETTINGS)
    add_files(read, output=False)
    read.add_argument("--lexicon", type=Path, metavar="FILE", help="prefer its words (by lines or commas)")
    read.add_argument("--force-lexicon", action="store_true", help=_FORCE_LEXICON)
    read.add_argument("--confidence", action="store_true", help="add a third column: the confidence, from 0 to 1")

    detect = add("detect", "Find the words in photographs; write NAME.json and NAME.overlay.png.", _DETECT_SETTINGS)
    add_files(detect, output=True)
    detect.add_argument("--read", action="store_true", help="also read each word, and write the text's NAME.mask.png")
    detect.add_argument("--lexicon", type=Path, metavar="FILE", help="with --read, prefer its words")
    detect.add_argument("--force-lexicon", action="store_true", help=_FORCE_LEXICON)
    detect.add_argument(
        "--format",
        action="append",
        default=[],
        choices=("coco", "icdar", "page"),
        help="also write coco.json with stroke masks, ICDAR's res_NAME.txt, or PAGE XML as NAME.xml; may be repeated",
    )

    erase = add("erase", "Write NAME.erased.png: each image without its text, or without some words.", _ERASE_SETTINGS)
    add_files(erase, output=True)
    add_names(erase, "erase only")

    replace = add("replace", "Set new text in a word image or a photo, under its light and blur.", _REPLACE_SETTINGS)
    replace.add_argument("image", type=Path, metavar="IMAGE", help="a word image, or with --text or --box a photograph")
    replace.add_argument("text", metavar="TEXT", help="the new text; one for each word that is named")
    replace.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="the image to write")
    replace.add_argument("--font", metavar="FONT", help="a font's file or name; by default the nearest installed one")
    add_names(replace, "replace")

    synthesize = add("synthesize", "Render signs or photos, with their masks, texts, outlines and scenes.", "")
    synthesize.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    synthesize.add_argument("--count", type=int, required=True, metavar="N", help="how many images")
    synthesize.add_argument("--photos", action="store_true", help="whole photos in place of cropped signs")
    synthesize.add_argument("--height", type=int, metavar="H", help="by default 64, or 480 for photos")
    synthesize.add_argument("--width", type=int, metavar="W", help="by default the text's own, or 640 for photos")
    synthesize.add_argument("--fonts", metavar="DIR", help="by default all that are installed")
    synthesize.add_argument("--words", metavar="FILE", help="one word a line; by default English")
    synthesize.add_argument("--backgrounds", metavar="DIR", help="photos without any text; by default drawn ones")
    synthesize.add_argument("--seed", type=int, default=0, help="image i depends only on this and i")
    synthesize.add_argument("--workers", type=int, default=0, metavar="N", help="processes that render")

    report = add("report", "Make tables and plots over all the runs below a folder.", "")
    report.add_argument("folder", type=Path, metavar="DIR", help="a sweep's folder, or any folder above runs")
    report.add_argument("-o", "--output", type=Path, metavar="OUT", help="where to write; DIR/irseg-report by default")

    run = add("run", "Run an experiment, or a sweep, with Hydra: irseg run experiment=NAME KEY=VALUE...", _RUN_EXAMPLES)
    run.add_argument("-m", "--multirun", action="store_true", help="sweep over comma-separated values")
    run.add_argument("--resume", type=Path, metavar="DIR", help="go on with the stopped run or sweep in this folder")
    return parser


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    if arguments and arguments[0] == "run":
        args, args_for_hydra = parser.parse_known_args(arguments)
        args.overrides = args_for_hydra
        return args

    def is_override(position: int) -> bool:
        follows_flag = position > 0 and arguments[position - 1] in _TAKE_A_VALUE
        argument = arguments[position]
        return bool(_OVERRIDE.match(argument)) and not follows_flag and not os.path.lexists(argument)

    if arguments and arguments[0] == "replace":
        # The new text may itself look like a setting, as E=mc2 does, so it is known by its place.
        args, args.overrides = parser.parse_known_args(arguments)
        rest, count = [word for word in args.overrides if word != "--"], max(1, len(args.names or ()))
        args.texts, args.overrides = [args.text, *rest[: count - 1]], rest[count - 1 :]
        if len(args.texts) < count or any(text.startswith("-") and "--" not in arguments for text in args.texts[1:]):
            parser.error(f"{count} words are named, so give {count} new texts, in the same order")
        if strays := [word for word in args.overrides if not _OVERRIDE.match(word)]:
            advice = "put a TEXT with spaces in quotes, or name a word for each TEXT with --text or --box"
            parser.error(f"unrecognized arguments: {' '.join(strays)} ({advice})")
        return args

    args, rest = parser.parse_known_args([word for i, word in enumerate(arguments) if not is_override(i)])
    if rest and (not hasattr(args, "paths") or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        args.paths += map(Path, rest)
    args.overrides = [word for i, word in enumerate(arguments) if is_override(i)]
    return args


@contextlib.contextmanager
def _kept_for_good() -> Iterator[None]:
    """The garbage collector passes over all that is made in here. Searching torch's objects is a third of the time of
    a command on one word, and makes forked workers copy their pages."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        # On Windows a pipe or a file gets a code page, which lacks σ and most scripts.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    args = _parse(sys.argv[1:] if arguments is None else arguments)
    if args.command != "run":
        # By default oneDNN keeps the kernels of a thousand shapes, and memory would grow with the number of words.
        for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(variable, "200")
    try:
        with warnings_in_one_line(), threads_in_one_line():
            with _kept_for_good() if arguments is None else contextlib.nullcontext():
                command = importlib.import_module(f"irseg.cli.{args.command}")
            status = command.main(args)
        print(end="", flush=True)
        return status
    except InputError as error:
        warn(error)
        return 1
    except KeyboardInterrupt:
        warn("interrupted")
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has left.
        flush_or_discard()
        return 141
    except OSError as error:
        name_system_error(error)
        flush_or_discard()
        return 1
