"""What is asked of a model, with ids and conditions as Python spells them."""

from collections.abc import Mapping
from typing import Any

from ._columns import spelling
from ._inputs import Ids, listed, texts
from ._options import encoded


class Request:
    """Takes a call's options, and notes whether its ids came as text."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.in_text = False
        self._encoding = options.pop("encoding", None)
        for name in ("history", "only", "exclude"):
            if options.get(name) is not None:
                options[name] = self.ids(name, options[name])
        if isinstance(context := options.get("context"), Mapping):
            options["context"] = {column: spelling(value) for column, value in context.items()}
        self.options = encoded(with_conditions(options))

    def ids(self, name: str, given: Ids) -> list[str]:
        ids = listed(given, self._encoding)
        is_file = hasattr(given, "__fspath__")
        self.in_text |= not is_file and any(isinstance(id, str) for id in ids)
        return texts(name, ids)


def with_conditions(options: dict[str, Any]) -> dict[str, Any]:
    """`where={"city": "Paris"}` stands for `where="city=Paris"`, and likewise for `cap`."""
    return options | {
        option: [f"{name}={spelling(value)}" for name, value in options[option].items()]
        for option in ("where", "cap")
        if isinstance(options.get(option), Mapping)
    }
