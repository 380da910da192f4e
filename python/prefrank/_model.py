"""A fitted model."""

import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _native
from ._caller import Caller, Epoch, Progress
from ._errors import UsageError
from ._frame import Frame, of_cells
from ._inputs import Data, FilePath, Id, Ids, source, tables
from ._options import encoded, names
from ._request import Request, with_conditions, with_time

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_ROLES = {"user": "user", "item": "item", "query": "item"}
_HISTORY = list(zip(Epoch._fields, ["Utf8", "Int64", "Int64", "Float32", "Float32"], strict=True))


class Vectors(NamedTuple):
    """`users @ items.T + bias` is the part of the scores that comes from factors.

    Rows are in the order of `Model.users` and `Model.items`.
    """

    users: "NDArray[np.float32]"
    items: "NDArray[np.float32]"
    bias: "NDArray[np.float32]"


def as_arrays(width: int, users: bytearray, items: bytearray, bias: bytearray) -> Vectors:
    import numpy as np

    tables = (np.frombuffer(part, np.float32).reshape(-1, width) for part in (users, items))
    return Vectors(next(tables), next(tables), np.frombuffer(bias, np.float32))


class Model:
    """What `fit` and `load` return. It never changes, and any number of threads may ask it.

    It holds its users' histories, so keep it as private as the log.
    """

    def __init__(
        self, native: _native.Model, types: Mapping[str, str | None], history: Sequence[Epoch] = ()
    ) -> None:
        self._native, self._types, self._history = native, dict(types), history
        self._plainest: dict[str, str] = {}

    def recommend(
        self,
        users: Ids | None = None,
        k: int = 10,
        *,
        user: Ids | None = None,
        all: bool = False,
        show: str | Iterable[str] | None = None,
        device: str | None = None,
        threads: int | None = None,
        **options: Any,
    ) -> Frame:
        """Each user's `k` best items, as `user, rank, item, score, source`.

        Parameters
        ----------
        users, user
            One id, several, or the `Path` of a file with one a line. An unknown user gets popular
            items, and `source` says so. With no user, `history` or `context` is an anonymous
            session; with none of these, or with `all`, every user with a positive event is served.
        show
            Item attributes to add as columns.
        device
            "cpu", the default, or "cuda" to make the lists on an NVIDIA GPU.
        **options
            Any flag of `prefrank recommend --help`: `history` (ids, or events such as
            `{"item": "a", "grade": 2, "time": "2026-03-01"}`, the oldest first), `include_seen`,
            `only_seen`, `time`, `only` and `exclude` (ids), `where` ("price<=120", a list of such,
            or a dict of values), `context` (a dict), `diversity`, `cap` ("chain=2"), `boost`
            ("brand=Acme:2" or a dict of factors), `pin` ("h7:1" or a dict), `offset`, `exact`, and
            `explore` with its `seed`, which adds the column `slot_probability`.
        """
        is_anonymous = any(options.get(name) is not None for name in ("history", "context"))
        request, shown = Request(self._native, options | {"k": k}), names(show)
        given = [ids for ids in (users, user) if ids is not None]
        if len(given) + bool(all) > 1:
            raise UsageError("give only one of `users`, `user` and `all`")
        asked = [""] if is_anonymous and not all else None
        if given:
            asked = request.ids("users", given[0])
        where = encoded({"device": device})
        table = self._native.recommend(Caller(threads), asked, shown, request.options, where)
        return self._frame(table, request.in_text, shown)

    def similar(
        self,
        items: Ids,
        k: int = 10,
        *,
        together: bool = False,
        show: str | Iterable[str] | None = None,
        threads: int | None = None,
        **options: Any,
    ) -> Frame:
        """The items most like each of `items`, as `query, rank, item, score`; or with `together`,
        those most often taken in the same order or session.

        It takes the item filters of `recommend`. An unknown item gets a notice and no rows.
        """
        _refuse(options, "similar", "include_seen", "only_seen", "history", "context", "time")
        request, shown = Request(self._native, options | {"k": k}), names(show)
        asked = request.ids("items", items)
        table = self._native.similar(Caller(threads), asked, together, shown, request.options)
        return self._frame(table, request.in_text, shown)

    def audience(
        self,
        items: Ids,
        k: int = 10,
        *,
        include_seen: bool = False,
        only_seen: bool = False,
        context: Mapping[str, object] | None = None,
        time: object = None,
        threads: int | None = None,
    ) -> Frame:
        """The users likeliest to want each of `items`, as `item, rank, user, score`."""
        seen = {"include_seen": include_seen, "only_seen": only_seen}
        request = Request(self._native, {"k": k, "context": context, "time": time, **seen})
        asked = request.ids("items", items)
        table = self._native.audience(Caller(threads), asked, request.options)
        return self._frame(table, request.in_text)

    def explain(
        self,
        user: Id | None = None,
        item: Id | None = None,
        *,
        versus: Id | None = None,
        history: Ids | Sequence[Id | Mapping[str, object]] | None = None,
        context: Mapping[str, object] | None = None,
        time: object = None,
        show: str | Iterable[str] | None = None,
        threads: int | None = None,
    ) -> Frame:
        """What an item's score for a user is made of, or its margin over the item `versus`.

        With no `user`, `history` or `context` is an anonymous session.
        """
        if item is None or (user is None and history is None and context is None):
            raise UsageError("give `item`, and one of `user`, `history` and `context`")
        request, shown = (
            Request(self._native, {"history": history, "context": context, "time": time}),
            names(show),
        )
        ids = [""] if user is None else request.ids("user", [user])
        ids += request.ids("item", [item] if versus is None else [item, versus])
        table = self._native.explain(Caller(threads), ids, shown, request.options)
        return self._frame(table, request.in_text, shown)

    def explain_ranking(
        self,
        log: Data,
        list: Id,
        item: Id,
        *,
        versus: Id | None = None,
        threads: int | None = None,
        **options: Any,
    ) -> Frame:
        """What the score that `rank` gives an item in one `list` of `log` is made of, or its margin
        over the item `versus`."""
        request = Request(self._native, {})
        ids = request.ids("list", [list])
        ids += request.ids("item", [item] if versus is None else [item, versus])
        caller = Caller(threads)
        return Frame(self._native.explain_ranking(caller, source(log), ids, encoded(options)))

    def rank(self, log: Data, *, threads: int | None = None, **options: Any) -> Frame:
        """Order the items of every shown list in `log`, as `list, rank, item, score`, and
        `probability` if the model is calibrated. It takes `diversity`, `cap`, `boost`,
        `pin`, `offset`, `explore` and `seed` too."""
        table, (_, item, shown) = self._native.rank(
            Caller(threads), source(log), encoded(with_conditions(options))
        )
        table = table.typed("list", [shown or "Int64"])
        return Frame(table.typed("item", [item or self._type("item")]))

    def evaluate(
        self,
        test: Data,
        k: int = 20,
        *,
        versus: "Model | FilePath | None" = None,
        no_worse: bool = False,
        threads: int | None = None,
        **options: Any,
    ) -> Frame:
        """Measure the model on held-out events, as `model, metric, value, low, high`.

        The model's rows come first, then the baselines'. `options` are the flags of
        `prefrank evaluate --help`, such as `include_seen`, `next` and `where`.

        `versus` adds another model's rows, and rows of the `difference` with paired intervals.
        With `no_worse`, it is an error if this model's NDCG is clearly the lower.
        """
        if no_worse and versus is None:
            raise UsageError("`no_worse` needs `versus`")
        other = versus if versus is None or isinstance(versus, Model) else load(versus)
        given = encoded(with_conditions(with_time(options)) | {"k": k})
        native = None if other is None else other._native
        return Frame(self._native.evaluate(Caller(threads), source(test), native, no_worse, given))

    def inspect(self) -> Frame:
        """What the model holds, as `name, value`: its checksum, counts, time span, horizon,
        scorers, and a second stage's figures and weightiest inputs."""
        return Frame(self._native.inspect(Caller()))

    def update(
        self,
        log: Data = None,
        *,
        items: Data = None,
        user_attributes: Data = None,
        remove_users: Ids = (),
        remove_items: Ids = (),
        threads: int | None = None,
        progress: Progress = None,
        **options: Any,
    ) -> "Model":
        """Return a new model with these events, users and items in it, or these ids out of it,
        without a full fit."""
        request = Request(self._native, {"encoding": options.get("encoding")})
        gone = request.ids("remove_users", remove_users), request.ids("remove_items", remove_items)
        if log is None and items is None and user_attributes is None and not any(gone):
            raise UsageError("there is nothing to change; give a log, a table or ids to remove")
        inputs = (
            None if log is None else source(log, graded=True),
            tables(items, [], user_attributes),
        )
        with Caller(threads, progress) as caller:
            new, (user, item, _) = self._native.update(caller, *inputs, gone, encoded(options))
        types = {"user": self._types["user"] or user, "item": self._types["item"] or item}
        return Model(new, types, [*self._history, *caller.history])

    def save(self, path: FilePath) -> None:
        """Write the model file, which the command line and the server open too."""
        self._native.save(Caller(), os.path.expanduser(path))

    def export(self, folder: FilePath) -> list[Path]:
        """Write ids and vectors as Parquet and .npy, and return the files' paths."""
        return self._native.export(Caller(), os.path.expanduser(folder))

    def vectors(self) -> Vectors:
        """A copy of the factors, as NumPy arrays. A model without factors raises `UsageError`."""
        return as_arrays(*self._native.vectors(Caller()))

    @property
    def users(self) -> list[Any]:
        """Every user's id."""
        return self._frame(self._native.ids("user"))["user"]

    @property
    def items(self) -> list[Any]:
        """Every item's id."""
        return self._frame(self._native.ids("item"))["item"]

    @property
    def settings(self) -> dict[str, Any]:
        """The options that fit this model again from the same log, with nothing left to choose."""
        return tomllib.loads(self._native.settings())

    @property
    def history(self) -> Frame:
        """`stage, epoch, epochs, loss, validation` for each epoch run. A file does not keep it."""
        return of_cells(_HISTORY, [[row[at] for row in self._history] for at in range(5)])

    def __repr__(self) -> str:
        name, users, items = self._native.shape()
        members = " + ".join(part["model"] for part in self.settings.get("blend", []))
        return f"<prefrank.Model {members or name}: {users:,} users, {items:,} items>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._native.to_bytes(Caller()), self._types, self._history)

    def _type(self, role: str, in_text: bool = False) -> str:
        """The type that went in. Where none did, whole numbers are integers, unless the caller
        has them as text."""
        if known := self._types[role]:
            return known
        return "Int64" if not in_text and self._plainest_type(role) == "Int64" else "Utf8"

    def _plainest_type(self, role: str) -> str:
        if role not in self._plainest:
            self._plainest[role] = self._native.plainest_type(role)
        return self._plainest[role]

    def _frame(
        self, table: _native.Table, in_text: bool = False, shown: Sequence[str] = ()
    ) -> Frame:
        for name, _ in table.schema():
            if name in _ROLES:
                kind = self._type(_ROLES[name], in_text)
                # An id that came later may not fit the type that the first ones had.
                table = table.typed(name, [kind, "Int64"])
        # Shown attributes come last, and may have been renamed.
        for attribute, (name, _) in zip(shown[::-1], table.schema()[::-1], strict=False):
            table = table.typed(name, [self._plainest_type(attribute)])
        return Frame(table)


def load(path: FilePath, *, id_type: type[str] | None = None) -> Model:
    """Open a model file, from any front end.

    The file holds ids as text. If all users, or all items, are whole numbers, they come back as
    integers, unless `id_type` is `str` or the call itself names ids as text.
    """
    if id_type not in (None, str):
        raise UsageError("`id_type` is `str`, or else left out")
    types = dict.fromkeys(("user", "item"), "Utf8" if id_type else None)
    return Model(_native.Model.open(Caller(), os.path.expanduser(path)), types)


def _unpickled(file: bytes, types: Mapping[str, str | None], history: Sequence[Epoch]) -> Model:
    return Model(_native.Model.from_bytes(file), types, history)


def _refuse(options: Mapping[str, object], verb: str, *idle: str) -> None:
    for name in idle:
        if options.get(name) is not None:
            raise UsageError(f"`{name}` does not apply to `{verb}`")
