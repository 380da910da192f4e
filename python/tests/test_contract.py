"""Every scorer, through every verb and every front end. They agree, and avoid the usual traps."""

import random
from pathlib import Path

import fronts
import numpy as np
import pandas as pd
import pytest

import prefrank

# Ids that other tools merge, drop or round.
SEA = ["007", "7", "NA", "12345678901234567890", "12345678901234567891", "-1", "=1+1", "a, b"]
HILLS = [f"hill-{n}" for n in range(8)]
GUESTS = [f"g{n}" for n in range(40)]
ID_FILES = ("only", "exclude")
REFUSED = "refused"


def stays():
    """Even guests have stayed at five of the sea's hotels, and odd ones at five of the hills'."""
    draw = random.Random(1)
    rows = [
        (guest, hotel, 1_700_000_000 + 1000 * step + n)
        for n, guest in enumerate(GUESTS)
        for step, hotel in enumerate(draw.sample([SEA, HILLS][n % 2], 5))
    ]
    return pd.DataFrame(rows, columns=["user", "item", "time"])


LOG = stays()
HOTELS = pd.DataFrame({"item": SEA + HILLS, "place": ["sea"] * 8 + ["hills"] * 8})
SEEN = list(LOG.item[LOG.user == "g0"])
UNSEEN = [hotel for hotel in SEA if hotel not in SEEN]


def plain(rows, *columns):
    """Cells as every front end can give them: single-precision numbers, and text."""

    def cell(name, value):
        if name in ("score", "value", "probability"):
            return np.float32(value)
        return "=1+1" if value == "'=1+1" else value or ""

    return [tuple(cell(name, row[name]) for name in columns) for row in rows]


class Fronts:
    """Asks each front end, and returns the one answer that all must give."""

    def __init__(self, cli, post):
        self.cli, self.post, self.model = cli, post, prefrank.load("m")

    def ask(self, verb, columns, subject=None, **options):
        answers = [self._command(verb, subject, options), self._python(verb, subject, options)]
        if verb != "audience":
            answers.append(self._http(verb, subject, options))
        first, *rest = (it if it is REFUSED else plain(it, *columns.split()) for it in answers)
        assert all(other == first for other in rest), (verb, options, first, rest)
        return first

    def items(self, **options):
        return [item for item, _, _ in self.ask("recommend", "item score source", **options)]

    def _command(self, verb, subject, options):
        flags = []
        for name, value in options.items():
            if name in ID_FILES:
                Path(name).write_text("".join(f"{id}\n" for id in value))
            values = [name] if name in ID_FILES else value if isinstance(value, list) else [value]
            flag = "-k" if name == "k" else f"--{name.replace('_', '-')}"
            flags += [flag if one is True else f"{flag}={one}" for one in values]
        printed = self.cli(verb, "m", *flags, *(["--", subject] if subject else []))
        return REFUSED if printed.status else _reasons(printed.rows())

    def _python(self, verb, subject, options):
        try:
            frame = getattr(self.model, verb)(*([subject] if subject else []), **options)
        except (prefrank.UsageError, prefrank.InputError):
            return REFUSED
        return _reasons(frame.rows())

    def _http(self, verb, subject, options):
        status, answer = self.post(f"/{verb}", options | ({"item": subject} if subject else {}))
        return REFUSED if status == 400 else answer.get("items", answer.get("reasons"))


def _reasons(rows):
    """The server gives an explanation's totals apart."""
    return [row for row in rows if row.get("kind") not in ("score", "margin", "probability")]


@pytest.mark.parametrize("scorer", fronts.SCORERS.split())
def test_the_contract_holds(scorer, cli):
    LOG.to_csv("log.csv", index=False)
    HOTELS.to_csv("hotels.csv", index=False)
    cli("fit", "log.csv", "--items", "hotels.csv", "--model", scorer, "-o", "m").rows()
    prefrank.fit(LOG[::-1], items=HOTELS, model=scorer, threads=1).save("twin")
    assert Path("m").read_bytes() == Path("twin").read_bytes()
    with fronts.served("m") as post:
        each = Fronts(cli, post)
        recommends(each, scorer)
        relates_items(each, scorer)
        explains(each)
        ranks(each)
        evaluates(each)
    updates(each)
    exports(each, scorer)


def recommends(each, scorer):
    everything = each.items(user="g0", k=1000)
    assert sorted(everything) == sorted(UNSEEN + HILLS)
    assert sorted(each.items(user="g0", k=1000, include_seen=True)) == sorted(SEA + HILLS)
    batch = each.model.recommend(k=1000).rows()
    assert [row["item"] for row in batch if row["user"] == "g0"] == everything
    if scorer != "popularity":
        assert sorted(everything[:3]) == sorted(UNSEEN)
        assert each.items(user="g0", k=3, diversity=0.9) != everything[:3]
        session = each.ask("recommend", "item source", history=HILLS[:3] + ["nothing"], k=3)
        assert all(item in HILLS[3:] and source == "history" for item, source in session)

    hills = [item for item in everything if item in HILLS]
    assert each.items(user="g0", k=4, where=["place=hills"]) == hills[:4]
    assert each.items(user="g0", where=["place=moon"]) == []
    assert each.ask("recommend", "item", user="g0", where=["cost<3"]) is REFUSED
    assert each.items(user="g0", only=[]) == []
    assert each.items(user="g0", only=[hills[1], "nothing", hills[0], hills[1]]) == hills[:2]
    assert each.items(user="g0", k=2, exclude=everything[:2]) == everything[2:4]
    assert len(each.items(user="g0", cap=["place=2"])) == 4
    assert each.ask("recommend", "source", user="-1", k=2) == [("popular",)] * 2


def relates_items(each, scorer):
    alike = each.ask("similar", "item score", "007", k=3)
    audience = each.ask("audience", "user score", "007", k=3)
    if scorer == "popularity":
        assert alike is audience is REFUSED
        return
    assert len(alike) == len(audience) == 3
    assert all(item in SEA[1:] for item, _ in alike)
    for user, score in audience:
        assert each.ask("recommend", "score", user=user, only=["007"]) == [(score,)]
    assert each.ask("similar", "item", "nothing") == each.ask("audience", "user", "nothing") == []


def explains(each):
    (best, score), (next_best, less) = each.ask("recommend", "item score", user="g0", k=2)
    for options, total in [({}, score), ({"versus": next_best}, score - less)]:
        parts = each.ask("explain", "kind name value", user="g0", item=best, **options)
        assert sum(part[2] for part in parts) == pytest.approx(total, abs=1e-3)
    assert each.ask("explain", "kind", user="g0", item="nothing") is REFUSED


def ranks(each):
    shown = ["nothing", HILLS[0], UNSEEN[0], HILLS[1]]
    page = pd.DataFrame({"user": "g0", "list": "p", "item": shown, "time": 1_701_000_000})
    page.to_csv("page.csv", index=False)
    served = each.post("/rank", {"user": "g0", "items": shown, "time": 1_701_000_000})[1]["items"]
    order = plain(served, "item", "score")
    assert plain(each.cli("rank", "m", "page.csv").rows(), "item", "score") == order
    assert plain(each.model.rank(page).rows(), "item", "score") == order
    assert [item for item, _ in order] == [*each.items(user="g0", only=shown), "nothing"]


def evaluates(each):
    """One hit, one repeat of training, one unknown item, and a stranger with another."""
    hit = each.items(user="g0", k=1)[0]
    test = pd.DataFrame({"user": ["g0"] * 3 + ["who"], "item": [hit, SEEN[0], "new", "newer"]})
    test.to_csv("test.csv", index=False)
    rows = each.cli("evaluate", "m", "test.csv", "-k", 5).rows()
    figures = plain(rows, "model", "metric", "value")
    assert plain(each.model.evaluate(test, k=5).rows(), "model", "metric", "value") == figures
    own = {metric: value for _, metric, value in reversed(figures)}
    expected = {"recall@5": 1 / 6, "precision@5": 1 / 10, "repeat_share": 1 / 4}
    assert {metric: own[metric] for metric in expected} == pytest.approx(expected)


def updates(each):
    today = pd.DataFrame({"user": "newcomer", "item": HILLS[:4], "time": 1_701_000_000})
    today.to_csv("today.csv", index=False)
    pd.DataFrame({"reason": ["asked to"], "user_id": ["g1"]}).to_csv("gone.csv", index=False)
    each.cli("update", "m", "today.csv", "--remove-users", "gone.csv", "-o", "next").rows()
    new = each.model.update(today, remove_users=Path("gone.csv"))
    new.save("twin")
    assert Path("next").read_bytes() == Path("twin").read_bytes()
    assert new.users == [*(user for user in each.model.users if user != "g1"), "newcomer"]
    assert sorted(new.recommend("g0", k=1000)["item"]) == sorted(UNSEEN + HILLS)
    assert sorted(new.recommend("newcomer", k=1000)["item"]) == sorted(SEA + HILLS[4:])


def exports(each, scorer):
    if each.cli("export", "m", "out").status:
        assert scorer not in ("mf", "lightgcn", "recency", "gru", "als")
        pytest.raises(prefrank.UsageError, each.model.vectors)
        return
    names = ["user_vectors", "item_vectors", "item_bias"]
    for name, array in zip(names, each.model.vectors(), strict=True):
        assert np.array_equal(np.load(f"out/{name}.npy"), array)
    assert list(pd.read_parquet("out/items.parquet").item) == each.model.items
