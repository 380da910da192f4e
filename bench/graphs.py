"""The graph indexes of faiss and usearch, on a model's exported vectors.

One more factor gives all items one length, so that the best product is the nearest neighbour.
Without it, faiss's recall of the million made items stays below 0.6.
"""

import time
from pathlib import Path
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from harness import median_us

Floats = NDArray[np.float32]
Found = NDArray[np.int64]
K = 10
LINKS = 32
EFFORTS = (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096)


class Graph(Protocol):
    name: ClassVar[str]

    def __init__(self, path: Path) -> None: ...

    @staticmethod
    def write(items: Floats, path: Path) -> None: ...

    def top(self, user: Floats, effort: int) -> Found: ...


class Faiss:
    name: ClassVar[str] = "faiss"

    def __init__(self, path: Path) -> None:
        import faiss

        faiss.omp_set_num_threads(1)
        self.index = faiss.read_index(str(path))

    @staticmethod
    def write(items: Floats, path: Path) -> None:
        import faiss

        index = faiss.IndexHNSWFlat(items.shape[1], LINKS, faiss.METRIC_INNER_PRODUCT)
        index.add(items)
        faiss.write_index(index, str(path))

    def top(self, user: Floats, effort: int) -> Found:
        self.index.hnsw.efSearch = effort
        return self.index.search(user[None], K)[1][0]


class Usearch:
    name: ClassVar[str] = "usearch"

    def __init__(self, path: Path) -> None:
        from usearch.index import Index

        self.index = Index.restore(path)

    @staticmethod
    def write(items: Floats, path: Path) -> None:
        from usearch.index import Index

        index = Index(ndim=items.shape[1], metric="ip", dtype="f32", connectivity=LINKS // 2)
        index.add(np.arange(len(items)), items)
        index.save(path)

    def top(self, user: Floats, effort: int) -> Found:
        self.index.expansion_search = effort
        return self.index.search(user, K, threads=1).keys


def vectors(folder: Path) -> tuple[Floats, Floats]:
    """Users and items, with the bias as one more factor."""
    names = ("user_vectors", "item_vectors", "item_bias")
    users, items, bias = (np.load(folder / f"{name}.npy") for name in names)
    return np.c_[users, np.ones(len(users), np.float32)], np.c_[items, bias]


def evened(folder: Path) -> tuple[Floats, Floats]:
    users, items = vectors(folder)
    squares = np.square(items).sum(1)
    return np.pad(users, ((0, 0), (0, 1))), np.c_[items, np.sqrt(squares.max() - squares)]


def build(kind: type[Graph], folder: Path, path: Path) -> None:
    items = evened(folder)[1]
    start = time.process_time()
    kind.write(items, path)
    (folder / f"{kind.name}-seconds.txt").write_text(f"{time.process_time() - start:.0f}")


def search(kind: type[Graph], folder: Path, path: Path, wanted: float) -> tuple[float, float]:
    """Recall and microseconds at the least effort that reaches `wanted`, or at the most tried."""
    graph, (users, items) = kind(path), evened(folder)
    users = users[-300:]
    truth = [np.argpartition(items @ user, -K)[-K:] for user in users]
    for effort in EFFORTS:
        found = (graph.top(user, effort) for user in users)
        recall = float(np.mean([np.isin(*pair).mean() for pair in zip(truth, found, strict=True)]))
        if recall >= wanted:
            break
    return recall, median_us(lambda at: graph.top(users[at], effort), len(users))
