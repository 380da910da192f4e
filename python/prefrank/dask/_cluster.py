"""Tasks that are sent in batches, each to the worker where its data is meant to stay."""

import asyncio
import itertools
import os
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future as Fetch
from concurrent.futures import wait
from contextlib import suppress
from typing import Any, Self, TypeVar

from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task, TaskRef
from distributed import Client, Future, LocalCluster
from distributed.client import FutureCancelledError

from .._errors import Error, UsageError
from .._inputs import FilePath
from . import _steps

ATTEMPTS = 3
POLL_SECONDS = 1.0

T = TypeVar("T")


class WorkersLost(Error, RuntimeError):
    """No worker is left of those that were there a moment ago."""


class Cluster:
    """One call's use of a client. As a context manager, it cancels what is left at the end.

    Work has a seat for each worker that there was at the start. A seat outlives its worker.
    """

    def __init__(self, client: Client) -> None:
        if not isinstance(client, Client) or client.asynchronous:
            raise UsageError(
                "the first argument is a `distributed.Client`, not an asynchronous one"
            )
        self.client = client
        while not (workers := client.nthreads()):
            client.wait_for_workers(1)
        self._seats, self._known = sorted(workers), set(workers)
        self._name, self._numbers = uuid.uuid4().hex, itertools.count()
        self._tasks: dict[Any, Task] = {}
        self._notes: dict[str, dict[Any, object]] = {"workers": {}, "priority": {}}
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for future in list(self._futures):
            future.release()

    def __len__(self) -> int:
        return len(self._seats)

    def seat(self, place: int, places: int) -> int:
        """The seat for one of several `places`, spread evenly and in order."""
        return place * len(self) // places

    def reseat(self) -> None:
        """Give the seats of workers that have left to those with the fewest."""
        workers = sorted(self.client.nthreads())
        if self._known.isdisjoint(workers):
            raise WorkersLost("the cluster has lost all of its workers, time and again")
        self._known = set(workers)
        for seat, worker in enumerate(self._seats):
            if worker not in workers:
                self._seats[seat] = min(workers, key=self._seats.count)

    def add(self, seat: int, function: Callable[..., object], *arguments: object) -> TaskRef:
        """Add a task to the next batch. Arguments may be futures, or other tasks of the batch."""
        key = (f"prefrank-{function.__name__}-{self._name}", next(self._numbers))
        self._tasks[key] = Task(key, function, *arguments)
        self._notes["workers"][key] = [self._seats[seat]]
        self._notes["priority"][key] = 0
        return TaskRef(key)

    def pick(self, seat: int, whole: TaskRef, *path: int | str) -> TaskRef:
        """A part of a task's result. Others may be waiting for it, so it goes before long tasks."""
        part = self.add(seat, pick, whole, *path)
        self._notes["priority"][part.key] = 1
        return part

    def send(self, *wanted: Iterable[TaskRef]) -> list[list[Future]]:
        """Start the batch, and return futures for each list of `wanted` tasks."""
        keys = [[task.key for task in tasks] for tasks in wanted]
        tasks, notes = self._tasks, self._notes
        self._tasks, self._notes = {}, {name: {} for name in notes}
        annotations = {name: values.get for name, values in notes.items()}
        layer = MaterializedLayer(tasks, annotations | {"allow_other_workers": True})
        graph = HighLevelGraph({self._name: layer}, {self._name: set()})
        futures: list[list[Future]] = self.client.get(graph, keys, sync=False)
        return [self.own(each) for each in futures]

    def own(self, futures: list[Future]) -> list[Future]:
        self._futures.update(futures)
        return futures

    def results(self, tasks: Iterable[TaskRef]) -> list[Any]:
        """Start the batch, and wait for these tasks' results."""
        return self.gather(*self.send(tasks))

    def gather(self, futures: list[Future]) -> list[Any]:
        return list(self._awaited(self._fetch(futures)))

    def one_by_one(self, futures: list[Future]) -> Iterator[Any]:
        """Large results in order. Each is fetched while the one before it is being used."""
        # A local scheduler lives in this process, and would hold a copy of all that it passes on.
        direct = isinstance(self.client.cluster, LocalCluster) or None
        fetches = (self._fetch(future, direct) for future in futures)
        coming = next(fetches, None)
        while coming is not None:
            result, coming = self._awaited(coming), next(fetches, None)
            yield result

    def _fetch(self, futures: object, direct: bool | None = None) -> Fetch[Any]:
        fetching = self.client.gather(futures, direct=direct, asynchronous=True)
        return asyncio.run_coroutine_threadsafe(fetching, self.client.loop.asyncio_loop)

    def _awaited(self, fetch: Fetch[Any]) -> Any:
        while not wait([fetch], POLL_SECONDS).done:
            self.reseat()
        return fetch.result()

    def shared_folder(self, path: FilePath, name: str) -> str:
        """Make the folder that the argument `name` gives, and check that every worker sees it."""
        folder = absolute(path)
        os.makedirs(folder, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".prefrank-") as mark:
            seen = self.client.run(os.path.exists, mark.name)
        for worker in (worker for worker, sees in seen.items() if not sees):
            raise UsageError(f"`{name}` must be a folder that all share; {worker} lacks {folder}")
        return folder


def on_cluster(client: Client, work: Callable[[Cluster], T]) -> T:
    """Run `work`, and begin it again after a loss that Dask does not make good: of data that came
    from the client, or of all workers at once, when the tasks meant for them wait for ever."""
    for _ in range(ATTEMPTS - 1):
        with suppress(WorkersLost, FutureCancelledError), Cluster(client) as cluster:
            return work(cluster)
    with Cluster(client) as cluster:
        return work(cluster)


def pick(whole: Any, *path: int | str) -> Any:
    for step in path:
        whole = whole[step]
    return whole


def absolute(path: FilePath) -> str:
    """Workers have homes and working folders of their own."""
    _steps.check_local(os.fspath(path))
    return os.path.abspath(os.path.expanduser(path))
