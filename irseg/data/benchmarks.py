"""TextSeg, Total-Text, ICDAR 2013 and ICDAR 2015, as their publishers' archives unpack."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from irseg.data.folder import FileIndex
from irseg.data.mask_files import from_classes, require_size
from irseg.data.photo_folder import PhotoFiles
from irseg.data.photos import UNREADABLE
from irseg.data.word_files import Outlined, read_quadrilaterals, read_rectangles, read_total_text
from irseg.errors import InputError, require
from irseg.io.files import read_text
from irseg.io.images import list_images
from irseg.io.pictures import decode

Masks = tuple[np.ndarray, np.ndarray | None]
_IGNORED_CHARACTER = re.compile(r"^#\s*(\d+) (\d+) (\d+) \S+ \S+ (\d+) (\d+) (\d+) (\d+)", re.MULTILINE)


class Benchmark(PhotoFiles):
    """One split. Its masks and its words are separate downloads, and either will do.

    Args:
        images, masks, words: the names that each folder may have, at most two levels below `root`.

    Attributes:
        sources: the files and folders that it reads.
    """

    title: str
    advice: str
    # The stems of an image's files, with `{}` for its own.
    mask_stems: Sequence[str] = ()
    word_stems: Sequence[str] = ("gt_{}",)
    word_suffix = ".txt"

    def __init__(
        self, root: str | None, split: str, images: Sequence[str], masks: Sequence[str], words: Sequence[str]
    ) -> None:
        require(root is not None, f"data.root is not set. {self.advice}")
        base = Path(str(root)).expanduser().resolve()
        image_folder, mask_folder, word_folder = folders = [_find(base, names) for names in (images, masks, words)]
        self.sources = [folder for folder in folders if folder]
        if image_folder is None or not list_images(image_folder):
            raise InputError(f"found no photos in a folder {images[0]} in {base}. {self.advice}")
        require(len(self.sources) > 1, f"found no {' or '.join([*masks[:1], words[0]])} in {base}. {self.advice}")
        super().__init__(f"{self.title}-{split}", self.choose_images(image_folder, split))
        self.has_masks, self.has_boxes = mask_folder is not None, word_folder is not None
        if mask_folder:
            self.masks = FileIndex(mask_folder, images[0]).for_each(self.images, *self.mask_stems)
        if word_folder:
            self.words = FileIndex(word_folder, images[0], self.word_suffix).for_each(self.images, *self.word_stems)

    def choose_images(self, folder: Path, split: str) -> list[Path]:
        return list_images(folder)

    def read_pixels(self, index: int) -> np.ndarray:
        # The truth counts in the pixels as they are stored, whatever the EXIF tag says.
        return np.asarray(decode(self.images[index], upright=False).convert("RGB"))

    def mask_values(self, index: int, size: Sequence[int], mode: str) -> np.ndarray:
        values = np.asarray(decode(self.masks[index], upright=False).convert(mode))
        require_size(self.masks[index], values, size)
        return values


class TextSeg(Benchmark):
    """TextSeg (Xu et al., CVPR 2021). A word's shadow or outline is background."""

    title = "textseg"
    advice = (
        "Ask for TextSeg at https://github.com/SHI-Labs/Rethinking-Text-Segmentation, unpack it, and set data.root to "
        "the folder that holds split.json, image, semantic_label and annotation."
    )
    mask_stems = ("{}_maskfg",)
    word_stems = ("{}_anno",)
    word_suffix = ".json"

    def __init__(self, root: str | None, split: Literal["train", "val", "test"] = "test") -> None:
        super().__init__(root, split, ["image"], ["semantic_label", "semantic_label_v1"], ["annotation", "bpoly_label"])

    def choose_images(self, folder: Path, split: str) -> list[Path]:
        listing = next((up / "split.json" for up in folder.parents[:2] if (up / "split.json").is_file()), None)
        if listing is None:
            raise InputError(f"found no split.json beside {folder}. {self.advice}")
        self.sources.append(listing)
        names = _read_object(listing).get(split)
        require(isinstance(names, list) and bool(names), f"{listing} lists no images under {split!r}")
        return list(map(FileIndex(folder, "split.json").find, sorted(map(str, names or ()))))

    def read_words(self, index: int) -> list[Outlined]:
        words = _read_object(self.words[index]).values()
        try:
            return [
                Outlined(np.array(word["bbox"], float).reshape(4, 2), re.sub("^#+$", UNREADABLE, word["text"]))
                for word in words
            ]
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{self.words[index]}: every word needs a 'text', and a 'bbox' of four corners") from error

    def read_mask(self, index: int, size: Sequence[int]) -> Masks:
        classes = self.mask_values(index, size, "L")
        is_known = np.isin(classes, (0, 100, 200, 255)).all()
        require(bool(is_known), f"{self.masks[index]}: TextSeg's masks hold only 0, 100, 200 and 255")
        return from_classes(classes)


class TotalText(Benchmark):
    """Total-Text (Ch'ng and Chan, ICDAR 2017), with its character-level masks and its polygons as text files."""

    title = "totaltext"
    advice = (
        "Download the images, the character-level masks and the polygons as text files from "
        "https://github.com/cs-chan/Total-Text-Dataset, unpack them, and set data.root to the folder that holds "
        "Images, groundtruth_pixel and txt_format."
    )
    mask_stems = ("{}",)
    word_stems = ("poly_gt_{}",)
    starts_at_first_letter = False

    def __init__(self, root: str | None, split: Literal["train", "test"] = "test") -> None:
        folders = ([f"{part}/{split.title()}"] for part in ("Images", "groundtruth_pixel", "txt_format"))
        super().__init__(root, split, *folders)

    def read_words(self, index: int) -> list[Outlined]:
        return read_total_text(self.words[index])

    def read_mask(self, index: int, size: Sequence[int]) -> Masks:
        return self.mask_values(index, size, "L") > 127, None


class Icdar2013(Benchmark):
    """Focused Scene Text (Karatzas et al., ICDAR 2013): the boxes of task 1, and the masks of task 2."""

    title = "icdar2013"
    advice = (
        "Download the images and the truth of tasks 1 and 2 from https://rrc.cvc.uab.es/?ch=2, unpack each archive "
        "into a folder of its name, such as Challenge2_Test_Task12_Images, and set data.root to the one above them."
    )
    mask_stems = "{}_GT", "gt_{}"

    def __init__(self, root: str | None, split: Literal["train", "test"] = "test") -> None:
        prefix = "Challenge2_Test" if split == "test" else "Challenge2_Training"
        super().__init__(root, split, *([f"{prefix}_{part}"] for part in ("Task12_Images", "Task2_GT", "Task1_GT")))

    def read_words(self, index: int) -> list[Outlined]:
        return read_rectangles(self.words[index])

    def read_mask(self, index: int, size: Sequence[int]) -> Masks:
        """Each character has a colour on white. A `#` before its line in the file beside the mask means "ignore"."""
        colors = self.mask_values(index, size, "RGB")
        ignored, listing = np.zeros(colors.shape[:2], bool), self.masks[index].with_suffix(".txt")
        # Only the numbers are read, and the characters' encoding varies.
        for row in _IGNORED_CHARACTER.findall(listing.read_text("latin-1") if listing.is_file() else ""):
            *color, left, top, right, bottom = map(int, row)
            box = np.s_[top : bottom + 1, left : right + 1]
            ignored[box] |= (colors[box] == color).all(2)
        return (colors.min(2) < 255) & ~ignored, ignored if ignored.any() else None


class Icdar2015(Benchmark):
    """Incidental Scene Text (Karatzas et al., ICDAR 2015)."""

    title = "icdar2015"
    advice = (
        "Download the images and the truth of task 1 from https://rrc.cvc.uab.es/?ch=4, unpack each archive into a "
        "folder of its name, such as ch4_test_images, and set data.root to the folder that holds those."
    )

    def __init__(self, root: str | None, split: Literal["train", "test"] = "test") -> None:
        prefix = "ch4_test" if split == "test" else "ch4_training"
        words = ["Challenge4_Test_Task1_GT"] * (split == "test") + [f"{prefix}_localization_transcription_gt"]
        super().__init__(root, split, [f"{prefix}_images"], [], words)

    def read_words(self, index: int) -> list[Outlined]:
        return read_quadrilaterals(self.words[index])


def _find(root: Path, names: Sequence[str]) -> Path | None:
    """The nearest folder of one of the names with files in it. Unpacking often adds a level."""
    for pattern in (f"{levels}{name}" for levels in ("", "*/", "*/*/") for name in names):
        folders = (
            folder for folder in sorted(root.glob(pattern)) if folder.is_dir() and "__MACOSX" not in folder.parts
        )
        found = [folder for folder in folders if any(path.is_file() for path in folder.glob("[!.]*"))]
        require(len(found) < 2, f"found both {' and '.join(map(str, found))}; set data.root to the set's own folder")
        if found:
            return found[0]
    return None


def _read_object(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: not JSON ({error})") from error
    require(isinstance(content, dict), f"{path}: expected a JSON object")
    return dict(content)
