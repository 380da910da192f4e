"""No option is ignored in silence: it changes the result, is refused, or gets a notice.

The flags are read from the commands' help, so a new one fails here until it has a value to try.
"""

import functools
import random
import re
import shutil
from pathlib import Path

import fronts
import pandas as pd
import pytest

SETTINGS = """
    --effort quick | --validation last | --debias 0.5 | --position-bias none | --seed 7
    --loss warp | --negatives popular | --samples 3 | --factors 5 | --epochs 3
    --learning-rate 0.03 | --reg 0.2 | --reg-user 0.2 | --reg-positive 0.2 | --reg-negative 0.2
    --attributes false | --activity 0.7 | --temperature 0.7 | --positive-in-sum true
    --positive-weight 2 | --correct-draws true | --reg-scores 0.7 | --layers 1 | --decay 0.2
    --dropout 0.6 | --neighbours 2 | --damping 1.5 | --shrink 70 | --confidence 70 | --optimizer sgd
    --resamples 3 | --ranker-reg 100 | --monotone price=down
"""
# A run says how it read the log, so for these a change in what it says counts too.
READING = """
    --user-col other_user | --item-col other_item | --time-col none | --event-col none
    --grade-col amount | --weight-col amount | --session-col other_user | --list-col none
    --position-col none | --propensity-col chance | --grades click=2 | --grade-cols amount=2
    --min-grade 2 | --context other_user | --features amount | --intent party | --session-gap 1d
    --delimiter ; | --no-header | --encoding utf-16le | --time-format excel | --decimal comma
    --sheet other | --quantity-col amount | --event-id-col time | --order-col other_user
    --slot-probability-col chance | --item-columns other_item | --table events | --query select | --since 1d | --until 1d
"""
OTHERS = """
    --settings s.toml | --model cosine | --items other_items.csv | --item-features price
    --user-attributes users.csv | --session u1 | --output out/other.json | --format json
    --by last | --test-share 0.5 | -k 2 | --include-seen | --next | --where place=sea
    --diversity 0.9 | --cap place=1 | --report out/r.html | --show place | --user u2
    --users users.csv | --all | --history h1 | --only some_items | --exclude some_items
    --item h2 | --versus h2 | --remove-users users.csv | --remove-items some_items
    --horizon 10m | --second-stage true | --users-are-items | --only-seen | --time 1700002000
    --together | --no-worse | --boost price>20:1000 | --pin h7:1 | --offset 2 | --list 1-0
    --explore 0.5 | --variant-col other_party | --variant-share 0.01 | --looks 1 | --lift 0.2
"""
# What a flag needs beside it to have anything to change.
BESIDE = {"--decimal": "--propensity-col chance", "--correct-draws": "--negatives popular"}
# They change how long the work takes or where it is done, and have tests of their own.
ELSEWHERE = {"--help", "--threads", "--exact", "--budget", "--host", "--port", "--token-file"}
ELSEWHERE |= {"--checkpoint", "--device", "--events", "--write-token-file", "--retain"}
ELSEWHERE |= {"--max-events", "--variant", "--variant-seed"}
# These only steer the search of `tune`, which gets no time here, since a clock does not repeat.
SEARCH = ["--validation", "--items", "--item-features", "--user-attributes"]

FIT = "log.csv --items items.csv --model mf --validation none --factors 4 --epochs 2"
CALLS = {
    "inspect": "log.csv",
    "split": "log.csv --output out --by random",
    "fit": f"{FIT} --output out/m",
    "tune": f"{FIT.replace('none', 'random')} --output out/s.toml --budget 0",
    "compare": FIT,
    "evaluate": "m log.csv",
    "experiment": "log.csv",
    "rank": "m log.csv",
    "update": "m later.csv --output out/m",
    "recommend": "m --user u1",
    "similar": "m h1",
    "audience": "m h1",
    "explain": "m --user u1 --item h1",
    **dict.fromkeys(["demo", "serve", "index", "export", "completions"]),
}


def values(text):
    return {flag: rest for flag, *rest in map(str.split, re.split(r"[|\n]", text.strip()))}


@pytest.fixture
def desk(cli):
    draw = random.Random(1)
    rows = [
        {
            "user": f"u{user}",
            "item": f"h{item}",
            "list": f"{user}-{page}",
            "position": at,
            "event": draw.choice(["impression", "click", "click", "book"]),
            "time": 1_700_000_000 + 4000 * page + 10 * at + user,
            "party": draw.choice(["solo", "family"]),
            "amount": draw.choice(["0", "1.125", "2"]),
            "chance": draw.choice(["0.250", "1.000"]),
            "variant": "ab"[user % 2],
            "other_party": "ab"[user // 15],
            "other_user": f"u{user // 2}",
            "other_item": f"h{item // 2}",
        }
        for user in range(30)
        for page in range(1 + user % 3)
        for at, item in enumerate(draw.sample(range(user % 2, 40, 2), 4), 1)
    ]
    log = pd.DataFrame(rows)
    log.to_csv("log.csv", index=False)
    log.assign(time=log.time + 10**6, user=log.user.shift(4)).to_csv("later.csv", index=False)
    items = pd.DataFrame({"item": [f"h{n}" for n in range(40)], "price": range(40)})
    items.assign(place=["sea", "sea", "hills", "hills"] * 10).to_csv("items.csv", index=False)
    items.assign(place=["a", "b", "c", "d"] * 10).to_csv("other_items.csv", index=False)
    Path("users.csv").write_text("user,age\nu1,young\nu2,young\nu3,old\nu4,old\n")
    Path("first_users.csv").write_text("user,age\nu1,old\nu2,young\nu3,young\nu4,old\n")
    Path("some_items").write_text("".join(f"h{n}\n" for n in range(20)))
    Path("s.toml").write_text("learning_rate = 0.02")
    Path("out").mkdir()
    cli(
        "fit", *FIT.split(), "--context", "party", "--user-attributes", "first_users.csv", "-o", "m"
    ).rows()
    return cli


def outcome(cli, verb, words):
    """What a call printed, and all that it gave. A model counts by its answers, since its file
    would hold even a setting that did nothing."""
    shutil.rmtree("out")
    Path("out").mkdir()
    printed = cli(verb, *words)
    if verb == "compare":
        printed = printed._replace(
            results=re.sub(r",[\d.]+$", "", printed.results, flags=re.MULTILINE)
        )
    given = [printed.results]
    for path in sorted(filter(Path.is_file, Path("out").rglob("*"))):
        asks = [["recommend", path, "--all", "--show", "place"], ["rank", path, "log.csv"]]
        asks.append(["recommend", path, "--user", "nobody"])
        given += (
            [cli(*ask).results for ask in asks] if path.name == "m" else [path, path.read_bytes()]
        )
    # Times vary, and the settings that a fit ends by printing would echo any flag.
    notices = re.sub(r"in [\d.]+ s|^  .*", "", printed.notices, flags=re.MULTILINE)
    return printed._replace(notices=notices), given


def ignored(cli, verb, call, flags):
    """Those of `flags` that the call takes without any sign of it."""

    @functools.cache
    def without(beside):
        usual, result = outcome(cli, verb, f"{call} {beside}".split())
        assert outcome(cli, verb, f"{call} {beside}".split()) == (usual, result)
        return usual, result

    assert without("")[0].status == 0, without("")
    silent = []
    for flag, value in flags.items():
        usual, result = without(beside := BESIDE.get(flag, ""))
        words = re.sub(rf"{flag} \S+", "", f"{call} {beside}").split()
        printed, given = outcome(cli, verb, [*words, flag, *value])
        if printed.status:
            assert printed.status in (1, 2) and "error: " in printed.notices, printed
        elif given == result and flag not in printed.notices:
            may_say = flag in values(READING) or flag == "--validation"
            silent += [] if may_say and printed.notices != usual.notices else [flag]
    return silent


def test_every_command_is_tried(cli):
    commands = cli("--help").results.split("Commands:")[1].split("\n\n")[0]
    assert set(re.findall(r"^  (\w+)", commands, re.MULTILINE)) == {*CALLS, "help"}


@pytest.mark.parametrize("verb", CALLS)
def test_every_flag_of_a_command_counts(verb, desk):
    listed = re.findall(
        r"^ {2,6}(?:-\w, )?(--?[a-z][\w-]*)", desk(verb, "--help").results, re.MULTILINE
    )
    known = values(SETTINGS) | values(READING) | values(OTHERS)
    if "--user" in listed or verb == "audience":
        known["--context"] = ["party=solo"]
    flags = {flag: known[flag] for flag in listed if flag not in ELSEWHERE}
    assert "--help" in listed
    if flags and CALLS[verb]:
        # To `mf`, a horizon matters only for strangers, and this log's test part has none.
        idle = {"tune": SEARCH, "compare": ["--horizon"]}.get(verb, [])
        assert ignored(desk, verb, CALLS[verb], flags) == idle


@pytest.mark.parametrize("scorer", fronts.SCORERS.split())
def test_every_setting_counts_for_a_scorer(scorer, desk):
    plain = "--list-col none --position-col none --min-grade 1"
    call = f"log.csv --items items.csv {plain} --model {scorer} --validation none --output out/m"
    # Counting draws only from very long histories.
    counts = scorer in ("transitions", "content", "cosine", "rp3beta", "ease", "popularity")
    assert ignored(desk, "fit", call, values(SETTINGS)) == (["--seed"] if counts else [])


def test_a_flag_for_a_missing_input_is_refused(desk):
    for flag in ("--user-col=who", "--no-header"):
        assert desk("update", "m", "--items", "items.csv", flag, "-o", "m").status == 2
    assert desk("recommend", "m", "--users", "users.csv", "--encoding", "latin-1").rows()
