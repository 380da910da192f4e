"""Tries the server from outside: its page in headless Chromium, and its OpenAPI description with
schemathesis. Usage: outside.py PREFRANK [FOLDER_FOR_SCREENSHOTS]"""

import csv
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

MARKUP = '<img src=x onerror="document.title=1">'
PLACES = ["Seaside", "Hilltop", "Harbour", "Old Town"]
TOKEN, WRITE_TOKEN = "sesame", "simsim"


def write(path: Path, header: str, rows: list[list[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])


def fit(binary: str, folder: Path) -> None:
    """Each guest keeps to one of four places, and clicks two hotels of each page."""
    names = [f"{PLACES[at % 4]} {MARKUP if at == 0 else at}" for at in range(60)]
    hotels: list[list[object]] = [
        [f"h{at}", names[at], PLACES[at % 4], at + 60] for at in range(60)
    ]
    write(folder / "items.csv", "item name place price", hotels)
    events: list[list[object]] = []
    for guest in range(80):
        for page in range(3):
            for at, offset in enumerate((0, 1, 4, 6)):
                hotel = (guest + 8 * page + offset) % 60
                event = "impression" if offset % 4 else "click"
                party = ["solo", "family"][guest % 2]
                when = 1_700_000_000 + page * 600
                events.append(
                    [f"u{guest}", f"h{hotel}", event, f"{guest}-{page}", at + 1, when, party]
                )
    write(folder / "log.csv", "user item event list position time party", events)
    flags = "--items items.csv --context party --model mf --factors 16 --validation none -o m"
    subprocess.run([binary, "fit", "log.csv", *flags.split()], cwd=folder, check=True)


def look(page: Page, address: str, shots: Path) -> None:
    faults: list[str] = []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("request", lambda it: None if it.url.startswith(address) else faults.append(it.url))
    page.goto(address)
    status, names = page.locator("#status"), page.locator("#list .name")
    expect(status).to_contain_text("token")
    page.fill("#token", TOKEN)
    expect(names).to_have_count(10)
    expect(page.locator("#list")).to_contain_text("liked ")
    page.screenshot(path=shots / "user.png")

    plain = names.all_inner_texts()
    page.fill("#diversity", "0.9")
    expect(names).not_to_have_text(plain)

    page.fill("#user", "")
    expect(status).to_contain_text("popular")
    page.fill("#search", "<img")
    page.click("#found button")
    expect(status).to_contain_text("history")
    expect(page.locator("#history")).to_contain_text(MARKUP)
    expect(page.locator("#list")).to_contain_text(f"liked Seaside {MARKUP}")
    expect(page.locator("img")).to_have_count(0)
    page.set_viewport_size({"width": 400, "height": 900})
    page.screenshot(path=shots / "history.png")

    page.fill("#where", "cost<3")
    page.press("#where", "Enter")
    expect(status).to_contain_text('no attribute "cost"')
    assert not faults, faults


def main(binary: str, folder: Path, shots: Path) -> None:
    fit(binary, folder)
    (folder / "token").write_text(TOKEN)
    call = [binary, "serve", "m", "--port", "0", "--token-file", "token"]
    (folder / "write-token").write_text(WRITE_TOKEN)
    call += ["--events", "sqlite:events.db", "--write-token-file", "write-token"]
    with subprocess.Popen(call, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(iter(server.stderr or ())).split()[-1]
            if not (chromium := shutil.which("chromium")):
                install = ["playwright", "install", "--with-deps", "--only-shell", "chromium"]
                subprocess.run([sys.executable, "-m", *install], check=True)
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=chromium)
                look(browser.new_page(), address, shots)
            checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
            flags = f"--checks {checks} --max-examples 40 --seed 1 --phases coverage,fuzzing"
            tool = [str(Path(sys.executable).with_name("schemathesis")), "run", *flags.split()]
            header = ["--header", f"Authorization: Bearer {WRITE_TOKEN}"]
            subprocess.run([*tool, *header, f"{address}/openapi.json"], cwd=folder, check=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    expect.set_options(timeout=20_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(str(Path(sys.argv[1]).resolve()), Path(scratch), Path([*sys.argv, scratch][2]))
