"""`irseg erase`."""

from argparse import Namespace

from irseg import settings
from irseg.cli.inputs import Inputs, read_names
from irseg.cli.outputs import OutputFolder
from irseg.console import warn
from irseg.editing.erasing import Erasing
from irseg.editing.results import FORMAT
from irseg.editing.surveyor import Request
from irseg.errors import InputError
from irseg.io.pictures import read_picture
from irseg.io.saving import encode_picture


def main(args: Namespace) -> int:
    config, names = settings.compose("erase", args.overrides, args.config_dir), read_names(args)
    erasing = Erasing.from_parts(config.part, settings.pick_device(config.device), reads=bool(names))
    config.require_used()
    inputs = Inputs(args.paths, args.recursive)
    output = OutputFolder(args.output, inputs.files, FORMAT)
    for path, _, result in inputs.process(erasing, "Erasing", lambda path: Request.of(read_picture(path), names)):
        try:
            if isinstance(result, InputError):
                raise result
            content, lost = encode_picture(result.picture, "PNG", path)
            output.write(path, result.record(), {"{}.erased.png": content})
            if lost:
                warn(f"{path}: erased without its {', '.join(lost)}")
        except InputError as error:
            inputs.fail(error.about(path))
    return 1 if inputs.failures else 0
