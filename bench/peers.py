"""The models that prefrank's accuracy is set against. Call these through `harness.apart`."""

import itertools
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import scipy.linalg
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from implicit.utils import ParameterWarning
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, diags
from threadpoolctl import threadpool_limits

from harness import THREADS
from splits import Lists, Split, score

Settings = dict[str, Any]
Grid = Mapping[str, Sequence[float]]
# A fitted model: it gives every user's k best unseen items.
Ask = Callable[[int], Lists]
Fit = Callable[..., Ask]

# implicit's neighbour models warn about a matrix that they made themselves.
warnings.filterwarnings("ignore", category=ParameterWarning)


def fitted(kind: Any, train: csr_matrix, threads: int = THREADS, **settings: Any) -> Any:
    """One of implicit's factor models. It asks for one BLAS thread while it trains."""
    with threadpool_limits(1, "blas"):
        model = kind(num_threads=threads, **settings)
        model.fit(train, show_progress=False)
    return model


def of_factors(model: Any, train: csr_matrix) -> Ask:
    return lambda k: model.recommend(np.arange(train.shape[0]), train, N=k)[0]


def of_scores(scores: NDArray[np.floating], train: csr_matrix) -> Ask:
    def ask(k: int) -> Lists:
        scores[train.nonzero()] = -np.inf
        best = np.argpartition(-scores, k, axis=1)[:, :k]
        order = np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1)
        return np.take_along_axis(best, order, axis=1)

    return ask


def als(train: csr_matrix, **settings: Any) -> Ask:
    return of_factors(fitted(AlternatingLeastSquares, train, random_state=1, **settings), train)


def bpr(train: csr_matrix) -> Ask:
    return of_factors(fitted(BayesianPersonalizedRanking, train), train)


def ease(train: csr_matrix, reg: float) -> Ask:
    """Steck 2019, solved on the users' side: X(XᵀX + λ)⁻¹ is (XXᵀ + λ)⁻¹X."""
    liked = train.toarray()
    gram = liked @ liked.T + reg * np.eye(len(liked), dtype=np.float32)
    solved = scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram), liked)
    diagonal = (1 - (liked * solved).sum(axis=0)) / reg
    return of_scores(liked - solved / diagonal, train)


def neighbours(model: Any, train: csr_matrix) -> Ask:
    model.fit(train.astype(np.float64), show_progress=False)
    return of_scores((train @ model.similarity).toarray(), train)


def cosine(train: csr_matrix, K: int) -> Ask:
    return neighbours(CosineRecommender(K=K, num_threads=THREADS), train)


def cosine_links(train: csr_matrix, K: int) -> Ask:
    """Like `cosine`, without the dense table of scores."""
    model = CosineRecommender(K=K, num_threads=THREADS)
    model.fit(train.astype(np.float64), show_progress=False)
    return of_factors(model, train)


def bm25(train: csr_matrix, K: int, B: float) -> Ask:
    return neighbours(BM25Recommender(K=K, B=B, num_threads=THREADS), train)


def rp3beta(train: csr_matrix, K: int, beta: float) -> Ask:
    """Paudel et al. 2016, with the K strongest links an item."""
    users, items = (np.maximum(train.getnnz(axis=axis), 1).astype(np.float32) for axis in (1, 0))
    links = (diags(1 / items) @ train.T @ diags(1 / users) @ train).toarray() / items**beta
    np.fill_diagonal(links, 0)
    links[links < np.partition(links, -K, axis=1)[:, [-K]]] = 0
    return of_scores(train @ links, train)


def fit_seconds(fit: Fit, settings: Settings, split: Split) -> float:
    """How long a fit takes on a matrix that is already in memory."""
    train, _ = split.matrices()
    start = time.perf_counter()
    fit(train, **settings)
    return time.perf_counter() - start


def search(fit: Fit, grid: Grid, split: Split, k: int) -> list[dict[str, Any]]:
    """The settings and figures of every point of `grid`, on the test side."""
    train, test = split.matrices()
    points = (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))
    with threadpool_limits(THREADS, "blas"):
        return [score(fit(train, **point)(k), test) | {"settings": point} for point in points]
