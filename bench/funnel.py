"""Measures `rank`: Trivago, news, Expedia's layout, Coat, speed, and the cost of a long session.

cargo build --release && python bench/funnel.py DATA
"""

import argparse
import csv
import math
import statistics
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Line, parser, prefrank, print_table

TRIVAGO = "--grades impression=0,view=1,clickout=2 --context city,device,platform --features"
EXPEDIA = """--grade-cols click_bool=1,booking_bool=3
    --context site_id,srch_adults_count,srch_children_count,visitor_hist_starrating
    --features price_usd,prop_starrating,prop_review_score,prop_location_score2,promotion_flag"""
TASKS = {
    "trivago": ("trivago", f"{TRIVAGO} position,price"),
    "trivago-monotone": ("trivago", f"{TRIVAGO} position,price --monotone price=down"),
    "trivago-unplaced": ("trivago", f"{TRIVAGO} price"),
    "news": ("news-lists", "--context device"),
    "expedia": ("expedia", EXPEDIA),
}
COAT_SEEDS = range(1, 6)


def accuracy(name: str, folder: str, roles: str, options: argparse.Namespace) -> Iterator[Line]:
    data, model = options.data / folder, options.cache / f"{name}.prefrank"
    fit = prefrank("fit", data / "train.csv.gz", *roles.split(), "-o", model)
    yield name, "fit", f"{fit.seconds:.1f} s"
    for row in prefrank("evaluate", model, data / "test.csv.gz").rows():
        if "list" in row["metric"] or row["metric"] == "calibration_error":
            value, low, high = (float(row[column]) for column in ("value", "low", "high"))
            yield name, f"{row['model']} {row['metric']}", f"{value:.4f} ({low:.4f} to {high:.4f})"


def ndcg_at_5(likes: list[bool]) -> float:
    def dcg(hits: list[bool]) -> float:
        return sum(hit / math.log2(place + 2) for place, hit in enumerate(hits[:5]))

    return dcg(likes) / dcg(sorted(likes, reverse=True))


def coat(options: argparse.Namespace) -> Iterator[Line]:
    """Orders each user's randomly assigned test items; a rating of 4 or 5 is a like."""
    data, model = options.data / "coat", options.cache / "coat.prefrank"
    with (data / "test.csv").open() as file:
        liked = {(r["user"], r["item"]) for r in csv.DictReader(file) if int(r["rating"]) >= 4}

    def measure(*flags: object) -> float:
        prefrank("fit", data / "train.csv", *flags, "-o", model)
        lists = defaultdict(list)
        for row in prefrank("rank", model, data / "test.csv").rows():
            lists[row["list"]].append((row["list"], row["item"]) in liked)
        return statistics.mean(ndcg_at_5(likes) for likes in lists.values() if any(likes))

    yield "coat", "NDCG@5, popularity", f"{measure('--model', 'popularity'):.3f}"
    for name, flags in (("with", ()), ("without", ("--propensity-col", "none"))):
        runs = [measure(*flags, "--seed", seed) for seed in COAT_SEEDS]
        figure = f"{statistics.mean(runs):.3f} ({min(runs):.3f} to {max(runs):.3f})"
        yield "coat", f"NDCG@5, {name} propensities", figure


def least_rank_seconds(options: argparse.Namespace, model: Path, log: Path) -> float:
    call = ("rank", model, log, "-o", options.cache / "ranked.csv")
    return min(prefrank(*call).seconds for _ in range(options.repeats))


def speed(options: argparse.Namespace) -> Iterator[Line]:
    """Ranks ten copies of the demo's training log, each later than the one before."""
    demo, pages, copies = options.cache / "demo", options.cache / "pages.csv", 10
    yield "speed", "demo", f"{prefrank('demo', demo).seconds:.1f} s"
    with (demo / "train.csv").open() as source:
        rows = list(csv.DictReader(source))
    with pages.open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for copy in range(copies):
            for row in rows:
                later = int(row["time"]) + copy * 200 * 86_400
                writer.writerow(row | {"list": f"{row['list']}-{copy}", "time": later})
    lists = copies * len({row["list"] for row in rows})
    seconds = least_rank_seconds(options, demo / "hotels.prefrank", pages)
    yield "speed", f"rank, {lists:,} lists of 25", f"{lists / seconds:,.0f} lists a second"


def sessions(options: argparse.Namespace) -> Iterator[Line]:
    """One session that pages on and on through overlapping lists, and clicks one item a page."""
    log, model = options.cache / "session.csv", options.cache / "session.prefrank"
    for events in (100_000, 400_000):
        with log.open("w") as file:
            file.write("user,session,time,list,item,position,event\n")
            for page in range(events // 26):
                steps = [(place, "impression") for place in range(25)] + [(page**2 % 7, "click")]
                for place, event in steps:
                    item = page * 7 + place
                    file.write(f"u,s,{1_700_000_000 + page},{page},{item},{place + 1},{event}\n")
        fit = prefrank("fit", log, "--features", "position", "-o", model).seconds
        rank = least_rank_seconds(options, model, log)
        yield "sessions", f"one session of {events:,} events", f"fit {fit:.2f} s, rank {rank:.2f} s"


def main() -> None:
    rows = {
        **{name: partial(accuracy, name, *task) for name, task in TASKS.items()},
        "coat": coat,
        "speed": speed,
        "sessions": sessions,
    }
    print_table(("Work", "What", "Figure"), rows, parser(__doc__, rows).parse_args())


if __name__ == "__main__":
    main()
