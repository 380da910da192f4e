import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import prefrank


def timed(frame, zone=None):
    times = pd.to_datetime(frame.time, unit="s", utc=True).dt.tz_convert(zone)
    return frame.assign(time=times)


def in_chunks(frame):
    """Arrow-backed columns whose seams lie at different rows."""
    parts = {
        name: pa.chunked_array([cells[:at], cells[at:at], cells[at:]])
        for at, (name, cells) in enumerate(frame.to_dict("list").items(), 7)
    }
    return pa.table(parts).to_pandas(types_mapper=pd.ArrowDtype)


FORMS = {
    "polars": pl.from_pandas,
    "arrow": pa.table,
    "arrow slices": lambda f: pa.Table.from_batches(pa.table(f).to_batches(max_chunksize=77)),
    "arrow stream": lambda f: pa.table(f).to_reader(),
    "text": lambda f: f.astype(str),
    "objects": lambda f: f.astype(object),
    "mixed objects": lambda f: f.assign(item=[i if i % 3 else str(i) for i in f.item]),
    "floats": lambda f: f.astype({"user": float, "item": np.float32}),
    "categories": lambda f: f.astype("category"),
    "polars categories": lambda f: pl.from_pandas(f.astype(str)).cast({"item": pl.Categorical}),
    "nullable": lambda f: f.convert_dtypes(),
    "big-endian": lambda f: f.astype({"user": ">i4"}),
    "chunks": in_chunks,
    "shuffled": lambda f: f.sample(frac=1, random_state=1),
    "indexed": lambda f: f.set_index(["user", "item"]),
    "naive times": timed,
    "zoned times": lambda f: timed(f, "Asia/Tokyo"),
    "nanoseconds": lambda f: timed(f).astype({"time": "datetime64[ns]"}),
    "time objects": lambda f: timed(f, "Asia/Tokyo").astype({"time": object}),
    "polars zones": lambda f: pl.from_pandas(timed(f, "Asia/Tokyo")),
    "odd other columns": lambda f: f.assign(
        note=[{"a": 1}] * len(f), wait=pd.Timedelta(1), ok=True
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_log_gives_the_model_of_its_file(form, events, quick, tmp_path):
    events.to_csv(tmp_path / "log.csv", index=False)
    for name, log in (("file", tmp_path / "log.csv"), ("memory", FORMS[form](events))):
        prefrank.fit(log, **quick).save(tmp_path / name)
    assert (tmp_path / "file").read_bytes() == (tmp_path / "memory").read_bytes()


@pytest.mark.parametrize(
    "kind", [pa.int16(), pa.uint64(), pa.float64(), pa.string(), pa.large_string()], ids=str
)
def test_ids_come_back_in_their_type(kind, events, quick):
    log = pa.table(events[["user", "item"]]).cast(pa.schema({"user": kind, "item": kind}))
    model = pickle.loads(pickle.dumps(prefrank.fit(log, **quick)))
    user, item = log["user"][:1], log["item"][:1]
    for result in (model.recommend(user), model.audience(item), model.similar(item)):
        types = pa.table(result).schema.types
        assert len(result) == 10 and (types[0], types[2]) == (kind, kind)
    assert set(model.items) == set(log["item"].to_pylist())


def test_ids_stay_distinct_and_exact():
    users = ["007", "7", "NA", "12345678901234567890123"]
    log = pd.DataFrame({"user": users, "item": np.array([2**64 - 1, 1, 2, 3], np.uint64)})
    model = prefrank.fit(log, model="popularity")
    assert sorted(model.users) == sorted(users) and max(model.items) == 2**64 - 1


def test_an_unknown_user_need_not_fit_the_type(events, quick):
    model = prefrank.fit(events.astype({"user": np.int8}), **quick)
    assert model.recommend([1, 1000], k=1)["user"] == [1, 1000]
    assert model.recommend([1, "x"], k=1)["source"] == ["personal", "popular"]


def test_a_loaded_model_answers_in_integers_unless_told(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, text = prefrank.load(tmp_path / "model"), prefrank.load(tmp_path / "model", id_type=str)
    assert loaded.recommend(1) == model.recommend(1)
    assert loaded.recommend("1") == text.recommend(1)
    assert text.recommend(1)["item"] == list(map(str, model.recommend(1)["item"]))


@pytest.mark.parametrize("dtype", ["Int64", "float64", "object", "category", "str"])
def test_rows_without_an_id_are_skipped_aloud(dtype, events, quick, caplog):
    events["user"] = events.user.astype("Int64").mask(events.user == 5).astype(dtype)
    before = events.copy()
    assert len(prefrank.fit(events, **quick).users) == 119
    assert "skipped 10 rows with no user" in caplog.text
    pd.testing.assert_frame_equal(events, before)


def test_flag_columns_and_tags(events, quick):
    flags = events.assign(clicked=True, booked=(events.event == "book").astype("boolean"))
    tags = pd.DataFrame(
        {"tags": [["sea", "spa"], ["spa"], None]}, pd.Index([100, 101, 102], name="id")
    )
    model = prefrank.fit(
        flags.drop(columns="event"), grade_cols={"clicked": 1, "booked": 3}, items=tags, **quick
    )
    assert model.recommend(1, where="tags=sea", show="tags")["tags"] == ["sea|spa"]


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array, sparse.lil_matrix])
def test_a_matrix_is_a_log_of_its_rows_and_columns(kind, events, quick):
    matrix = kind(sparse.coo_array((np.ones(len(events)), (events.user, events.item))))
    expected = prefrank.fit(events[["user", "item"]], **quick).recommend()
    assert prefrank.fit(matrix, **quick).recommend() == expected


def test_a_stored_zero_is_no_event_and_a_negative_entry_no_liking():
    matrix = sparse.csr_array(([1.0, 0.0, -2.0, 1.0, 1.0], [0, 1, 2, 1, 2], [0, 3, 5]))
    model = prefrank.fit(matrix, model="popularity")
    assert model.recommend(0).rows() == [
        {"user": 0, "rank": 1, "item": 1, "score": 1.0, "source": "popular"}
    ]
    assert model.recommend(0, include_seen=True)["score"] == [1.0, 1.0, 1.0]
    assert matrix.nnz == 5


def test_no_table_library_is_needed(script):
    code = """
        import prefrank
        lists = prefrank.fit("events.csv", **QUICK).recommend(1, k=3)
        print(len(lists.rows()), "rank" in repr(lists))
    """
    assert script(code, without=("pandas", "polars", "pyarrow", "scipy", "numpy")) == ["3", "True"]


def test_pandas_needs_no_pyarrow(script):
    code = """
        import pandas as pd, prefrank
        log = pd.read_csv("events.csv").astype({"user": str, "item": "int32"})
        lists = prefrank.fit(log, **QUICK).recommend("1", k=3).to_pandas()
        print(len(lists), lists.item.dtype, repr(lists.user[0]))
    """
    assert script(code, without=("pyarrow",)) == ["3", "int32", "'1'"]
