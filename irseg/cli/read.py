"""`irseg read`."""

from argparse import Namespace
from functools import partial

from irseg import settings
from irseg.cli.inputs import Inputs, read_lexicon, word_loader
from irseg.console import one_line
from irseg.recognition.base import READING_HEIGHT
from irseg.recognition.pipeline import read_images
from irseg.segmentation.pipeline import Pipeline


def main(args: Namespace) -> int:
    config = settings.compose("read", args.overrides, args.config_dir)
    lexicon = read_lexicon(args.lexicon)
    device = settings.pick_device(config.device)
    pipeline = Pipeline(settings.build(config.segmenter), device, READING_HEIGHT)
    stream = partial(read_images, pipeline=pipeline, reader=settings.build(config.reader).to(device), lexicon=lexicon)
    inputs = Inputs(args.paths)
    for path, _, reading in inputs.process(stream, "Reading", word_loader(READING_HEIGHT)):
        confidence = [f"{reading.confidence:.3f}"] if args.confidence else []
        print(one_line(path), one_line(reading.text), *confidence, sep="\t")
    return 1 if inputs.failures else 0
