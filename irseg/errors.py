"""The error that users can fix themselves, and the warning about what of their input went unused."""

import warnings


class InputError(ValueError):
    """A bad file, image or setting. The command line prints its message in one line, with no traceback."""

    def about(self, subject: object) -> "InputError":
        """The same error, with its message starting with the file that it concerns."""
        return InputError(f"{subject}: {str(self).removeprefix(f'{subject}: ')}")


class InputWarning(UserWarning):
    """Names what was passed over or could not be kept: files, pages, entries or metadata."""


def require(condition: bool, message: str) -> None:
    """Raise an `InputError` unless `condition` holds."""
    if not condition:
        raise InputError(message)


def notify(message: str) -> None:
    """Issue an `InputWarning`, which the command line prints in one line."""
    warnings.warn(message, InputWarning, stacklevel=2)
