"""Every command and scorer on logs of many shapes, through the command line, Python and HTTP.

The rows `calls` and `batches` need the installed wheel.
"""

import json
import logging
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import pyarrow as pa

import peers
import timed
from harness import (
    THREADS,
    Failed,
    Line,
    Run,
    apart,
    cached,
    median_us,
    parser,
    prefrank,
    print_header,
    print_line,
    serving,
)
from shapes import SAMPLE, SHAPES, SMALL, TENFOLD, USUAL, Shape
from splits import Split

logging.getLogger("prefrank").setLevel("ERROR")

SCORERS = "mf lightgcn recency gru knn als ease cosine rp3beta transitions content popularity"
# implicit's scorers with our defaults' amount of work.
PEERS = {
    "als": (peers.als, {"factors": 64, "iterations": 8}),
    "cosine": (peers.cosine_links, {"K": 200}),
}


def sample(folder: Path, side: str) -> list[str]:
    return (folder / f"{side}.txt").read_text().split()


def fit(folder: Path, model: Path, *flags: object) -> Run:
    return prefrank(
        "fit", folder / "train.csv", "--items", folder / "items.csv", *flags, "-o", model
    )


def default_model(shape: Shape, options: Namespace) -> tuple[Path, Path]:
    folder = shape.folder(options.cache)
    return folder, cached(folder / "model.prefrank", lambda path: fit(folder, path, *shape.flags))


def shown(run: Run, options: Namespace) -> str:
    seconds = run.core_seconds if options.core_seconds else run.seconds
    return f"{seconds:.{2 if seconds < 10 else 0}f}"


def commands_of(shape: Shape, options: Namespace) -> dict[str, str]:
    folder, out = shape.folder(options.cache), options.cache / "wide.csv"
    model, train, later = folder / "model.prefrank", folder / "train.csv", folder / "later.csv"
    users, items = sample(folder, "users"), sample(folder, "items")
    everyone = "recommend", model, "--all", "-o", out
    calls = {
        "`inspect`": ("inspect", train),
        "`split`": ("split", train, "-o", options.cache / "wide-split"),
        "`evaluate`": ("evaluate", model, later),
        "`recommend --user`": ("recommend", model, "--user", users[0]),
        "`recommend --all`": everyone,
        "with `--where`": (*everyone, "--where", "brand=v7"),
        "with `--diversity`, `--cap`": (*everyone, "--diversity", 0.3, "--cap", "brand=2"),
        "`rank`, 2,000 lists": ("rank", model, folder / "pages.csv"),
        f"`similar`, {SAMPLE} items": ("similar", model, *items),
        "`audience`, 10 items": ("audience", model, *items[:10]),
        "`explain`": ("explain", model, "--user", users[0], "--item", items[0]),
        "`update`": ("update", model, later, "-o", options.cache / "wide.prefrank"),
        "`export`": ("export", model, options.cache / "wide-vectors"),
    }
    fitted = fit(folder, model, *shape.flags)
    cells = {"`fit`": shown(fitted, options), "its memory, MB": f"{fitted.peak_bytes / 1e6:.0f}"}
    for name, call in calls.items():
        try:
            cells[name] = shown(min_run(options, *call), options)
        except Failed:
            # A blend of links alone has no vectors to export.
            if name != "`export`":
                raise
            cells[name] = "none"
    return cells


def min_run(options: Namespace, *call: object) -> Run:
    return min((prefrank(*call) for _ in range(options.repeats)), key=lambda run: run.seconds)


def commands(options: Namespace) -> Iterator[Line]:
    shapes = [shape for shape in SHAPES if shape.name in options.shapes]
    yield "Seconds", *(shape.name for shape in shapes)
    columns = [commands_of(shape, options) for shape in shapes]
    yield from ((name, *(column[name] for column in columns)) for name in columns[0])


def requests(folder: Path) -> dict[str, tuple[str, Callable[[int], dict[str, Any]]]]:
    """Each kind of call: its verb, and the body of the nth."""
    users, items = sample(folder, "users"), sample(folder, "items")
    return {
        "A user's top 10": ("recommend", lambda at: {"user": users[at]}),
        "A history of 20": ("recommend", lambda at: {"history": (items * 2)[at : at + 20]}),
        "With `where`": ("recommend", lambda at: {"user": users[at], "where": ["price<=30"]}),
        "With `exclude`": ("recommend", lambda at: {"user": users[at], "exclude": items[:5]}),
        "With `diversity`": ("recommend", lambda at: {"user": users[at], "diversity": 0.3}),
        "`similar`": ("similar", lambda at: {"item": items[at]}),
        "`explain`": ("explain", lambda at: {"user": users[at], "item": items[at]}),
        "`rank`, 25 items": ("rank", lambda at: {"user": users[at], "items": items[:25]}),
    }


def over_http(model: Path, folder: Path, kinds: int | None = None) -> list[float]:
    with serving(model) as (address, *_):
        connection = HTTPConnection(address.removeprefix("http://").rstrip("/"))

        def post(verb: str, body: Callable[[int], object], at: int) -> None:
            connection.request("POST", f"/{verb}", json.dumps(body(at)).encode())
            if (said := (answer := connection.getresponse()).read()) and answer.status != 200:
                raise Failed(said.decode())

        chosen = list(requests(folder).values())[:kinds]
        return [median_us(partial(post, *request), SAMPLE) for request in chosen]


def in_python(path: Path, folder: Path, kinds: int | None = None) -> list[float]:
    import prefrank as package

    model = package.load(path)

    def call(verb: str, body: Callable[[int], dict[str, Any]], at: int) -> object:
        asked = body(at)
        if verb == "rank":
            page = {"user": [asked["user"]] * 25, "item": asked["items"], "list": ["page"] * 25}
            return model.rank(pa.table(page))
        return model.similar(asked["item"]) if verb == "similar" else getattr(model, verb)(**asked)

    chosen = list(requests(folder).values())[:kinds]
    return [median_us(partial(call, *request), SAMPLE) for request in chosen]


def calls(options: Namespace) -> Iterator[Line]:
    shapes = [shape for shape in SHAPES if shape.name in options.shapes]
    yield "Microseconds, Python / HTTP", *(shape.name for shape in shapes)
    columns = []
    for folder, model in (default_model(shape, options) for shape in shapes):
        both = zip(apart(in_python, model, folder), over_http(model, folder), strict=True)
        columns.append([f"{python:,.0f} / {http:,.0f}" for python, http in both])
    yield from zip(requests(folder), *columns, strict=True)


def python_batches(path: Path, folder: Path) -> dict[str, float]:
    import pandas as pd

    import prefrank as package

    model, quiet = package.load(path), {"threads": THREADS, "progress": False}
    train, later, pages = (pd.read_csv(folder / f"{it}.csv") for it in ("train", "later", "pages"))
    work = {
        "`inspect`": partial(package.inspect, train),
        "`fit(effort='quick')`": partial(package.fit, train, effort="quick", **quiet),
        "`evaluate`": partial(model.evaluate, later),
        "`recommend`, everyone": lambda: model.recommend().to_pandas(),
        "`rank`, 2,000 lists": lambda: model.rank(pages).to_pandas(),
        "`audience`, 10 items": partial(model.audience, sample(folder, "items")[:10]),
        "`update`": partial(model.update, later, **quiet),
    }
    return {name: timed.seconds(call) for name, call in work.items()}


def batches(options: Namespace) -> Iterator[Line]:
    shapes = SMALL, USUAL, TENFOLD
    yield "Seconds in Python, on frames", *(shape.name for shape in shapes)
    columns = [apart(python_batches, *default_model(shape, options)[::-1]) for shape in shapes]
    yield from ((name, *(f"{column[name]:.2f}" for column in columns)) for name in columns[0])


def scorers(options: Namespace) -> Iterator[Line]:
    shapes = [shape for shape in SHAPES if shape.name in options.scorer_shapes]
    names = (f"{shape.name}: fit, all lists" for shape in shapes)
    yield "Seconds", *names, "implicit's fit", "One list, µs: Python / HTTP"
    model, out = options.cache / "wide.prefrank", options.cache / "wide.csv"
    for scorer in options.scorers:
        flags = ["--model", scorer, "--validation", "none"]
        flags += ["--attributes", "false"] if scorer in ("mf", "recency", "gru") else []
        cells, peer, lone = [], "", ""
        for shape in shapes:
            folder = shape.folder(options.cache)
            runs = (
                fit(folder, model, *flags),
                min_run(options, "recommend", model, "--all", "-o", out),
            )
            cells.append(", ".join(shown(run, options) for run in runs))
            if shape == USUAL:
                python, http = apart(in_python, model, folder, 1), over_http(model, folder, 1)
                lone = f"{python[0]:.0f} / {http[0]:.0f}"
            if shape == USUAL and scorer in PEERS:
                split = Split(folder / "train.csv", folder / "later.csv")
                peer = f"{apart(peers.fit_seconds, *PEERS[scorer], split):.2f}"
        yield f"`{scorer}`", *cells, peer, lone


TABLES = {"commands": commands, "calls": calls, "batches": batches, "scorers": scorers}

if __name__ == "__main__":
    flags, names = parser(__doc__, TABLES, needs_data=False), [shape.name for shape in SHAPES]
    flags.add_argument("--shapes", nargs="+", choices=names, default=names)
    flags.add_argument("--scorer-shapes", nargs="+", choices=names, default=names[:3])
    flags.add_argument("--scorers", nargs="+", choices=SCORERS.split(), default=SCORERS.split())
    flags.add_argument(
        "--core-seconds", action="store_true", help="count processor time, for a busy machine"
    )
    options = flags.parse_args()
    for table in options.only:
        lines = TABLES[table](options)
        print_header(next(lines))
        for line in lines:
            print_line(line)
        print()
