"""The images that a file command was given."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from torch import Tensor

from irseg.console import track, warn
from irseg.errors import InputError, require
from irseg.io.images import read_image
from irseg.io.own_files import input_images
from irseg.recognition.lexicon import Lexicon
from irseg.segmentation.scaling import output_size
from irseg.streams import Picture, Result, alongside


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
        files = input_images(path)
        require(bool(files), f"{path}: no JPEG, PNG, TIFF, BMP or WebP files directly in this folder")
        return files

    def fail(self, message: object) -> None:
        """Report one input that could not be processed."""
        warn(message)
        self.failures += 1

    def process(
        self, stream: Callable[[Iterable[Picture]], Iterable[Result]], task: str, load: Callable[[Path], Picture]
    ) -> Iterator[tuple[Path, Picture, Result]]:
        """Each file that `load` can read, with its image and its result from `stream`."""
        pairs = alongside(self._readable(load), lambda file: file[1], stream)
        return ((path, image, result) for (path, image), result in track(pairs, task, len(self.files)))

    def _readable(self, load: Callable[[Path], Picture]) -> Iterator[tuple[Path, Picture]]:
        for path in self.files:
            try:
                image = load(path)
            except InputError as error:
                self.fail(error.about(path))
            else:
                yield path, image


def word_loader(min_height: int) -> Callable[[Path], Tensor]:
    """Reads a word image, and refuses one whose mask would be too large at `min_height` rows."""

    def load(path: Path) -> Tensor:
        image = read_image(path)
        output_size(image.shape[1:], min_height)
        return image

    return load


def read_lexicon(path: Path | None) -> Lexicon | None:
    """The lexicon of `--lexicon`, with a warning if some of its words can never be an answer."""
    lexicon = None if path is None else Lexicon.from_file(path)
    if lexicon is not None and lexicon.unreadable:
        count, first = len(lexicon.unreadable), lexicon.unreadable[0]
        warn(f"{path}: skipped {count} of its words that are outside the reader's alphabet, such as {first}")
    return lexicon
