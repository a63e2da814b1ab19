"""Keeps a segmenter's masks of a data set, so that comparing readers segments each word once."""

import hashlib
import io
import json
from pathlib import Path

import numpy as np
import torch
from omegaconf import OmegaConf
from torch import Tensor

import irseg
from irseg import settings
from irseg.console import track
from irseg.data.files import write_atomically
from irseg.data.words import WordSet
from irseg.recognition.base import READING_HEIGHT
from irseg.segmentation.pipeline import Pipeline

from .runs import Run

_MASK_MAKERS = (
    "segmentation/*.py",
    "rendering/*.py",
    "optim/*.py",
    "layers.py",
    "weights/prior.*",
    "weights/feedback.*",
)


class PackedMasks:
    """Masks at one bit a pixel."""

    def __init__(self, sizes: np.ndarray, bits: np.ndarray) -> None:
        self.sizes = sizes
        self.bits = bits
        self._ends = np.cumsum((sizes.prod(1) + 7) // 8)

    def __getitem__(self, index: int) -> Tensor:
        count, end = self.sizes[index].prod(), self._ends[index]
        flat = np.unpackbits(self.bits[end - (count + 7) // 8 : end], count=count)
        return torch.from_numpy(flat.view(bool).reshape(self.sizes[index]))


def masks_for_reading(run: Run, words: WordSet, indices: list[int], folder: str | None) -> PackedMasks:
    """The run's segmenter's masks of the words at `indices`.

    They are stored under a digest of all that shapes them: the pixels, the settings, the files that those name, and
    the segmenters' code. A change to any of these gives a new entry, never a stale one.
    """
    pipeline = Pipeline(settings.build(run.config.segmenter), run.device, READING_HEIGHT)
    path = None if folder is None else Path(folder) / f"masks-{_digest(run, words, indices)}.npz"
    if path is not None and path.exists():
        with np.load(path) as stored:
            return PackedMasks(stored["sizes"], stored["bits"])
    results = track(pipeline(words[index].image for index in indices), "Segmenting", len(indices))
    sizes, bits = zip(*((result.mask.shape, np.packbits(result.mask.numpy())) for result in results), strict=True)
    masks = PackedMasks(np.array(sizes), np.concatenate(bits))
    if path is not None:
        buffer = io.BytesIO()
        np.savez_compressed(buffer, sizes=masks.sizes, bits=masks.bits)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, buffer.getvalue())
    return masks


def _digest(run: Run, words: WordSet, indices: list[int]) -> str:
    config = OmegaConf.to_container(run.config.segmenter, resolve=True)
    digest = hashlib.sha256(json.dumps([config, run.device.type, READING_HEIGHT, torch.__version__]).encode())
    package = Path(irseg.__file__).parent
    files = [path for pattern in _MASK_MAKERS for path in sorted(package.glob(pattern))]
    for path in files + settings.files_behind(config):
        digest.update(path.read_bytes())
    for index in indices:
        image = words[index].image
        digest.update(repr(image.shape).encode())
        digest.update(image.permute(1, 2, 0).contiguous().numpy().data)
    return digest.hexdigest()[:32]
