"""Keeps a segmenter's masks of a data set, so that comparing readers segments each word once."""

import hashlib
import io
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from omegaconf import OmegaConf
from torch import Tensor

import irseg
from irseg import settings
from irseg.io.files import make_folder, write_atomically
from irseg.recognition.base import READING_HEIGHT
from irseg.segmentation.pipeline import Pipeline

from . import provenance
from .runs import Run

_MASK_MAKERS = (
    "segmentation/**/*.py",
    "rendering/*.py",
    "optim/*.py",
    "imaging/*.py",
    "layers.py",
    "weights/prior.*",
    "weights/feedback.*",
)


class MaskCache:
    """Gives the run's segmenter's masks, enlarged for reading.

    Each list of masks is stored under a digest of all that shapes it: the pixels, the settings, the files that those
    name, and the segmenters' code. A change to any of these gives a new entry, never a stale one.

    Args:
        folder: where to keep them; None keeps nothing.
    """

    def __init__(self, run: Run, folder: str | None) -> None:
        self.folder = folder
        self._pipeline = Pipeline(settings.build(run.config.segmenter), run.device, READING_HEIGHT)
        config = OmegaConf.to_container(run.config.segmenter, resolve=True)
        machine = provenance.device_name(run.device), provenance.versions()
        self._method = hashlib.sha256(json.dumps([config, READING_HEIGHT, machine]).encode())
        package = Path(irseg.__file__).parent
        files = [path for pattern in _MASK_MAKERS for path in sorted(package.glob(pattern))]
        for path in files + settings.files_behind(config):
            self._method.update(path.read_bytes())

    def __call__(self, images: Sequence[Tensor]) -> list[Tensor]:
        path = None if self.folder is None else Path(self.folder) / f"masks-{self._digest(images)}.npz"
        if path is not None and path.exists():
            with np.load(path) as stored:
                sizes, pixels = stored["sizes"].tolist(), torch.from_numpy(stored["pixels"])
            parts = pixels.split([height * width for height, width in sizes])
            return [part.view(size) for part, size in zip(parts, sizes, strict=True)]
        masks = [result.mask for result in self._pipeline(images)]
        if path is not None:
            buffer, flat = io.BytesIO(), torch.cat([mask.flatten() for mask in masks])
            np.savez_compressed(buffer, sizes=np.array([mask.shape for mask in masks]), pixels=flat.numpy())
            make_folder(path.parent)
            write_atomically(path, buffer.getvalue())
        return masks

    def _digest(self, images: Sequence[Tensor]) -> str:
        digest = self._method.copy()
        for image in images:
            digest.update(repr(image.shape).encode())
            digest.update(image.permute(1, 2, 0).contiguous().numpy().data)
        return digest.hexdigest()[:32]
