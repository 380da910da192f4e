"""Lists from factor arrays, which are read as they are at each call."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from ._arrays import (
    EMPTY,
    Array,
    Lists,
    Matrix,
    best,
    history_keys,
    numbers,
    pattern,
    singles,
    without_zeros,
)
from ._tables import Table

# The known users set only the length of a new one's vector.
SAMPLED_USERS = 4096


class Factors:
    """Answers from `user_factors` and `item_factors`, whose last columns are 1 and the bias."""

    def __init__(self, num_threads: int) -> None:
        self.num_threads = num_threads
        self._users, self._items = Table(), Table()
        self._history_keys: Array | None = None

    @property
    def user_factors(self) -> Any:
        """An array with a row a user, or `None` before a fit."""
        return self._users.lend()

    @user_factors.setter
    def user_factors(self, values: ArrayLike | None) -> None:
        self._users = Table(values)

    @property
    def item_factors(self) -> Any:
        """An array with a row an item, or `None` before a fit."""
        return self._items.lend()

    @item_factors.setter
    def item_factors(self, values: ArrayLike | None) -> None:
        self._items = Table(values)

    def recommend(
        self,
        userid: ArrayLike,
        user_items: Matrix,
        N: int = 10,
        filter_already_liked_items: bool = True,
        filter_items: ArrayLike | None = None,
        recalculate_user: bool = False,
        items: ArrayLike | None = None,
    ) -> Lists:
        """The `N` best items and their scores: two arrays, with a row a user if `userid` is a list.

        `user_items` is a CSR matrix with a row for each of `userid`. `items` names the only items
        to rank, and `filter_items` those to leave out; give at most one. With `recalculate_user`,
        users' vectors come from `user_items` alone.
        """
        lists = 1 if isinstance(userid, int | np.integer) else np.size(userid)
        if filter_already_liked_items or recalculate_user:
            if getattr(user_items, "format", None) != "csr":
                raise ValueError("`user_items` must be a CSR matrix; call its tocsr()")
            if len(user_items.indptr) - 1 != lists:
                raise ValueError("`user_items` must have one row for each user in `userid`")
        if recalculate_user:
            queries = self.recalculate_user(userid, user_items)
        else:
            queries = self._users.values[_index(userid)]
        prepared = self._items.prepared(lists, self._threads) if items is None else None
        table = self._items.values
        among, excluded = _filters(len(table), "items", items, filter_items)
        seen = user_items if filter_already_liked_items else None
        n = N if among is None else min(N, len(among))
        return best(
            table,
            queries,
            n,
            self._threads,
            seen=seen,
            among=among,
            excluded=excluded,
            prepared=prepared,
        )

    def similar_items(
        self,
        itemid: ArrayLike,
        N: int = 10,
        recalculate_item: bool = False,
        item_users: Matrix = None,
        filter_items: ArrayLike | None = None,
        items: ArrayLike | None = None,
    ) -> Lists:
        """The `N` items nearest to each of `itemid` by cosine, itself included, and the cosines."""
        if recalculate_item:
            raise NotImplementedError("BPR cannot recalculate an item; fit again")
        return self._similar("item", itemid, N, items, filter_items)

    def similar_users(
        self,
        userid: ArrayLike,
        N: int = 10,
        filter_users: ArrayLike | None = None,
        users: ArrayLike | None = None,
    ) -> Lists:
        """The `N` users nearest to each of `userid` by cosine, itself included, and the cosines."""
        return self._similar("user", userid, N, users, filter_users)

    def recalculate_user(self, userid: ArrayLike, user_items: Matrix) -> Array:
        """Vectors for the rows of `user_items`. A history that training saw gets the vector that
        was learnt for it, and any other one a least-squares fit to its items."""
        users, items = self._users.values, self._items.values
        histories = without_zeros(user_items.tocsr().reshape(-1, user_items.shape[-1]))
        sample = users[:: len(users) // SAMPLED_USERS + 1, :-1]
        known = items.shape[1] - 1, singles(sample), singles(items[:, :-1]), EMPTY
        folded = _native.fold_in(known, pattern(histories), self._threads)
        vectors = np.ones((histories.shape[0], users.shape[1]), users.dtype)
        vectors[:, :-1] = np.frombuffer(folded, np.float32).reshape(-1, known[0])

        learnt = self._history_keys
        if learnt is not None and len(learnt) == len(users):
            keys = history_keys(histories)
            # Among users with one history, the one who is named comes first.
            twins = np.clip(np.atleast_1d(_index(userid)), 0, len(users) - 1)
            if len(others := np.flatnonzero(learnt[twins] != keys)):
                order = np.flatnonzero(np.isin(learnt, keys[others]))
                first = dict(zip(learnt[order[::-1]], order[::-1], strict=True))
                twins[others] = [first.get(key, 0) for key in keys[others]]
            same = learnt[twins] == keys
            vectors[same] = users[twins[same]]
        return vectors[0] if np.ndim(userid) == 0 else vectors

    @property
    def user_norms(self) -> Array:
        """The length of each user's vector, with 1e-10 for 0."""
        return self._users.norms

    @property
    def item_norms(self) -> Array:
        """The length of each item's vector, with 1e-10 for 0."""
        return self._items.norms

    @property
    def _threads(self) -> int:
        return max(self.num_threads, 0)

    def _similar(
        self, side: str, ids: ArrayLike, n: int, only: ArrayLike | None, but: ArrayLike | None
    ) -> Lists:
        rows = self._users if side == "user" else self._items
        table, norms, asked = rows.values, rows.norms, _index(ids)
        among, excluded = _filters(len(table), f"{side}s", only, but)
        queries = table[asked] / norms[asked][..., None]
        return best(table, queries, n, self._threads, norms=norms, among=among, excluded=excluded)


def _index(ids: ArrayLike) -> Any:
    if isinstance(ids, int | np.integer):
        return ids
    return np.asarray(ids) if np.size(ids) else np.empty(0, np.intp)


def _filters(
    count: int, name: str, only: ArrayLike | None, but: ArrayLike | None
) -> tuple[Array | None, Array | None]:
    excluded = None if but is None else np.asarray(list(but) if isinstance(but, set) else but)
    if excluded is not None and excluded.dtype == bool:
        excluded = np.arange(count)[excluded]
    if excluded is not None and excluded.size:
        if only is not None:
            raise ValueError(f"give `{name}` or `filter_{name}`, not both")
        # As an index, an id below 0 counts from the end. One beyond the model is in no list anyway.
        excluded = excluded + count * (excluded < 0) if excluded.dtype.kind == "i" else excluded
        return None, numbers(excluded[excluded < count], count, f"filter_{name}")
    return None if only is None else numbers(only, count, name), None
