"""Times the viewer: the first view of a large estate, and the Log view of a long history.

    python scripts/bench_viewer.py [--resources 5000] [--revisions 10000] [--runs 7] [--keep DIR]

Each run is a new page with an empty cache, in a browser that is already running. It ends with the frame after
the one in which the view is drawn. It needs chromium on PATH. Both estates are made by real commands, which
is slow, so --keep keeps them. A size of 0 leaves that half out.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fetch_tools
from deed import Estate
from deed.handlers.commands.state.taint import TaintRecords, UntaintRecords, taint_records, untaint_records
from deed.handlers.project.session import Session
from playwright.sync_api import Browser, sync_playwright

DEED = str(Path(sys.executable).with_name("deed"))
SERVICES, WORKERS = 10, 9  # in each team, and in each service, which has a name besides

SPEC = """package bench

import (
	"list"
	"pravo.dev/providers/hashicorp/random"
)

$random: random.#Provider

#Service: {
	after: string
	name: $random.#Resource.random_pet & {keepers: upstream: after}
	for i in list.Range(0, WORKERS, 1) {
		"worker\\(i)": $random.#Resource.random_id & {byte_length: 4, keepers: service: name.id}
	}
}

#Team: {
	service0: #Service & {after: "nothing"}
	for i in list.Range(1, SERVICES, 1) {"service\\(i)": #Service & {after: service0.name.id}}
}

for i in list.Range(0, TEAMS, 1) {"team\\(i)": #Team}
"""

LONG_SPEC = """package bench

import "list"
import "pravo.dev/providers/hashicorp/random"

$random: random.#Provider
pets: [for _ in list.Range(0, 20, 1) {$random.#Resource.random_pet}]
marker: $random.#Resource.random_id & {byte_length: 4, $import: "AAAAAA"}
"""
# All but the first two find only the log's oldest transaction, or those near it.
LOG_LINKS = [
    "",
    "kind=apply",
    "by=rare",
    "type=random_id",
    "id=AAAAAA",
    "text=in the beginning",
    "text=AAAAAA",
]

STOPWATCH = """
window.drawn = new Promise((resolve) => {
  const look = () => requestAnimationFrame(
    document.querySelector("#canvas .box, #log .entry") ? () => resolve(performance.now()) : look);
  look();
});
"""


@contextmanager
def served(root: Path) -> Iterator[str]:
    with subprocess.Popen([DEED, "serve", "--json", "--no-open"], cwd=root, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def seconds_to_draw(browser: Browser, url: str) -> float:
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.add_init_script(STOPWATCH)
        page.goto(url)
        seconds = page.evaluate("window.drawn") / 1000
        assert not page.locator(".warning").count(), page.locator("#warnings").inner_text()
        return seconds


def seconds_from_start(browser: Browser, root: Path, fragment: str = "") -> float:
    began = time.perf_counter()
    with served(root) as url:
        return time.perf_counter() - began + seconds_to_draw(browser, url + fragment)


def report(what: str, seconds: list[float]) -> None:
    print(f"{what}: median {statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})")


def time_large_estate(browser: Browser, root: Path, resources: int, runs: int) -> None:
    teams = max(1, resources // (SERVICES * (WORKERS + 1)))
    if not root.exists():
        root.mkdir(parents=True)
        (root / "main.cue").write_text(f"{SPEC}\nTEAMS: {teams}\nSERVICES: {SERVICES}\nWORKERS: {WORKERS}\n")
        Estate(root).apply()
    print(f"{teams * SERVICES * (WORKERS + 1)} resources")
    report("  first view, from starting the server", [seconds_from_start(browser, root) for _ in range(runs)])
    with served(root) as url:
        report("  first view, warm", [seconds_to_draw(browser, url) for _ in range(runs + 1)][1:])


def grow(root: Path, revisions: int) -> None:
    """Each hundredth revision replaces a pet, and the others taint and untaint one."""
    estate = Estate(root, actor="usual")
    if not root.exists():
        root.mkdir(parents=True)
        (root / "main.cue").write_text(LONG_SPEC)
        Estate(root, actor="rare").apply(reason="In the beginning")
    done = int((estate.log(limit=1)[0].revision or "r0")[1:])
    with Session(root, actor="usual") as session:  # one for all, since opening the log is most of a taint
        for number in range(done, revisions):
            pet = f"pets[{number // 100 % 20}]"
            if number % 100 == 0:
                estate.apply(replace=[pet], reason=f"Change {number}")
            elif number % 2:
                taint_records(session, TaintRecords(addresses=(pet,)))
            else:
                untaint_records(session, UntaintRecords(addresses=(pet,)))


def time_long_history(browser: Browser, root: Path, revisions: int, runs: int) -> None:
    grow(root, revisions)
    print(f"{revisions} revisions")
    cold = [seconds_from_start(browser, root, "#/?view=log") for _ in range(runs)]
    report("  the Log, from starting the server", cold)
    with served(root) as url:
        seconds_to_draw(browser, url)
        for link in LOG_LINKS:
            seconds = [seconds_to_draw(browser, f"{url}#/?view=log&{link}") for _ in range(runs)]
            report(f"  the Log, {link or 'first page'}", seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in (("--resources", 5000), ("--revisions", 10_000), ("--runs", 7)):
        parser.add_argument(name, type=int, default=default)
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    program = shutil.which("chromium") or sys.exit("This needs chromium on PATH: apt-get install chromium")
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        home = (given.keep or Path(temporary)).absolute()
        os.environ.update(
            DEED_PROVIDER_SOURCES="conda-forge",
            DEED_CACHE=str(fetch_tools.PROVIDER_CACHE),
            DEED_CONFIG_DIR=str(home / "config"),
        )
        browser = playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )
        print(f"{os.cpu_count()} cores, {given.runs} runs")
        if given.resources:
            time_large_estate(browser, home / f"resources-{given.resources}", given.resources, given.runs)
        if given.revisions:
            time_long_history(browser, home / f"revisions-{given.revisions}", given.revisions, given.runs)


if __name__ == "__main__":
    main()
