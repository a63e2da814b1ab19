"""The error that users can fix themselves."""


class InputError(ValueError):
    """A bad file, image or setting. The command line prints its message in one line, with no traceback."""

    def about(self, subject: object) -> "InputError":
        """The same error, with its message starting with the file that it concerns."""
        return InputError(f"{subject}: {str(self).removeprefix(f'{subject}: ')}")


def require(condition: bool, message: str) -> None:
    """Raise an `InputError` unless `condition` holds."""
    if not condition:
        raise InputError(message)
