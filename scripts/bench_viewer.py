"""Times the viewer's first view of a large estate, with the server warm.

    python scripts/bench_viewer.py [RESOURCES] [RUNS]

Each run is a new page with an empty cache. It is timed from the start of its navigation to the frame after
the one in which the graph is drawn. It needs chromium on PATH.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fetch_tools
import httpx
from playwright.sync_api import sync_playwright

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

STOPWATCH = """
window.firstView = new Promise((resolve) => {
  const look = () => requestAnimationFrame(
    document.querySelector("#canvas .box") ? () => resolve(performance.now()) : look);
  look();
});
"""


def first_views(url: str, runs: int) -> list[float]:
    program = shutil.which("chromium") or sys.exit("This needs chromium on PATH: apt-get install chromium")
    seconds = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )
        for _ in range(runs + 1):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.add_init_script(STOPWATCH)
            page.goto(url)
            seconds.append(page.evaluate("window.firstView") / 1000)
            page.close()
    return seconds[1:]  # the first also starts the browser's own processes


def main(resources: int, runs: int) -> None:
    os.environ.update(DEED_PROVIDER_SOURCES="conda-forge", DEED_CACHE=str(fetch_tools.PROVIDER_CACHE))
    teams = max(1, resources // (SERVICES * (WORKERS + 1)))
    with tempfile.TemporaryDirectory() as project:
        os.environ["DEED_CONFIG_DIR"] = f"{project}/config"
        Path(project, "main.cue").write_text(
            f"{SPEC}\nTEAMS: {teams}\nSERVICES: {SERVICES}\nWORKERS: {WORKERS}\n"
        )
        subprocess.run([DEED, "apply", "--auto-approve"], cwd=project, check=True, capture_output=True)
        began = time.perf_counter()
        with subprocess.Popen(
            [DEED, "serve", "--json", "--no-open"], cwd=project, stdout=subprocess.PIPE
        ) as server:
            try:
                assert server.stdout is not None
                link = json.loads(server.stdout.readline())
                graph = httpx.get(
                    f"http://127.0.0.1:{link['port']}/api/graph",
                    headers={"authorization": f"Bearer {link['token']}"},
                    timeout=600,
                    trust_env=False,
                ).json()
                cold = time.perf_counter() - began
                seconds = first_views(link["url"], runs)
            finally:
                server.terminate()
    assert not graph["warnings"], graph["warnings"]
    sizes = ", ".join(f"{len(graph[part])} {part}" for part in ("nodes", "modules", "edges"))
    print(f"{sizes}; {os.cpu_count()} cores, {runs} runs")
    print(f"server start to its first graph: {cold:.1f} s")
    spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
    print(f"first view, warm: median {statistics.median(seconds):.2f} s ({spread})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000, int(sys.argv[2]) if sys.argv[2:] else 7)
