"""`irseg read`."""

from argparse import Namespace
from collections.abc import Iterable

from irseg import settings
from irseg.cli.inputs import Inputs, read_lexicon, word_loader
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
    for path, _, reading in inputs.process(stream, "Reading", word_loader(READING_HEIGHT)):
        confidence = [f"{reading.confidence:.3f}"] if args.confidence else []
        print(one_line(path), one_line(reading.text), *confidence, sep="\t")
    return 1 if inputs.failures else 0
