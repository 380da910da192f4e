"""Typed and nested values, and files that must stay whole and private."""

import os
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

import prefrank
from prefrank.implicit import BayesianPersonalizedRanking

USERS = [uuid.UUID(int=2**127 + number) for number in (1, 1, 2)]
ITEMS = ["a", "b", "a"]


def users_of(log, **options):
    model = prefrank.fit(log, model="popularity", **options)
    return sorted(set(model.recommend(include_seen=True)["user"]))


@pytest.mark.parametrize(
    "log",
    [
        pl.DataFrame([pl.Series("user", USERS, pl.Object), pl.Series("item", ITEMS)]),
        pa.table({"user": pa.array([id.bytes for id in USERS], pa.uuid()), "item": ITEMS}),
        pd.DataFrame({"user": [{"id": id, "visit": 1} for id in USERS], "item": ITEMS}),
        pl.DataFrame({"user": [{"id": str(id), "age": None} for id in USERS], "item": ITEMS}),
        pl.DataFrame({"user": map(str, USERS), "item": ITEMS, "a": None, "b": [[], [], []]}),
    ],
)
def test_uuids_are_their_text_beside_any_unused_column(log):
    assert users_of(log) == [str(USERS[0]), str(USERS[2])]


def test_a_changed_page_with_a_checksum_is_refused(tmp_path):
    path = tmp_path / "log.parquet"
    table = pa.table({"user": ["u"], "item": ["teapot"]})
    pq.write_table(table, path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"teapot", b"teapit", 1))
    with pytest.raises(prefrank.InputError, match="checksum"):
        prefrank.inspect(path)


@pytest.mark.skipif(os.name != "posix", reason="permissions are Unix's")
def test_a_model_is_as_private_as_its_log(events, quick, tmp_path):
    events.to_csv(tmp_path / "log.csv", index=False)
    (tmp_path / "log.csv").chmod(0o600)
    prefrank.fit(tmp_path / "log.csv", **quick).update(events).save(tmp_path / "m")
    assert (tmp_path / "m").stat().st_mode & 0o777 == 0o600


def test_dask_refuses_an_address_for_a_folder():
    from prefrank.dask._cluster import absolute

    with pytest.raises(prefrank.UsageError, match="local path"):
        absolute("az://bucket/x")


def test_a_matrix_without_dislikes_updates_a_model_of_one_with_them():
    model = prefrank.fit(sparse.csr_matrix([[1, -1, 0], [1, 0, 1]]), model="popularity")
    updated = model.update(sparse.csr_matrix([[0, 0, 1]]))
    assert 2 not in updated.recommend(0)["item"]


def test_the_implicit_class_takes_masks_and_the_cpu_class_arguments():
    model = BayesianPersonalizedRanking(4, 0.01, 0.01, np.float32, 5, 2, True, 7)
    assert (model.num_threads, model.random_state) == (2, 7)
    assert BayesianPersonalizedRanking(4, 0.01, 0.01, np.float32, 5, False, 3).num_threads == 3
    liked = sparse.csr_matrix(np.eye(6, dtype=np.float32))
    model.fit(liked, show_progress=False)
    for left_out in (np.arange(6) >= 4, [-1, -2]):
        ids, _ = model.recommend(0, liked[0], 4, False, filter_items=left_out)
        assert sorted(ids) == [0, 1, 2, 3]
