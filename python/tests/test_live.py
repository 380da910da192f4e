"""Databases as logs, and rules, in Python and against the other front ends."""

import contextlib
import sqlite3
from datetime import UTC, datetime

import fronts
import pandas as pd
import pytest

import prefrank

QUICK = {"model": "mf", "validation": "none", "factors": 4, "epochs": 5}
LOG = pd.DataFrame(
    {"user": f"u{user}", "item": f"h{(user + 2 * step) % 20}", "time": 1_700_000_000 + 60 * step}
    for user in range(30)
    for step in range(5)
)
ITEMS = pd.DataFrame({"item": [f"h{n}" for n in range(20)], "city": ["Paris, FR", "Rome"] * 10})


def test_a_table_or_query_gives_the_model_of_its_rows(cli):
    with contextlib.closing(sqlite3.connect("shop.db")) as database:
        LOG.to_sql("order lines", database, index=False)
    prefrank.fit(LOG, **QUICK).save("m")
    for rows in ({"table": "order lines"}, {"query": 'SELECT * FROM "order lines" ORDER BY item'}):
        prefrank.fit("sqlite:shop.db", **rows, **QUICK).save("other")
        assert cli("inspect", "other").rows() == cli("inspect", "m").rows()
    with pytest.raises(prefrank.InputError, match=r"no event store.*`table`"):
        prefrank.inspect("sqlite:shop.db")


def test_the_store_is_a_log_with_its_items_and_erasures(cli):
    old = prefrank.fit(LOG, items=ITEMS, **QUICK)
    old.save("m")
    with fronts.served("m", "--events", "sqlite:events.db") as post:
        events = LOG.assign(user=LOG.user.str.upper(), event="clickout", grade=2).to_dict("records")
        assert post("/events", {"events": events}) == (200, {"accepted": 150})
        assert post("/items", {"items": [{"item": "h1", "city": "Oslo"}]}, "PUT")[0] == 200
        for user in ("u1", "U1"):
            assert post(f"/users/{user}", {}, "DELETE")[0] == 200
    fitted = prefrank.fit("sqlite:events.db", **QUICK)
    for model, users in ((fitted, 29), (old.update("sqlite:events.db"), 58)):
        assert len(model.users) == users and not {"u1", "U1"} & set(model.users)
        assert list(model.recommend("nobody", where={"city": "Oslo"})["item"]) == ["h1"]
    for since in ("2023-11-14 22:15", 1_700_000_100, datetime(2023, 11, 14, 22, 15, tzinfo=UTC)):
        facts = prefrank.inspect("sqlite:events.db", since=since)
        assert dict(zip(facts["name"], facts["value"], strict=True))["rows"] == "87"
    assert len(old.evaluate("sqlite:events.db"))
    # A model of the store grades the shop's own events as they were graded.
    fitted.save("m")
    with fronts.served("m", "--events", "sqlite:events.db") as post:
        event = {"user": "U2", "item": "h1", "event": "clickout"}
        assert post("/events", {"events": [event]})[0] == 200


def test_rules_are_the_same_in_every_front_end(cli):
    model = prefrank.fit(LOG, items=ITEMS, **QUICK)
    model.save("m")
    rules = {"boost": ["city=Paris, FR:50"], "pin": ["h7:4"], "offset": 2}
    flags = ["--boost", *rules["boost"], "--pin", "h7:4", "--offset", 2]
    mappings = {"boost": {"city=Paris, FR": 50}, "pin": {"h7": 4}, "offset": 2}
    page = ITEMS.assign(user="u1", list="l")[["user", "list", "item"]]
    page.to_csv("page.csv", index=False)
    with fronts.served("m") as post:
        for verb, argument, words, body in (
            ("recommend", "u1", ["--user", "u1"], {"user": "u1"}),
            ("similar", "h1", ["h1"], {"item": "h1"}),
            ("rank", page, ["page.csv"], {"user": "u1", "items": list(ITEMS.item)}),
        ):
            rows = cli(verb, "m", *words, *flags).rows()
            items = [row["item"] for row in rows]
            assert (rows[0]["rank"], items[1]) == ("3", "h7")
            assert [place["item"] for place in post(f"/{verb}", body | rules)[1]["items"]] == items
            for options in (rules, mappings, rules | {"boost": rules["boost"][0]}):
                assert list(getattr(model, verb)(argument, **options)["item"]) == items
