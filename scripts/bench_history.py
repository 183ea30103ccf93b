"""Does a command's cost follow the log's length? Times the same commands on a short and a long log.

    .venv/bin/python scripts/bench_history.py [--events 1000 100000] [--runs 15]

Both logs belong to one estate of 50 pets. They grow by real commands: a move of all 50 to another module and
back, and every tenth time an apply that replaces ten of them.
"""

import argparse
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from deed import Estate
from fetch_tools import PROVIDER_CACHE

SPEC = """package bench
import "list"
import rnd "pravo.dev/providers/hashicorp/random"
$random: rnd.#Provider
pets: [for _ in list.Range(0, 50, 1) {$random.#Resource.random_pet}]
"""
TEN = [f"pets[{number}]" for number in range(10)]
COMMANDS: dict[str, Callable[[Estate], object]] = {
    "log -n 20": lambda estate: estate.log(limit=20),
    "blame pets[0]": lambda estate: estate.blame("pets[0]"),
    "state show pets[0] --at r4": lambda estate: estate.record("pets[0]", at="r4"),
    "plan": lambda estate: estate.plan(),
    "apply --auto-approve --replace pets[0]": lambda estate: estate.apply(replace=["pets[0]"]),
}


def events_in(root: Path) -> int:
    with closing(sqlite3.connect(root / ".deed/log.db")) as log:
        return log.execute("SELECT max(rowid) FROM stored_events").fetchone()[0]


def grow(root: Path, events: int) -> None:
    root.mkdir()
    (root / "main.cue").write_text(SPEC)
    estate, turn = Estate(root), 0
    estate.apply()
    for _ in range(20):  # so that even the short log has twenty transactions to list
        estate.plan()
    while events_in(root) < events:
        estate.move("pets", "elsewhere")
        estate.move("elsewhere", "pets")
        if turn % 10 == 0:
            estate.apply(replace=TEN)
        turn += 1


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--events", type=int, nargs=2, default=[1000, 100_000])
    parser.add_argument("--runs", type=int, default=15)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            DEED_PROVIDER_SOURCES="conda-forge", DEED_CACHE=str(PROVIDER_CACHE), DEED_CONFIG_DIR=scratch
        )
        os.environ.pop("DEED_STORE", None)
        roots = [Path(scratch, name) for name in ("short", "long")]
        for root, events in zip(roots, arguments.events, strict=True):
            grow(root, events)
        print(f"Median ms at {events_in(roots[0]):,} and at {events_in(roots[1]):,} events, run alternately")
        for words, call in COMMANDS.items():
            program = [Path(sys.executable).with_name("deed"), *words.split()]
            ways: dict[str, Callable[[Path], object]] = {
                "process": lambda root, program=program: subprocess.run(
                    program, cwd=root, capture_output=True, check=True
                ),
                "library": lambda root, call=call: call(Estate(root)),
            }
            for way, run in ways.items():
                rounds = [[seconds(partial(run, root)) for root in roots] for _ in range(arguments.runs)]
                short, long = (statistics.median(each) * 1000 for each in zip(*rounds, strict=True))
                print(f"{words:40} {way:8} {short:8.1f} {long:8.1f} {long / short:6.2f}x", flush=True)


if __name__ == "__main__":
    main()
