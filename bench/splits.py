"""Training and test files: making them, reading them as matrices, and scoring lists on them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from harness import cached

Lists = NDArray[np.integer]


@dataclass(frozen=True)
class Split:
    train: Path
    test: Path

    @classmethod
    def given(cls, folder: Path) -> "Split":
        return cls(folder / "train.csv.gz", folder / "test.csv.gz")

    def matrices(self) -> tuple[csr_matrix, csr_matrix]:
        """Both sides as users by items, with a 1 for each distinct pair."""
        sides = [pd.read_csv(path, usecols=["user", "item"]) for path in (self.train, self.test)]
        both = pd.concat(sides)
        users, items = pd.Index(both["user"].unique()), pd.Index(both["item"].unique())
        train, test = (matrix(side, users, items) for side in sides)
        return train, test


def matrix(pairs: pd.DataFrame, users: pd.Index, items: pd.Index) -> csr_matrix:
    places = users.get_indexer(pairs["user"]), items.get_indexer(pairs["item"])
    counts = csr_matrix((np.ones(len(pairs), np.float32), places), (len(users), len(items)))
    return counts.sign()


def score(lists: Lists, test: csr_matrix) -> dict[str, float]:
    """Recall, hit rate and NDCG of one list a user, over the users with a test item."""
    wanted = np.diff(test.indptr)
    users, k = np.flatnonzero(wanted), lists.shape[1]
    wanted, lists = wanted[users], lists[users]
    found = np.asarray(test[np.repeat(users, k), lists.ravel()]).reshape(-1, k)
    hits = found * (lists >= 0)
    discounts = 1 / np.log2(np.arange(k) + 2)
    ideal = np.cumsum(discounts)[np.minimum(wanted, k) - 1]
    return {
        "recall": float(np.mean(hits.sum(axis=1) / wanted)),
        "hit_rate": float(np.mean(hits.any(axis=1))),
        "ndcg": float(np.mean(hits @ discounts / ideal)),
    }


def movielens(data: Path) -> pd.DataFrame:
    """Who rated what, whatever the rating."""
    ratings = pd.read_csv(data / "movielens-small" / "ratings.csv.gz")
    return ratings[["userId", "movieId"]].set_axis(["user", "item"], axis=1)


def retail(data: Path) -> pd.DataFrame:
    """Who bought what, without returns and without rows that name no customer."""
    rows = pd.read_csv(data / "as-saved" / "online-retail.csv.gz", dtype={"StockCode": str})
    rows = rows[(rows["Quantity"] > 0) & rows["CustomerID"].notna()]
    pairs = {"user": rows["CustomerID"].astype(int), "item": "sku-" + rows["StockCode"]}
    return pd.DataFrame(pairs).drop_duplicates()


def core(pairs: pd.DataFrame, least: int) -> pd.DataFrame:
    """The largest part in which every user and every item has `least` pairs."""
    while True:
        sizes = [pairs.groupby(side)[side].transform("size") for side in ("user", "item")]
        kept = (sizes[0] >= least) & (sizes[1] >= least)
        if kept.all():
            return pairs
        pairs = pairs[kept]


def hold_out(pairs: pd.DataFrame, folder: Path, share: float | None, seed: int = 1) -> Split:
    """Holds out a random `share` of each user's pairs, rounded down, or else one pair a user."""
    pairs = pairs.sample(frac=1, random_state=seed)
    users = pairs.groupby("user")["user"]
    held = users.cumcount() < (1 if share is None else np.floor(share * users.transform("size")))
    return Split(
        cached(folder / "train.csv", lambda path: pairs[~held].to_csv(path, index=False)),
        cached(folder / "test.csv", lambda path: pairs[held].to_csv(path, index=False)),
    )
