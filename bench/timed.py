"""The peers' side of each timing. Call these through `harness.apart`.

Only `pandas_read` counts reading: the others start with their matrices and models in memory.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from implicit.evaluation import ranking_metrics_at_k
from scipy.sparse import csr_matrix, load_npz, save_npz
from threadpoolctl import threadpool_limits

from harness import THREADS
from peers import fitted, of_factors
from splits import Split, matrix, score

# Neither changes the work of a step.
RATE, REG = 0.05, 0.005


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def save_matrix(log: Path, path: Path) -> None:
    pairs = pd.read_csv(log)
    users, items = (pd.Index(pairs[side].unique()) for side in ("user", "item"))
    save_npz(path, matrix(pairs, users, items), compressed=False)


def implicit_bpr(train: csr_matrix, factors: int, threads: int) -> Callable[[int], Any]:
    settings = {"factors": factors, "learning_rate": RATE, "regularization": REG}
    kind = BayesianPersonalizedRanking
    return lambda epochs: fitted(kind, train, threads, iterations=epochs, **settings)


def cornac_bpr(train: csr_matrix, factors: int, threads: int) -> Callable[[int], Any]:
    import cornac  # Slow to import, and only this needs it.

    ids = [{code: code for code in range(size)} for size in train.shape]
    events = cornac.data.Dataset(*train.shape, *ids, (*train.nonzero(), train.data))
    # A seed would make it run on one thread.
    settings = {"k": factors, "learning_rate": RATE, "lambda_reg": REG, "num_threads": threads}
    return lambda epochs: cornac.models.BPR(max_iter=epochs, **settings).fit(events)


TRAINERS = {"implicit": implicit_bpr, "cornac": cornac_bpr}


def epoch(peer: str, saved: Path, factors: int, threads: int, epochs: int) -> float:
    """The seconds of one epoch of BPR, without the peer's set-up."""
    train = TRAINERS[peer](load_npz(saved), factors, threads)
    setup = min(seconds(lambda: train(0)) for _ in range(2))
    return (seconds(lambda: train(epochs)) - setup) / epochs


def learnt(peer: str, split: Split, factors: int, epochs: int) -> tuple[float, float]:
    """The seconds of a whole fit of BPR, and its Recall@20."""
    train, test = split.matrices()
    trainer, start = TRAINERS[peer](train, factors, THREADS), time.perf_counter()
    model = trainer(epochs)
    took = time.perf_counter() - start
    if peer == "cornac":
        # Its own ranking takes one user at a time, so implicit's serves its vectors.
        theirs, model = model, BayesianPersonalizedRanking(factors, num_threads=THREADS)
        model.user_factors = np.c_[theirs.u_factors, np.ones(train.shape[0], np.float32)]
        model.item_factors = np.c_[theirs.i_factors, theirs.i_biases]
    return took, score(of_factors(model, train)(20), test)["recall"]


def answer(job: Literal["recommend", "evaluate"], split: Split, factors: int) -> float:
    """implicit's seconds for the top 20 of every user, with the better number of BLAS threads."""
    train, test = split.matrices()
    model = fitted(AlternatingLeastSquares, train, factors=factors, iterations=2)

    def work() -> object:
        if job == "recommend":
            return of_factors(model, train)(20)
        return ranking_metrics_at_k(model, train, test, 20, False, THREADS)

    def with_blas(threads: int) -> float:
        with threadpool_limits(threads, "blas"):
            return seconds(work)

    return min(with_blas(1), with_blas(THREADS))


def pandas_read(log: Path, engine: Literal["c", "pyarrow"]) -> float:
    pa.set_cpu_count(THREADS)

    def read() -> object:
        frame = pd.read_csv(log, engine=engine)
        return [pd.factorize(frame[side]) for side in ("user", "item")]

    return seconds(read)
