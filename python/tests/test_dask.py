"""`prefrank.dask` on real worker processes."""

import logging
import os
import signal
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import prefrank
from prefrank import InputError, UsageError

ONE_MACHINE = {"model": "mf", "negatives": "uniform", "validation": "none"}
BRIEF = {"factors": 20, "epochs": 4}


@pytest.fixture(scope="module")
def _client():
    local = {"processes": True, "host": "127.0.0.1", "dashboard_address": None}
    quiet = {"n_workers": 1, "threads_per_worker": 1, "silence_logs": logging.CRITICAL}
    # Otherwise a worker is given up if it happens to be restarting 15 s after an earlier kill.
    patient = dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    with patient, LocalCluster(**local, **quiet) as cluster, Client(cluster) as client:
        yield client


def resized(client, workers):
    client.cluster.scale(workers)
    client.sync(client.cluster._correct_state)
    client.wait_for_workers(workers, timeout=60)
    assert len(client.nthreads()) == workers
    return client


@pytest.fixture
def client(_client):
    return resized(_client, 2)


@pytest.fixture(scope="module")
def log():
    """Large enough to be cut into shards."""
    random, rows = np.random.default_rng(1), 70_000
    users = random.integers(3000, size=rows)
    return pd.DataFrame(
        {
            "user": users,
            "item": [f"i{n}" for n in users % 3 + 3 * random.integers(500, size=rows)],
            "event": random.choice(["impression", "click", "click", "book"], rows),
            "time": 1_700_000_000 + random.integers(10**6, size=rows),
            "dwell": random.random(rows).round(2),
        }
    )


@pytest.fixture(scope="module")
def files(log, tmp_path_factory):
    folder = tmp_path_factory.mktemp("log")
    for part in range(5):
        log[part::5].to_csv(folder / f"part-{part}.csv", index=False)
    return folder


def file_of(model):
    return model.__reduce__()[1][0]


def assert_as_on_one_machine(model, log, /, **options):
    assert file_of(model) == file_of(prefrank.fit(log, **ONE_MACHINE | options))


def written(folder, *texts):
    for number, text in enumerate(texts):
        (folder / f"{number}.csv").write_text(text)
    return folder


class Stop(Exception):
    pass


def stopping(after):
    def progress(state):
        if state.epoch == after:
            raise Stop

    return progress


@pytest.mark.parametrize("workers", [1, 3, 2])
def test_the_model_is_that_of_one_machine(_client, files, workers):
    options = BRIEF | {"weight_col": "dwell", "seed": 7}
    model = prefrank.dask.fit(resized(_client, workers), files, **options)
    assert_as_on_one_machine(model, files, **options)
    assert model.history["epoch"] == [1, 2, 3, 4]


@pytest.mark.parametrize("negatives", ["popular", "hardest:8"])
def test_other_negatives_take_plain_steps(client, files, negatives):
    options = BRIEF | {"negatives": negatives}
    with pytest.raises(UsageError, match="`optimizer` sgd"):
        prefrank.dask.fit(client, files, **options)
    options["optimizer"] = "sgd"
    assert_as_on_one_machine(prefrank.dask.fit(client, files, **options), files, **options)


def test_a_frame_gives_the_lists_of_pandas_in_its_types(client, log):
    frame = dd.from_pandas(log, npartitions=11).query("time % 7 > 0")
    model = prefrank.dask.fit(client, frame, **BRIEF)
    expected = prefrank.fit(log.query("time % 7 > 0"), **ONE_MACHINE, **BRIEF)
    assert file_of(model) == file_of(expected)
    assert model.recommend([5, 6]) == expected.recommend([5, 6])


@pytest.mark.parametrize(("killed", "checkpoint"), [(1, None), (1, "kept"), (2, "kept")])
def test_killed_workers_change_nothing(client, files, tmp_path, killed, checkpoint):
    before = set(client.run(os.getpid).values())
    doomed = sorted(before)[:killed]

    def kill(state):
        while state.epoch == 3 and doomed:
            os.kill(doomed.pop(), signal.SIGKILL)

    options, folder = BRIEF | {"epochs": 8}, checkpoint and tmp_path / checkpoint
    model = prefrank.dask.fit(client, files, progress=kill, checkpoint=folder, **options)
    assert_as_on_one_machine(model, files, **options)
    client.wait_for_workers(2, timeout=60)
    assert len(before & set(client.run(os.getpid).values())) == 2 - killed


def test_checkpoints_resume_only_their_own_fit(client, files, tmp_path, caplog):
    def fit(log=files, **options):
        return prefrank.dask.fit(client, log, checkpoint=tmp_path, **BRIEF | options)

    with pytest.raises(Stop):
        fit(progress=stopping(2))
    for other in (fit(seed=2), fit(sorted(files.iterdir())[1:])):
        assert other.history["epoch"][0] == 1
    assert caplog.text.count("other data or settings") == 2

    resized(client, 1)
    model = fit()
    assert model.history["epoch"][0] > 1
    assert_as_on_one_machine(model, files, **BRIEF)
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_checkpoint_is_not_resumed_from(client, files, tmp_path, caplog):
    with pytest.raises(Stop):
        prefrank.dask.fit(client, files, checkpoint=tmp_path, progress=stopping(2), **BRIEF)
    path = max(tmp_path.glob("*/*"))
    path.write_bytes(path.read_bytes()[:-1])
    model = prefrank.dask.fit(client, files, checkpoint=tmp_path, **BRIEF)
    assert_as_on_one_machine(model, files, **BRIEF)
    assert "is damaged" in caplog.text


def test_a_fit_on_one_machine_resumes_after_a_kill(script, files, tmp_path):
    options = ONE_MACHINE | {"epochs": 200, "threads": 1}
    with pytest.raises(AssertionError):
        script(f"""
            import os, prefrank
            kill = lambda _: os.kill(os.getpid(), {signal.SIGKILL.value})
            prefrank.fit({str(files)!r}, checkpoint="kept", progress=kill, **{options})
        """)
    model = prefrank.fit(files, checkpoint=tmp_path / "kept", **options)
    assert model.history["epoch"][0] > 1
    assert_as_on_one_machine(model, files, **options)


def test_what_a_whole_column_decides_is_decided_once(client, tmp_path):
    """The first file alone would be cut at 2, and the second has no ratings that differ."""
    ratings = ["a,x,1\na,y,3\nb,z,2\nb,x,3\n", "c,x,5\nc,w,5\nd,z,5\nb,y,5\n", ""]
    written(tmp_path, *("user,item,rating\n" + rows for rows in ratings))
    assert_as_on_one_machine(prefrank.dask.fit(client, tmp_path, **BRIEF), tmp_path, **BRIEF)


def test_folders_give_their_columns(client, log, tmp_path):
    log[:2000].to_parquet(tmp_path, partition_cols=["event"])
    assert_as_on_one_machine(prefrank.dask.fit(client, tmp_path, **BRIEF), tmp_path, **BRIEF)


@pytest.mark.parametrize(
    ("column", "cells", "message"),
    [
        ("time", ["13/01/2024", "01/13/2024"], "spell all dates one way"),
        ("time", ["13/01/2024", "02/01/2024"], "`time_format`"),
        ("time", ["20240113", "20241399"], "`time_format`"),
        ("grade", ["1.234", '"3,5"'], "`decimal`"),
        ("event", ["view", "click"], "`grades` view=0"),
        ("clicked", ["1", "0"], "`grade_cols`"),
        ("propensity", ["0.5", "0.2"], "`propensity_col` none"),
    ],
)
def test_files_are_never_read_differently_in_silence(client, tmp_path, column, cells, message):
    written(tmp_path, *(f"user,item,{column}\nu{n},i{n},{cell}\n" for n, cell in enumerate(cells)))
    with pytest.raises(prefrank.Error, match=message):
        prefrank.dask.fit(client, tmp_path)


def test_bad_input_is_named(client, log, files, tmp_path):
    for name, value in [("model", "als"), ("items", log), ("context", "dwell"), ("threads", 2)]:
        with pytest.raises(UsageError, match=f"^`{name}`"):
            prefrank.dask.fit(client, files, **{name: value})
    with pytest.raises(UsageError, match="shown lists"):
        prefrank.dask.fit(client, files, session_col="time", time_col="none")
    with pytest.raises(UsageError, match="Dask DataFrame"):
        prefrank.dask.fit(client, log)
    with pytest.raises(FileNotFoundError, match="absent"):
        prefrank.dask.fit(client, tmp_path / "absent.csv")
    with pytest.raises(prefrank.DivergedError):
        prefrank.dask.fit(client, files, learning_rate=100, **BRIEF)
    with pytest.raises(InputError, match="same roles"):
        prefrank.dask.fit(
            client, written(tmp_path, "user,item\nab,cd\n", "user,item,time\na,b,1\n")
        )
    with pytest.raises(InputError, match="no events"):
        prefrank.dask.fit(client, written(tmp_path, "user,item\n", ""))


def test_recommend_writes_every_list_of_any_model(client, events, hotels, tmp_path):
    blend = prefrank.fit(events, items=hotels, effort="quick")
    options = {"k": 4, "where": {"city": "Rome"}, "exclude": iter([102]), "show": "price"}
    folder = tmp_path / "lists"
    paths = prefrank.dask.recommend(client, blend, folder, **options)
    assert len(paths) == 2 and sorted(folder.iterdir()) == paths
    expected = blend.recommend(**options | {"exclude": [102]}).to_pandas()
    pd.testing.assert_frame_equal(pd.read_parquet(folder), expected)

    blend.save(tmp_path / "model")
    (folder / "lists-00007.parquet").write_text("of an earlier call")
    prefrank.dask.recommend(client, tmp_path / "model", folder)
    pd.testing.assert_frame_equal(pd.read_parquet(folder), blend.recommend().to_pandas())


def test_recommend_loses_no_file(client, model, tmp_path):
    paths = prefrank.dask.recommend(client, model, tmp_path)
    with pytest.raises(prefrank.Error, match="colour"):
        prefrank.dask.recommend(client, model, tmp_path, where="colour=red")
    assert sorted(tmp_path.iterdir()) == paths
    written(tmp_path, "user,item\n")
    with pytest.raises(UsageError, match="folder of its own"):
        prefrank.dask.recommend(client, model, tmp_path)


def test_the_manual_runs(script, events, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "dask.md").read_text()
    events.to_parquet(tmp_path / "events", partition_cols=["event"])
    script(page.split("```python\n")[1].split("```")[0])
    assert len(pd.read_parquet(tmp_path / "lists")) == 120 * 20


def test_without_dask_the_import_says_what_to_install(script):
    code = """
        try:
            import prefrank.dask
        except ImportError as error:
            print(error)
    """
    assert '"prefrank[dask]"' in script(code, without=["distributed"])


@pytest.mark.parametrize("scorer", ["trending", "repeats"])
def test_counted_scorers_are_those_of_one_machine(client, files, scorer):
    model = prefrank.dask.fit(client, files, model=scorer, horizon="1h")
    assert file_of(model) == file_of(prefrank.fit(files, model=scorer, horizon="1h"))
