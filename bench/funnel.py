"""Measures `rank`: accuracy on Trivago, Expedia's layout, speed, and the cost of a long session.

    cargo build --release
    python bench/funnel.py DATA

DATA holds `trivago/` and `expedia/`, each with `train.csv.gz` and `test.csv.gz`.
"""

import argparse
import csv
import io
import subprocess
import tempfile
import time
from pathlib import Path

PREFRANK = Path(__file__).resolve().parents[1] / "target" / "release" / "prefrank"
TRIVAGO = (
    "--grades impression=0,view=1,clickout=2 --context city,device,platform --features position,price"
)
EXPEDIA = (
    "--grade-cols click_bool=1,booking_bool=3 "
    "--context site_id,srch_adults_count,srch_children_count,visitor_hist_starrating "
    "--features price_usd,prop_starrating,prop_review_score,prop_location_score2,promotion_flag"
)


def run(*arguments: str | Path) -> tuple[str, float]:
    """The output of one whole process on two threads, and its seconds."""
    start = time.perf_counter()
    call = [PREFRANK, *arguments, "--threads", "2"]
    done = subprocess.run(call, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout, time.perf_counter() - start


def accuracy(data: Path, roles: str, model: Path) -> None:
    _, seconds = run("fit", data / "train.csv.gz", *roles.split(), "-o", model)
    print(f"{data.name}: fitted in {seconds:.1f} s")
    figures, _ = run("evaluate", model, data / "test.csv.gz")
    for row in csv.DictReader(io.StringIO(figures)):
        if "list" in row["metric"] or row["metric"] == "calibration_error":
            value, low, high = (float(row[name]) for name in ("value", "low", "high"))
            print(f"  {row['model']:13}{row['metric']:24}{value:.4f} ({low:.4f} to {high:.4f})")


def speed(scratch: Path) -> None:
    """Ranks twenty copies of the demo's training pages, each copy later than the one before."""
    _, seconds = run("demo", scratch)
    print(f"demo: {seconds:.1f} s")
    with (scratch / "train.csv").open() as source:
        rows = list(csv.DictReader(source))
    pages = scratch / "pages.csv"
    with pages.open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for copy in range(20):
            for row in rows:
                later = int(row["time"]) + copy * 200 * 86_400
                writer.writerow(row | {"list": f"{row['list']}-{copy}", "time": later})
    lists = 20 * len({row["list"] for row in rows})
    call = ("rank", scratch / "hotels.prefrank", pages, "-o", scratch / "ranked.csv")
    seconds = min(run(*call)[1] for _ in range(3))
    print(f"rank: {lists} lists of 25 in {seconds:.2f} s, {lists / seconds:,.0f} a second")


def long_sessions(scratch: Path) -> None:
    """One session that pages through 5,000 items, and clicks one item a page."""
    log, model = scratch / "session.csv", scratch / "session.prefrank"
    for events in (100_000, 1_000_000):
        with log.open("w") as file:
            file.write("user,session,time,list,item,position,event\n")
            for page in range(events // 26):
                steps = [(place, "impression") for place in range(25)] + [(page**2 % 7, "click")]
                for place, event in steps:
                    item = (page * 7 + place) % 5000
                    file.write(f"u,s,{1_700_000_000 + page},{page},{item},{place + 1},{event}\n")
        _, fit = run("fit", log, "--features", "position", "-o", model)
        _, rank = run("rank", model, log, "-o", scratch / "ranked.csv")
        print(f"one session of {events:,} events: fit {fit:.2f} s, rank {rank:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["trivago", "expedia", "speed", "sessions"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        parts = {
            "trivago": lambda: accuracy(arguments.data / "trivago", TRIVAGO, scratch / "model"),
            "expedia": lambda: accuracy(arguments.data / "expedia", EXPEDIA, scratch / "model"),
            "speed": lambda: speed(scratch),
            "sessions": lambda: long_sessions(scratch),
        }
        for name, part in parts.items():
            if arguments.only in (None, name):
                part()


if __name__ == "__main__":
    main()
