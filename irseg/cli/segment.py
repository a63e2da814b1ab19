"""`irseg segment`."""

from argparse import Namespace
from pathlib import Path

from irseg import settings
from irseg.cli.inputs import Inputs, word_loader
from irseg.cli.outputs import Output, OutputFolder
from irseg.cli.workers import worker_count
from irseg.detection.layouts import segmenting
from irseg.io.images import Exposed, encode_png
from irseg.segmentation.exposure import dimmed
from irseg.segmentation.fit_file import FORMAT, fit_record
from irseg.segmentation.panels import contact_sheet, fit_panels
from irseg.segmentation.result import Segmentation

_PANEL_CELL = 160, 400


def main(args: Namespace) -> int:
    config = settings.compose("segment", args.overrides, args.config_dir)
    pipeline = segmenting(config.part, device := settings.pick_device(config.device), args.min_height)
    config.require_used()
    inputs = Inputs(args.paths, args.recursive)
    output = OutputFolder(args.output, inputs.files, FORMAT)

    def finish(_: Path, word: Exposed, result: Segmentation) -> Output:
        files = {"{}.mask.png": encode_png(result.mask)}
        if args.panels:
            files["{}.panels.png"] = encode_png(contact_sheet([fit_panels(word.image, result, _PANEL_CELL)]))
        return fit_record(dimmed(result, word.peak)), files

    load, workers = word_loader(args.min_height), worker_count(args.workers, len(inputs.files), device)
    outcomes = inputs.process("Segmenting", load, lambda words: pipeline(one.image for one in words), finish, workers)
    inputs.write(outcomes, output)
    return 1 if inputs.failures else 0
