"""The fixed blocks in which a run works through its items, and the journal from which it resumes.

An item's result depends a little on the batch that it is in. Blocks depend only on the number of items, and shards and
resumed runs are made of whole blocks, so they give exactly what one unbroken run gives.
"""

import json
import math
from itertools import pairwise
from pathlib import Path
from typing import Any

from irseg.errors import require
from irseg.io.files import write_atomically

Item = dict[str, Any]

_FEWEST_BLOCKS = 16
_LONGEST_BLOCK = 512


def blocks_of_shard(count: int, shard: int, shards: int) -> list[range]:
    """One shard's blocks of `count` items.

    >>> blocks_of_shard(40, 0, 8)
    [range(0, 2), range(2, 5)]
    """
    total = min(count, max(_FEWEST_BLOCKS, math.ceil(count / _LONGEST_BLOCK)))
    require(shards <= total, f"shards={shards} is too many: these {count} items make at most {total}")
    numbers = range(total * shard // shards, total * (shard + 1) // shards + 1)
    return [range(first, end) for first, end in pairwise(count * number // total for number in numbers)]


def json_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False) + "\n"


class Journal:
    """A file with one line for each finished block."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # A line without its end was cut off when the run was killed.
        whole = b"".join(path.read_bytes().rpartition(b"\n")[:2]) if path.exists() else b""
        write_atomically(path, whole)
        self.blocks: list[list[Item]] = [json.loads(line) for line in whole.split(b"\n")[:-1]]

    def add(self, items: list[Item]) -> None:
        line = json_line(items).encode()
        with self.path.open("ab") as file:
            file.write(line)
        self.blocks.append(json.loads(line))
