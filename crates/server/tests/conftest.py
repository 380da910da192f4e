"""A small film site, its server, and Chromium. `PREFRANK` names the binary."""

import contextlib
import csv
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

BINARY = str(Path(os.environ.get("PREFRANK", shutil.which("prefrank") or "")).resolve())
MARKUP = '<img src=x onerror="document.title=1">'
GENRES = ["Comedy", "Drama", "Horror", "Western"]
TITLES = [
    *["Lion King II, The (1998)", "Lion King, The (1994)", "Matrix Reloaded, The (2003)"],
    *["Matrix, The (1999)", "Aliens (1986)", "Alien (1979)", "Superman (1978)", "Up (2009)"],
    *["Knocked Up (2007)", "Hamlet", "Hamlet", MARKUP],
    *(f"Film {number}" for number in range(12, 60)),
]
FIT = "fit log.csv --items items.csv --model mf --factors 16 --validation none"
expect.set_options(timeout=20_000)


def write(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])


def run(folder, call):
    subprocess.run([BINARY, *call.split()], cwd=folder, check=True)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Each viewer keeps to one genre, and clicks two films of each page, one of them again."""
    folder = tmp_path_factory.mktemp("site")
    films = [
        [f"f{at}", f"Director {at % 40}", title, GENRES[at % 4], 60 + at]
        for at, title in enumerate(TITLES)
    ]
    write(folder / "items.csv", "item director_name name genre minutes", films)
    events = [["grump", "f1", "dislike", "", "", 1_700_000_000, "solo", ""]]
    for viewer in range(80):
        for page in range(3):
            for at, offset in enumerate((0, 1, 8, 6)):
                film, event = (viewer + 8 * page + offset) % 60, ["click", "impression"][at % 2]
                when, party = 1_700_000_000 + page * 86_400, ["solo", "family"][viewer % 2]
                shown = [f"{viewer}-{page}", at + 1, when, party, 3 + at % 2]
                events.append([f"u{viewer}", f"f{film}", event, *shown])
    write(folder / "log.csv", "user item event list position time party price", events)
    run(folder, f"{FIT} --context party --features price -o m")
    return folder


@pytest.fixture
def serve(site, tmp_path):
    """Serves a copy of the site with some flags, and gives its address."""
    shutil.copytree(site, tmp_path, dirs_exist_ok=True)
    with contextlib.ExitStack() as servers:

        def start(flags=""):
            call = [BINARY, "serve", "m", "--port", "0", *flags.split()]
            server = subprocess.Popen(call, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
            servers.enter_context(server)
            servers.callback(server.kill)
            return next(line for line in server.stderr if "listening" in line).split()[-1]

        yield start


@pytest.fixture(scope="session")
def browser():
    """Without `chromium` on PATH, it is the one that `playwright install` fetched."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(params=[1200, 360], ids=["desk", "phone"])
def page(browser, request):
    """No test may raise an error in it, reach another host, or leave it wider than the screen."""
    with browser.new_context(viewport={"width": request.param, "height": 800}) as context:
        page, faults = context.new_page(), []
        own = "http://127.0.0.1:", "file:", "data:"
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda it: it.url.startswith(own) or faults.append(it.url))
        yield page
        assert not faults
        assert page.evaluate("document.documentElement.scrollWidth") <= request.param
