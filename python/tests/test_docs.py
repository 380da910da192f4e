"""The manual's examples run as they are written."""

import contextlib
import json
import os
import random
import re
import shlex
import shutil
from pathlib import Path

import fronts
import pandas as pd
import pytest

import prefrank

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A small file for each name that the manual takes for granted."""
    folder, draw = tmp_path_factory.mktemp("manual"), random.Random(1)
    ids = [f"h{n}" for n in range(18)] + ["racket", "shoes"]
    rows = [
        {
            "user": f"u{user}",
            "item": item,
            "list": f"{user}-{page}",
            "position": at,
            "event": draw.choice(["impression", "click", "book"]),
            "time": 1_700_000_000 + 1000 * page + user,
            "party": ["solo", "family"][user % 2],
            "device": "mobile",
            "price": 90 + at,
        }
        for user in range(30)
        for page in range(3)
        for at, item in enumerate(draw.sample(ids, 4), 1)
    ]
    log = pd.DataFrame(rows)
    hotels = pd.DataFrame({"item": ids, "name": ids, "price": range(100, 140, 2)})
    hotels = hotels.assign(city=["Paris", "Rome"] * 10, chain=list("abcd") * 5)
    for name in ("log", "later", "test", "today", "pages", "ratings"):
        log.to_csv(folder / f"{name}.csv", index=False)
    for name in ("hotels", "new-hotels", "movies"):
        hotels.to_csv(folder / f"{name}.csv", index=False)
    lines = log[log.event != "impression"]
    codes = lines.item.replace({"h1": "85123A", "h2": "22633"})
    orders = {"CustomerID": lines.user, "StockCode": codes, "InvoiceDate": lines.time}
    orders = pd.DataFrame(orders).assign(Description=codes + " in red", UnitPrice=2.5)
    for name in ("orders", "new-orders"):
        orders.to_csv(folder / f"{name}.csv", index=False)
    lines[["user", "item", "time"]].to_csv(folder / "reads.csv", index=False)
    searches = log.assign(query=log.party + " spa", list=log.list.replace("0-0", "s1"))
    searches.assign(item=["h2", *log.item[1:]]).to_csv(folder / "searches.csv", index=False)
    (folder / "gone.txt").write_text("u2\n")
    (folder / "closed.txt").write_text("h2\n")
    quick = {"model": "mf", "validation": "none", "factors": 4, "epochs": 1}
    model = prefrank.fit(log, items=hotels, context="party", features="price", **quick)
    for name in ("m", "hotels.prefrank"):
        model.save(folder / name)
    shop = pd.DataFrame({"item": range(200_000)})
    prefrank.fit(shop.assign(user=shop.item % 2000), **quick).save(folder / "shop.prefrank")
    return folder


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """`prefrank demo` takes seconds, so it runs once for all pages."""
    folder = tmp_path_factory.mktemp("demo")
    prefrank.demo(folder)
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_run(page, files, demo, cli):
    """In order. Those that install or build, and those that need a GPU, are passed over."""
    shutil.copytree(files, ".", dirs_exist_ok=True)
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    with contextlib.ExitStack() as servers:
        if page.name == "funnel.md":
            lines.insert(0, "prefrank demo")
        for line in lines:
            match shlex.split(re.sub(r"--budget \w+|( >.*)", _shortened, line), comments=True):
                case ["prefrank", "serve", *rest]:
                    post = servers.enter_context(fronts.served(*rest))
                case ["prefrank", "demo", *rest] if rest in ([], ["prefrank-demo"]):
                    shutil.copytree(demo, "prefrank-demo", dirs_exist_ok=True)
                case ["prefrank", *rest] if "cuda" not in rest:
                    printed = cli(*rest)
                    # On so few events, either verdict may come.
                    is_judged = "--no-worse" in rest and "clearly worse" in printed.notices
                    assert printed.status == 0 or is_judged, (line, printed.notices)
                case ["curl", address, "-d", body]:
                    status, answer = post(address[address.index("/") :], json.loads(body))
                    assert status == 200 and (answer.get("items") or answer["accepted"]), line
                case ["curl", "-X", method, address, *rest]:
                    body = json.loads(rest[-1]) if rest else {}
                    assert post(address[address.index("/") :], body, method) == (
                        200,
                        {"accepted": 1},
                    )
                case ["cd", folder]:
                    os.chdir(folder)
        for body in map(json.loads, blocks(page, "json")):
            assert "history" not in body or post("/rank", body)[0] == 200
    for settings in blocks(page, "toml"):
        Path("s.toml").write_text(settings)
        cli("fit", "log.csv", "--items", "hotels.csv", "--settings", "s.toml", "-o", "m").rows()
    for log in blocks(page, "csv"):
        Path("example.csv").write_text(log)
        assert cli("inspect", "example.csv").rows()


def _shortened(found):
    """A search gets a moment, and a redirection is dropped."""
    return "" if found[1] else "--budget 0.1s"


def test_the_readme_runs_in_python(files):
    exec(blocks(PAGES[0], "python")[0], {"events": files / "log.csv"})  # noqa: S102


def test_the_python_page_runs(tmp_path, monkeypatch):
    """Its examples in order, then the last column of its last table."""
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs" / "python.md"
    text, examples = page.read_text(), blocks(page, "python")
    cells = re.findall(r"\| `([^`]*)` \|$", text[text.index("| Task |") :], re.MULTILINE)
    assert len(examples) >= 3 and len(cells) >= 10
    exec("\n".join(examples + cells), {})  # noqa: S102
