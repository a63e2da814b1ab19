"""The images that a file command was given."""

from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from irseg.cli.outputs import Output, OutputFolder
from irseg.cli.workers import Outcome, in_workers
from irseg.console import track, warn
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
        self,
        task: str,
        load: Callable[[Path], Picture],
        stream: Callable[[Iterable[Picture]], Iterable[Result]],
        finish: Callable[[Path, Picture, Result], Outcome],
        workers: int,
    ) -> Iterator[tuple[Path, Outcome]]:
        """Each file that neither `load` nor `finish` refuses, with what that makes of its result from `stream`."""
        outcomes = in_workers(lambda paths: _outcomes(paths, load, stream, finish), [*self.files], workers)
        for path, outcome in zip(self.files, track(outcomes, task, len(self.files)), strict=True):
            if isinstance(outcome, InputError):
                self.fail(outcome.about(path))
            else:
                yield path, outcome

    def write(self, outcomes: Iterable[tuple[Path, Output]], folder: OutputFolder) -> None:
        """Write each file's record, and the files beside it."""
        for path, output in outcomes:
            try:
                folder.write(path, *output)
            except InputError as error:
                self.fail(error.about(path))


def _outcomes(
    paths: Sequence[Path],
    load: Callable[[Path], Picture],
    stream: Callable[[Iterable[Picture]], Iterable[Result]],
    finish: Callable[[Path, Picture, Result], Outcome],
) -> Iterator[Outcome | InputError]:
    """One for each path, in order."""
    # For each path that has been loaded and has no outcome yet, why it was refused.
    refusals: deque[InputError | None] = deque()

    def readable() -> Iterator[tuple[Path, Picture]]:
        for path in paths:
            try:
                image = load(path)
            except InputError as error:
                # Without its traceback, which would hold on to the image.
                refusals.append(InputError(str(error)))
            else:
                refusals.append(None)
                yield path, image

    for (path, image), result in alongside(readable(), lambda file: file[1], stream):
        yield from iter(refusals.popleft, None)
        try:
            yield finish(path, image, result)
        except InputError as error:
            yield error
    yield from filter(None, refusals)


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
