"""`irseg read`."""

from argparse import Namespace
from collections.abc import Iterable

from irseg import settings
from irseg.cli.inputs import Inputs, read_lexicon, word_loader
from irseg.cli.workers import worker_count
from irseg.console import one_line
from irseg.detection.image_reading import read_images
from irseg.detection.layouts import segmenting
from irseg.io.images import Exposed
from irseg.recognition.base import READING_HEIGHT, Reading


def main(args: Namespace) -> int:
    config = settings.compose("read", args.overrides, args.config_dir)
    lexicon = read_lexicon(args)
    device = settings.pick_device(config.device)
    pipeline = segmenting(config.part, device, READING_HEIGHT)
    reader = settings.build(config.reader).to(device)
    config.require_used()
    if lexicon is not None:
        lexicon.check(reader.alphabet)

    def stream(words: Iterable[Exposed]) -> Iterable[Reading]:
        return read_images((word.image for word in words), pipeline, reader, lexicon)

    inputs = Inputs(args.paths, args.recursive)
    load, workers = word_loader(READING_HEIGHT), worker_count(args.workers, len(inputs.files), device)
    for path, reading in inputs.process("Reading", load, stream, lambda _, __, reading: reading, workers):
        confidence = [f"{reading.confidence:.3f}"] if args.confidence else []
        print(one_line(path), one_line(reading.text), *confidence, sep="\t")
    return 1 if inputs.failures else 0
