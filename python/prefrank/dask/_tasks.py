"""What workers run. No task changes its arguments, so Dask may run any of them again."""

from typing import Any, TypeAlias

import numpy as np
from distributed import get_worker

from .. import _native
from .._caller import Caller
from .._columns import of_pandas
from . import _steps
from ._steps import Catalogue, Events, Histories, Job, Shard

RowBuffer: TypeAlias = Any
"""Rows of factors, as a NumPy array of bytes that cannot be written to."""
State: TypeAlias = dict[str, Any]
"""A shard's buffers of `users` and of `items`, and the `losses` of the epoch's steps so far."""


def threads() -> int:
    """A worker has one large task at a time, so that task takes all of its threads."""
    return int(get_worker().state.nthreads)


def cut(paths: list[str], count: int) -> list[str]:
    return _steps.cut_log(paths, count)


def read(part: Any, number: int, options: str) -> dict[str, Any]:
    """`part` is files, as `cut` gives them, or a pandas frame."""
    table: tuple[_native.Table, str] | None = None
    if not isinstance(part, str):
        table = of_pandas(part), f"partition {number}"
    events, notes = _steps.read_part(Caller(threads()), table or part, options) or (None, None)
    return {"events": events, "notes": notes, "items": events and _steps.catalogue_of(events)}


def merge(*parts: Catalogue) -> Catalogue:
    return _steps.merge(parts, threads())


def shuffle(part: dict[str, Any], catalogue: Catalogue, buckets: int) -> list[Events]:
    return _steps.shuffle(part["events"], catalogue, buckets, threads())


def bucket(catalogue: Catalogue, *pieces: Events) -> tuple[Histories, str]:
    return _steps.bucket(pieces, catalogue, threads())


def share(job: Job, shard: int, number: int, bucket: tuple[Histories, str]) -> Histories:
    return _steps.share(job, shard, number, bucket[0])


def count(bucket: tuple[Histories, str]) -> bytearray:
    return _steps.counts(bucket[0])


def total(*counts: bytearray) -> bytearray:
    return bytearray(sum(np.frombuffer(each, np.uint32) for each in counts))


def shard(job: Job, number: int, counts: bytearray | None, *shares: Histories) -> Shard:
    aligned = None if counts is None else np.frombuffer(counts, np.uint32).copy()
    return _steps.shard(job, number, shares, aligned, threads())


def start(shard: Shard, checkpoint: tuple[str, int] | None) -> State:
    users, items = _steps.start(shard, checkpoint, threads())
    return {"users": users, "items": items, "losses": []}


def train(shard: Shard, epoch: int, step: int, state: State, *items: RowBuffer) -> State:
    (users, items_after), loss = _steps.train(
        shard, (epoch, step), (state["users"], items), threads()
    )
    return {"users": users, "items": items_after, "losses": [*state["losses"][:step], loss]}


def save(shard: Shard, checkpoint: tuple[str, int], state: State, *items: RowBuffer) -> None:
    _steps.save(shard, checkpoint, (state["users"], items))


def chunk(shard: Shard, state: State, number: int) -> tuple[RowBuffer, Histories]:
    return state["users"][number], _steps.chunk(shard, number)
