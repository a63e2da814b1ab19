"""Working through more images than fit in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Picture = TypeVar("Picture")
Result = TypeVar("Result")

_WINDOW_PIXELS = 6_000_000
_WINDOW_ITEMS = 1024


def windows(items: Iterable[Item], pixels_of: Callable[[Item], int], scale: int = 1) -> Iterator[list[Item]]:
    """The items in lists that are long enough to batch well and short enough to hold, times `scale`.

    A list is emptied when the next is asked for, so that two are never in memory.
    """
    window: list[Item] = []
    pixels = 0
    for item in items:
        window.append(item)
        pixels += pixels_of(item)
        if pixels >= scale * _WINDOW_PIXELS or len(window) >= scale * _WINDOW_ITEMS:
            yield window
            window.clear()
            pixels = 0
    if window:
        yield window


def alongside(
    items: Iterable[Item], image_of: Callable[[Item], Picture], stream: Callable[[Iterable[Picture]], Iterable[Result]]
) -> Iterator[tuple[Item, Result]]:
    """Each item with the result that `stream` gives for its image. `itertools.tee` would hold on to old items."""
    pending: deque[Item] = deque()

    def images() -> Iterator[Picture]:
        for item in items:
            pending.append(item)
            yield image_of(item)

    for result in stream(images()):
        yield pending.popleft(), result
