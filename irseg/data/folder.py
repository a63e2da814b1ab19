"""A user's own words: `images/`, `labels.tsv`, and optionally `masks/`."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath

import torch
from torch import Tensor

from irseg.data.mask_files import Background, MaskFiles
from irseg.data.words import Word, WordSet
from irseg.errors import require
from irseg.io.files import make_folder, write_atomically
from irseg.io.images import encode_png, list_images, read_image
from irseg.io.label_table import read_label_table
from irseg.io.spreadsheets import table_text

_LAYOUT = (
    "A word folder holds images/, labels.tsv with the columns 'image' and 'text', and optionally masks/ with the same "
    "file names. Set data.root to it."
)


class FileIndex:
    """Finds a file by its name in a `listing`, which may differ in case, Unicode form, folder or extension.

    Args:
        suffix: of the files to look among, if not images.
    """

    def __init__(self, folder: Path, listing: str, suffix: str | None = None) -> None:
        self.listing = listing
        self.folder = folder
        self._paths: dict[str, list[Path]] = defaultdict(list)
        for path in [p for p in folder.iterdir() if p.suffix.lower() == suffix] if suffix else list_images(folder):
            for key in {path.name, self._loose(path.name), "stem/" + self._loose(path.stem)}:
                self._paths[key].append(path)

    @staticmethod
    def _loose(name: str) -> str:
        return "loose/" + unicodedata.normalize("NFC", name).casefold()

    def find(self, name: str) -> Path:
        listed = PureWindowsPath(name)  # It takes either kind of slash.
        keys = listed.name, self._loose(listed.name), *("stem/" + self._loose(n) for n in (listed.name, listed.stem))
        paths = next((self._paths[key] for key in keys if key in self._paths), [])
        require(len(paths) > 0, f"{self.listing} lists {name}, which is not in {self.folder}")
        require(len(paths) == 1, f"{name} could be any of {', '.join(path.name for path in paths)} in {self.folder}")
        return paths[0]

    def for_each(self, images: Sequence[Path], *patterns: str) -> list[Path]:
        """Each image's own file, whose stem is one of `patterns` with the image's stem for `{}`."""
        owners: dict[Path, Path] = {}
        for image in images:
            stems = [pattern.format(name) for pattern in patterns for name in (image.stem, image.name)]
            paths = next((self._paths[key] for s in stems if (key := "stem/" + self._loose(s)) in self._paths), [])
            require(len(paths) > 0, f"found no file named {stems[0]} in {self.folder}, for {image.name}")
            require(len(paths) == 1, f"{image.name} could go with any of {', '.join(map(str, paths))}")
            owner = owners.setdefault(paths[0], image)
            require(owner == image, f"{paths[0]} could go with {owner.name} or with {image.name}")
        return list(owners)


class WordFolder(WordSet):
    """The words that `labels.tsv` lists, in its order."""

    def __init__(self, root: str | None, mask_background: Background = "auto") -> None:
        require(root is not None, f"data.root is not set. {_LAYOUT}")
        folder = Path(str(root)).expanduser()
        for part in ("images", "labels.tsv"):
            require((folder / part).exists(), f"found no {part} in {folder}. {_LAYOUT}")
        self.name = folder.resolve().name
        labels = read_label_table(folder / "labels.tsv")
        self._texts = list(labels.values())
        self._images = list(map(FileIndex(folder / "images", "labels.tsv").find, labels))
        require(len(set(self._images)) == len(labels), f"{folder / 'labels.tsv'}: two rows name the same image")
        self._masks = None
        if (folder / "masks").is_dir():
            self._masks = MaskFiles(list(map(FileIndex(folder / "masks", "labels.tsv").find, labels)), mask_background)

    @property
    def texts(self) -> list[str]:
        return self._texts

    @property
    def names(self) -> list[str]:
        return [path.name for path in self._images]

    def __getitem__(self, index: int) -> Word:
        image = read_image(self._images[index])
        masks = self._masks.read(index, image.shape[1:]) if self._masks else (None, None)
        mask, ignored = (None if part is None else torch.from_numpy(part) for part in masks)
        return Word(image, self._texts[index], mask, ignored=ignored)


def save_word(folder: Path, name: str, image: Tensor, mask: Tensor) -> str:
    """Add an image and its mask to a word folder. Returns the name for its row of the labels."""
    for part, picture in (("images", image), ("masks", mask)):
        make_folder(folder / part)
        write_atomically(folder / part / f"{name}.png", encode_png(picture))
    return f"{name}.png"


def save_labels(folder: Path, labels: Mapping[str, str]) -> None:
    """Write a word folder's `labels.tsv`."""
    make_folder(folder)
    write_atomically(folder / "labels.tsv", table_text([("image", "text"), *labels.items()], "\t"))
