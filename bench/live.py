"""The live server: durable writes, lists beside them, a restart, and replays. Needs wrk."""

import argparse
import csv
import gzip
import json
import math
import random
import socket
import subprocess
import tempfile
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import fmean
from typing import Any

from harness import Failed, Line, parser, prefrank, print_table, serving
from serving import LOAD_CONNECTIONS, fitted, load

Event = dict[str, str]
K = 10
CLIENTS = 64
EVENTS_BESIDE = 2000
BACKLOG = 1_000_000
UPDATES = 100
# Each event has an id of its own, a user out of 200,000, and an item as often as in the log.
SCRIPT = """
local items, size, sent = {}, 1, 0
function init(arguments)
  for item in io.lines(arguments[1]) do items[#items + 1] = item end
  size = tonumber(arguments[2])
end
function request()
  local events = {}
  for at = 1, size do
    sent = sent + 1
    events[at] = '{"id":"e' .. sent .. '","user":"n' .. math.random(200000) .. '","item":"'
      .. items[math.random(#items)] .. '","event":"click"}'
  end
  return wrk.format("POST", nil, nil, '{"events":[' .. table.concat(events, ",") .. ']}')
end
function done(run, latency)
  local errors = run.errors
  print("figures", run.requests * 1e6 / run.duration, latency:percentile(99),
    errors.status + errors.connect + errors.read + errors.timeout)
end
"""


def events_of(options: argparse.Namespace, data: str, side: str) -> list[Event]:
    with gzip.open(options.data / data / f"{side}.csv.gz", "rt") as file:
        rows = [{key: row[key] for key in ("user", "item", "time")} for row in csv.DictReader(file)]
    return sorted(rows, key=lambda row: float(row["time"]))


def model_of(options: argparse.Namespace, data: str) -> Path:
    return fitted(options, f"live-{data}", options.data / data / "train.csv.gz")


@contextmanager
def store(options: argparse.Namespace) -> Iterator[str]:
    """An empty one, on the cache's disk."""
    with tempfile.TemporaryDirectory(dir=options.cache) as folder:
        yield f"sqlite:{folder}/events.db"


class Client:
    def __init__(self, address: str) -> None:
        self.address = address.removeprefix("http://")

    def post(self, path: str, body: object) -> Any:
        connection = HTTPConnection(self.address)
        connection.request("POST", path, json.dumps(body))
        with connection.getresponse() as answer:
            if answer.status != 200:
                raise Failed(answer.read().decode())
            return json.load(answer)

    def store(self, events: list[Event]) -> None:
        for first in range(0, len(events), 5000):
            self.post("/events", {"events": events[first : first + 5000]})

    def recommend(self, user: str, **more: str) -> list[str]:
        answer = self.post("/recommend", {"user": user, "k": K, **more})
        return [place["item"] for place in answer["items"]]


def writes(size: int, options: argparse.Namespace) -> Iterator[Line]:
    model, script, items = (
        model_of(options, "news"),
        options.cache / "live.lua",
        options.cache / "items",
    )
    script.write_text(SCRIPT)
    items.write_text("".join(f"{it['item']}\n" for it in events_of(options, "news", "train")[::10]))

    def run() -> tuple[float, float]:
        with store(options) as events, serving(model, "--events", events) as (address, *_):
            call = ["wrk", "-t1", f"-c{CLIENTS}", f"-d{options.seconds}s", "-s", str(script)]
            call += [f"{address}/events", "--", str(items), str(size)]
            said = subprocess.check_output(call, text=True)
        rate, p99, errors = map(float, said.rpartition("figures")[2].split())
        if errors:
            raise Failed(said)
        return rate * size, p99

    rate, p99 = max(run() for _ in range(options.repeats))
    work = f"Durable events on SQLite, {size} a call from {CLIENTS} clients"
    yield work, f"{rate:,.0f} a second, p99 {p99 / 1e3:.1f} ms", ""


def send_steadily(address: str, events: list[Event], stop: threading.Event) -> float:
    """One event a call, by the clock and not by the answers. Returns how many a second it sent."""
    host, port = address.removeprefix("http://").split(":")
    free = deque(socket.create_connection((host, int(port))) for _ in range(CLIENTS))
    head = "POST /events HTTP/1.1\r\nContent-Length: {}\r\n\r\n"
    bodies = (json.dumps({"events": [{"user": it["user"], "item": it["item"]}]}) for it in events)
    calls = [(head.format(len(body)) + body).encode() for body in bodies]
    start, sent = time.perf_counter(), 0
    while not stop.wait(0.001):
        while sent < (time.perf_counter() - start) * EVENTS_BESIDE and not stop.is_set():
            free.rotate()
            if sent >= CLIENTS and not (answer := free[0].recv(4096)).startswith(b"HTTP/1.1 200"):
                raise Failed(answer.decode())
            free[0].sendall(calls[sent % len(calls)])
            sent += 1
    return sent / (time.perf_counter() - start)


def beside(options: argparse.Namespace) -> Iterator[Line]:
    model, past = model_of(options, "news"), events_of(options, "news", "train")[-30_000:]
    users = options.cache / "live-users.txt"
    users.write_text("".join(f"{user}\n" for user in {event["user"]: 0 for event in past}))
    # A user in a session has a costlier list, so the two show what writes cost, and what sessions do.
    others = [event | {"user": f"n{event['user']}"} for event in past]
    for whose, sent in (("other users", others), ("the same users", past)):
        with (
            store(options) as events,
            serving(model, "--events", events) as (address, *_),
            ThreadPoolExecutor(1) as pool,
        ):
            alone, stop = load(options, address, users, LOAD_CONNECTIONS), threading.Event()
            sending = pool.submit(send_steadily, address, sent, stop)
            try:
                both = load(options, address, users, LOAD_CONNECTIONS)
            finally:
                stop.set()
            work = f"Lists beside {sending.result():,.0f} events a second by {whose}"
        figures = (f"{it.rate:,.0f} a second, p99 {it.p99_us / 1e3:.1f} ms" for it in (both, alone))
        yield (
            work,
            f"{next(figures)}: {both.rate / alone.rate:.2f} of the rate",
            f"none: {next(figures)}",
        )


def restart(options: argparse.Namespace) -> Iterator[Line]:
    model, draw = model_of(options, "news"), random.Random(1)
    items = [event["item"] for event in events_of(options, "news", "train")]
    backlog = [
        {"id": f"e{at}", "user": f"n{draw.randrange(200_000)}", "item": draw.choice(items)}
        for at in range(BACKLOG)
    ]
    with store(options) as events:
        with serving(model, "--events", events) as (address, empty, _):
            Client(address).store(backlog)

        def run() -> tuple[float, int]:
            with serving(model, "--events", events) as (_, seconds, process):
                return seconds, int(subprocess.check_output(["ps", "-o", "rss=", str(process)]))

        seconds, size = min(run() for _ in range(options.repeats))
    work = f"Restart with {BACKLOG:,} events that the model lacks"
    yield work, f"{seconds:.1f} s, {size // 1024} MB", f"none: {empty:.1f} s"


def gain(listed: list[str], item: str) -> float:
    """NDCG where one item is wanted."""
    return 1 / math.log2(listed.index(item) + 2) if item in listed else 0.0


def seen_in(events: list[Event]) -> dict[str, set[str]]:
    seen = defaultdict(set)
    for event in events:
        seen[event["user"]].add(event["item"])
    return seen


def replay(options: argparse.Namespace) -> Iterator[Line]:
    """A list for each read that is new to its user, and then the read."""
    model, seen = model_of(options, "news"), seen_in(events_of(options, "news", "train"))
    gains: list[list[float]] = [[], []]
    with (
        store(options) as events,
        serving(model, "--events", events) as (live, *_),
        serving(model) as (frozen, *_),
    ):
        for event in events_of(options, "news", "test"):
            if event["item"] not in seen[event["user"]]:
                for address, own in zip((live, frozen), gains, strict=True):
                    listed = Client(address).recommend(event["user"], time=event["time"])
                    own.append(gain(listed, event["item"]))
            seen[event["user"]].add(event["item"])
            Client(live).store([event])
    work = f"Replay of news, NDCG@{K} of {len(gains[0]):,} reads"
    yield work, f"{fmean(gains[0]):.3f}", f"without events: {fmean(gains[1]):.3f}"


def against_update(data: str, options: argparse.Namespace) -> Iterator[Line]:
    """The test period in equal parts. Each is foreseen from the same stored events in both ways."""
    model, seen = model_of(options, data), seen_in(events_of(options, data, "train"))
    test, updated = events_of(options, data, "test"), options.cache / "live-updated.prefrank"
    size, users = math.ceil(len(test) / UPDATES), options.cache / "live-users.txt"
    gains: list[list[float]] = [[], []]
    with store(options) as events, serving(model, "--events", events) as (address, *_):
        for first in range(size, len(test), size):
            Client(address).store(test[first - size : first])
            for event in test[first - size : first]:
                seen[event["user"]].add(event["item"])
            wanted = [it for it in test[first : first + size] if it["item"] not in seen[it["user"]]]
            ask = partial(Client(address).recommend, time=test[first - 1]["time"])
            live = {user: ask(user) for user in {it["user"] for it in wanted}}
            users.write_text("".join(f"{user}\n" for user in ["user", *live]))
            prefrank("update", model, events, "-o", updated)
            whole = defaultdict(list)
            asked = "--users", users, "--time", test[first - 1]["time"]
            for row in prefrank("recommend", updated, *asked).rows() if live else ():
                whole[row["user"]].append(row["item"])
            for lists, own in zip((live, whole), gains, strict=True):
                own += [gain(lists[event["user"]], event["item"]) for event in wanted]
    ours, theirs = map(fmean, gains)
    work = f"Live lists on {data}, NDCG@{K} at {UPDATES} moments"
    yield work, f"{ours:.4f}, {ours / theirs - 1:+.1%}", f"after `update`: {theirs:.4f}"


ROWS = {
    "singly": partial(writes, 1),
    "batches": partial(writes, 100),
    "beside": beside,
    "restart": restart,
    "replay": replay,
    "update-news": partial(against_update, "news"),
    "update-retail": partial(against_update, "retail"),
}

if __name__ == "__main__":
    arguments = parser(__doc__, ROWS)
    arguments.add_argument("--seconds", type=int, default=5, help="the length of a run of wrk")
    print_table(("Work", "prefrank", "Beside"), ROWS, arguments.parse_args())
