"""What is asked of a model, with ids and conditions as Python spells them."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._columns import spelling
from ._errors import UsageError
from ._inputs import Ids
from ._options import encoded


class Request:
    """Takes a call's options, and notes whether its ids came as text."""

    def __init__(self, model: _native.Model, options: dict[str, Any]) -> None:
        self.in_text = False
        self._model, self._encoding = model, options.pop("encoding", None)
        for name in ("only", "exclude"):
            if options.get(name) is not None:
                options[name] = self.ids(name, options[name])
        if options.get("history") is not None:
            options["history"] = self._events(options["history"])
        if isinstance(context := options.get("context"), Mapping):
            options["context"] = {column: spelling(value) for column, value in context.items()}
        self.options = encoded(with_conditions(with_time(options)))

    def ids(self, name: str, given: Ids) -> list[str]:
        """The ids of the option `name`, as a log would hold them."""
        if isinstance(given, os.PathLike):
            role = "user" if "user" in name else "item"
            return self._model.read_ids(role, os.path.expanduser(given), self._encoding)
        ids = _listed(name, given)
        self.in_text |= any(isinstance(id, str) for id in ids)
        spelt = [spelling(id) for id in ids]
        if not all(map(str.strip, spelt)):
            raise UsageError(f"`{name}` holds an empty or missing id")
        return spelt

    def _events(self, given: Any) -> list[Any]:
        """A history of ids, of events as dicts keyed by the log's roles, or of both."""
        entries = [given] if isinstance(given, Mapping) else given
        if not (isinstance(entries, list | tuple) and any(isinstance(e, Mapping) for e in entries)):
            return self.ids("history", given)
        events = [entry if isinstance(entry, Mapping) else {"item": entry} for entry in entries]
        self.ids("history", [event.get("item", "") for event in events])
        return [{role: spelling(cell) for role, cell in event.items()} for event in events]


def _listed(name: str, given: Any) -> list[Any]:
    # A frame would give its columns, or their names.
    if hasattr(given, "columns"):
        raise UsageError(f"`{name}` takes a flat list of ids; give one column of the frame")
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(given, method):
            given = getattr(given, method)()
            break
    is_one = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    ids = [given] if is_one else list(given)
    if any(isinstance(id, list | tuple | dict) for id in ids):
        raise UsageError(f"`{name}` takes a flat list of ids")
    return ids


def with_time(options: dict[str, Any]) -> dict[str, Any]:
    """`time` may be a date or a number, as well as text."""
    return options | ({} if options.get("time") is None else {"time": spelling(options["time"])})


def with_conditions(options: dict[str, Any]) -> dict[str, Any]:
    """`where={"city": "Paris"}` stands for `where="city=Paris"`, and likewise for `cap`;
    `pin={"h7": 1}` for `pin="h7:1"`, and likewise for `boost`."""
    return options | {
        option: [f"{name}{sign}{spelling(value)}" for name, value in options[option].items()]
        for option, sign in {"where": "=", "cap": "=", "boost": ":", "pin": ":"}.items()
        if isinstance(options.get(option), Mapping)
    }
