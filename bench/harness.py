"""What every benchmark needs: the binary, a clean process for a peer, options and tables."""

import argparse
import csv
import io
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

TARGET = Path(__file__).resolve().parents[1] / "target"
BINARY = Path(os.environ.get("PREFRANK", TARGET / "release" / "prefrank"))
THREADS = 2

T = TypeVar("T")
Line = Sequence[object]
Row = Callable[[argparse.Namespace], Iterator[Line]]


class Failed(Exception):
    """The binary ended with an error."""


@dataclass(frozen=True)
class Run:
    """One whole process of the binary."""

    output: str
    notices: str
    seconds: float
    core_seconds: float
    # The system counts from before `exec`, so this is never below this script's own size.
    peak_bytes: int

    def rows(self) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.output)))

    def figures(self) -> dict[str, dict[str, float]]:
        """The value, low and high of each metric that `evaluate` gave for the saved model."""
        rows = self.rows()
        own = (row for row in rows if row["model"] == rows[0]["model"])
        return {r["metric"]: {key: float(r[key]) for key in ("value", "low", "high")} for r in own}


def prefrank(*arguments: object, threads: int = THREADS) -> Run:
    call = [str(part) for part in (BINARY, *arguments, "--threads", threads)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as notices:
        start = time.perf_counter()
        process = subprocess.Popen(call, stdout=output, stderr=notices)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        notices.seek(0)
        if process.returncode:
            raise Failed(f"{' '.join(call)}\n{notices.read()}")
        unit = 1 if sys.platform == "darwin" else 1024
        printed = output.read(), notices.read()
        return Run(*printed, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit)


@contextmanager
def serving(model: Path, *flags: str) -> Iterator[tuple[str, float, int]]:
    """The server's address, the seconds that it took to listen, and its process."""
    call = [str(part) for part in (BINARY, "serve", model, "--port", 0, "--threads", THREADS)]
    start = time.perf_counter()
    with subprocess.Popen([*call, *flags], stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"listening on (\S+)", line) for line in server.stderr or ())
            if not (address := next(filter(None, found), None)):
                raise Failed(" ".join(call))
            yield address[1], time.perf_counter() - start, server.pid
        finally:
            server.terminate()


def median_us(call: Callable[[int], object], count: int) -> float:
    def seconds(at: int) -> float:
        start = time.perf_counter()
        call(at)
        return time.perf_counter() - start

    return 1e6 * statistics.median(seconds(at) for at in range(count))


def apart(function: Callable[..., T], *arguments: object) -> T:
    """Calls `function` in a new process, so that its threads and memory end with it."""
    # These pin OpenBLAS to kernels that may be older than the processor.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def fastest(repeats: int, contenders: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """Each contender's least seconds. They take turns, so that a slow spell falls on all."""
    rounds = [{name: run() for name, run in contenders.items()} for _ in range(repeats)]
    return {name: min(seconds[name] for seconds in rounds) for name in contenders}


def cached(path: Path, write: Callable[[Path], object]) -> Path:
    """`path`, which `write` makes the first time. A run that is cut short leaves no half file."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"partial-{path.name}")
        write(partial)
        partial.replace(path)
    return path


def parser(
    description: str | None, rows: Iterable[str] = (), needs_data: bool = True
) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    if needs_data:
        options.add_argument("data", type=Path, help="the folder of data sets")
    options.add_argument(
        "--cache", type=Path, default=TARGET / "bench", help="where made files are kept"
    )
    if names := list(rows):
        options.add_argument(
            "--only", nargs="+", choices=names, default=names, metavar="ROW", help=", ".join(names)
        )
        options.add_argument("--repeats", type=int, default=2, help="timings are the best of these")
    return options


def print_line(cells: Line) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(names: Line) -> None:
    print_line(names)
    print("|" + "---|" * len(names))


def print_table(header: Line, rows: Mapping[str, Row], options: argparse.Namespace) -> None:
    """Prints the chosen rows in Markdown as they finish. One that fails does not stop the rest."""
    options.cache.mkdir(parents=True, exist_ok=True)
    print_header(header)
    failures = []
    for name in options.only:
        try:
            for line in rows[name](options):
                print_line(line)
        except Failed as failure:
            failures.append(f"{name} failed: {failure}")
    if failures:
        raise SystemExit("\n".join(failures))
