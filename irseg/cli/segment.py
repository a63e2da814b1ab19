"""`irseg segment`."""

import json
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

from irseg import settings
from irseg.cli.inputs import Inputs, word_loader
from irseg.cli.outputs import OutputFolder
from irseg.errors import InputError
from irseg.io.images import encode_png
from irseg.segmentation.exposure import dimmed
from irseg.segmentation.fit_file import FORMAT, save_fit
from irseg.segmentation.panels import contact_sheet, fit_panels
from irseg.segmentation.pipeline import Pipeline
from irseg.segmentation.result import Segmentation

_PANEL_CELL = 160, 400


def main(args: Namespace) -> int:
    config = settings.compose("segment", args.overrides, args.config_dir)
    pipeline = Pipeline(settings.build(config.segmenter), settings.pick_device(config.device), args.min_height)
    config.require_used()
    inputs = Inputs(args.paths, args.recursive)
    output = OutputFolder(args.output, inputs.files, FORMAT)
    load = word_loader(args.min_height)
    for path, word, result in inputs.process(lambda words: pipeline(one.image for one in words), "Segmenting", load):
        try:
            files = {"{}.mask.png": encode_png(result.mask)}
            if args.panels:
                files["{}.panels.png"] = encode_png(contact_sheet([fit_panels(word.image, result, _PANEL_CELL)]))
            output.write(path, _record(dimmed(result, word.peak)), files)
        except InputError as error:
            inputs.fail(error.about(path))
    return 1 if inputs.failures else 0


def _record(fit: Segmentation) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        save_fit(fit, Path(folder, "fit.json"))
        return json.loads(Path(folder, "fit.json").read_bytes())
