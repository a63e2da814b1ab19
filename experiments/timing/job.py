"""One job of `experiment=speed` as a process. Its argument is a `Job` in JSON."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import irseg

from .peers import peer_named

NEW_TEXT = "Replaced"
_TO_WARM_UP = 16


@dataclass(frozen=True)
class Job:
    """A function of irseg with its `options`, and some `peers`, on the images of a folder.

    Attributes:
        one_by_one: a call for each image, and not one for all.
    """

    folder: str
    function: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    peers: Sequence[str] = ()
    tessdata: str | None = None
    one_by_one: bool = False
    turns: int = 3

    def images(self) -> Iterator[np.ndarray]:
        return (np.asarray(Image.open(file).convert("RGB")) for file in sorted(Path(self.folder).iterdir()))

    def milliseconds(self) -> dict[str, float]:
        """For each image: in irseg's `first` turn, in the median of its turns as `ours`, and with each peer.

        They take turns, so that a busy moment slows all alike. The peers do a share of the images in each.
        """
        call = partial(getattr(irseg, self.function), **self.options)
        images, peers = [*self.images()], {name: peer_named(name, self.tessdata) for name in self.peers}
        if self.function == "replace":
            # One image without text would have the whole list refused.
            images = [image for image in images if _is_accepted(call, image)]
        call(images[:_TO_WARM_UP])
        for peer in peers.values():
            peer(images[0])
        ours, theirs = [], {name: list[float]() for name in peers}
        for turn in range(self.turns):
            ours.append(sum(_seconds_each(call, images if self.one_by_one else [images])) / len(images))
            for name, peer in peers.items():
                theirs[name] += _seconds_each(peer, images[turn :: self.turns] or images)
        seconds = {"first": ours[0], "ours": np.median(ours)} | {name: np.mean(own) for name, own in theirs.items()}
        return {name: 1000 * float(value) for name, value in seconds.items()}

    def as_a_command(self, output: Path) -> None:
        """Have the first peer decode each image, and write or print its result."""
        peer = peer_named(self.peers[0], self.tessdata)
        for number, result in enumerate(map(peer, self.images())):
            if isinstance(result, np.ndarray) and result.dtype == bool:
                Image.fromarray(result).save(output / f"{number}.png")
            else:
                print(number, result)


def _is_accepted(call: Callable[[np.ndarray], object], image: np.ndarray) -> bool:
    try:
        call(image)
    except irseg.InputError:
        return False
    return True


def _seconds_each(call: Callable[[Any], object], arguments: Sequence[Any]) -> Iterator[float]:
    for argument in arguments:
        began = time.perf_counter()
        call(argument)
        yield time.perf_counter() - began


if __name__ == "__main__":
    job = Job(**json.loads(sys.argv[1]))
    if job.function:
        print(json.dumps(job.milliseconds()))
    else:
        job.as_a_command(Path(sys.argv[2]))
