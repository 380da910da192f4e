"""The package's exceptions. A file that cannot be read or written raises `OSError`."""

import difflib
import re

# Users' own text is quoted in messages, and stays as it is.
_FLAG = re.compile(r'"(?:[^"\\]|\\.)*"|(?<![\w-])--([a-z][a-z-]*)')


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


def in_python_terms(message: str) -> str:
    """`message` with each `--long-flag` spelt as the keyword that stands for it."""
    return _FLAG.sub(lambda at: f"`{at[1].replace('-', '_')}`" if at[1] else at[0], message)


def translated(kind: str, message: str) -> Error:
    error: Error = globals()[kind](in_python_terms(message))
    return error


def unknown_option(name: str, known: list[str]) -> UsageError:
    close = difflib.get_close_matches(name, known, n=1)
    cure = f"did you mean `{close[0]}`?" if close else f"it takes {', '.join(sorted(known))}"
    return UsageError(f"`{name}` is no option of this call; {cure}")
