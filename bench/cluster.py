"""`prefrank.dask.fit` on local workers of one thread, beside the same fit on one machine."""

import argparse
import hashlib
import logging
import resource
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.csv
from distributed import Client, LocalCluster, wait

import prefrank
import prefrank.dask
from harness import THREADS, apart, cached, parser, print_header, print_line
from synthetic import Synthetic

LOG = Synthetic(50_000_000, 1_000_000, 400_000)
FILES = 12
SETTINGS = {"model": "mf", "negatives": "uniform", "validation": "none"}
ROW_BYTES = 256
PROBE_BYTES = 50_000_000


class Outcome(NamedTuple):
    seconds: float
    epoch_seconds: float
    digest: str
    model_bytes: int
    # What the fit added to the peak memory of the calling process, and of the largest worker.
    own_bytes: int
    worker_bytes: int | None = None


class Rates(NamedTuple):
    """The constants of the cost model in docs/dask.md."""

    copying: float
    sending: float
    handover: float

    def epoch(self, log: Synthetic, workers: int, thread_seconds: float) -> float:
        copied = (log.users + log.items) * ROW_BYTES
        sent = log.items * ROW_BYTES * (1 - workers**-2)
        moving = copied / self.copying + sent / self.sending
        return thread_seconds / workers + moving + workers * self.handover


def peak_bytes() -> int:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, `ru_maxrss` would start from the parent's.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def in_files(source: Path, folder: Path) -> None:
    table = pyarrow.csv.read_csv(source)
    folder.mkdir(exist_ok=True)
    rows = -(-len(table) // FILES)
    for part in range(FILES):
        pyarrow.csv.write_csv(table.slice(part * rows, rows), folder / f"part-{part:02}.csv")


def local_cluster(workers: int) -> LocalCluster:
    local = {"processes": True, "host": "127.0.0.1", "dashboard_address": None}
    return LocalCluster(**local, n_workers=workers, threads_per_worker=1)


def measured(fit: Callable[..., prefrank.Model], log: Path, epochs: int) -> Outcome:
    logging.getLogger("prefrank").setLevel(logging.ERROR)
    ends: list[float] = []
    before, start = peak_bytes(), time.perf_counter()
    model = fit(log, epochs=epochs, progress=lambda _: ends.append(time.perf_counter()), **SETTINGS)
    seconds, grown = time.perf_counter() - start, peak_bytes() - before
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model"))
        with path.open("rb") as file:
            digest, size = hashlib.file_digest(file, "sha256").hexdigest(), path.stat().st_size
    return Outcome(seconds, (ends[-1] - ends[0]) / (epochs - 1), digest, size, grown)


def on_one_machine(log: Path, epochs: int) -> Outcome:
    return measured(partial(prefrank.fit, threads=THREADS), log, epochs)


def on_workers(log: Path, epochs: int, workers: int) -> Outcome:
    with local_cluster(workers) as cluster, Client(cluster) as client:
        idle = max(client.run(peak_bytes).values())
        outcome = measured(partial(prefrank.dask.fit, client), log, epochs)
        return outcome._replace(worker_bytes=max(client.run(peak_bytes).values()) - idle)


def probed() -> Rates:
    """From NumPy and Dask alone."""
    copy = min(timeit.repeat(np.ones(PROBE_BYTES, np.uint8).copy, number=1, repeat=5))
    with local_cluster(2) as cluster, Client(cluster) as client:
        workers = list(client.nthreads())

        def swap(size: int) -> float:
            """Each worker takes a new array from the other."""
            start = time.perf_counter()
            made = [client.submit(np.ones, size, np.uint8, workers=w, pure=False) for w in workers]
            wait(
                [
                    client.submit(len, one, workers=w)
                    for one, w in zip(made, workers[::-1], strict=True)
                ]
            )
            return time.perf_counter() - start

        handover, sending = (min(swap(size) for _ in range(5)) for size in (1, PROBE_BYTES))
    return Rates(PROBE_BYTES / copy, PROBE_BYTES / (sending - handover), handover)


def main(options: argparse.Namespace) -> None:
    shape = LOG.times(options.scale)
    source = shape.file(options.cache)
    log = cached(source.with_suffix(""), partial(apart, in_files, source))
    rates = apart(probed)
    print(
        f"copying {rates.copying / 1e9:.1f} GB/s, sending {rates.sending / 1e9:.2f} GB/s,", end=" "
    )
    print(f"a handover {rates.handover * 1e3:.0f} ms\n")
    sizes = ["Model, MB", "Caller's peak", "Worker's peak"]
    print_header(["Fit", "Seconds", "An epoch", "By the cost model", "Same file", *sizes])
    alone = apart(on_one_machine, log, options.epochs)

    def show(name: str, outcome: Outcome, expected: str) -> None:
        times = f"{outcome.seconds:.1f}", f"{outcome.epoch_seconds:.2f}", expected
        megabytes = ["" if size is None else round(size / 1e6) for size in outcome[3:]]
        print_line([name, *times, "yes" if outcome.digest == alone.digest else "NO", *megabytes])

    show(f"One machine, {THREADS} threads", alone, "")
    for workers in options.workers:
        outcome = apart(on_workers, log, options.epochs, workers)
        expected = rates.epoch(shape, workers, alone.epoch_seconds * THREADS)
        show(f"{workers} worker{'s' * (workers > 1)}", outcome, f"{expected:.2f}")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--scale", type=float, default=1, help="the share of 50 M rows")
    options.add_argument("--epochs", type=int, default=20)
    options.add_argument("--workers", type=int, nargs="+", default=[2, 1])
    main(options.parse_args())
