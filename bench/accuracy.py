"""Accuracy and fitting time on public data, beside peers that are tuned on the test split."""

import hashlib
import json
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import peers
import splits
from harness import Line, Row, apart, cached, fastest, parser, prefrank, print_table
from splits import Split
from synthetic import Synthetic


@dataclass(frozen=True)
class Task:
    name: str
    split: Split
    metric: str = "recall"
    k: int = 20

    def line(self, model: str, figures: dict[str, Any], seconds: float | None, ratio: str) -> Line:
        metric = f"{self.name}, {self.metric.replace('_', ' ')} at {self.k}"
        time = "" if seconds is None else f"{seconds:.1f} s"
        return metric, model, f"{figures[self.metric]:.4f}", f"{figures['ndcg']:.4f}", time, ratio


@dataclass(frozen=True)
class Peer:
    name: str
    fit: peers.Fit
    grid: peers.Grid

    def best(self, task: Task, cache: Path) -> dict[str, Any]:
        """The grid's best point on the test split. The search is kept in the cache."""

        def search(path: Path) -> None:
            points = apart(peers.search, self.fit, self.grid, task.split, task.k)
            path.write_text(json.dumps(points, indent=1))

        key = hashlib.sha256(repr((self.grid, task.k)).encode() + task.split.test.read_bytes())
        name = f"{task.name}-{self.fit.__name__}-{key.hexdigest()[:8]}.json"
        points: list[dict[str, Any]] = json.loads(cached(cache / name, search).read_text())
        return max(points, key=lambda point: point[task.metric])

    def label(self, point: dict[str, Any]) -> str:
        settings = ", ".join(f"{name} {value}" for name, value in point["settings"].items())
        return f"{self.name} ({settings or 'defaults'})"


BPR = Peer("implicit BPR", peers.bpr, {})
SPARSE_ALS = Peer(
    "implicit ALS", peers.als, {"factors": [64], "regularization": [10, 100], "alpha": [30, 100]}
)
DENSE_ALS = {"factors": [32, 128], "regularization": [10, 30, 100], "alpha": [2, 5, 15]}
DENSE_PEERS = [
    Peer("implicit ALS", peers.als, DENSE_ALS),
    Peer("EASE", peers.ease, {"reg": [30, 70, 150, 300, 600]}),
    Peer("implicit cosine", peers.cosine, {"K": [10, 30, 200]}),
    Peer("implicit BM25", peers.bm25, {"K": [30, 200], "B": [0.5, 0.9]}),
    Peer("RP3beta", peers.rp3beta, {"K": [30, 200], "beta": [0.2, 0.4, 0.6]}),
]


def label(flags: str) -> str:
    return f"prefrank `{flags}`" if flags else "prefrank, defaults"


def fit(task: Task, flags: str, options: Namespace, *more: object) -> float:
    model = options.cache / "accuracy.prefrank"
    return prefrank("fit", task.split.train, *flags.split(), *more, "-o", model).seconds


def evaluate(task: Task, options: Namespace) -> dict[str, float]:
    """The figures of the model that was fitted last."""
    run = prefrank("evaluate", options.cache / "accuracy.prefrank", task.split.test, "-k", task.k)
    return {name: run.figures()[f"{name}@{task.k}"]["value"] for name in (task.metric, "ndcg")}


def alone(task: Task, flags: str, options: Namespace) -> Iterator[Line]:
    seconds = fit(task, flags, options)
    yield task.line(label(flags), evaluate(task, options), seconds, "")


def beside(task: Task, flags: str, peer: Peer, options: Namespace) -> Iterator[Line]:
    """Times our whole process and the peer's fit in turns."""
    best = peer.best(task, options.cache)
    theirs = partial(apart, peers.fit_seconds, peer.fit, best["settings"], task.split)
    ours = partial(fit, task, flags, options)
    seconds = fastest(options.repeats, {"theirs": theirs, "ours": ours})
    figures = evaluate(task, options)
    ratio = (
        f"{np.divide(figures[task.metric], best[task.metric]):.2f}× {peer.name}'s figure "
        f"in {seconds['ours'] / seconds['theirs']:.2f}× its time"
    )
    yield task.line(peer.label(best), best, seconds["theirs"], "")
    yield task.line(label(flags), figures, seconds["ours"], ratio)


def given(name: str, flags: str, peer: Peer | None = None, k: int = 20) -> Row:
    """A row on a data set that comes split. Those cut at 10 have one test item a user."""

    def row(options: Namespace) -> Iterator[Line]:
        task = Task(name, Split.given(options.data / name), "recall" if k == 20 else "hit_rate", k)
        return beside(task, flags, peer, options) if peer else alone(task, flags, options)

    return row


def dense(pairs: Callable[[Path], pd.DataFrame], options: Namespace) -> Iterator[Line]:
    name = pairs.__name__
    task = Task(name, splits.hold_out(pairs(options.data), options.cache / name, share=0.2))
    bar = 0.0
    for peer in DENSE_PEERS:
        best = peer.best(task, options.cache)
        bar = max(bar, best["recall"])
        yield task.line(peer.label(best), best, None, "")
    seconds = fit(task, "", options)
    figures = evaluate(task, options)
    yield task.line(label(""), figures, seconds, f"{figures['recall'] / bar:.3f}× the best peer")


def new_items(options: Namespace) -> Iterator[Line]:
    """Recall among the articles that have no training row."""
    folder, flags = options.data / "citeulike", "--item-features words"
    task = Task("citeulike", Split.given(folder))
    seconds = fit(task, flags, options, "--items", folder / "items.csv.gz")
    test = pd.read_csv(task.split.test, dtype=str)
    users, items = pd.Index(test["user"].unique()), pd.Index(test["item"].unique())
    asked, model = options.cache / "citeulike-users.txt", options.cache / "accuracy.prefrank"
    asked.write_text("\n".join(users))
    run = prefrank("recommend", model, "--users", asked, "--where", "new=yes", "-k", task.k)
    rows = pd.DataFrame(run.rows())
    lists = np.full((len(users), task.k), -1)
    places = users.get_indexer(rows["user"]), rows["rank"].astype(int) - 1
    lists[places] = items.get_indexer(rows["item"])
    figures = splits.score(lists, splits.matrix(test, users, items))
    yield task.line(f"{label(flags)}, asked `--where new=yes`", figures, seconds, "")


def update(options: Namespace) -> Iterator[Line]:
    """A twentieth of Gowalla's users, and a hundredth of all events, come after the fit."""
    given, folder = Split.given(options.data / "gowalla"), options.cache / "update"
    train, test = pd.read_csv(given.train), pd.read_csv(given.test)
    new_user = train["user"] % 20 == 0
    late = np.random.default_rng(1).random(len(train)) < 0.01
    parts = {
        "early": train[~new_user & ~late],
        "late": train[late],
        "rest": train[new_user | late],
        "new": test[test["user"] % 20 == 0],
        "old": test[test["user"] % 20 != 0],
    }
    files = {
        name: cached(folder / f"{name}.csv", partial(part.to_csv, index=False))
        for name, part in parts.items()
    }

    def measure(model: str, seconds: float, ratio: str) -> Iterator[Line]:
        for users in ("new", "old"):
            task = Task(f"gowalla's {users} users", Split(given.train, files[users]))
            yield task.line(model, evaluate(task, options), seconds, ratio)

    whole = fit(Task("gowalla", given), "", options)
    yield from measure("a full fit", whole, "")
    early, model = folder / "early.prefrank", options.cache / "accuracy.prefrank"
    prefrank("fit", files["early"], "-o", early)
    runs = [prefrank("update", early, files["late"], "-o", model) for _ in range(options.repeats)]
    share = f"1% of events alone take 1/{whole / min(run.seconds for run in runs):.0f} of the fit"
    yield from measure(
        "`update`", prefrank("update", early, files["rest"], "-o", model).seconds, share
    )


def huge(options: Namespace) -> Iterator[Line]:
    """50 million made rows, of which about 5,000 are held out."""
    log, folder = Synthetic(50_000_000, 1_000_000, 400_000), options.cache / "huge"
    share = "--by", "random", "--test-share", 0.0001
    cached(folder, lambda path: prefrank("split", log.file(options.cache), *share, "-o", path))
    task = Task("50 M made rows", Split(folder / "train.csv", folder / "test.csv"))
    for flags in ("--model popularity", ""):
        yield from alone(task, flags, options)


ROWS: dict[str, Row] = {
    "gowalla-quick": given("gowalla", "--effort quick", SPARSE_ALS),
    "gowalla": given("gowalla", "", BPR),
    "gowalla-best": given("gowalla", "--effort best"),
    "gowalla-bpr": given("gowalla", "--model mf --loss bpr --negatives hardest:64"),
    "gowalla-knn": given("gowalla", "--model knn"),
    "gowalla-lightgcn": given("gowalla", "--model lightgcn"),
    "retailrocket": given("retailrocket", "", SPARSE_ALS, k=10),
    "retailrocket-ungraded": given("retailrocket", "--event-col none", BPR, k=10),
    "movielens": partial(dense, splits.movielens),
    "retail": partial(dense, splits.retail),
    "beauty": given("beauty", "--validation last", k=10),
    "beauty-gru": given("beauty", "--validation last --model gru", k=10),
    "citeulike": new_items,
    "update": update,
    "huge": huge,
}

if __name__ == "__main__":
    header = "Data and figure", "Model", "Figure", "NDCG", "Fit", "Ratio"
    print_table(header, ROWS, parser(__doc__, ROWS).parse_args())
