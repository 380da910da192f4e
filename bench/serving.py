"""Answers over HTTP, and retrieval from a million items, beside implicit and faiss. Needs wrk."""

import argparse
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from harness import BINARY, THREADS, Failed, Line, apart, cached, parser, prefrank, print_table
from synthetic import Synthetic

Floats = NDArray[np.float32]
MF = ["--model", "mf", "--loss", "bpr", "--factors", 64, "--validation", "none"]
GOWALLA_MF = [*MF, "--epochs", 100]
# Not every item is drawn: a little over a million are.
MILLION = Synthetic(rows=12_000_000, users=200_000, items=1_100_000)
K = 10
LOAD_CONNECTIONS = 16
SCRIPT = """
local requests, at = {}, 0
function init(arguments)
  for user in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, nil, '{"user":"' .. user .. '"}')
  end
end
function request() at = at % #requests + 1; return requests[at] end
function done(run, latency)
  local errors = run.errors
  print("figures", run.requests / run.duration * 1e6, latency:percentile(50),
    latency:percentile(99), errors.status + errors.connect + errors.read + errors.timeout)
end
"""


@dataclass(frozen=True)
class Load:
    rate: float
    median_us: float
    p99_us: float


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


def load(options: argparse.Namespace, address: str, users: Path, connections: int) -> Load:
    """The best of the runs, in which the users take turns."""
    script = options.cache / "serving.lua"
    script.write_text(SCRIPT)
    call = ["wrk", "-t1", f"-c{connections}", f"-d{options.seconds}s", "-s", str(script)]

    def run() -> Load:
        said = subprocess.check_output([*call, f"{address}/recommend", "--", users], text=True)
        *figures, errors = map(float, said.rpartition("figures")[2].split())
        if errors:
            raise Failed(said)
        return Load(*figures)

    return max((run() for _ in range(options.repeats)), key=lambda it: it.rate)


def fitted(options: argparse.Namespace, name: str, log: Path, *flags: object) -> Path:
    return cached(options.cache / f"{name}.prefrank", partial(prefrank, "fit", log, *flags, "-o"))


def exported(model: Path, users: int) -> tuple[Path, Path]:
    """A folder of the model's vectors, and a file of its last users: the index saw the first."""
    folder = cached(model.with_suffix(".vectors"), partial(prefrank, "export", model))
    ids = pq.read_table(folder / "users.parquet", columns=["user"])["user"].to_pylist()
    listed = folder / f"last-{users}.txt"
    listed.write_text("".join(f"{user}\n" for user in ids[-users:]))
    return folder, listed


def vectors(folder: Path) -> tuple[Floats, Floats]:
    """Users and items, with the bias as one more factor."""
    names = ("user_vectors", "item_vectors", "item_bias")
    users, items, bias = (np.load(folder / f"{name}.npy") for name in names)
    return np.c_[users, np.ones(len(users), np.float32)], np.c_[items, bias]


def median_us(call: Callable[[int], object], count: int) -> float:
    def seconds(at: int) -> float:
        start = time.perf_counter()
        call(at)
        return time.perf_counter() - start

    return 1e6 * float(np.median([seconds(at) for at in range(count)]))


def implicit_us(folder: Path, count: int) -> float:
    """One in-process call, on the better number of threads, and with nothing to leave out."""
    from implicit.cpu.bpr import BayesianPersonalizedRanking
    from threadpoolctl import threadpool_limits

    model = BayesianPersonalizedRanking(num_threads=1)
    model.user_factors, model.item_factors = vectors(folder)
    call = partial(model.recommend, user_items=None, N=K, filter_already_liked_items=False)

    def with_blas(threads: int) -> float:
        with threadpool_limits(threads, "blas"):
            return median_us(call, count)

    return min(with_blas(1), with_blas(THREADS))


def build_hnsw(folder: Path, path: Path) -> None:
    import faiss

    items = vectors(folder)[1]
    index = faiss.IndexHNSWFlat(items.shape[1], 32, faiss.METRIC_INNER_PRODUCT)
    start = time.perf_counter()
    index.add(items)
    (folder / "hnsw-seconds.txt").write_text(f"{time.perf_counter() - start:.0f}")
    faiss.write_index(index, str(path))


def search_hnsw(folder: Path, path: Path, wanted: float) -> tuple[float, float]:
    """Recall and microseconds at the least effort that reaches `wanted`, or at the most tried."""
    import faiss

    index: Any = faiss.read_index(str(path))
    users = vectors(folder)[0][-300:]
    truth = index.storage.search(users, K)[1]
    faiss.omp_set_num_threads(1)
    for effort in (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024, 2048):
        index.hnsw.efSearch = effort
        found = index.search(users, K)[1]
        recall = float((found[:, :, None] == truth[:, None, :]).sum() / truth.size)
        if recall >= wanted:
            break
    return recall, median_us(lambda at: index.search(users[at : at + 1], K), len(users))


def gowalla(name: str, flags: list[object], options: argparse.Namespace) -> Iterator[Line]:
    model = fitted(options, f"serving-{name}", options.data / "gowalla" / "train.csv.gz", *flags)
    folder, users = exported(model, 20_000)
    if not options.repeats:
        return
    with serving(model) as (address, *_):
        one, many = (load(options, address, users, count) for count in (1, LOAD_CONNECTIONS))
    peer = f"implicit {apart(implicit_us, folder, 500):.0f} µs" if flags else ""
    yield f"Gowalla {name}, one client", f"{one.median_us:.0f} µs (p99 {one.p99_us:.0f})", peer
    under_load = f"{many.rate:,.0f} a second, p99 {many.p99_us / 1e3:.1f} ms"
    yield f"Gowalla {name}, {LOAD_CONNECTIONS} connections", under_load, ""


def swaps(options: argparse.Namespace) -> Iterator[Line]:
    """Ten swaps under load; a failed request fails the row."""
    model = fitted(options, "serving-MF", options.data / "gowalla" / "train.csv.gz", *GOWALLA_MF)
    users, served = exported(model, 20_000)[1], options.cache / "swapped.prefrank"
    if not options.repeats:
        return
    shutil.copy(model, served)
    with serving(served) as (address, _, process), ThreadPoolExecutor(1) as pool:
        loading, sizes = pool.submit(load, options, address, users, LOAD_CONNECTIONS), []
        for swap in range(1, 11):
            Path(shutil.copy(model, served.with_suffix(".next"))).replace(served)
            while f"swaps_total {swap}\n".encode() not in urlopen(f"{address}/metrics").read():
                time.sleep(0.05)
            sizes.append(int(subprocess.check_output(["ps", "-o", "rss=", str(process)])) // 1024)
        if loading.done():
            raise Failed("the load ended before the swaps did; give more --seconds")
        rate = loading.result().rate
    memory = " ".join(map(str, sizes))
    yield "Ten swaps under load", f"no failure at {rate:,.0f} a second; MB after each: {memory}", ""


def large_model(options: argparse.Namespace) -> tuple[Path, Path, Path]:
    model = fitted(options, "serving-million", MILLION.file(options.cache), *MF, "--epochs", 20)
    return model, *exported(model, 2_000)


def recall(model: Path, users: Path) -> float:
    lists = (prefrank("recommend", model, "--users", users, *it).rows() for it in ([], ["--exact"]))
    found, truth = ({(row["user"], row["item"]) for row in rows} for rows in lists)
    return len(found & truth) / len(truth)


def million(options: argparse.Namespace) -> Iterator[Line]:
    model, folder, users = large_model(options)
    if not options.repeats:
        return
    items = len(np.load(folder / "item_bias.npy"))
    yield f"Index {items:,} items", f"{prefrank('index', model).seconds:.1f} s", ""
    with serving(model) as (address, opening, _):
        near = load(options, address, users, 1)
    with serving(model, "--exact") as (address, *_):
        exact = load(options, address, users, 1)
    yield "Open them with the index, and listen", f"{opening:.2f} s", ""
    peer = f"implicit {apart(implicit_us, folder, 40):.0f} µs"
    yield "One top 10", f"{near.median_us:.0f} µs at recall {recall(model, users):.4f}", peer
    yield "One top 10, `--exact`", f"{exact.median_us:.0f} µs", peer


def hnsw(options: argparse.Namespace) -> Iterator[Line]:
    model, folder, users = large_model(options)
    index = cached(folder / "hnsw.faiss", partial(apart, build_hnsw, folder))
    if not options.repeats:
        return
    if not model.with_name(f"{model.name}.index").exists():
        prefrank("index", model)
    reached, time_us = apart(search_hnsw, folder, index, recall(model, users))
    built = (folder / "hnsw-seconds.txt").read_text()
    yield (
        "The same in faiss HNSW",
        "",
        f"{time_us:.0f} µs at recall {reached:.4f}; built in {built} s",
    )


ROWS = {
    "mf": partial(gowalla, "MF", GOWALLA_MF),
    "swaps": swaps,
    "blend": partial(gowalla, "default", []),
    "million": million,
    "hnsw": hnsw,
}

if __name__ == "__main__":
    arguments = parser(f"{__doc__} With --repeats 0, it only makes the models.", ROWS)
    arguments.add_argument("--seconds", type=int, default=5, help="the length of a run of wrk")
    print_table(("Work", "prefrank", "Peer"), ROWS, arguments.parse_args())
