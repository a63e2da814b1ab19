"""Spreads a command's files over processes. Threads would gain little, as a word's fit is many small operations."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import cv2
import torch
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from irseg.errors import InputWarning, notify, require

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Each has its own large photo in memory, and loads the networks for itself.
_MOST_WORKERS, _LEAST_ITEMS_EACH = 8, 6
# Results come in bursts of a window's words, and a worker that is ahead should not have to wait.
_AHEAD = 1024


def worker_count(asked: int | None, items: int, device: torch.device) -> int:
    """By default one for each thread that torch may use. Only Linux forks safely, and a GPU needs no more than one."""
    can_fork = sys.platform == "linux" and device.type == "cpu"
    if asked is None:
        cores = min(torch.get_num_threads(), len(os.sched_getaffinity(0))) if can_fork else 1
        return max(1, min(cores, _MOST_WORKERS, items // _LEAST_ITEMS_EACH))
    require(asked >= 1, f"--workers must be at least 1, not {asked}")
    require(asked == 1 or can_fork, "--workers above 1 needs Linux, and device=cpu")
    return max(1, min(asked, items))


def in_workers(
    job: Callable[[Sequence[Item]], Iterable[Outcome]], items: Sequence[Item], count: int
) -> Iterator[Outcome]:
    """What `job` gives for all the items, in order. It gives one outcome for each, which can be pickled."""
    if count == 1:
        yield from job(items)
        return
    options: dict[str, Any] = {"prefetch_factor": min(_AHEAD, len(items)), "multiprocessing_context": "fork"}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This DataLoader will create")
        outcomes = iter(DataLoader(_Shares(job, items), None, num_workers=count, collate_fn=tuple, **options))
    for outcome, messages in outcomes:
        for message in messages:
            notify(message)
        yield outcome


class _Shares(IterableDataset[tuple[Outcome, list[str]]], Generic[Item, Outcome]):
    """Workers take the items in turn, as the loader takes their outcomes."""

    def __init__(self, job: Callable[[Sequence[Item]], Iterable[Outcome]], items: Sequence[Item]) -> None:
        self._job, self._items = job, items

    def __iter__(self) -> Iterator[tuple[Outcome, list[str]]]:
        worker = get_worker_info()
        assert worker is not None
        cv2.setNumThreads(0)
        # The loader holds only torch to one thread.
        with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
            for outcome in self._job(self._items[worker.id :: worker.num_workers]):
                yield outcome, [str(one.message) for one in caught if one.category is InputWarning]
                caught.clear()
