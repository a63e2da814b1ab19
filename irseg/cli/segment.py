"""`irseg segment`."""

from argparse import Namespace

from irseg import settings
from irseg.cli.inputs import Inputs, word_loader
from irseg.cli.outputs import OutputFolder
from irseg.detection.layouts import segmenting
from irseg.errors import InputError
from irseg.io.images import encode_png
from irseg.segmentation.exposure import dimmed
from irseg.segmentation.fit_file import FORMAT, fit_record
from irseg.segmentation.panels import contact_sheet, fit_panels

_PANEL_CELL = 160, 400


def main(args: Namespace) -> int:
    config = settings.compose("segment", args.overrides, args.config_dir)
    pipeline = segmenting(config.part, settings.pick_device(config.device), args.min_height)
    config.require_used()
    inputs = Inputs(args.paths, args.recursive)
    output = OutputFolder(args.output, inputs.files, FORMAT)
    load = word_loader(args.min_height)
    for path, word, result in inputs.process(lambda words: pipeline(one.image for one in words), "Segmenting", load):
        try:
            files = {"{}.mask.png": encode_png(result.mask)}
            if args.panels:
                files["{}.panels.png"] = encode_png(contact_sheet([fit_panels(word.image, result, _PANEL_CELL)]))
            output.write(path, fit_record(dimmed(result, word.peak)), files)
        except InputError as error:
            inputs.fail(error.about(path))
    return 1 if inputs.failures else 0
