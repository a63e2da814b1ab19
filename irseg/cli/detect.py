"""`irseg detect`."""

from argparse import Namespace

from irseg import settings
from irseg.cli.inputs import Inputs, read_lexicon
from irseg.cli.outputs import OutputFolder
from irseg.detection.finder import Finder
from irseg.detection.result import FORMAT
from irseg.errors import InputError
from irseg.io.files import write_atomically
from irseg.io.images import as_pixels, encode_png


def main(args: Namespace) -> int:
    config = settings.compose("detect", args.overrides, args.config_dir)
    device, lexicon = settings.pick_device(config.device), read_lexicon(args.lexicon)
    finder = Finder.from_parts(lambda group: settings.build(config[group]), args.read, device, lexicon)
    inputs = Inputs(args.paths)
    output = OutputFolder(args.output, inputs.files, FORMAT)
    for path, pixels, result in inputs.process(finder, "Detecting", as_pixels):
        name = output.claim(path)
        try:
            # The record goes first: it marks the pictures beside it as this input's.
            write_atomically(output.folder / f"{name}.json", result.to_json(output.source(path)))
            write_atomically(output.folder / f"{name}.overlay.png", encode_png(result.overlay(pixels)))
            if result.mask is not None:
                write_atomically(output.folder / f"{name}.mask.png", encode_png(result.mask))
        except InputError as error:
            inputs.fail(error)
    return 1 if inputs.failures else 0
