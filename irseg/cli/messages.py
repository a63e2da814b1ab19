"""Turns warnings and the system's errors into single lines. A command owns its process, so it may set these hooks."""

import contextlib
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any

from irseg.console import warn
from irseg.errors import InputWarning


def name_system_error(error: OSError) -> None:
    warn(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)


@contextlib.contextmanager
def threads_in_one_line() -> Iterator[None]:
    """TensorBoard writes in a thread of its own, which a full disk ends too."""
    show_other = threading.excepthook

    def show(ended: threading.ExceptHookArgs) -> None:
        if isinstance(ended.exc_value, OSError):
            name_system_error(ended.exc_value)
        else:
            show_other(ended)

    threading.excepthook = show
    try:
        yield
    finally:
        threading.excepthook = show_other


def flush_or_discard() -> None:
    """Output that cannot be written would make Python complain again at exit."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextlib.contextmanager
def warnings_in_one_line() -> Iterator[None]:
    """Shows every `InputWarning`."""
    show_other = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if issubclass(category, InputWarning):
            warn(message)
        else:
            show_other(message, category, *place, **more)

    with warnings.catch_warnings(action="always", category=InputWarning):
        # Pillow warns of odd metadata, and of sizes that are within our own limit.
        warnings.filterwarnings("ignore", module=r"PIL\.")
        warnings.showwarning = show
        yield
