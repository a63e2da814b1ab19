"""Fair conditions for timing."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import cv2
import torch
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Hold torch, OpenCV and the BLAS behind NumPy and SciPy to one thread each."""
    before = torch.get_num_threads(), cv2.getNumThreads()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(before[0])
        cv2.setNumThreads(before[1])


def milliseconds_each(job: Callable[[Item], object], items: Sequence[Item]) -> float:
    """The mean time of `job` on an item, after one call to warm up."""
    job(items[0])
    began = time.perf_counter()
    for item in items:
        job(item)
    return 1000 * (time.perf_counter() - began) / len(items)
