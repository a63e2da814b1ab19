"""`irseg erase`."""

from argparse import Namespace
from pathlib import Path

from irseg import settings
from irseg.cli.inputs import Inputs
from irseg.cli.names import read_names
from irseg.cli.outputs import Output, OutputFolder
from irseg.cli.workers import worker_count
from irseg.editing.erasing import Erasing
from irseg.editing.results import FORMAT, Erasure
from irseg.editing.surveyor import Request
from irseg.errors import InputError, notify
from irseg.io.pictures import read_picture
from irseg.io.saving import encode_picture


def main(args: Namespace) -> int:
    config, names = settings.compose("erase", args.overrides, args.config_dir), read_names(args)
    erasing = Erasing.from_parts(config.part, device := settings.pick_device(config.device), reads=bool(names))
    config.require_used()
    inputs = Inputs(args.paths, args.recursive)
    output = OutputFolder(args.output, inputs.files, FORMAT)
    workers = worker_count(args.workers, len(inputs.files), device)
    outcomes = inputs.process("Erasing", lambda path: Request.of(read_picture(path), names), erasing, _finish, workers)
    inputs.write(outcomes, output)
    return 1 if inputs.failures else 0


def _finish(path: Path, _: Request, result: Erasure | InputError) -> Output:
    if isinstance(result, InputError):
        raise result
    content, lost = encode_picture(result.picture, "PNG", path)
    if lost:
        notify(f"{path}: erased without its {', '.join(lost)}")
    return result.record(), {"{}.erased.png": content}
