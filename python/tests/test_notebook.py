"""What it is like to work with: results, progress, errors, threads and processes."""

import json
import pickle
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import numpy as np
import pandas as pd
import pytest

import prefrank


def test_a_frame_converts_saves_and_pickles(model, tmp_path):
    frame = model.recommend([1, 2], k=3, show="price")
    assert frame.columns == ["user", "rank", "item", "score", "source", "price"]
    assert frame.to_pandas().to_dict("list") == frame.to_dict()
    assert frame.to_polars().to_dicts() == frame.rows()
    assert pickle.loads(pickle.dumps(frame)).to_arrow() == frame.to_arrow()
    frame.save(tmp_path / "lists.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "lists.parquet"), frame.to_pandas())


def test_an_empty_result_has_its_columns(model):
    for frame in (model.recommend([]), model.recommend(1, only=[])):
        assert frame.to_pandas().shape == (0, 5) and frame.to_polars().shape == (0, 5)
        assert repr(frame).endswith("[0 rows]")


def test_reprs_keep_users_text_as_text(model):
    assert repr(model) == "<prefrank.Model mf: 120 users, 40 items>"
    frame = model.recommend("<b>\x1b{0}", k=30)
    assert "<b>" not in frame._repr_html_() and "&lt;b&gt;" in frame._repr_html_()
    assert "\x1b" not in repr(frame) and repr(frame).endswith("[the first 20 of 30 rows]")


def test_progress_and_history(events, quick, capsys):
    epochs = []
    model = prefrank.fit(events, progress=epochs.append, **quick)
    history = pickle.loads(pickle.dumps(model)).history
    assert history["epoch"] == [state.epoch for state in epochs] == list(range(1, 31))
    assert history["loss"][-1] < history["loss"][0]
    assert "\r" not in capsys.readouterr().err
    prefrank.fit(events, progress=True, **quick)
    assert "] 1/30" in capsys.readouterr().err


def test_an_exception_in_a_callback_ends_the_fit(events, quick):
    with pytest.raises(ZeroDivisionError):
        prefrank.fit(events, progress=lambda _: 1 / 0, **quick | {"epochs": 10**6})


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"facters": 8}, TypeError, "did you mean `factors`"),
        ({"factors": "many"}, prefrank.UsageError, "`factors`"),
        ({"factors": 0}, ValueError, "`factors` must lie from 1"),
        ({"reg": float("nan")}, prefrank.UsageError, "`reg`"),
        ({"model": "popularity", "learning_rate": 0.1}, ValueError, "`learning_rate` does not"),
        ({"user_col": "--guest"}, prefrank.Error, 'no column "--guest"'),
        ({"threads": 0}, prefrank.UsageError, "`threads`"),
        ({"item_features": "city"}, prefrank.UsageError, "`items`"),
        ({"items": "absent.csv"}, FileNotFoundError, "absent.csv"),
        ({"items": 3}, TypeError, "cannot read this int"),
    ],
)
def test_errors_name_the_keyword(options, error, words, events):
    with pytest.raises(error, match=words):
        prefrank.fit(events, **options)


def test_item_features_can_name_the_log_s_own_item_columns(events, quick):
    events["parity"] = (events["item"] % 2).map({0: "even", 1: "odd"})
    model = prefrank.fit(events, item_columns=["parity"], item_features=["parity"], **quick)
    assert model.settings["attributes"]


def test_bad_data_files_and_requests(events, model, tmp_path):
    with pytest.raises(prefrank.InputError):
        prefrank.fit(events[:0])
    with pytest.raises(prefrank.InputError, match="row 3"):
        prefrank.fit(events.assign(w=np.where(events.index == 2, np.nan, 1)), weight_col="w")
    model.save(tmp_path / "model")
    (tmp_path / "cut").write_bytes((tmp_path / "model").read_bytes()[:-9])
    with pytest.raises(prefrank.ModelFileError):
        prefrank.load(tmp_path / "cut")
    for request in ({"users": [1, None]}, {"k": -1}, {"show": "stars"}, {"users": 1, "all": True}):
        with pytest.raises(prefrank.Error):
            model.recommend(**request)


def test_a_panic_arrives_as_an_ordinary_exception(model):
    native = prefrank._native
    uneven = native.Table(
        [native.Table.of_objects(name, "ab"[:n], str) for name, n in [("user", 1), ("item", 2)]]
    )
    with pytest.raises(prefrank.InternalError):
        native.inspect(prefrank._caller.Caller(), uneven, None, "{}")
    with pytest.raises(prefrank.InternalError):
        uneven.stream()
    assert len(model.recommend(1)) == 10


def test_other_threads_run_during_a_fit(events, quick, model):
    """The fit would not end for hours if the other thread could not answer and then stop it."""
    started, answered = threading.Event(), threading.Event()

    def watch(_):
        started.set()
        if answered.is_set():
            raise StopIteration

    with ThreadPoolExecutor(4) as pool:
        fit = pool.submit(prefrank.fit, events, progress=watch, **quick | {"epochs": 10**6})
        assert started.wait(60)
        lists = list(pool.map(model.recommend, [1] * 20))
        answered.set()
        assert isinstance(fit.exception(60), StopIteration)
    assert lists == [model.recommend(1)] * 20


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals and fork")
class TestProcesses:
    def test_ctrl_c_stops_a_fit_and_its_threads(self, script):
        # The signal comes from a Python thread, which can run only if the GIL is released.
        code = """
            import os, signal, threading, time, prefrank
            signal.signal(signal.SIGINT, signal.default_int_handler)
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                prefrank.fit("events.csv", **QUICK | {"epochs": 10**6, "factors": 4096})
            except KeyboardInterrupt:
                print(len(prefrank.fit("events.csv", **QUICK).recommend(1)))
            busy = True
            while busy:
                before = time.process_time()
                time.sleep(0.2)
                busy = time.process_time() - before > 0.01
        """
        assert script(code) == ["10"]

    def test_serve_answers_until_ctrl_c(self, model, tmp_path):
        model.save(tmp_path / "model")
        code = (
            "import prefrank, signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
            "prefrank.serve('model', port=0, exact=True)"
        )
        call = [sys.executable, "-c", code]
        with subprocess.Popen(call, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
            try:
                found = (re.search(r"127\.0\.0\.1:\d+", line) for line in process.stdout)
                server = HTTPConnection(next(filter(None, found))[0], timeout=60)
                body = json.dumps({"user": "1"})
                server.request("POST", "/recommend", body, {"Content-Type": "application/json"})
                entries = json.load(server.getresponse())["items"]
                server.close()
            finally:
                process.send_signal(signal.SIGINT)
        assert [int(entry["item"]) for entry in entries] == model.recommend(1)["item"]
        with pytest.raises(prefrank.UsageError, match="`prot`"):
            prefrank.serve(tmp_path / "model", prot=0)

    def test_a_forked_process_works(self, script):
        code = """
            import multiprocessing, prefrank
            model = prefrank.fit("events.csv", **QUICK)
            def work(_):
                return prefrank.fit("events.csv", **QUICK).recommend() == model.recommend()
            with multiprocessing.get_context("fork").Pool(2) as pool:
                print(*pool.map(work, range(2)), work(0))
        """
        assert script(code) == ["True"] * 3


def test_the_command_keeps_its_exit_status():
    call = [sys.executable, "-m", "prefrank"]
    assert subprocess.run([*call, "fit"], check=False, capture_output=True).returncode == 2
    version = subprocess.run(
        [*call, "--version"], check=False, capture_output=True, text=True
    ).stdout
    assert version.split() == ["prefrank", prefrank.__version__]
