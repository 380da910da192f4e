"""Draws accuracy against fitting time on Gowalla, for prefrank and its peers."""

import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plot
from matplotlib.ticker import ScalarFormatter

import peers
import speed
import timed
from harness import THREADS, apart, parser, prefrank, print_header, print_line
from splits import Split, score

# A series, a label, seconds and Recall@20.
Point = tuple[str, str, float, float]
EPOCHS = 30, 100, 300
# The best of accuracy.py's grid on the test split.
ALS = {"factors": 64, "regularization": 100, "alpha": 100}
COLOURS = {
    "prefrank": "#0b5cad",
    "prefrank, plain BPR": "#5aa2e0",
    "implicit ALS": "#c2570c",
    "implicit BPR": "#e0a458",
    "cornac BPR": "#6b7280",
}


def ours(split: Split, model: Path, *flags: object) -> tuple[float, float]:
    seconds = prefrank("fit", split.train, *flags, "-o", model).seconds
    return seconds, prefrank("evaluate", model, split.test).figures()["recall@20"]["value"]


def als(split: Split, epochs: int) -> tuple[float, float]:
    (train, test), start = split.matrices(), time.perf_counter()
    ask = peers.als(train, iterations=epochs, **ALS)
    return time.perf_counter() - start, score(ask(20), test)["recall"]


def points(options: Namespace) -> Iterator[Point]:
    split, model = Split.given(options.data / "gowalla"), options.cache / "picture.prefrank"
    yield "prefrank", "--effort quick", *ours(split, model, "--effort", "quick")
    yield "prefrank", "defaults", *ours(split, model)
    for epochs in (3, 15, 50):
        yield "implicit ALS", f"{epochs} epochs", *apart(als, split, epochs)
    for epochs in EPOCHS:
        label = f"{epochs} epochs"
        yield "prefrank, plain BPR", label, *ours(split, model, *speed.BPR, "--epochs", epochs)
        for peer in timed.TRAINERS:
            yield f"{peer} BPR", label, *apart(timed.learnt, peer, split, speed.FACTORS, epochs)


def draw(measured: list[Point], path: Path) -> None:
    plot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 10}
    figure, axes = plot.subplots(figsize=(7, 3.8), layout="constrained")
    for series, colour in COLOURS.items():
        own = [point[1:] for point in measured if point[0] == series]
        _, seconds, recalls = zip(*own, strict=True)
        axes.plot(seconds, recalls, "o-", color=colour, label=series)
        for label, *place in own if series == "prefrank" else ():
            offset = {"xytext": (0, 7), "textcoords": "offset points"}
            axes.annotate(label, place, color=colour, ha="center", **offset)
    axes.set(xscale="log", xlabel=f"Seconds to fit Gowalla on {THREADS} cores", ylabel="Recall@20")
    axes.set_ylim(top=1.1 * max(point[3] for point in measured))
    axes.set_xticks([0.5, 1, 2, 5, 10, 20, 50], minor=False)
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else {})


if __name__ == "__main__":
    flags = parser(__doc__)
    flags.add_argument("-o", type=Path, nargs="+", required=True, help="SVG or PNG files to write")
    options = flags.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    print_header(("Model", "Run", "Fit", "Recall@20"))
    measured = list(points(options))
    for series, label, seconds, recall in measured:
        print_line((series, label, f"{seconds:.1f} s", f"{recall:.3f}"))
    for path in options.o:
        draw(measured, path)
