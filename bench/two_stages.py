"""The references of `periods.py`: simple rules, and candidates ordered by LightGBM."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

Array = Any
K = 10
HALF_LIVES = (1 / 8, 1 / 2, 2, 8, 32)
"""In horizons."""
CANDIDATES = 30
"""From each source."""
PERIODS, USERS_A_PERIOD = 3, 3000
"""What LightGBM learns from."""


class Period:
    """What was known at `start`, and who took what in the horizon after it."""

    def __init__(self, log: pd.DataFrame, start: float, horizon: float, repeats: bool) -> None:
        self.shape = log.user.max() + 1, log.item.max() + 1
        past = log[log.time < start].assign(age=lambda rows: (start - rows.time) / horizon)
        later = log[log.time.between(start, start + horizon, inclusive="left")]
        self.past, self.repeats = past, repeats
        self.counts = self.matrix(past, 1)
        self.faded = [self.matrix(past, 2 ** (-past.age / life) + 1e-30) for life in HALF_LIVES]
        self.trends = [np.asarray(faded.sum(0)).ravel() for faded in self.faded]
        self.wanted = self.matrix(later, 1) > 0
        if not repeats:
            self.wanted = self.wanted > (self.counts > 0)
        self.users = np.flatnonzero(self.wanted.getnnz(1))
        with threadpool_limits(1, "blas"):
            self.als = AlternatingLeastSquares(64, 30, 5, iterations=8, random_state=0)
            self.als.fit(self.counts.log1p(), show_progress=False)

    def als_scores(self, users: Array) -> Array:
        return self.als.user_factors[users] @ self.als.item_factors.T

    def matrix(self, rows: pd.DataFrame, values: Array) -> csr_matrix:
        values = np.broadcast_to(values, len(rows)).astype(np.float32)
        return csr_matrix((values, (rows.user, rows.item)), self.shape)

    def batches(self) -> list[Array]:
        return np.array_split(self.users, 1 + len(self.users) * self.shape[1] // 10_000_000)

    def best(self, users: Array, scores: Array, count: int) -> Array:
        scores = scores + np.zeros((len(users), 1), np.float32)
        if not self.repeats:
            scores[self.counts[users].nonzero()] = -np.inf
        items = np.argpartition(-scores, count)[:, :count]
        return np.take_along_axis(items, np.argsort(-np.take_along_axis(scores, items, 1)), 1)

    def ndcg(self, lists_of: Callable[[Array], Array]) -> float:
        discounts, total = 1 / np.log2(np.arange(K) + 2), 0.0
        for users in self.batches():
            wanted = self.wanted[users].toarray()
            ideal = discounts.cumsum()[np.minimum(wanted.sum(1), K) - 1]
            total += (np.take_along_axis(wanted, lists_of(users), 1) @ discounts / ideal).sum()
        return total / len(self.users)

    def describer(self) -> Callable[[Array], tuple[Array, Array]]:
        """Gives some users' candidates, and a row of inputs for each."""
        past, had = self.past, (self.counts > 0).astype(np.float32)
        cosine = CosineRecommender(K=100)
        # It warns of a matrix that it has itself turned into another format.
        with warnings.catch_warnings(action="ignore"):
            cosine.fit(had.astype(np.float64), show_progress=False)
        links = cosine.similarity.astype(np.float32)
        links.setdiag(0)
        visits = past.assign(back=past.groupby("user").age.rank(method="dense"))
        facts = {"last": ("age", "min"), "first": ("age", "max"), "visits": ("age", "nunique")}
        pairs = visits.groupby(["user", "item"], as_index=False).agg(back=("back", "min"), **facts)
        pairs["gap"] = (pairs["first"] - pairs["last"]) / (pairs.visits - 1).clip(lower=1)
        pairs["overdue"] = (pairs.visits > 1) * pairs["last"] / (pairs.gap + 0.01)
        of_pair = [
            self.counts,
            *self.faded,
            *(self.matrix(pairs, pairs[c]) for c in pairs.columns[2:]),
        ]

        def table(by: str, size: int) -> Array:
            own = pairs.assign(again=pairs.visits > 1).groupby(by)
            columns = own["last"].min(), own["first"].max(), own.size(), own.again.mean()
            return pd.concat(columns, axis=1).reindex(range(size)).to_numpy(np.float32)

        ratios = [self.trends[at] / (self.trends[at + 2] + 1) for at in range(2)]
        of_item = np.column_stack([table("item", self.shape[1]), *self.trends, *ratios])
        of_user, ties = table("user", self.shape[0]), 1e-6 * self.trends[1] / self.trends[1].max()

        def describe(users: Array) -> tuple[Array, Array]:
            signals = [
                (own[users] @ links).toarray() for own in (had, self.faded[0], self.faded[2])
            ]
            signals = [signal / (signal.max(1, keepdims=True) + 1e-30) for signal in signals]
            signals.append(self.als_scores(users))
            sources = [(s, CANDIDATES) for s in (*signals, self.trends[0], self.trends[2])]
            sources += [(self.faded[3][users].toarray(), 2 * CANDIDATES)] * self.repeats
            items = np.hstack([self.best(users, scores + ties, count) for scores, count in sources])
            items.sort()
            rows, places = np.nonzero(np.diff(items, prepend=-1))
            user, item = users[rows], items[rows, places]
            columns = [signal[rows, item] for signal in signals]
            columns += [np.asarray(matrix[user, item]).ravel() for matrix in of_pair]
            inputs = np.column_stack([*columns, of_item[item], of_user[user]])
            return np.column_stack([user, item]), inputs.astype(np.float32)

        return describe


class Task:
    """Lists for the users of `test`, with the items that they have had or without."""

    def __init__(
        self, train: pd.DataFrame, test: pd.DataFrame, horizon: int, repeats: bool
    ) -> None:
        log = pd.concat([train, test], ignore_index=True)
        self.log = log.assign(user=pd.factorize(log.user)[0], item=pd.factorize(log.item)[0])
        self.start, self.horizon = test.time.min(), horizon
        self.test = Period(self.log, self.start, horizon, repeats)

    def best_rule(self) -> float:
        """What is trending, alone, after the user's own items if they count, or after ALS; with the
        half-lives that do best on the test period."""
        test = self.test

        def figure(trend: Array, own: csr_matrix | None) -> float:
            def lists(users: Array) -> Array:
                first = 0 if own is None else own[users].toarray()
                return test.best(users, first + 1e-9 * trend / trend.max(), K)

            return test.ndcg(lists)

        figures = [figure(trend, None) for trend in test.trends]
        trend = test.trends[int(np.argmax(figures))]
        ties = 1e-9 * trend / trend.max()
        figures.append(test.ndcg(lambda users: test.best(users, test.als_scores(users) + ties, K)))
        return max(figures + [figure(trend, own) for own in test.faded[2:] if test.repeats])

    def lightgbm(self) -> float:
        inputs, hits, groups = map(np.concatenate, zip(*self.examples(), strict=True))
        settings = {"objective": "lambdarank", "learning_rate": 0.04, "num_leaves": 24}
        settings |= {"min_data_in_leaf": 200, "feature_fraction": 0.6, "verbose": -1}
        ranker = lightgbm.train(settings, lightgbm.Dataset(inputs, hits, group=groups), 200)
        describe = self.test.describer()

        def lists(users: Array) -> Array:
            pairs, rows = describe(users)
            ordered = pairs[np.lexsort((-np.asarray(ranker.predict(rows)), pairs[:, 0]))]
            return ordered[np.searchsorted(ordered[:, 0], users)[:, None] + np.arange(K), 1]

        return self.test.ndcg(lists)

    def examples(self) -> Iterator[tuple[Array, Array, Array]]:
        for back in range(1, PERIODS + 1):
            start = self.start - back * self.horizon
            period = Period(self.log, start, self.horizon, self.test.repeats)
            period.users = np.sort(
                np.random.default_rng(0).permutation(period.users)[:USERS_A_PERIOD]
            )
            for pairs, inputs in map(period.describer(), period.batches()):
                hits = np.asarray(period.wanted[pairs[:, 0], pairs[:, 1]]).ravel()
                useful = np.isin(pairs[:, 0], pairs[hits, 0])
                sizes = np.unique(pairs[useful, 0], return_counts=True)[1]
                yield inputs[useful], hits[useful], sizes
