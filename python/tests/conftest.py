import functools
import random
import subprocess
import sys
import textwrap
from pathlib import Path

import fronts
import pandas as pd
import pytest

import prefrank

QUICK = {"model": "mf", "validation": "none", "factors": 8, "epochs": 30}


@pytest.fixture(scope="session")
def quick():
    return QUICK


@pytest.fixture(scope="session")
def _events():
    """Even users like even items, and odd users odd ones."""
    draw = random.Random(1)
    rows = [
        (user, item, draw.choice(["click", "click", "book"]), 1_700_000_000 + draw.randrange(10**6))
        for user in range(1, 121)
        for item in draw.sample(range(100 + user % 2, 140, 2), 10)
    ]
    return pd.DataFrame(rows, columns=["user", "item", "event", "time"])


@pytest.fixture
def events(_events):
    return _events.copy()


@pytest.fixture(scope="session")
def hotels():
    ids = range(100, 140)
    cities = [["Paris, France", "Rome"][id // 2 % 2] for id in ids]
    return pd.DataFrame({"item": ids, "city": cities, "price": [id - 0.5 for id in ids]})


@pytest.fixture(scope="session")
def model(_events, hotels):
    return prefrank.fit(_events, items=hotels, **QUICK)


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Runs the command in this process, in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    return functools.partial(fronts.run, capfd)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the installed `prefrank` in a folder of its own, and returns the rows that it prints."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        call = [Path(sys.executable).with_name("prefrank"), *map(str, arguments)]
        done = subprocess.run(call, check=False, capture_output=True, text=True)
        return fronts.Printed(done.returncode, done.stdout, done.stderr).rows()

    return run


@pytest.fixture
def script(tmp_path, _events):
    """Runs code in a new interpreter beside events.csv, with some libraries hidden."""
    _events.to_csv(tmp_path / "events.csv", index=False)

    def run(code, without=()):
        start = f"import sys; sys.modules.update(dict.fromkeys({without})); QUICK = {QUICK}\n"
        call = [sys.executable, "-c", start + textwrap.dedent(code)]
        done = subprocess.run(
            call, check=False, capture_output=True, text=True, cwd=tmp_path, timeout=120
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run
