"""What large values and a distant database cost.

    .venv/bin/python scripts/bench_store.py [large] [distant] [--runs 3]

`large` changes a 5 MB attribute 20 times. `distant` replaces 200 resources with the log in PostgreSQL, behind
a proxy that holds each request back.
"""

import argparse
import base64
import os
import random
import socket
import socketserver
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from fetch_tools import PROVIDER_CACHE
from postgres_server import Postgres

DEED = Path(sys.executable).with_name("deed")
LARGE_SPEC = """@extern(embed)
package bench
import loc "pravo.dev/providers/hashicorp/local"
$local: loc.#Provider
_text: _ @embed(file=large.txt, type=text)
large: $local.#Resource.local_file & {filename: "out.txt", content: _text}
"""
PETS_SPEC = """package bench
import "list"
import rnd "pravo.dev/providers/hashicorp/random"
$random: rnd.#Provider
_run: string @tag(run)
pets: [for _ in list.Range(0, 200, 1) {$random.#Resource.random_pet & {keepers: run: _run}}]
"""


def deed(root: Path, *words: str) -> tuple[float, float]:
    """Wall seconds, and peak megabytes."""
    began = time.perf_counter()
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen([DEED, *words], cwd=root, stdout=said, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            said.seek(0)
            raise SystemExit(f"deed {' '.join(words)} failed:\n{said.read().decode()[-2000:]}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def large(root: Path) -> None:
    (root / "main.cue").write_text(LARGE_SPEC)
    sizes = []
    for seed in range(21):
        (root / "large.txt").write_bytes(base64.b64encode(random.Random(seed).randbytes(3_750_000)))
        deed(root, "apply", "--auto-approve")
        sizes.append(sum(each.stat().st_size for each in (root / ".deed").glob("log.db*")) / 1e6)
    print(f"A change to a 5 MB attribute adds {(sizes[-1] - sizes[0]) / 20:.1f} MB to the log.")
    for words in (["verify"], ["rebuild"], ["backup", "copy.db"]):
        seconds, megabytes = deed(root, *words)
        print(f"{words[0]}: {seconds:.1f} s, {megabytes:.0f} MB")


class _DelayingProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Delaying)
        self.target, self.delay, self.round_trips = port, 0.0, 0
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Delaying(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        proxy, client = self.server, self.request
        assert isinstance(proxy, _DelayingProxy)
        on_the_way: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
        was_answered = True

        def deliver() -> None:
            while (due := on_the_way.get())[1]:
                time.sleep(max(due[0] - time.monotonic(), 0))
                server.sendall(due[1])
            server.shutdown(socket.SHUT_WR)

        def answer() -> None:
            nonlocal was_answered
            with suppress(OSError):
                while data := server.recv(1 << 20):
                    was_answered = True
                    client.sendall(data)

        with socket.create_connection(("127.0.0.1", proxy.target)) as server:
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sender = threading.Thread(target=deliver, daemon=True)
            sender.start()
            threading.Thread(target=answer, daemon=True).start()
            while data := client.recv(1 << 20):
                proxy.round_trips, was_answered = proxy.round_trips + was_answered, False
                on_the_way.put((time.monotonic() + proxy.delay, data))
            on_the_way.put((0, b""))
            sender.join()


def distant(root: Path, runs: int) -> None:
    (root / "main.cue").write_text(PETS_SPEC)
    with Postgres() as postgres, _DelayingProxy(postgres.port) as proxy:
        os.environ["DEED_STORE"] = postgres.url.replace(str(postgres.port), str(proxy.server_address[1]))
        deed(root, "apply", "--auto-approve", "-t", "run=first")
        seconds: dict[float, list[float]] = {0: [], 0.02: []}
        for run in range(runs):
            for delay, taken in seconds.items():
                proxy.delay, proxy.round_trips = delay, 0
                taken.append(deed(root, "apply", "--auto-approve", "-t", f"run={run} {delay}")[0])
        del os.environ["DEED_STORE"]
    near, far = map(statistics.median, seconds.values())
    print(
        f"Replacing 200 takes {near:.2f} s, and with 20 ms to PostgreSQL {far:.2f} s ({far / near:.2f}x),"
        f" in {proxy.round_trips} round trips."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["large", "distant"])
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as directory:
            os.environ.update(
                DEED_PROVIDER_SOURCES="conda-forge",
                DEED_CACHE=str(PROVIDER_CACHE),
                DEED_CONFIG_DIR=f"{directory}/.config",
            )
            {"large": large, "distant": lambda root: distant(root, arguments.runs)}[part](Path(directory))


if __name__ == "__main__":
    main()
