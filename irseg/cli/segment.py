"""`irseg segment`."""

from argparse import Namespace

from irseg import settings
from irseg.cli.inputs import Inputs, word_loader
from irseg.cli.outputs import OutputFolder
from irseg.errors import InputError
from irseg.io.files import write_atomically
from irseg.io.images import encode_png
from irseg.segmentation.fit_file import FORMAT, save_fit
from irseg.segmentation.panels import contact_sheet, fit_panels
from irseg.segmentation.pipeline import Pipeline

_PANEL_CELL = 160, 400


def main(args: Namespace) -> int:
    config = settings.compose("segment", args.overrides, args.config_dir)
    pipeline = Pipeline(settings.build(config.segmenter), settings.pick_device(config.device), args.min_height)
    inputs = Inputs(args.paths)
    output = OutputFolder(args.output, inputs.files, FORMAT)
    for path, image, result in inputs.process(pipeline, "Segmenting", word_loader(args.min_height)):
        name = output.claim(path)
        try:
            # The fit goes first: it marks the pictures beside it as this input's.
            save_fit(result, output.folder / f"{name}.json", output.source(path))
            write_atomically(output.folder / f"{name}.mask.png", encode_png(result.mask))
            if args.panels:
                sheet = contact_sheet([fit_panels(image, result, _PANEL_CELL)])
                write_atomically(output.folder / f"{name}.panels.png", encode_png(sheet))
        except InputError as error:
            inputs.fail(error)
    return 1 if inputs.failures else 0
