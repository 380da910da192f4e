"""Exploration, the offline estimate and A/B tests, in simulations that know the truth."""

import argparse
import tempfile
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness import Line, parser, prefrank, print_table, serving
from live import Client

Floats = NDArray[np.float64]
HOTELS, PAGE = 60, 10
LOOKED_AT = np.arange(1, PAGE + 1) ** -0.7
DAY, START = 86_400, 1_767_225_600


def ordering(path: Path, worth: Floats) -> Path:
    """A model that orders hotels by `worth`."""
    likings = 1 + np.argsort(np.argsort(worth))
    rows = [(user, item) for item, count in enumerate(likings) for user in range(count)]
    pd.DataFrame(rows, columns=["user", "item"]).to_csv(log := path.with_suffix(".csv"))
    prefrank("fit", log, "--model", "popularity", "-o", path)
    return path


def write_pages(path: Path, items: NDArray[np.int64], **more: object) -> Path:
    lists = np.repeat(np.arange(len(items)), items.shape[1])
    pd.DataFrame({"list": lists, "item": items.ravel(), **more}).to_parquet(path)
    return path


def ranked(model: Path, pages: Path, *flags: object) -> pd.DataFrame:
    prefrank("rank", model, pages, *flags, "-o", output := pages.with_name("ranked.parquet"))
    return pd.read_parquet(output).astype({"item": int})


def slots(options: argparse.Namespace) -> Iterator[Line]:
    draws, model = 200_000, ordering(options.cache / "order", np.arange(HOTELS, dtype=float))
    pages = write_pages(options.cache / "pages.parquet", np.tile(np.arange(0, 50, 2), (draws, 1)))
    lists = ranked(model, pages, "--explore", 0.1, "--seed", 1)
    cells = lists.groupby(["rank", "item"]).slot_probability.agg(["size", "first"])
    expected = draws * cells["first"]
    errors = (cells["size"] - expected) / np.sqrt(expected * (1 - cells["first"]))
    yield (
        f"Slot probabilities against {draws:,} draws of a page of 25, in standard errors",
        f"root mean square {np.sqrt((errors**2).mean()):.2f}, largest {errors.abs().max():.1f}",
        f"{len(cells)} cells",
    )


def estimates(options: argparse.Namespace) -> Iterator[Line]:
    """The old ranker ignores appeal. Of two other models, the better earns a tenth more."""
    logs, lists, draw = 200, 10_000, np.random.default_rng(1)
    appeal, noise = draw.uniform(0.02, 0.6, HOTELS), draw.normal(size=HOTELS)
    items = np.argsort(draw.random((lists, HOTELS)))[:, :PAGE]
    pages = write_pages(options.cache / "pages.parquet", items)

    def truth(worth: Floats) -> float:
        order = np.take_along_axis(items, np.argsort(-worth[items]), 1)
        return float((appeal[order] @ LOOKED_AT).mean())

    noisy = (appeal + scale * noise for scale in np.linspace(0, 1, 101))
    worths = appeal, next(it for it in noisy if truth(appeal) >= 1.1 * truth(it))
    old, *models = (
        ordering(options.cache / f"order{at}", worth)
        for at, worth in enumerate([draw.random(HOTELS), *worths])
    )
    truths, covered, ordered = [truth(worth) for worth in worths], [], []
    for seed in range(logs):
        log = ranked(old, pages, "--explore", 0.2, "--seed", seed)
        log["clicked"] = draw.random(len(log)) < appeal[log["item"]] * LOOKED_AT[log["rank"] - 1]
        log.to_parquet(path := options.cache / "log.parquet")
        rows = prefrank("evaluate", models[0], path, "--versus", models[1]).rows()
        of = {row["model"]: row for row in rows if row["metric"] == "clicks_per_list"}
        for row, true in zip((of["popularity"], of["versus"]), truths, strict=True):
            covered.append(float(row["low"]) <= true <= float(row["high"]))
        ordered.append(float(of["difference"]["value"]) > 0)
    work = f"{logs} logs of {lists:,} pages, `--explore 0.2`"
    yield f"{work}: the interval covers the truth", f"{fmean(covered):.1%}", ""
    apart = f"{truths[0]:.3f} and {truths[1]:.3f} true clicks"
    yield f"{work}: two models are rightly ordered", f"{fmean(ordered):.1%}", apart


def alarms(heavy: int, options: argparse.Namespace) -> Iterator[Line]:
    tests, users, draw = 1000, 1000, np.random.default_rng(heavy)
    found: dict[int, list[bool]] = {30: [], 1: []}
    for _ in range(tests):
        rates = draw.lognormal(0, 1, users) * np.where(np.arange(users) < heavy, 1000, 1)
        user = np.concatenate([np.arange(users), np.repeat(np.arange(users), draw.poisson(rates))])
        log = {"user": user, "variant": draw.integers(2, size=users)[user]}
        log["clicked"] = np.arange(len(user)) >= users
        pd.DataFrame(log).to_parquet(path := options.cache / "log.parquet")
        for looks, own in found.items():
            rows = prefrank("experiment", path, "--looks", looks).rows()
            row = [it for it in rows if it["metric"] == "clicks_per_user"][-1]
            own.append(not float(row["low"]) <= 0 <= float(row["high"]))
    work = f"False alarms in {tests:,} A/A tests, {heavy} of {users:,} users 1,000 times as active"
    yield work, f"{fmean(found[30]):.1%}", f"`--looks 1`: {fmean(found[1]):.1%}"


def month(explore: float | None, seed: int, folder: Path) -> list[float]:
    """Each day's true appeal: the clicks that a list is expected to earn. Three hotels open a
    day, of which nothing tells the quality, and the three oldest close."""
    days, guests, visits, styles, opening, open_at_once = 30, 2000, 400, 4, 3, 120
    world, draw = np.random.default_rng(seed), np.random.default_rng(seed + 1000)
    hotels = open_at_once + days * opening
    style, quality = world.integers(styles, size=hotels), world.normal(size=hotels)
    appeal = 1 / (1 + np.exp(2 - quality - 0.7 * world.normal(size=(guests, styles))[:, style]))
    rows = []
    for visit, guest in enumerate(world.integers(guests, size=3 * visits)):
        page = world.choice(open_at_once, PAGE, replace=False)
        clicks = world.random(PAGE) < appeal[guest, page] * LOOKED_AT
        rows += [
            (guest, hotel, START - 3 * DAY + 200 * visit, visit, at + 1, int(clicks[at]))
            for at, hotel in enumerate(page)
        ]
    log, items, model = folder / "log.csv", folder / "hotels.csv", folder / "model"
    columns = ["user", "item", "time", "list", "position", "grade"]
    pd.DataFrame(rows, columns=columns).to_csv(log, index=False)
    table = pd.DataFrame({"item": range(hotels), "style": [f"s{it}" for it in style]})
    store, earned = f"sqlite:{folder}/events.db", []
    for day in range(days):
        are_open = list(range(day * opening, open_at_once + day * opening))
        table[: are_open[-1] + 1].to_csv(items, index=False)
        prefrank("fit", log, *[store][:day], "--items", items, "--horizon", "1d", "-o", model)
        asked = {"only": are_open, "include_seen": True}
        with serving(model, "--events", store) as (address, *_):
            client, expected = Client(address), []
            for visit, guest in enumerate(world.integers(guests, size=visits).tolist()):
                now = START + day * DAY + 200 * visit
                body = {"user": guest, "time": now, "record": True, **asked}
                rules = {"explore": explore, "seed": day * visits + visit} if explore else {}
                answer = client.post("/recommend", body | rules)
                page = [int(place["item"]) for place in answer["items"]]
                expected.append(appeal[guest, page] @ LOOKED_AT)
                clicked = np.compress(draw.random(PAGE) < appeal[guest, page] * LOOKED_AT, page)
                click = {"user": guest, "event": "click", "list": answer["list"], "time": now + 9}
                client.store([click | {"item": item} for item in clicked.tolist()])
        earned.append(fmean(expected))
    return earned


def months(options: argparse.Namespace) -> Iterator[Line]:
    def mean_days(explore: float | None) -> Floats:
        runs = []
        for seed in range(options.seeds):
            with tempfile.TemporaryDirectory(dir=options.cache) as folder:
                runs.append(month(explore, seed, Path(folder)))
        return np.mean(runs, axis=0)

    exploring, plain = mean_days(0.1), mean_days(None)
    for name, week in (("first", slice(7)), ("last", slice(-7, None))):
        ours, theirs = exploring[week].mean(), plain[week].mean()
        work = f"Thirty days with `explore` 0.1: true clicks a list in the {name} week"
        yield work, f"{ours:.3f}, {ours / theirs - 1:+.1%}", f"without: {theirs:.3f}"


def open_bandit(options: argparse.Namespace) -> Iterator[Line]:
    """A model of the Thompson sampler's log, judged on that of the uniform policy."""
    if not options.obp:
        return
    with zipfile.ZipFile(options.obp) as wheel:
        for campaign in ("all", "men", "women"):
            train, test = (
                wheel.extract(f"obp/dataset/obd/{policy}/{campaign}/{campaign}.csv", options.cache)
                for policy in ("bts", "random")
            )
            model, one_a_row = options.cache / "obd", ("--list-col", 1)
            prefrank("fit", train, *one_a_row, "-o", model)
            run = prefrank("evaluate", model, test, *one_a_row)
            rows = [row for row in run.rows() if row["metric"] == "clicks_per_list"]
            *own, logged = ("{value:.6} ({low:.6} to {high:.6})".format_map(row) for row in rows)
            refusal = run.notices.partition("is not estimated: ")[2].partition(";")[0]
            yield f"Open Bandit, {campaign}", own[0] if own else refusal, f"logged: {logged}"


ROWS = {
    "slots": slots,
    "estimates": estimates,
    "alarms": partial(alarms, 0),
    "alarms-heavy": partial(alarms, 4),
    "month": months,
    "open-bandit": open_bandit,
}

if __name__ == "__main__":
    arguments = parser(__doc__, ROWS, needs_data=False)
    arguments.add_argument("--seeds", type=int, default=3, help="how many months to average")
    arguments.add_argument("--obp", type=Path, help="the wheel of `pip download --no-deps obp`")
    print_table(("Work", "prefrank", "Beside"), ROWS, arguments.parse_args())
