"""Speed and memory beside implicit, cornac and pandas. Our times are those of a whole process."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from scipy.sparse import load_npz

import timed
from harness import THREADS, Line, Row, Run, apart, cached, fastest, parser, prefrank, print_table
from splits import Split
from synthetic import Synthetic

BPR = ("--model", "mf", "--loss", "bpr", "--negatives", "uniform", "--validation", "none")
FACTORS = 64
LARGE = Synthetic(8_000_000, users=200_000, items=50_000)
HUGE = Synthetic(20_000_000, users=1_000_000, items=200_000)
REAL = "gowalla", "tafeng", "retail"
MADE = {
    "5k": Synthetic(5_000, users=400, items=300),
    "42k": Synthetic(42_000, users=3_000, items=2_000),
    "4M": Synthetic(4_000_000, users=200_000, items=100_000),
}


def fit(log: Path, model: Path, epochs: int, factors: int = FACTORS, threads: int = THREADS) -> Run:
    sizes = "--factors", factors, "--epochs", epochs
    return prefrank("fit", log, *BPR, *sizes, "-o", model, threads=threads)


def timing(*arguments: object) -> Callable[[], float]:
    return lambda: prefrank(*arguments).seconds


def shortened(epochs: int, options: Namespace) -> int:
    return max(round(epochs * options.scale), 1)


def against(work: str, ours: float, peer: str, theirs: float) -> Line:
    return work, f"{ours:.2f} s", peer, f"{theirs:.2f} s", f"{theirs / ours:.1f}×"


def training(
    name: str, log: Path, factors: int, threads: int, epochs: dict[str, int], options: Namespace
) -> Iterator[Line]:
    """Triples a second. `epochs` is ours and each peer's; for all, an epoch is a triple a pair."""
    stem = f"{log.parent.name}-{log.name}"
    matrix = cached(options.cache / f"{stem}.npz", partial(apart, timed.save_matrix, log))
    ours, model = epochs.pop("ours"), options.cache / "speed.prefrank"
    contenders = {"ours": lambda: fit(log, model, ours, factors, threads).seconds / ours}
    for peer, fewer in epochs.items():
        count = ours if options.equal_epochs else fewer
        contenders[peer] = partial(apart, timed.epoch, peer, matrix, factors, threads, count)
    seconds, millions = fastest(options.repeats, contenders), load_npz(matrix).nnz / 1e6
    rate = {who: f"{millions / epoch:.1f} M triples/s" for who, epoch in seconds.items()}
    work = (
        f"BPR-MF, {name}, {factors} factors, {ours} epochs, {threads} thread{'s' * (threads > 1)}"
    )
    for peer in epochs:
        yield work, rate["ours"], peer, rate[peer], f"{seconds[peer] / seconds['ours']:.1f}×"


def gowalla(options: Namespace) -> Iterator[Line]:
    split = Split.given(options.data / "gowalla")
    ours, theirs = shortened(300, options), shortened(20, options)
    epochs = {"ours": ours} | dict.fromkeys(timed.TRAINERS, theirs)
    yield from training("Gowalla", split.train, FACTORS, THREADS, epochs, options)
    figures = prefrank("evaluate", options.cache / "speed.prefrank", split.test).figures()
    line = f"Recall@20 after those {ours} epochs", f"{figures['recall@20']['value']:.4f}"
    if not options.equal_epochs:
        yield *line, "", "", ""
        return
    for peer in timed.TRAINERS:
        yield *line, peer, f"{apart(timed.learnt, peer, split, FACTORS, ours)[1]:.4f}", ""


def large(threads: int, options: Namespace) -> Iterator[Line]:
    log = LARGE.times(options.scale)
    epochs = {"ours": 20 * threads, "implicit": threads}
    name = f"{log.rows / 1e6:g} M rows"
    return training(name, log.file(options.cache), 100, threads, epochs, options)


def default_fit(name: str, made: Synthetic | None, options: Namespace) -> Iterator[Line]:
    """implicit's default BPR is 100 epochs of 100 factors; a fifth of them are timed."""
    log = made.file(options.cache) if made else options.data / name / "train.csv.gz"
    stem, model = f"{log.parent.name}-{log.name}", options.cache / f"default-{name}.prefrank"
    matrix = cached(options.cache / f"{stem}.npz", partial(apart, timed.save_matrix, log))
    contenders = {
        "ours": timing("fit", log, "-o", model),
        "theirs": lambda: 100 * apart(timed.epoch, "implicit", matrix, 100, THREADS, 20),
    }
    seconds = fastest(options.repeats, contenders)
    yield against(f"A default fit, {name}", seconds["ours"], "implicit's BPR", seconds["theirs"])
    ours = timing("recommend", model, "--all", "-k", 20, "-o", options.cache / "lists.csv")
    contenders = {"ours": ours}
    if not made:
        split = Split.given(options.data / name)
        contenders["theirs"] = partial(apart, timed.answer, "recommend", split, FACTORS)
    seconds, work = fastest(options.repeats, contenders), "Its top 20 for every user"
    if made:
        yield work, f"{seconds['ours']:.2f} s", "", "", ""
    else:
        yield against(work, seconds["ours"], f"implicit, {FACTORS} factors", seconds["theirs"])


def top(options: Namespace) -> Iterator[Line]:
    split = Split.given(options.data / "gowalla")
    plain = options.cache / "plain.prefrank"
    fit(split.train, plain, shortened(100, options))
    ours = timing("recommend", plain, "--all", "-k", 20, "-o", options.cache / "lists.csv")
    theirs = partial(apart, timed.answer, "recommend", split, FACTORS)
    seconds = fastest(options.repeats, {"ours": ours, "theirs": theirs})
    work, peer = f"Top 20 for every Gowalla user, {FACTORS} factors", "implicit"
    yield against(work, seconds["ours"], peer, seconds["theirs"])


def evaluate(options: Namespace) -> Iterator[Line]:
    split, model = Split.given(options.data / "gowalla"), options.cache / "plain.prefrank"
    fit(split.train, model, shortened(100, options))
    theirs = partial(apart, timed.answer, "evaluate", split, FACTORS)
    ours = timing("evaluate", model, split.test)
    seconds = fastest(options.repeats, {"ours": ours, "theirs": theirs})
    yield against("`evaluate` on Gowalla", seconds["ours"], "implicit", seconds["theirs"])


def read(text_ids: bool, options: Namespace) -> Iterator[Line]:
    log = replace(HUGE.times(options.scale), text_ids=text_ids)
    file, engines = log.file(options.cache), ("c", "pyarrow")
    contenders = {"ours": timing("inspect", file)}
    contenders |= {engine: partial(apart, timed.pandas_read, file, engine) for engine in engines}
    seconds = fastest(options.repeats, contenders)
    work = (
        f"Reading and indexing {log.rows / 1e6:g} M rows, {'text' if text_ids else 'integer'} ids"
    )
    for engine in engines:
        yield against(work, seconds["ours"], f"pandas, `{engine}` engine", seconds[engine])


def growth(options: Namespace) -> Iterator[Line]:
    """Ten times the rows, users and items."""
    big, epochs = HUGE.times(options.scale), 20
    files = [log.file(options.cache) for log in (big.times(0.1), big)]
    model = options.cache / "speed.prefrank"
    rounds = [[fit(file, model, epochs) for file in files] for _ in range(options.repeats)]
    small, whole = (min(run.seconds for run in runs) for runs in zip(*rounds, strict=True))
    work = f"BPR-MF, {big.rows / 1e6:g} M rows, {FACTORS} factors, {epochs} epochs"
    tenth = "prefrank on a tenth of the rows, users and items"
    yield work, f"{whole:.2f} s", tenth, f"{small:.2f} s", f"{whole / small:.1f}× the time"
    facts = {fact["name"]: fact["value"] for fact in prefrank("inspect", files[1]).rows()}
    tables = 4 * FACTORS * (int(facts["users"]) + int(facts["items"]))
    peak = max(runs[1].peak_bytes for runs in rounds)
    beyond = f"{(peak - tables) / big.rows:.1f} bytes a row beyond them"
    yield (
        "Its peak memory",
        f"{peak / 1e6:.0f} MB",
        "the factor tables",
        f"{tables / 1e6:.0f} MB",
        beyond,
    )


ROWS: dict[str, Row] = {
    **{f"default-{name}": partial(default_fit, name, None) for name in REAL},
    **{f"default-{name}": partial(default_fit, name, log) for name, log in MADE.items()},
    "gowalla": gowalla,
    "large": partial(large, THREADS),
    "large-one-thread": partial(large, 1),
    "top": top,
    "evaluate": evaluate,
    "read-integers": partial(read, False),
    "read-text": partial(read, True),
    "growth": growth,
}

if __name__ == "__main__":
    flags = parser(__doc__, ROWS)
    flags.add_argument(
        "--equal-epochs", action="store_true", help="peers train as long as we do, and show recall"
    )
    flags.add_argument(
        "--scale", type=float, default=1, help="shrinks made logs and Gowalla's epochs, for a trial"
    )
    print_table(("Work", "prefrank", "Beside", "Its figure", "Ratio"), ROWS, flags.parse_args())
