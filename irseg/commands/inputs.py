"""The images that a file command was given."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from torch import Tensor

from irseg.commands.outputs import is_own_output
from irseg.console import track, warn
from irseg.data.images import list_images, read_image
from irseg.errors import InputError, require
from irseg.segmentation.scaling import output_size
from irseg.streams import Result, alongside


class Inputs:
    """Files and folders of images. A bad one is named on standard error and counted, and the rest go on."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.failures = 0
        files: dict[Path, Path] = {}
        for path in paths:
            try:
                for file in self._expand(path):
                    files.setdefault(file.parent.resolve() / file.name, file)
            except InputError as error:
                self.fail(error)
            except OSError as error:
                self.fail(f"{path}: {error.strerror}")
        self.files = list(files.values())

    @staticmethod
    def _expand(path: Path) -> list[Path]:
        if not path.is_dir():
            return [path]
        files = [file for file in list_images(path) if not is_own_output(file)]
        require(bool(files), f"{path}: no JPEG, PNG, TIFF, BMP or WebP files directly in this folder")
        return files

    def fail(self, message: object) -> None:
        """Report one input that could not be processed."""
        warn(message)
        self.failures += 1

    def process(
        self, stream: Callable[[Iterable[Tensor]], Iterable[Result]], task: str, min_height: int = 0
    ) -> Iterator[tuple[Path, Tensor, Result]]:
        """Each readable file, with its image and its result from `stream`."""
        pairs = alongside(self._readable(min_height), lambda file: file[1], stream)
        return ((path, image, result) for (path, image), result in track(pairs, task, len(self.files)))

    def _readable(self, min_height: int) -> Iterator[tuple[Path, Tensor]]:
        for path in self.files:
            try:
                image = read_image(path)
                output_size(image.shape[1:], min_height)
            except InputError as error:
                self.fail(error.about(path))
            else:
                yield path, image
