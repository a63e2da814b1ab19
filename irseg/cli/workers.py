"""Spreads a command's files over processes. Threads would gain little, as a word's fit is many small operations."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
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
_AHEAD = 64
# Sending an outcome by itself takes a tenth of a word's time. Long turns would leave one worker alone at the end.
_LONGEST_TURN, _LEAST_TURNS = 16, 24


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
    options: dict[str, Any] = {"prefetch_factor": _AHEAD, "multiprocessing_context": "fork"}
    shares = _Shares(job, items, max(1, min(_LONGEST_TURN, len(items) // (_LEAST_TURNS * count))))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This DataLoader will create")
        turns = iter(DataLoader(shares, None, num_workers=count, collate_fn=tuple, **options))
    for outcomes, messages in turns:
        for message in messages:
            notify(message)
        yield from outcomes


@dataclass(frozen=True)
class _Shares(IterableDataset[tuple[list[Outcome], list[str]]], Generic[Item, Outcome]):
    """Workers take `turn` items each in turn, as the loader takes their outcomes."""

    job: Callable[[Sequence[Item]], Iterable[Outcome]]
    items: Sequence[Item]
    turn: int

    def __iter__(self) -> Iterator[tuple[list[Outcome], list[str]]]:
        worker = get_worker_info()
        assert worker is not None
        own = [item for place, item in enumerate(self.items) if place // self.turn % worker.num_workers == worker.id]
        cv2.setNumThreads(0)
        # The loader holds only torch to one thread.
        with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
            outcomes = iter(self.job(own))
            while done := [*islice(outcomes, self.turn)]:
                yield done, [str(one.message) for one in caught if one.category is InputWarning]
                caught.clear()
