"""Keeps a segmenter's masks of a data set, so that comparing readers segments each word once."""

import contextlib
import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from omegaconf import OmegaConf
from torch import Tensor

from irseg import settings
from irseg.io.files import make_folder, write_atomically
from irseg.io.images import exposed
from irseg.recognition.base import READING_HEIGHT
from irseg.segmentation.pipeline import Pipeline

from . import provenance
from .fingerprints import digest, fingerprints
from .runs import Run

_PROBE_SIZE = 3, 48, 144


class MaskCache:
    """Gives the run's segmenter's soft masks in bytes, enlarged for reading.

    Each list of masks is stored under a digest of all that shapes it: the pixels, the settings, the files that those
    name, the code and the device. The mask of a fixed noise image stands for whatever else a user's code may read.

    Args:
        folder: where to keep them; None keeps nothing.
    """

    def __init__(self, run: Run, folder: str | None) -> None:
        self.folder = folder and Path(folder).expanduser()
        self._pipeline = Pipeline(settings.build(run.config.segmenter), run.device, READING_HEIGHT)
        config = {"segmenter": OmegaConf.to_container(run.config.segmenter, resolve=True)}
        method = fingerprints(config)
        self._method = hashlib.sha256(digest([config, method, provenance.device_name(run.device)]).encode())
        if self.folder and any(key.startswith("code of") for key in method):
            noise = torch.rand(_PROBE_SIZE, generator=torch.Generator().manual_seed(0))
            with torch.random.fork_rng([run.device] if run.device.type == "cuda" else []):
                self._method.update(next(iter(self._pipeline([noise]))).mask.cpu().numpy().tobytes())

    def __call__(self, images: Sequence[Tensor]) -> list[Tensor]:
        if not self.folder:
            return self._segment(images)
        path = self.folder / f"masks-{self._digest(images)}.npz"
        # A damaged file fails in many ways, at the latest by its checksum. It is made anew, as a missing one is.
        with contextlib.suppress(Exception), np.load(io.BytesIO(path.read_bytes())) as stored:
            sizes, pixels = stored["sizes"].tolist(), torch.from_numpy(stored["pixels"])
            parts = pixels.split([height * width for height, width in sizes])
            return [part.view(size) for part, size in zip(parts, sizes, strict=True)]
        masks, buffer = self._segment(images), io.BytesIO()
        flat = torch.cat([mask.flatten() for mask in masks])
        np.savez_compressed(buffer, sizes=np.array([mask.shape for mask in masks]), pixels=flat.numpy())
        make_folder(path.parent)
        write_atomically(path, buffer.getvalue())
        return masks

    def _segment(self, images: Sequence[Tensor]) -> list[Tensor]:
        return [result.levels for result in self._pipeline(exposed(image).image for image in images)]

    def _digest(self, images: Sequence[Tensor]) -> str:
        found = self._method.copy()
        for image in images:
            found.update(repr(image.shape).encode())
            found.update(image.permute(1, 2, 0).contiguous().numpy().data)
        return found.hexdigest()[:32]
