"""Made logs of unusual shapes, each with an item table, later events and result pages."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from harness import apart, cached
from synthetic import Synthetic, write_csv, zipf

# Events that come after the training part, as a share of all and at most.
LATER, MOST_LATER = 0.02, 10_000
PAGES, PAGE = 2_000, 25
SAMPLE = 200


@dataclass(frozen=True)
class Shape:
    name: str
    log: Synthetic
    id_prefix: str = ""
    # This many users make half of all events.
    heavy_users: int = 0
    extra_attributes: int = 0
    flags: tuple[str, ...] = ()

    def folder(self, cache: Path) -> Path:
        """Holds train, later, items and pages as CSV, and a sample of ids in users and items.txt."""
        return cached(cache / "shapes" / self.name.replace(" ", "-"), partial(apart, self.write))

    def write(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        random, (users, items) = np.random.default_rng(2), self.log.pairs()
        if self.heavy_users:
            users[::2] = random.integers(self.heavy_users, size=len(users[::2]))
        user_ids = pa.array([f"{self.id_prefix}u{at}" for at in range(self.log.users)])
        item_ids = pa.array([f"{self.id_prefix}i{at}" for at in range(self.log.items)])
        times = 1_700_000_000 + 5 * np.arange(len(users))
        events = {"user": user_ids.take(users), "item": item_ids.take(items), "time": times}
        cut = len(users) - min(int(LATER * len(users)), MOST_LATER)
        for name, part in (("train", slice(cut)), ("later", slice(cut, None))):
            write_csv({role: cells[part] for role, cells in events.items()}, folder / f"{name}.csv")

        pages = np.repeat(np.arange(PAGES), PAGE)
        shown = item_ids.take(random.integers(self.log.items, size=len(pages)))
        asking = user_ids.take(random.choice(users, PAGES)[pages])
        late = np.full(len(pages), times[-1])
        write_csv(
            {"user": asking, "item": shown, "list": pages, "time": late}, folder / "pages.csv"
        )
        write_csv({"item": item_ids} | self.attributes(random), folder / "items.csv")
        for side in ("user", "item"):
            sample = events[side].take(random.integers(cut, size=SAMPLE))
            (folder / f"{side}s.txt").write_text("\n".join(sample.to_pylist()))

    def attributes(self, random: np.random.Generator) -> dict[str, object]:
        def labels(values: int) -> list[str]:
            return [f"v{value}" for value in zipf(random, values, self.log.items)]

        def numbers() -> object:
            return random.lognormal(4, 1, self.log.items).round(2)

        def tags() -> list[str]:
            return ["|".join(three) for three in zip(*map(labels, [200] * 3), strict=True)]

        kinds = [partial(labels, 30), numbers, tags]
        extra = {f"extra{at}": kinds[at % 3]() for at in range(self.extra_attributes)}
        return {"brand": labels(50), "price": numbers()} | extra


USUAL = Shape("usual", Synthetic(400_000, 20_000, 10_000))
SMALL = Shape("small", Synthetic(5_000, 400, 300))
TENFOLD = Shape("tenfold", USUAL.log.times(10))
SHAPES = [
    SMALL,
    USUAL,
    TENFOLD,
    replace(USUAL, name="long ids", id_prefix="https://example.com/" + "catalogue/" * 13),
    Shape("heavy users", replace(USUAL.log, items=100_000), heavy_users=5),
    Shape("few items", replace(USUAL.log, users=130_000, items=40)),
    replace(USUAL, name="256 factors", flags=("--factors", "256")),
    replace(USUAL, name="60 attributes", extra_attributes=58),
]
