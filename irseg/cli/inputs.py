"""The images that a file command was given."""

import re
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from irseg.console import track, warn
from irseg.editing.naming import Name
from irseg.errors import InputError, require
from irseg.io.images import Exposed, exposed
from irseg.io.own_files import input_images
from irseg.recognition.lexicon import Lexicon
from irseg.segmentation.scaling import output_size
from irseg.streams import Picture, Result, alongside


class Inputs:
    """Files and folders of images. A bad one is named on standard error and counted, and the rest go on.

    Attributes:
        files: each with the subfolder, of the folder that was given, in which it lies.
    """

    def __init__(self, paths: Sequence[Path], recursive: bool = False) -> None:
        self.failures = 0
        files: dict[Path, tuple[Path, Path]] = {}
        for path in paths:
            try:
                for file, subfolder in self._expand(path, recursive):
                    files.setdefault(file.parent.resolve() / file.name, (file, subfolder))
            except InputError as error:
                self.fail(error)
            except OSError as error:
                self.fail(f"{path}: {error.strerror}")
        self.files = dict(files.values())

    @staticmethod
    def _expand(path: Path, recursive: bool) -> list[tuple[Path, Path]]:
        if not path.is_dir():
            return [(path, Path())]
        files = input_images(path, recursive)
        require(bool(files), f"{path}: no images {'below' if recursive else 'directly in'} this folder")
        return [(file, file.parent.relative_to(path)) for file in files]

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


def word_loader(min_height: int) -> Callable[[Path], Exposed]:
    """Reads a word image, and refuses one whose mask would be too large at `min_height` rows."""

    def load(path: Path) -> Exposed:
        word = exposed(path)
        output_size(word.image.shape[1:], min_height)
        return word

    return load


def read_lexicon(args: Namespace) -> Lexicon | None:
    """The lexicon of `--lexicon` and `--force-lexicon`."""
    require(args.lexicon is not None or not args.force_lexicon, "--force-lexicon needs --lexicon FILE")
    return None if args.lexicon is None else Lexicon.from_file(args.lexicon, args.force_lexicon)


def read_names(args: Namespace) -> list[Name]:
    """The words of `--text` and `--box`, in their order."""
    return [value if flag == "text" else _numbers(value) for flag, value in args.names or ()]


def _numbers(box: str) -> list[int]:
    parts = re.split(r"[\s,;]+", box.strip("[]() "))
    is_valid = len(parts) == 4 and all(re.fullmatch(r"-?[0-9]{1,9}", part) for part in parts)
    require(is_valid, f"--box takes four whole numbers, x,y,width,height, not {box}")
    return list(map(int, parts))
