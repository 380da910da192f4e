"""The Python package beside the command line, implicit and pandas. Needs the installed wheel."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from implicit.cpu.bpr import BayesianPersonalizedRanking as Original
from scipy.sparse import load_npz
from threadpoolctl import threadpool_limits

import prefrank
import speed
import timed
from harness import THREADS, Line, Row, apart, cached, fastest, parser, print_table
from prefrank.implicit import BayesianPersonalizedRanking
from speed import FACTORS, HUGE, against, shortened
from splits import Split
from timed import seconds

BPR = {"model": "mf", "loss": "bpr", "negatives": "uniform", "validation": "none"}
LONE_USERS = 1000


def stand_in(epochs: int) -> BayesianPersonalizedRanking:
    return BayesianPersonalizedRanking(FACTORS, iterations=epochs, num_threads=THREADS)


def fit_frame(log: Path, epochs: int) -> float:
    frame, sizes = pd.read_csv(log), {"factors": FACTORS, "epochs": epochs}
    return seconds(lambda: prefrank.fit(frame, threads=THREADS, progress=False, **BPR, **sizes))


def fit_class(matrix: Path, epochs: int) -> float:
    return seconds(partial(stand_in(epochs).fit, load_npz(matrix), show_progress=False))


def top_frame(file: Path) -> float:
    model = prefrank.load(file)
    return seconds(lambda: model.recommend(k=20, threads=THREADS).to_pandas())


def top_class(matrix: Path) -> float:
    train, model = load_npz(matrix), stand_in(100)
    model.fit(train, show_progress=False)
    return seconds(partial(model.recommend, np.arange(train.shape[0]), train, 20))


def one_user(matrix: Path, blas_threads: int | None) -> float:
    """The mean seconds of a list: implicit's on `blas_threads`, or else ours, on equal factors."""
    train, model = load_npz(matrix), stand_in(100)
    model.fit(train, show_progress=False)
    if blas_threads:
        learnt, model = model, Original(FACTORS, num_threads=THREADS)
        model.user_factors, model.item_factors = learnt.user_factors, learnt.item_factors
    users = np.random.default_rng(1).integers(train.shape[0], size=LONE_USERS)
    calls = [partial(model.recommend, int(user), train[user]) for user in users]
    with threadpool_limits(blas_threads, "blas"):
        return seconds(lambda: [call() for call in calls]) / LONE_USERS


def indexing(log: Path, repeats: int, as_objects: bool) -> dict[str, float]:
    frame = pd.read_csv(log, engine="pyarrow")
    frame = frame.astype(object) if as_objects else frame
    work = {
        "ours": partial(prefrank.inspect, frame, threads=THREADS),
        "pandas": lambda: [pd.factorize(frame[side]) for side in ("user", "item")],
    }
    return fastest(repeats, {name: partial(seconds, call) for name, call in work.items()})


def matrix_of(log: Path, options: Namespace) -> Path:
    path = options.cache / f"{log.parent.name}-{log.name}.npz"
    return cached(path, partial(apart, timed.save_matrix, log))


def training(options: Namespace) -> Iterator[Line]:
    log = Split.given(options.data / "gowalla").train
    matrix, epochs = matrix_of(log, options), shortened(300, options)
    ours = {
        "the command line": lambda: (
            speed.fit(log, options.cache / "speed.prefrank", epochs).seconds
        ),
        "`fit` on a pandas frame": partial(apart, fit_frame, log, epochs),
        "the implicit class": partial(apart, fit_class, matrix, epochs),
    }
    theirs = partial(apart, timed.epoch, "implicit", matrix, FACTORS, THREADS, 10)
    times = fastest(options.repeats, ours | {"implicit": theirs})
    for name in ours:
        work = f"BPR-MF on Gowalla, {epochs} epochs, {name}"
        yield against(work, times[name], "implicit", times["implicit"] * epochs)


def top(options: Namespace) -> Iterator[Line]:
    split, model = Split.given(options.data / "gowalla"), options.cache / "plain.prefrank"
    speed.fit(split.train, model, shortened(100, options))
    asked = "--all", "-k", 20, "-o", options.cache / "lists.csv"
    ours = {
        "the command line": speed.timing("recommend", model, *asked),
        "`recommend` to a pandas frame": partial(apart, top_frame, model),
        "the implicit class": partial(apart, top_class, matrix_of(split.train, options)),
    }
    theirs = partial(apart, timed.answer, "recommend", split, FACTORS)
    times = fastest(options.repeats, ours | {"implicit": theirs})
    for name in ours:
        work = f"Top 20 for every Gowalla user, {name}"
        yield against(work, times[name], "implicit", times["implicit"])


def lone(options: Namespace) -> Iterator[Line]:
    matrix = matrix_of(Split.given(options.data / "gowalla").train, options)
    runs = {str(blas): partial(apart, one_user, matrix, blas) for blas in (None, 1, THREADS)}
    ours, *peers = fastest(options.repeats, runs).values()
    theirs, work = min(peers), "One Gowalla user's top 10, the implicit class"
    yield (
        work,
        f"{ours * 1e6:.0f} µs",
        "implicit",
        f"{theirs * 1e6:.0f} µs",
        f"{theirs / ours:.1f}×",
    )


def frame(as_objects: bool, options: Namespace) -> Iterator[Line]:
    log = replace(HUGE.times(options.scale), text_ids=True)
    times = apart(indexing, log.file(options.cache), options.repeats, as_objects)
    work = (
        f"Indexing a frame of {log.rows / 1e6:g} M rows, `{'object' if as_objects else 'str'}` ids"
    )
    yield against(work, times["ours"], "`pandas.factorize`", times["pandas"])


ROWS: dict[str, Row] = {
    "training": training,
    "top": top,
    "one-user": lone,
    "frame": partial(frame, False),
    "frame-objects": partial(frame, True),
}

if __name__ == "__main__":
    flags = parser(__doc__, ROWS)
    flags.add_argument(
        "--scale", type=float, default=1, help="shrinks made logs and Gowalla's epochs, for a trial"
    )
    print_table(("Work", "prefrank", "Beside", "Its figure", "Ratio"), ROWS, flags.parse_args())
