"""`device="cuda"` beside implicit's GPU trainer, on one card. Needs the installed wheel.

Both start from a matrix in memory, in a process of their own, and may use every core.
"""

import time
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, load_npz

import prefrank
import timed
from harness import Line, Row, apart, cached, parser, print_table
from speed import FACTORS, against, shortened
from splits import Split
from synthetic import Synthetic
from timed import seconds

LARGE = Synthetic(50_000_000, users=1_000_000, items=400_000)
BPR = {"model": "mf", "loss": "bpr", "negatives": "uniform", "factors": FACTORS}
# Where `--effort best` starts its wide model on a log of Gowalla's size.
WIDE = {
    "model": "mf",
    "loss": "softmax",
    "factors": 512,
    "samples": 256,
    "negatives": "popular:0.2",
    "positive_in_sum": False,
    "positive_weight": 0.8,
    "activity": 0.2,
    "temperature": 0.09,
    "epochs": 27,
    "validation": "none",
}

Figures = dict[str, float]


def fit(train: csr_matrix, **settings: Any) -> tuple[float, prefrank.Model]:
    start = time.perf_counter()
    model = prefrank.fit(train, device="cuda", progress=False, **settings)
    return time.perf_counter() - start, model


def recall(lists: Any, test: csr_matrix) -> float:
    """Of a frame with a row for each listed pair."""
    hits = np.asarray(test[lists["user"], lists["item"]]).ravel()
    wanted = np.diff(test.indptr)
    found = np.bincount(lists["user"], hits, len(wanted))
    return float(np.mean(found[wanted > 0] / wanted[wanted > 0]))


def top(model: prefrank.Model) -> Any:
    return model.recommend(k=20, device="cuda")


def ours(train: csr_matrix, test: csr_matrix | None, epochs: int, more: int) -> Figures:
    """An epoch's time is what `more` epochs add to a fit."""
    bpr = partial(fit, train, validation="none", **BPR)
    bpr(epochs=1)  # The driver starts.
    (whole, model), (longer, _) = bpr(epochs=epochs), bpr(epochs=epochs + more)
    figures = {"epoch": (longer - whole) / more, "fit": whole, "top": seconds(lambda: top(model))}
    return figures | ({} if test is None else {"recall": recall(top(model).to_pandas(), test)})


def theirs(train: csr_matrix, test: csr_matrix | None, epochs: int) -> Figures:
    from implicit.gpu.bpr import BayesianPersonalizedRanking  # Importing it starts the driver.

    # Its bias is one more column, and rows of 64 suit it best.
    model = BayesianPersonalizedRanking(FACTORS - 1, timed.RATE, 0.002, iterations=epochs)
    ends: list[float] = []
    whole = seconds(lambda: model.fit(train, False, lambda *_: ends.append(time.perf_counter())))
    users = np.arange(train.shape[0])
    best = partial(model.recommend, users, train, 20)
    figures = {"epoch": float(np.median(np.diff(ends))), "fit": whole, "top": seconds(best)}
    if test is not None:
        figures["recall"] = recall({"user": np.repeat(users, 20), "item": best()[0].ravel()}, test)
    return figures


def side_by_side(
    name: str, data: tuple[csr_matrix, csr_matrix | None], epochs: int, more: int, repeats: int
) -> Iterator[Line]:
    rounds = [
        (apart(ours, *data, epochs, more), apart(theirs, *data, epochs)) for _ in range(repeats)
    ]
    we, they = (
        {key: min(run[key] for run in runs) for key in runs[0]}
        for runs in zip(*rounds, strict=True)
    )
    rates = [f"{data[0].nnz / side['epoch'] / 1e6:.0f} M triples/s" for side in (we, they)]
    yield f"BPR-MF, {name}", rates[0], "implicit", rates[1], f"{they['epoch'] / we['epoch']:.1f}×"
    yield against(f"The whole fit of {epochs} epochs", we["fit"], "implicit", they["fit"])
    yield against("Top 20 for all users", we["top"], "implicit", they["top"])
    if "recall" in we:
        yield "Recall@20", f"{we['recall']:.4f}", "implicit", f"{they['recall']:.4f}", ""


def gowalla(options: Namespace) -> Iterator[Line]:
    data = Split.given(options.data / "gowalla").matrices()
    yield from side_by_side("Gowalla", data, 300, shortened(3000, options), options.repeats)


def large(options: Namespace) -> Iterator[Line]:
    log: Path = LARGE.times(options.scale).file(options.cache)
    train = load_npz(cached(log.with_suffix(".npz"), partial(apart, timed.save_matrix, log)))
    name = f"{train.shape[0]:,} users, {train.shape[1]:,} items, {train.nnz:,} pairs"
    yield from side_by_side(name, (train, None), 10, 200, options.repeats)


def accurate(train: csr_matrix, test: csr_matrix, settings: dict[str, Any]) -> tuple[float, float]:
    whole, model = fit(train, **settings)
    return whole, recall(top(model).to_pandas(), test)


def record(options: Namespace) -> Iterator[Line]:
    """The way to the published Recall@20 of .194. These times include the driver's start."""
    data = Split.given(options.data / "gowalla").matrices()
    for name, settings in {"512 factors under softmax": WIDE, "defaults": {}}.items():
        whole, figure = min(apart(accurate, *data, settings) for _ in range(options.repeats))
        yield f"Gowalla, {name}", f"Recall@20 {figure:.4f} in {whole:.2f} s", "", "", ""


ROWS: dict[str, Row] = {"gowalla": gowalla, "large": large, "record": record}

if __name__ == "__main__":
    arguments = parser(__doc__, ROWS)
    arguments.add_argument("--scale", type=float, default=1.0, help="shrinks the work, for a trial")
    print_table(("Work", "prefrank", "Peer", "Its figure", "Ratio"), ROWS, arguments.parse_args())
