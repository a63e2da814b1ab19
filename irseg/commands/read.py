"""`irseg read`."""

from argparse import Namespace
from functools import partial

from irseg import settings
from irseg.commands.inputs import Inputs
from irseg.console import one_line, warn
from irseg.recognition.base import READING_HEIGHT
from irseg.recognition.lexicon import Lexicon
from irseg.recognition.pipeline import read_images
from irseg.segmentation.pipeline import Pipeline


def main(args: Namespace) -> int:
    config = settings.compose("read", args.overrides)
    lexicon = None if args.lexicon is None else Lexicon.from_file(args.lexicon)
    if lexicon is not None and lexicon.unreadable:
        count, first = len(lexicon.unreadable), lexicon.unreadable[0]
        warn(f"{args.lexicon}: skipped {count} of its words that are outside the reader's alphabet, such as {first}")
    device = settings.pick_device(config.device)
    pipeline = Pipeline(settings.build(config.segmenter), device, READING_HEIGHT)
    stream = partial(read_images, pipeline=pipeline, reader=settings.build(config.reader).to(device), lexicon=lexicon)
    inputs = Inputs(args.paths)
    for path, _, reading in inputs.process(stream, "Reading", READING_HEIGHT):
        confidence = [f"{reading.confidence:.3f}"] if args.confidence else []
        print(one_line(path), one_line(reading.text), *confidence, sep="\t")
    return 1 if inputs.failures else 0
