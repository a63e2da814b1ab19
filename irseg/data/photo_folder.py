"""Photographs with a file of truth each: a mask, the words' outlines, or both."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from irseg.data.folder import FileIndex
from irseg.data.mask_files import Background, MaskFiles
from irseg.data.photos import LabelledPhoto, PhotoSet
from irseg.data.word_files import Outlined, read_quadrilaterals
from irseg.errors import require
from irseg.io.images import as_pixels, list_images

_LAYOUT = (
    "A photo folder holds images/NAME.jpg, with masks/NAME.png, words/gt_NAME.txt in ICDAR 2015's format, or both. "
    "Set data.root to it."
)


class PhotoFiles(PhotoSet):
    """One file for each photo. A subclass reads its truth."""

    def __init__(self, name: str, images: Sequence[Path]) -> None:
        self.name = name
        self.images = images

    @property
    def names(self) -> list[str]:
        return [path.name for path in self.images]

    def read_pixels(self, index: int) -> np.ndarray:
        """(H, W, 3) uint8, turned as the truth has it."""
        return as_pixels(self.images[index])

    def read_words(self, index: int) -> list[Outlined]:
        """Called only if the set `has_boxes`."""
        raise NotImplementedError

    def read_mask(self, index: int, size: Sequence[int]) -> tuple[np.ndarray, np.ndarray | None]:
        """The text and the ignored pixels. Called only if the set `has_masks`."""
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> LabelledPhoto:
        pixels = self.read_pixels(index)
        words = self.read_words(index) if self.has_boxes else []
        mask, ignored = self.read_mask(index, pixels.shape[:2]) if self.has_masks else (None, None)
        return LabelledPhoto.from_polygons(pixels, [w.polygon for w in words], [w.text for w in words], mask, ignored)


class PhotoFolder(PhotoFiles):
    """`images/NAME.jpg`, with `masks/NAME.png`, `words/gt_NAME.txt`, or both. A folder named `test` is a test set."""

    def __init__(self, root: str | Path | None, mask_background: Background = "auto") -> None:
        require(root is not None, f"data.root is not set. {_LAYOUT}")
        folder = Path(str(root)).expanduser().resolve()
        images = list_images(folder / "images") if (folder / "images").is_dir() else []
        require(bool(images), f"found no photos in {folder / 'images'}. {_LAYOUT}")
        is_split = folder.name.lower() in ("train", "val", "validation", "test")
        super().__init__(f"{folder.parent.name}-{folder.name.lower()}" if is_split else folder.name, images)
        self.has_boxes, self.has_masks = (folder / "words").is_dir(), (folder / "masks").is_dir()
        require(self.has_boxes or self.has_masks, f"found neither masks nor words in {folder}. {_LAYOUT}")
        if self.has_boxes:
            self._words = FileIndex(folder / "words", "images/", ".txt").for_each(images, "gt_{}", "{}")
        if self.has_masks:
            paths = FileIndex(folder / "masks", "images/").for_each(images, "{}", "{}.mask")
            self._masks = MaskFiles(paths, mask_background)

    def read_words(self, index: int) -> list[Outlined]:
        return read_quadrilaterals(self._words[index])

    def read_mask(self, index: int, size: Sequence[int]) -> tuple[np.ndarray, np.ndarray | None]:
        return self._masks.read(index, size)
