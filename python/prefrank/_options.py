"""Keyword arguments as JSON, for the types that the command line's flags fill."""

import json
import os
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Any

from ._errors import UsageError
from ._inputs import FilePath
from ._native import read_settings


def encoded(options: Mapping[str, object]) -> str:
    """An option that is `None` counts as not given."""
    fields = []
    for name, value in options.items():
        if value is not None:
            try:
                text = json.dumps(value, allow_nan=False, default=_plain)
            except (TypeError, ValueError) as error:
                raise UsageError(f"`{name}`: {error}") from None
            fields.append(f"{json.dumps(name)}:{text}")
    return "{" + ",".join(fields) + "}"


def _plain(value: Any) -> object:
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"cannot take a {type(value).__name__}")


def names(given: str | Iterable[str] | None) -> list[str]:
    """Names as a list, or as the flag takes them."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(",")]
    return [] if given is None else [str(name) for name in given]


def over_settings(
    options: Mapping[str, object], settings: FilePath | Mapping[str, object] | None
) -> dict[str, Any]:
    """`options`, with what they leave open taken from a settings file or mapping."""
    if isinstance(settings, str | os.PathLike):
        settings = dict(json.loads(read_settings(os.path.expanduser(settings))))
    merged = {name.replace("-", "_"): value for name, value in (settings or {}).items()}
    return merged | {name: value for name, value in options.items() if value is not None}
