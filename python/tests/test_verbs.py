"""Each verb gives what its command gives."""

import tomllib

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import prefrank


def assert_same(frame, printed):
    assert len(frame) == len(printed) > 0
    for row, line in zip(frame.rows(), printed, strict=True):
        assert list(row) == list(line)
        for name, cell in row.items():
            if isinstance(cell, float):
                assert name == "seconds" or cell == pytest.approx(float(line[name]), rel=1e-6)
            else:
                assert ("" if cell is None else str(cell)) == line[name]


@pytest.fixture
def files(command, events, hotels, model):
    events.to_csv("log.csv", index=False)
    hotels.to_csv("hotels.csv", index=False)
    model.save("model")


@pytest.mark.parametrize("options", [{}, {"model": "als", "factors": 8, "reg": 0.1, "seed": 3}])
def test_both_front_ends_write_one_file(options, command, files, events, hotels, tmp_path):
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    command(
        "fit", "log.csv", "--items", "hotels.csv", "--grades", "click=1,book=5", *flags, "-o", "a"
    )
    model = prefrank.fit(events, items=hotels, grades={"click": 1, "book": 5}, threads=1, **options)
    model.save("b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert_same(prefrank.load("a").recommend(), command("recommend", "b", "--all"))


def test_asking(command, files, model, tmp_path):
    (tmp_path / "ids").write_text("100\n102\n104\n")
    for frame, call in [
        (model.recommend([1, 2, 999], k=3), "recommend --user 1 --user 2 --user 999 -k 3"),
        (model.recommend(history=[100, 102.0]), "recommend --history 100 --history 102"),
        (model.recommend(user=2, include_seen=True), "recommend --user 2 --include-seen"),
        (model.recommend(1, only={100, 102, 104}), "recommend --user 1 --only ids"),
        (model.recommend(2, exclude=tmp_path / "ids"), "recommend --user 2 --exclude ids"),
        (
            model.recommend(1, where=["price<=120", "city=Rome"], show=["city", "price"]),
            "recommend --user 1 --where price<=120 --where city=Rome --show city,price",
        ),
        (model.similar(pd.Series([100, 101]), show="city"), "similar 100 101 --show city"),
        (
            model.recommend(1, diversity=0.3, cap={"city": 2}, exact=True),
            "recommend --user 1 --diversity 0.3 --cap city=2 --exact",
        ),
        (model.explain(1, 101, versus=100), "explain --user 1 --item 101 --versus 100"),
        (model.explain(item=102, history=[100]), "explain --history 100 --item 102"),
        (model.audience(100, k=5), "audience 100 -k 5"),
        (model.evaluate("log.csv", k=5, include_seen=True), "evaluate log.csv -k 5 --include-seen"),
    ]:
        verb, *rest = call.split()
        assert_same(frame, command(verb, "model", *rest))


@pytest.mark.parametrize("where", ["city=Paris, France", {"city": "Paris, France"}])
def test_a_condition_may_hold_a_comma(where, model):
    assert model.recommend(1, k=4, where=where, show="city")["city"] == ["Paris, France"] * 4


def test_inspect_and_compare(command, files, events, tmp_path):
    assert_same(prefrank.inspect(events, session=1), command("inspect", "log.csv", "--session", 1))
    table = prefrank.compare(
        events, model=["cosine", "popularity"], k=5, by="last", report="r.html"
    )
    flags = "--model", "cosine,popularity", "-k", 5, "--by", "last"
    assert_same(table, command("compare", "log.csv", *flags))
    assert "<svg" in (tmp_path / "r.html").read_text()


def test_rank(command, events, quick):
    shown = events.assign(list=events.user + 1000, position=events.index % 10 + 1)
    shown = shown.assign(event=shown.event.replace("click", "impression"), device="phone")
    shown.to_csv("shown.csv", index=False)
    model = prefrank.fit(shown, context="device", **quick)
    model.save("model")
    ranked = model.rank(shown)
    assert_same(ranked, command("rank", "model", "shown.csv"))
    assert set(ranked["list"]) == set(shown.list)
    page, _, best, *_ = next(iter(ranked.rows())).values()
    why = command("explain", "model", "shown.csv", "--list", page, "--item", best)
    assert_same(model.explain_ranking(shown, page, best), why)
    asked = model.recommend(1, context={"device": "phone"})
    assert_same(asked, command("recommend", "model", "--user", 1, "--context", "device=phone"))


def test_update_gives_a_new_model(command, files, model, tmp_path):
    new = pd.DataFrame({"user": 500, "item": [100, 102], "event": "book", "time": 1_701_000_000})
    new.to_csv("new.csv", index=False)
    (tmp_path / "gone").write_text("1\n")
    command("update", "model", "new.csv", "--remove-users", "gone", "-o", "a")
    model.update(new, remove_users=1).save("b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert 1 in model.users and 500 not in model.users


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, pa.table])
def test_split_returns_the_kind_that_went_in(form, command, events):
    events.loc[[3, 700], "item"] = None
    events.to_csv("log.csv", index=False)
    command("split", "log.csv", "--by", "random", "-o", "parts")
    log = form(events)
    for part, name in zip(prefrank.split(log, by="random"), ("train", "test"), strict=True):
        assert type(part) is type(log)
        assert pa.table(part)["time"].to_pylist() == list(pd.read_csv(f"parts/{name}.csv").time)


def test_split_of_files_and_of_a_matrix(files):
    paths = prefrank.split("log.csv", "parts", by="last")
    assert [len(pd.read_csv(path)) for path in paths] == [1080, 120]
    matrix = sparse.random(50, 40, 0.3, "csr", random_state=1)
    train, test = prefrank.split(matrix)
    assert type(train) is type(matrix) and 0 < test.nnz < train.nnz
    assert (train + test != matrix).nnz == 0


def test_settings_fit_the_same_model_again(files, events, tmp_path):
    best = prefrank.tune(events, budget=0.2, model="rp3beta", output="best.toml")
    assert best == tomllib.loads((tmp_path / "best.toml").read_text())
    model = prefrank.fit(events, **best)
    assert prefrank.fit(events, settings="best.toml").recommend() == model.recommend()
    assert prefrank.fit(events, **model.settings).recommend() == model.recommend()
    assert prefrank.fit(events, settings=best, neighbours=3).settings["neighbours"] == 3


def test_vectors_give_the_scores(events, quick, tmp_path):
    model = prefrank.fit(events, **quick)
    users, items, bias = model.vectors()
    for row in model.recommend(7, k=3).rows():
        user, item = model.users.index(7), model.items.index(row["item"])
        assert users[user] @ items[item] + bias[item] == pytest.approx(row["score"], abs=1e-4)
    assert [path.exists() for path in model.export(tmp_path)] == [True] * 5


def test_time_and_repeats(files, command, events):
    model = prefrank.fit(events.assign(session=events.user), model="repeats", horizon="1d")
    model.save("own")
    assert_same(prefrank.inspect("own"), command("inspect", "own"))
    assert prefrank.inspect(model) == model.inspect()
    item, time = events.item.mode()[0], events.time.sort_values().iloc[len(events) // 2]
    assert_same(model.similar(item, together=True), command("similar", "own", item, "--together"))
    own = command("recommend", "own", "--user", 7, "--only-seen", "--time", str(time))
    assert_same(model.recommend(7, only_seen=True, time=time), own)
    figures = model.evaluate(events, versus="model")
    assert_same(figures, command("evaluate", "own", "log.csv", "--versus", "model"))


def test_a_history_keeps_repeats_and_takes_events(events):
    model = prefrank.fit(events, model="repeats")
    a, b = events.item.unique()[:2]
    assert model.recommend(history=[a, a, b], only_seen=True)["item"] == [a, b]
    history = [a, a, b, {"item": a, "grade": -1}]
    assert model.recommend(history=history, only_seen=True)["item"] == [b]
