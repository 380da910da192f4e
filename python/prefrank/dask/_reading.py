"""From a log to shards of users, without any one process holding it."""

import json
import os
from typing import Any, NamedTuple

from dask.delayed import delayed
from dask.task_spec import TaskRef
from distributed import Future

from .._caller import Caller
from .._errors import UsageError
from .._inputs import is_frame
from .._options import encoded
from . import _steps, _tasks
from ._cluster import Cluster, absolute

# Catalogues that one task merges.
FAN_IN = 8


class Sharded(NamedTuple):
    job: _steps.Job
    shards: list[Future]
    catalogue: Future
    roles: str
    types: dict[str, str | None]


def sharded(cluster: Cluster, log: Any, options: dict[str, Any], caller: Caller) -> Sharded:
    """Read the log in parts, shuffle those into a bucket a seat, and cut them into shards."""
    parts, agreement, types = _read(cluster, _sources(cluster, log), options, caller)
    seats = range(len(cluster))
    lists = [(seat, cluster.pick(seat, part, "items")) for seat, part in parts]
    while len(lists) > 1:
        runs = [lists[at : at + FAN_IN] for at in range(0, len(lists), FAN_IN)]
        merged = ((run[0][0], (items for _, items in run)) for run in runs)
        lists = [(seat, cluster.add(seat, _tasks.merge, *each)) for seat, each in merged]
    catalogue = lists[0][1]
    shuffled = [
        (seat, cluster.add(seat, _tasks.shuffle, part, catalogue, len(seats)))
        for seat, part in parts
    ]

    def bucket(seat: int) -> TaskRef:
        pieces = (cluster.pick(origin, outgoing, seat) for origin, outgoing in shuffled)
        return cluster.add(seat, _tasks.bucket, catalogue, *pieces)

    planned = [bucket(seat) for seat in seats]
    counted = [cluster.pick(seat, planned[seat], 1) for seat in seats]
    (items,), buckets, all_totals = cluster.send([catalogue], planned, counted)
    # Dask frees each part as soon as it is shuffled.
    for _, part in parts:
        part.release()
    job = _steps.plan(cluster.gather(all_totals), encoded(options), len(cluster))
    (users, item_count, positives), _, _, sources = _steps.outline(job)
    caller.inform(f"read {positives} positives: {users} users, {item_count} items")

    cluster.reseat()
    counts = None
    if _steps.needs_counts(job):
        each = (cluster.add(seat, _tasks.count, buckets[seat]) for seat in seats)
        counts = cluster.add(0, _tasks.total, *each)

    def shard(number: int) -> TaskRef:
        shares = (
            cluster.add(at, _tasks.share, job, number, at, buckets[at]) for at in sources[number]
        )
        return cluster.add(
            cluster.seat(number, len(sources)), _tasks.shard, job, number, counts, *shares
        )

    (shards,) = cluster.send([shard(number) for number in range(len(sources))])
    return Sharded(job, shards, items, json.dumps(agreement["roles"]), types)


def _sources(cluster: Cluster, log: Any) -> list[Any]:
    """Runs of files, or a frame's partitions."""
    if is_frame(log, "dask.dataframe"):
        return list(log.to_delayed())
    paths = log if isinstance(log, list | tuple) else [log]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise UsageError(
            f"a cluster cannot read this {type(log).__name__}; "
            "give a path, a list of paths or a Dask DataFrame"
        )
    for path in (path for path in paths if "://" in os.fspath(path)):
        raise UsageError(
            f"{path} is no file or folder; read it with `dask.dataframe`, and give that"
        )
    listing = cluster.add(0, _tasks.cut, [absolute(path) for path in paths], len(cluster))
    return list(cluster.results([listing])[0])


def _read(
    cluster: Cluster, sources: list[Any], options: dict[str, Any], caller: Caller
) -> tuple[list[tuple[int, Future]], dict[str, Any], dict[str, str | None]]:
    """The parts that have events, with their seats; what they agree on; and the ids' types."""
    seats = [cluster.seat(at, len(sources)) for at in range(len(sources))]
    parts: dict[int, Future] = {}
    notes: dict[int, Any] = {}

    def read(numbers: list[int], reading: dict[str, Any]) -> dict[str, Any]:
        given = encoded(reading)
        if isinstance(sources[0], str):
            tasks = [cluster.add(seats[at], _tasks.read, sources[at], at, given) for at in numbers]
            (futures,) = cluster.send(tasks)
        else:
            lazy = [delayed(_tasks.read, pure=False)(sources[at], at, given) for at in numbers]
            futures = cluster.own(cluster.client.compute(lazy))
        parts.update(zip(numbers, futures, strict=True))
        found = cluster.results([cluster.pick(seats[at], parts[at], "notes") for at in numbers])
        notes.update((at, each) for at, each in zip(numbers, found, strict=True) if each)
        findings = [findings for findings, _, _ in notes.values()]
        return dict(json.loads(_steps.agree(caller, findings, given)))

    agreement = read(list(range(len(sources))), options)
    if misread := [list(notes)[at] for at in agreement["misread"]]:
        agreement = read(misread, options | {"rating_middle": agreement["roles"]["rating_middle"]})
    for line in agreement["lines"]:
        caller.inform(line)
    for notice in agreement["notices"]:
        caller.notice(notice)
    _, graded, (user, item) = next(iter(notes.values()))
    if graded and options.get("negatives") is None:
        caller.notice("grades count as weights; for that on one machine, give `negatives` uniform")
    cluster.reseat()
    return [(seats[at], parts[at]) for at in notes], agreement, {"user": user, "item": item}
