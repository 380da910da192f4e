"""`fit`: epochs of steps in which users stay and items travel."""

import statistics
import time
from collections import deque
from typing import Any

from dask.task_spec import TaskRef
from distributed import Client, Future

from .._caller import Caller, Progress
from .._errors import ModelFileError, UsageError
from .._inputs import FilePath
from .._model import Model
from .._options import encoded, over_settings
from .._training import Settings
from . import _steps, _tasks
from ._cluster import Cluster, on_cluster
from ._reading import Sharded, sharded

STAGE = "mf on all events"
# Epochs that Dask knows of at a time, so that no worker waits for the client.
EPOCHS_AHEAD = 2


def fit(
    client: Client,
    log: Any,
    *,
    settings: Settings = None,
    checkpoint: FilePath | None = None,
    progress: Progress = None,
    **options: Any,
) -> Model:
    """Learn a model on a cluster. It is, byte for byte, that of
    `prefrank.fit(log, model="mf", negatives="uniform", validation="none", **options)`.

    Parameters
    ----------
    client
        Its workers need prefrank too. Each task uses all of its worker's threads.
    log
        A Dask DataFrame, or a path or a list of paths that every worker sees. A folder stands for
        its data files. One worker reads each file, so give at least as many as there are workers.
    checkpoint
        A folder that the client and every worker see. After a kill, the same call goes on from the
        checkpoints in it, on any number of workers.
    settings, progress, **options
        As in `prefrank.fit`. The usual ones are `factors`, `epochs`, `learning_rate`, `reg`, `seed`
        and the columns' roles. What cannot be distributed is refused by name.
    """
    options = over_settings(options, settings)
    for name in ("items", "item_features", "user_attributes", "device"):
        if options.pop(name, None) is not None:
            raise UsageError(f"`{name}` cannot be distributed")
    if "threads" in options:
        raise UsageError("`threads` does not apply: tasks use as many as their workers have")
    _steps.check_options(encoded(options))

    def work(cluster: Cluster) -> Model:
        caller.history.clear()
        folder = None if checkpoint is None else cluster.shared_folder(checkpoint, "checkpoint")
        data = sharded(cluster, log, options, caller)
        training = Training(cluster, data, caller)
        training.run(folder)
        model = Model(training.assembled().finish(data.roles), data.types, caller.history)
        if folder is not None:
            _steps.keep_checkpoint(data.job, folder, None)
        return model

    with Caller(None, progress) as caller:
        return on_cluster(client, work)


class Training:
    """The shards, and futures of their rows after the epochs that Dask has been given."""

    def __init__(self, cluster: Cluster, data: Sharded, caller: Caller) -> None:
        self.cluster, self.data, self.caller = cluster, data, caller
        _, self.epochs, self.chunks, _ = _steps.outline(data.job)
        self.shards = range(len(data.shards))
        self.seats = [cluster.seat(shard, len(self.shards)) for shard in self.shards]
        self.states: list[Future] = []
        # Whether each state's items are its own, and not a buffer for every shard.
        self.shuffled = True
        self.losses: deque[tuple[int, list[Future]]] = deque()
        if (busy := len(set(self.seats))) < len(cluster):
            caller.notice(
                f"{busy} of the {len(cluster)} workers train: "
                "the shards are a power of two, and no more than the log's size allows"
            )

    def run(self, folder: str | None) -> None:
        done = self._begin(folder)
        due = 0.0
        for epoch in range(done, self.epochs):
            self._send_epoch(epoch)
            if folder is not None and epoch + 1 < self.epochs and time.monotonic() >= due:
                writing = self._save(folder, epoch + 1)
                due = time.monotonic() + _steps.pause_after(writing)
            self._report(but=EPOCHS_AHEAD - 1)
        self._report(but=0)

    def assembled(self) -> _steps.Assembly:
        """Fetch the rows one piece at a time, so that the client holds little beside the model."""
        cluster, data = self.cluster, self.data
        assembly = _steps.Assembly(data.job, *cluster.gather([data.catalogue]))
        cluster.reseat()
        buffers = [buffer for shard in self.shards for buffer in self._items(shard)]
        chunks = [
            cluster.add(seat, _tasks.chunk, shard, state, chunk)
            for seat, shard, state in zip(self.seats, data.shards, self.states, strict=True)
            for chunk in range(self.chunks)
        ]
        items, users = cluster.send(buffers, chunks)
        for buffer in cluster.one_by_one(items):
            assembly.add(buffer, None)
        for buffer, histories in cluster.one_by_one(users):
            assembly.add(buffer, histories)
        return assembly

    def _begin(self, folder: str | None) -> int:
        """Start from the last checkpoint if there is one, and return the epochs that are done."""
        job = self.data.job
        if folder is not None and (done := _steps.begin_checkpoints(self.caller, job, folder)):
            try:
                self._load((folder, done))
            except ModelFileError as damage:
                self.caller.notice(f"{damage}, so its work is done again")
            else:
                self.caller.notice(f"{STAGE} resumes after epoch {done}")
                return done
        self._load(None)
        return 0

    def _load(self, checkpoint: tuple[str, int] | None) -> None:
        cluster, places = self.cluster, zip(self.seats, self.data.shards, strict=True)
        states = [cluster.add(seat, _tasks.start, shard, checkpoint) for seat, shard in places]
        signs = [cluster.pick(self.seats[shard], states[shard], "losses") for shard in self.shards]
        (self.states, loaded), self.shuffled = cluster.send(states, signs), True
        if checkpoint is not None:
            cluster.gather(loaded)

    def _save(self, folder: str, done: int) -> float:
        """Write a checkpoint, and return the seconds that it took."""
        self.cluster.gather(self.losses[-1][1])
        start, checkpoint = time.monotonic(), (folder, done)
        self.cluster.results(
            self.cluster.add(seat, _tasks.save, shard, checkpoint, state, *self._items(number))
            for number, seat, shard, state in zip(
                self.shards, self.seats, self.data.shards, self.states, strict=True
            )
        )
        # Rows that come from the files have no earlier tasks, so a lost worker costs no more.
        self._load(checkpoint)
        writing = time.monotonic() - start
        # A loss that is lost with its worker would be found again from the older checkpoint.
        self._report(but=0)
        _steps.keep_checkpoint(self.data.job, folder, done)
        return writing

    def _items(self, shard: int) -> list[TaskRef]:
        """The buffers of items that a shard begins the next epoch with."""
        givers, place = ([shard], 0) if self.shuffled else (self.shards, shard)
        return [self.cluster.pick(self.seats[at], self.states[at], "items", place) for at in givers]

    def _send_epoch(self, epoch: int) -> None:
        cluster, seats = self.cluster, self.seats
        cluster.reseat()
        states: list[TaskRef] = list(self.states)
        held = [self._items(shard) for shard in self.shards]
        for step in self.shards:
            if step > 0:
                # A shard takes the buffer numbered `shard ^ step` from the one that last had it.
                givers = [shard ^ step ^ (step - 1) for shard in self.shards]
                held = [[cluster.pick(seats[at], states[at], "items", 0)] for at in givers]
            states = [
                cluster.add(seat, _tasks.train, shard, epoch, step, state, *items)
                for seat, shard, state, items in zip(
                    seats, self.data.shards, states, held, strict=True
                )
            ]
        losses = [cluster.pick(seats[shard], states[shard], "losses") for shard in self.shards]
        (self.states, coming), self.shuffled = cluster.send(states, losses), False
        self.losses.append((epoch + 1, coming))

    def _report(self, but: int) -> None:
        """Wait for all epochs but the last few."""
        while len(self.losses) > but:
            done, futures = self.losses.popleft()
            loss = statistics.fmean(loss for each in self.cluster.gather(futures) for loss in each)
            self.caller.progress(STAGE, done, self.epochs, loss, None)
