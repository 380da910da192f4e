"""`recommend`: every user's list, written by the workers."""

import itertools
import math
import operator
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from distributed import Client

from .._errors import UsageError
from .._inputs import FilePath
from .._model import Model, load
from . import _steps
from ._cluster import Cluster, absolute, on_cluster
from ._tasks import threads

ROWS_A_FILE = 2_000_000
FILE_NAME = re.compile(r"lists-\d+\.parquet")


def recommend(
    client: Client, model: Model | FilePath, out_dir: FilePath, k: int = 10, **options: Any
) -> list[Path]:
    """Write the rows of `model.recommend(k=k)` as Parquet files, and return their paths.

    Parameters
    ----------
    model
        Any model, or the path of a model file that every worker sees. Each worker holds a copy.
    out_dir
        A folder that the client and every worker see. It gets `lists-00000.parquet` and so on, once
        all are written. An earlier call's lists are replaced, and other files are refused.
    **options
        As in `Model.recommend`: `include_seen`, `only`, `exclude`, `where`, `context`, `show`,
        `diversity`, `cap` and `exact`. Workers read a file of ids themselves.
    """
    for name in ("users", "user", "all", "history", "threads", "device"):
        if options.get(name) is not None:
            raise UsageError(f"`{name}` does not apply to the lists of all users on a cluster")
    if not isinstance(model, Model | str | os.PathLike):
        raise UsageError(f"`model` is a prefrank.Model or a path, not a {type(model).__name__}")
    options = {name: _sendable(value) for name, value in options.items()} | {"k": k}

    def work(cluster: Cluster) -> list[Path]:
        folder = Path(cluster.shared_folder(out_dir, "out_dir"))
        older = _older_lists(folder)
        with tempfile.TemporaryDirectory(
            prefix=".prefrank-", dir=folder, ignore_cleanup_errors=True
        ) as draft:
            # Workers may run as other users.
            os.chmod(draft, folder.stat().st_mode)
            written = _write_all(cluster, model, draft, options)
            for path in older:
                path.unlink()
            return [Path(draft, name).replace(folder / name) for name in written]

    return on_cluster(client, work)


def _sendable(value: object) -> object:
    if isinstance(value, os.PathLike):
        return Path(absolute(value))
    return list(value) if isinstance(value, Iterator) else value


def _older_lists(folder: Path) -> list[Path]:
    """Readers of a Parquet folder skip names that start with a dot or an underscore."""
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "_")))
    for path in (path for path in paths if not FILE_NAME.fullmatch(path.name)):
        raise UsageError(f"`out_dir` holds {path}, which is no list; give a folder of its own")
    return paths


def _write_all(
    cluster: Cluster, model: Model | FilePath, folder: str, options: dict[str, Any]
) -> list[str]:
    seats = range(len(cluster))
    if isinstance(model, Model):
        held = cluster.own(cluster.client.scatter([model], broadcast=True, hash=False)) * len(seats)
    else:
        (held,) = cluster.send(cluster.add(seat, load, absolute(model)) for seat in seats)
    ((users, types),) = cluster.results([cluster.add(0, survey, held[0], options)])
    files = math.ceil(users * operator.index(options["k"]) / ROWS_A_FILE / len(seats))
    parts = min(max(files, 1) * len(seats), users)
    return cluster.results(
        cluster.add(seat, write, held[seat], types, folder, part, parts, options)
        for part, seat in zip(range(parts), itertools.cycle(seats))
    )


def survey(model: Model, options: dict[str, Any]) -> tuple[int, dict[str, str]]:
    """Check the options, and return the number of users and the types that all files give ids."""
    asked = Model(model._native, dict(model.recommend([], **options)._table.schema()))
    # An id that an update brought may not fit the type of the others.
    whole = (asked._frame(model._native.ids(role))._table.schema() for role in ("user", "item"))
    return model._native.shape()[1], dict(column for (column,) in whole)


def write(
    model: Model, types: dict[str, str], folder: str, part: int, parts: int, options: dict[str, Any]
) -> str:
    name = f"lists-{part:05}.parquet"
    users = _steps.active_users(model._native, part, parts)
    typed = Model(model._native, types)
    typed.recommend(users, threads=threads(), **options).save(os.path.join(folder, name))
    return name
