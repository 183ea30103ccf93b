"""Does a command's cost follow the log's length? Times the same commands on logs of several lengths.

    .venv/bin/python scripts/bench_history.py [--events 1000 100000 1000000] [--runs 15] [--keep DIR]

Each log belongs to one estate of 50 pets. It grows by real commands: a move of all 50 to another module and
back, and every tenth time an apply that replaces ten of them. That is slow, so --keep keeps the logs.
"""

import argparse
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from deed import Estate
from fetch_tools import PROVIDER_CACHE

SPEC = """package bench
import "list"
import rnd "pravo.dev/providers/hashicorp/random"
$random: rnd.#Provider
pets: [for _ in list.Range(0, 50, 1) {$random.#Resource.random_pet}]
marker: $random.#Resource.random_id & {byte_length: 4, $import: "AAAAAA"}
"""
ID = "AAAAAA"
DEED = Path(sys.executable).with_name("deed")
TEN = [f"pets[{number}]" for number in range(10)]
COMMANDS: dict[str, Callable[[Estate], object]] = {
    "log -n 20": lambda estate: estate.log(limit=20),
    "log random_pet -n 20": lambda estate: estate.log("random_pet", limit=20),
    "log random_id": lambda estate: estate.log("random_id"),
    f"log --id {ID}": lambda estate: estate.log(id=ID),
    "log --by rare": lambda estate: estate.log(by="rare"),
    "log --until {early}": lambda estate: estate.log(until=landmarks(estate.path)["early"]),
    "log --since {late} -n 5": lambda estate: estate.log(since=landmarks(estate.path)["late"], limit=5),
    "log --jsonl --after {cursor} -n 50": lambda estate: list(
        estate.feed(after=landmarks(estate.path)["cursor"], limit=50)
    ),
    "blame pets[0]": lambda estate: estate.blame("pets[0]"),
    "state show pets[0] --at r4": lambda estate: estate.record("pets[0]", at="r4"),
    "plan": lambda estate: estate.plan(),
    "apply --auto-approve --replace pets[0]": lambda estate: estate.apply(replace=["pets[0]"]),
}


def events_in(root: Path) -> int:
    with closing(sqlite3.connect(root / ".deed/log.db")) as log:
        return log.execute("SELECT max(rowid) FROM stored_events").fetchone()[0]


def grow(root: Path, events: int, start: Path | None) -> None:
    """From a copy of the shorter log at `start`."""
    if start and not root.exists():
        shutil.copytree(start, root)
    elif not root.exists():
        root.mkdir(parents=True)
        (root / "main.cue").write_text(SPEC)
        Estate(root, actor="rare").apply()
        for _ in range(20):  # so that even the short log has twenty transactions to list
            Estate(root).plan()
    estate, turn = Estate(root), 0
    while events_in(root) < events:
        estate.move("pets", "elsewhere")
        estate.move("elsewhere", "pets")
        if turn % 10 == 0:
            estate.apply(replace=TEN)
        turn += 1


@cache
def landmarks(root: Path) -> dict[str, str]:
    """A time near each end of the log, and a cursor near its end."""
    estate = Estate(root)
    late = estate.log(limit=5)[-1].started_at.isoformat()
    early = estate.show("r1").closed_at
    assert early is not None
    return {"early": early.isoformat(), "late": late, "cursor": next(estate.feed(since=late)).cursor}


def peak_memory(root: Path, *words: str) -> str:
    began = time.perf_counter()
    process = subprocess.Popen([DEED, *words], cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss // 1024} MB"


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure(roots: list[Path], runs: int) -> None:
    lengths = " | ".join(f"{events_in(root):,} events" for root in roots)
    print(f"| Command | As | {lengths} |\n|---|---|{'--:|' * len(roots)}")
    for root in roots:
        landmarks(root)
    # These read the whole log, as does the first search for an id.
    for words in (f"log --id {ID}", "log --value no-such-pet", "export audit.db"):
        print(
            f"| `{words}` | once | {' | '.join(peak_memory(root, *words.split()) for root in roots)} |",
            flush=True,
        )
    for words, call in COMMANDS.items():
        ways: dict[str, Callable[[Path], object]] = {
            "process": lambda root, words=words: subprocess.run(
                [DEED, *words.format(**landmarks(root)).split()], cwd=root, capture_output=True, check=True
            ),
            "library": lambda root, call=call: call(Estate(root)),
        }
        for way, run in ways.items():
            rounds = [[seconds(partial(run, root)) for root in roots] for _ in range(runs)]
            medians = [statistics.median(each) * 1000 for each in zip(*rounds, strict=True)]
            cells = " | ".join(f"{each:.1f} ms, {each / medians[0]:.2f}x" for each in medians)
            print(f"| `{words}` | {way} | {cells} |", flush=True)


def measure_a_proof(original: Path, scratch: Path) -> str:
    """Of a one-resource change, in a copy of the estate that has become a team of three."""
    root = shutil.copytree(original, scratch / f"team-{original.name}")

    def member(name: str) -> Estate:
        os.environ["DEED_CONFIG_DIR"] = str(scratch / name)
        return Estate(root, actor=name)

    identities = {name: member(name).identity() for name in ("bob", "ci")}
    member("ann").init_team()
    for name, role in (("bob", "approve"), ("ci", "apply")):
        member("ann").add_member(name, identities[name], roles=[role])
    member("ann").require_approvals(1)
    proposal = member("ci").plan(replace=["pets[0]"], propose=True).proposal or ""
    member("bob").approve(proposal)
    txn = member("ci").apply_proposal(proposal).txn
    proving = [DEED, "prove", txn, "pets[0]", "--out", "proof"]
    took = seconds(lambda: subprocess.run(proving, cwd=root, capture_output=True, check=True))
    assert member("ann").verify_proof(root / "proof", signer=identities["ci"]).approved_by == ("bob",)
    return f"{took:.2f} s, {(root / 'proof').stat().st_size / 1000:.1f} kB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--events", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            DEED_PROVIDER_SOURCES="conda-forge", DEED_CACHE=str(PROVIDER_CACHE), DEED_CONFIG_DIR=scratch
        )
        os.environ.pop("DEED_STORE", None)
        roots: list[Path] = []
        for events in sorted(arguments.events):
            root = Path(arguments.keep or scratch, str(events)).absolute()
            grow(root, events, roots[-1] if roots else None)
            roots.append(root)
        measure(roots, arguments.runs)
        proofs = " | ".join(measure_a_proof(root, Path(scratch)) for root in roots)
        print(f"| `prove TXN pets[0]` | once | {proofs} |")


if __name__ == "__main__":
    main()
