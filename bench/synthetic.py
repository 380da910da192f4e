"""Two-column logs with the skew and the structure of real ones."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from harness import apart, cached

ITEMS_A_TOPIC = 500
TOPICS_A_USER = 3
# The share of events that follow popularity alone.
OFF_TOPIC = 0.2


@dataclass(frozen=True)
class Synthetic:
    """Log-normal activity, Zipf popularity, a few topics a user, and rows in no order."""

    rows: int
    users: int
    items: int
    text_ids: bool = False

    def times(self, factor: float) -> "Synthetic":
        rows, users, items = (round(size * factor) for size in (self.rows, self.users, self.items))
        return Synthetic(rows, users, items, self.text_ids)

    def file(self, cache: Path) -> Path:
        ids = "text" if self.text_ids else "integer"
        path = cache / f"synthetic-{self.rows}-{self.users}-{self.items}-{ids}.csv"
        return cached(path, partial(apart, self.write))

    def write(self, path: Path) -> None:
        users, items = self.pairs()
        write_csv({"user": self.ids(users, "user-"), "item": self.ids(items, "sku-")}, path)

    def pairs(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        random = np.random.default_rng(1)
        activity = random.lognormal(0, 1, self.users)
        counts = 1 + random.multinomial(self.rows - self.users, activity / activity.sum())
        users = random.permutation(np.repeat(np.arange(self.users), counts))

        topics = max(self.items // ITEMS_A_TOPIC, 1)
        tastes = zipf(random, topics, self.users * TOPICS_A_USER)
        topic = tastes[users * TOPICS_A_USER + random.integers(TOPICS_A_USER, size=self.rows)]
        elsewhere = random.random(self.rows) < OFF_TOPIC
        topic[elsewhere] = zipf(random, topics, int(elsewhere.sum()))
        size = self.items // topics
        items = random.permutation(self.items)[topic * size + zipf(random, size, self.rows)]
        return users, items

    def ids(self, numbers: NDArray[np.int64], prefix: str) -> pa.Array:
        if not self.text_ids:
            return pa.array(numbers)
        # An odd multiplier scatters the numbers and keeps them distinct.
        texts = [f"{prefix}{n * 2654435761 % 2**40:010x}" for n in range(int(numbers.max()) + 1)]
        return pa.array(texts).take(numbers)


def write_csv(columns: dict[str, Any], path: Path) -> None:
    plain = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(pa.table(columns), path, plain)


def zipf(random: np.random.Generator, ranks: int, draws: int) -> NDArray[np.int64]:
    weights = np.arange(1, ranks + 1) ** -0.7
    return random.choice(ranks, draws, p=weights / weights.sum())
