"""Seeded examples, drawn by the workers of a `DataLoader`."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

Example = Sequence[Tensor]
Draw = Callable[[np.random.Generator], Example]
# One of the examples' tensors: all their values in a row, and their shapes.
Column = tuple[Tensor, list[torch.Size]]

_PARTS = 64
_MOST_WORKERS = 16


@dataclass(frozen=True)
class Draws(Dataset[list[Column]]):
    """Rounds of `examples` each. A round has fixed parts with a random stream each, so it is the same whichever worker
    draws a part.

    Attributes:
        draw: gives one example. Where workers are not forked, as on Windows and macOS, it is pickled.
    """

    draw: Draw
    examples: int
    seed: int

    @property
    def parts(self) -> int:
        return min(_PARTS, self.examples)

    def __getitem__(self, index: int) -> list[Column]:
        """A part, packed: each tensor that a worker sends holds a file open."""
        number, part = divmod(index, self.parts)
        random = np.random.default_rng([self.seed, 1 + number, 1 + part])
        drawn = [self.draw(random) for _ in range(part, self.examples, self.parts)]
        return [
            (torch.cat([tensor.flatten() for tensor in column]), [tensor.shape for tensor in column])
            for column in zip(*drawn, strict=True)
        ]

    def rounds(self, numbers: range, device: torch.device, workers: int | None) -> Iterator[list[Example]]:
        """Each round's examples on the device. The workers draw the next round meanwhile."""
        if workers is None:
            cores = os.cpu_count() or 1
            workers = min(_MOST_WORKERS, cores // 2 if device.type == "cpu" else cores - 1)
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=range(numbers.start * self.parts, numbers.stop * self.parts),
            num_workers=workers,
            collate_fn=list,
            worker_init_fn=_use_one_thread,
            prefetch_factor=math.ceil(self.parts / workers) if workers else None,
            generator=torch.Generator(),
        )
        parts = iter(loader)
        for _ in numbers:
            yield [example for part in islice(parts, self.parts) for example in _unpacked(part, device)]


def _use_one_thread(worker: int) -> None:
    cv2.setNumThreads(0)


def _unpacked(part: list[Column], device: torch.device) -> Iterator[Example]:
    # The copy frees the shared memory, of which containers have little.
    columns = (
        map(Tensor.view, values.to(device, copy=True).split([shape.numel() for shape in shapes]), shapes)
        for values, shapes in part
    )
    return zip(*columns, strict=True)
