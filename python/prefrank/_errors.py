"""The package's exceptions. A file that cannot be read or written raises `OSError`."""

import difflib


class Error(Exception):
    """The base of prefrank's exceptions."""


class InputError(Error, ValueError):
    """The data cannot be used as it is."""


class UsageError(Error, ValueError, TypeError):
    """An argument is wrong whatever the data: its name, its type or its value."""


class ModelFileError(Error, ValueError):
    """The bytes are not a whole model that this release can read."""


class DivergedError(Error, ArithmeticError):
    """Training left the finite numbers."""


class DeviceError(Error, RuntimeError):
    """The GPU is absent, too old or too small, or has failed."""


class InternalError(Error, RuntimeError):
    """A fault in prefrank itself."""


def unknown_option(name: str, known: list[str]) -> UsageError:
    close = difflib.get_close_matches(name, known, n=1)
    cure = f"did you mean `{close[0]}`?" if close else f"it takes {', '.join(sorted(known))}"
    return UsageError(f"`{name}` is no option of this call; {cure}")
