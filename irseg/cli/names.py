"""The words that `--text` and `--box` name."""

import re
from argparse import Namespace

from irseg.editing.naming import Name
from irseg.errors import require


def read_names(args: Namespace) -> list[Name]:
    """The words of `--text` and `--box`, in their order."""
    return [value if flag == "text" else _numbers(value) for flag, value in args.names or ()]


def _numbers(box: str) -> list[int]:
    parts = re.split(r"[\s,;]+", box.strip("[]() "))
    is_valid = len(parts) == 4 and all(re.fullmatch(r"-?[0-9]{1,9}", part) for part in parts)
    require(is_valid, f"--box takes four whole numbers, x,y,width,height, not {box}")
    return list(map(int, parts))
