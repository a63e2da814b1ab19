"""A user's own words: `images/`, `labels.tsv`, and optionally `masks/`."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from torch import Tensor

from irseg.data.words import Word, WordSet
from irseg.errors import require
from irseg.io.files import make_folder, write_atomically
from irseg.io.images import encode_png, list_images, read_image
from irseg.io.label_table import read_label_table
from irseg.io.spreadsheets import table_text

_LAYOUT = (
    "A word folder holds images/, labels.tsv with the columns 'image' and 'text', and optionally masks/ with the same "
    "file names, white on text. Set data.root to it."
)


class FileIndex:
    """Finds a file by its name in a `listing`, which may differ in case, Unicode form, folder or extension."""

    def __init__(self, folder: Path, listing: str) -> None:
        self.listing = listing
        self.folder = folder
        self._paths: dict[str, list[Path]] = defaultdict(list)
        for path in list_images(folder):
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


class WordFolder(WordSet):
    """The words that `labels.tsv` lists, in its order."""

    def __init__(self, root: str | None) -> None:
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
            self._masks = list(map(FileIndex(folder / "masks", "labels.tsv").find, labels))

    @property
    def texts(self) -> list[str]:
        return self._texts

    @property
    def names(self) -> list[str]:
        return [path.name for path in self._images]

    def __getitem__(self, index: int) -> Word:
        image, mask = read_image(self._images[index]), None
        if self._masks is not None:
            grey = read_image(self._masks[index]).mean(0)
            require(grey.shape == image.shape[1:], f"{self._masks[index]}: the mask's size differs from its image's")
            # Relative, as some tools store masks as 0 and 1.
            mask = grey > 0.5 * grey.max()
        return Word(image, self._texts[index], mask)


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
