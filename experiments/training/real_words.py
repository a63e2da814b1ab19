"""Real words for the networks of `joint`, labelled by their masks or only by their texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch

from irseg.data.blobs import with_boxes
from irseg.data.cut_out import CutOutWords
from irseg.data.photos import PhotoSet
from irseg.data.words import Word, WordSet
from irseg.errors import require
from irseg.imaging.resampling import resample
from irseg.io.images import to_bytes
from irseg.segmentation.joint.prior_network import HEIGHT

Labels = Literal["auto", "masks", "texts"]

_MARGIN = 0.08
_LONGEST = 40


@dataclass(frozen=True)
class RealWords:
    """A data set to train on.

    Attributes:
        share: its weight among the sets.
        labels: `auto` takes the masks if the set has any.
        bias: added to the logits before they are compared with the masks. Below 0, it says that these are drawn
            thinner than the network should draw. None takes the segmenter's own, so that its masks become like these.
    """

    data: WordSet | PhotoSet
    share: float = 1.0
    labels: Labels = "auto"
    bias: float | None = None

    def __post_init__(self) -> None:
        require(self.share > 0, f"the share of {self.data.name} must be positive")
        require(self.labels in ("auto", "masks", "texts"), f"labels must be auto, masks or texts, not {self.labels!r}")


@dataclass(frozen=True)
class Crop:
    """A word at the networks' height.

    Attributes:
        pixels: (H, W, 3) uint8.
        truth: (H, W, 2) uint8: each pixel's share of text, and how much that counts. None if only `text` is known.
        size: the (H, W) that it had.
    """

    pixels: np.ndarray
    truth: np.ndarray | None
    text: str
    size: tuple[int, ...]


def crops_of(data: WordSet | PhotoSet, labels: Labels = "auto") -> Iterator[Crop]:
    """The words that have labels of that kind."""
    if isinstance(data, PhotoSet):
        takes_all = data.has_masks and labels != "texts"
        data = CutOutWords(with_boxes(data) if takes_all else data, _MARGIN, with_unreadable=takes_all)
    for word in data:
        require(word.mask is not None or labels != "masks", f"{data.name} has no masks; train on labels=texts")
        if word.text or (word.mask is not None and labels != "texts"):
            yield _crop(word, word.mask is not None and labels != "texts")


def _crop(word: Word, has_mask: bool) -> Crop:
    rows, columns = word.image.shape[1:]
    size, truth = (HEIGHT, int(np.clip(round(HEIGHT * columns / rows), HEIGHT // 4, HEIGHT * _LONGEST))), None
    if has_mask and word.mask is not None:
        known = torch.ones_like(word.mask) if word.ignored is None else ~word.ignored
        truth = resample(255 * torch.stack([word.mask, known], 2).byte().numpy(), size)
    return Crop(resample(to_bytes(word.image), size), truth, word.text, (rows, columns))
