"""Batches: dataclasses whose fields share a first dimension, and grouping images into them."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Batch:
    """Indexes and moves all its fields at once. A field is a tensor, another `Batch` or None."""

    def map(self, function: Callable[..., Tensor], *others: Self) -> Self:
        """Apply `function` to each tensor, together with the same tensor of each of `others`."""

        def apply(name: str) -> Any:
            own, rest = getattr(self, name), [getattr(other, name) for other in others]
            if own is None or any(value is None for value in rest):
                return None
            return own.map(function, *rest) if isinstance(own, Batch) else function(own, *rest)

        return type(self)(**{name: apply(name) for name in vars(self)})

    def __getitem__(self, index: int | slice | Tensor) -> Self:
        """Select items. An integer gives a batch of one."""
        rows = [index] if isinstance(index, int) else index
        return self.map(lambda tensor: tensor[rows])

    def split(self) -> list[Self]:
        """Every item as a batch of one: much faster than indexing each."""
        parts = {
            name: value.split() if isinstance(value, Batch) else value.split(1)
            for name, value in vars(self).items()
            if value is not None
        }
        return [type(self)(**dict(zip(parts, values, strict=True))) for values in zip(*parts.values(), strict=True)]

    def with_items(self, index: Tensor, items: Self) -> Self:
        """A copy in which `items` stand at `index`."""
        return self.map(lambda old, new: old.index_copy(0, index, new), items)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """`Tensor.to` on every field. As in a module, only floats change their type."""

        def move(tensor: Tensor) -> Tensor:
            moved = tensor.to(*args, **kwargs)
            return moved if tensor.is_floating_point() or moved.dtype == tensor.dtype else tensor.to(moved.device)

        return self.map(move)


def constant(values: Any, like: Tensor) -> Tensor:
    """Numbers as a tensor of another's type and device. `new_tensor` would wait for all the work that a GPU has."""
    return torch.tensor(values, dtype=like.dtype).to(like.device, non_blocking=True)


def fixed_constant(values: Hashable, like: Tensor) -> Tensor:
    """`constant` for numbers or tuples that recur. The tensor is shared, and must not be changed."""
    return _shared_constant(values, like.dtype, like.device)


@functools.lru_cache(maxsize=256)
def _shared_constant(values: Any, dtype: torch.dtype, device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        return torch.tensor(values, dtype=dtype).to(device, non_blocking=True)


def batch_count(size: Sequence[int], pixels: int) -> int:
    """How many images of a size make a batch of at most `pixels`: a power of two, so that smaller batches divide it."""
    return 1 << max(0, (pixels // math.prod(size)).bit_length() - 1)


def batches_of_equal_size(sizes: Mapping[Any, tuple[int, ...]], pixels: int) -> Iterator[tuple[Any, list[Any]]]:
    """Group the keys by their (H, W), into batches of at most `pixels` pixels, or of one image."""
    groups = defaultdict(list)
    for key, size in sizes.items():
        groups[size].append(key)
    for size, keys in groups.items():
        count = batch_count(size, pixels)
        yield from ((size, keys[first : first + count]) for first in range(0, len(keys), count))


def runs_to_pad(sizes: Sequence[tuple[int, ...]], pixels: int) -> Iterator[slice]:
    """Cut a list of (H, W) into runs of one image, or of at most `pixels` pixels when padded to one size."""
    start = height = width = 0
    for number, size in enumerate(sizes):
        height, width = max(height, size[0]), max(width, size[1])
        if number > start and (number + 1 - start) * height * width > pixels:
            yield slice(start, number)
            start, (height, width) = number, size
    yield slice(start, len(sizes))
