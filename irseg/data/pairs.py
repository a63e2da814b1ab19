"""Photographs that come with their twins, which have no text: the truth for erasing."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from irseg.data.folder import FileIndex
from irseg.data.mask_files import require_size
from irseg.data.photo_folder import PhotoFiles
from irseg.data.photos import LabelledPhoto
from irseg.errors import require
from irseg.io.images import as_image, list_images, to_bytes

# As published, and as other codebases rename them.
_FOLDERS = ("all_images", "all_labels"), ("image", "label"), ("images", "labels")
_LAYOUT = (
    "A folder of pairs holds all_images/NAME.jpg with the text and all_labels/NAME.jpg without, as SCUT-EnsText's "
    "test and train do. Set data.root to it."
)


class PairFolder(PhotoFiles):
    """SCUT-EnsText's layout (Liu et al. 2020). A folder whose name has `test` in it is a test set."""

    has_boxes = False

    def __init__(self, root: str | None) -> None:
        require(root is not None, f"data.root is not set. {_LAYOUT}")
        folder = Path(str(root)).expanduser().resolve()
        inside = {path.name.lower(): path for path in folder.iterdir() if path.is_dir()} if folder.is_dir() else {}
        found = [(inside[first], inside[second]) for first, second in _FOLDERS if {first, second} <= set(inside)]
        images = list_images(found[0][0]) if found else []
        require(bool(images), f"found no pairs in {folder}. {_LAYOUT}")
        super().__init__(f"{folder.parent.name}-test" if "test" in folder.name.lower() else folder.name, images)
        self._twins = FileIndex(found[0][1], f"{found[0][0].name}/").for_each(images, "{}")

    def read_pixels(self, index: int) -> np.ndarray:
        """Not brightened, as the text may be the brightest that a pair has."""
        return to_bytes(as_image(self.images[index]))

    def __getitem__(self, index: int) -> LabelledPhoto:
        photo, twin = super().__getitem__(index), to_bytes(as_image(self._twins[index]))
        require_size(self._twins[index], twin, photo.pixels.shape[:2], "twin")
        return replace(photo, erased=twin)
