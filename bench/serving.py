"""Answers over HTTP, and retrieval from a million items, beside its peers. Needs wrk."""

import argparse
import shutil
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pyarrow.parquet as pq

from graphs import Faiss, Graph, K, Usearch, build, search, vectors
from harness import (
    THREADS,
    Failed,
    Line,
    apart,
    cached,
    median_us,
    parser,
    prefrank,
    print_table,
    serving,
)
from synthetic import Synthetic

MF = ["--model", "mf", "--loss", "bpr", "--factors", 64, "--validation", "none"]
GOWALLA_MF = [*MF, "--epochs", 100]
# Not every item is drawn: a little over a million are.
MILLION = Synthetic(rows=12_000_000, users=200_000, items=1_100_000)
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


def graph(kind: type[Graph], options: argparse.Namespace) -> Iterator[Line]:
    model, folder, users = large_model(options)
    index = cached(folder / f"graph.{kind.name}", partial(apart, build, kind, folder))
    if not options.repeats:
        return
    if not model.with_name(f"{model.name}.index").exists():
        prefrank("index", model)
    reached, time_us = apart(search, kind, folder, index, recall(model, users))
    built = (folder / f"{kind.name}-seconds.txt").read_text()
    figures = f"{time_us:.0f} µs at recall {reached:.4f}; built in {built} core-seconds"
    yield f"The same in {kind.name}'s HNSW", "", figures


ROWS = {
    "mf": partial(gowalla, "MF", GOWALLA_MF),
    "swaps": swaps,
    "blend": partial(gowalla, "default", []),
    "million": million,
    "faiss": partial(graph, Faiss),
    "usearch": partial(graph, Usearch),
}

if __name__ == "__main__":
    arguments = parser(f"{__doc__} With --repeats 0, it only makes the models.", ROWS)
    arguments.add_argument("--seconds", type=int, default=5, help="the length of a run of wrk")
    print_table(("Work", "prefrank", "Peer"), ROWS, arguments.parse_args())
