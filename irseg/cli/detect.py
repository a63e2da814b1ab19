"""`irseg detect`."""

import json
from argparse import Namespace

from irseg import settings
from irseg.cli.inputs import Inputs, read_lexicon
from irseg.cli.outputs import OutputFolder
from irseg.detection.finder import Finder
from irseg.detection.result import FORMAT
from irseg.errors import InputError
from irseg.io.images import as_pixels, encode_png


def main(args: Namespace) -> int:
    config = settings.compose("detect", args.overrides, args.config_dir)
    device, lexicon = settings.pick_device(config.device), read_lexicon(args.lexicon)
    finder = Finder.from_parts(lambda group: settings.build(config[group]), args.read, device, lexicon)
    config.require_used()
    inputs = Inputs(args.paths, args.recursive)
    output = OutputFolder(args.output, inputs.files, FORMAT)
    for path, pixels, result in inputs.process(finder, "Detecting", as_pixels):
        try:
            files = {"{}.overlay.png": encode_png(result.overlay(pixels))}
            if result.mask is not None:
                files["{}.mask.png"] = encode_png(result.mask)
            output.write(path, json.loads(result.to_json()), files)
        except InputError as error:
            inputs.fail(error.about(path))
    return 1 if inputs.failures else 0
