"""Kills real applies at random moments, and checks after each that nothing is lost.

    .venv/bin/python scripts/crash_applies.py [--kills 200] [--seed 1] [--store sqlite|postgres]

Each round edits an estate of files, starts `deed apply`, and kills it with SIGKILL. The seed fixes the edits,
and for each kill how many progress lines it waits for and how long after the last.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from deed import Estate
from fetch_tools import PROVIDER_CACHE
from postgres_server import Postgres

FILES = 24
FAULTS = (
    "objects neither recorded nor in doubt",
    "stuck locks",
    "providers left running",
    "did not converge",
)
HEADER = """package crash
import loc "pravo.dev/providers/hashicorp/local"
$local: loc.#Provider
"""


def edit(root: Path, versions: dict[int, int], draw: random.Random, round_number: int) -> set[str]:
    """Makes, replaces and removes some files. Each version has a name of its own, so none hides another."""
    for number in draw.sample(range(FILES), FILES // 2):
        if number in versions and draw.random() < 0.3:
            del versions[number]
        else:
            versions[number] = round_number
    lines = [HEADER]
    for number, version in sorted(versions.items()):
        reads = f"$depends_on: [f{number // 2}]" if number and number // 2 in versions else ""
        keeps = "$lifecycle: create_before_destroy: true," if number % 7 == 3 else ""
        settings = f'filename: "out/{number}-{version}", content: "x", {keeps} {reads}'
        lines.append(f"f{number}: $local.#Resource.local_file & {{{settings}}}")
    (root / "main.cue").write_text("\n".join(lines))
    return {f"out/{number}-{version}" for number, version in versions.items()}


def kill_an_apply(root: Path, draw: random.Random) -> bool:
    """False if it finished first."""
    lines, delay = draw.randrange(36), draw.uniform(0, 0.004)
    delay = draw.uniform(0, 1) if draw.random() < 0.1 else delay
    command = [Path(sys.executable).with_name("deed"), "apply", "--auto-approve"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as applying:
        assert applying.stderr is not None
        for _ in range(lines if delay < 0.004 else 0):
            applying.stderr.readline()
        time.sleep(delay)
        applying.kill()
    if applying.returncode > 0:
        raise SystemExit(f"the apply failed by itself, with exit {applying.returncode}")
    return applying.returncode != 0


def providers_in(root: Path) -> list[str]:
    """Processes that still work in the project after a moment's grace. It needs Linux's /proc."""
    deadline = time.monotonic() + 5
    while True:
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "cwd").readlink() == root:
                    found.append(process.name)
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.02)


def real_files(root: Path) -> set[str]:
    return {f"out/{path.name}" for path in root.glob("out/*")}


def check_and_recover(root: Path, wanted: set[str], tally: Counter[str]) -> None:
    estate = Estate(root)
    tally["providers left running"] += len(providers_in(root))
    tally["stuck locks"] += len(estate.locks())
    records = [estate.record(each.address) for each in estate.records()]
    recorded = {
        held["filename"] for each in records for held in (each.attributes, *each.deposed.values()) if held
    }
    doubts = estate.in_doubt()
    in_doubt = {each.config["filename"] for each in doubts if isinstance(each.config, dict)}
    tally["objects neither recorded nor in doubt"] += len(real_files(root) - recorded - in_doubt)
    tally["changes in doubt"] += len(doubts)
    tally["objects made and only in doubt"] += len(real_files(root) & in_doubt - recorded)
    estate.verify()
    # A file cannot be imported, so the way to settle one is to make sure that it is absent.
    for name in in_doubt:
        (root / name).unlink(missing_ok=True)
    if creations := [each.address for each in doubts if each.operation == "create"]:
        estate.declare_absent(*creations)
    estate.apply()
    tally["did not converge"] += bool(
        estate.plan().status != "clean" or real_files(root) != wanted or estate.in_doubt()
    )


def crash(root: Path, kills: int, seed: int) -> Counter[str]:
    draw, tally, versions = random.Random(seed), Counter[str](), dict[int, int]()
    edit(root, versions, draw, 0)
    Estate(root).apply()
    while tally["kills"] < kills:
        tally["rounds"] += 1
        wanted = edit(root, versions, draw, tally["rounds"])
        tally["kills"] += kill_an_apply(root, draw)
        check_and_recover(root, wanted, tally)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--store", choices=("sqlite", "postgres"), action="append")
    arguments, faults = parser.parse_args(), 0
    for store in arguments.store or ("sqlite", "postgres"):
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
            for name in [name for name in os.environ if name.startswith("DEED_")]:
                del os.environ[name]
            os.environ.update(
                DEED_PROVIDER_SOURCES="conda-forge",
                DEED_CACHE=str(PROVIDER_CACHE),
                DEED_CONFIG_DIR=str(scratch / "config"),
            )
            if store == "postgres":
                os.environ["DEED_STORE"] = stack.enter_context(Postgres()).url
            (scratch / "project").mkdir()
            tally = crash(scratch / "project", arguments.kills, arguments.seed)
        counted = ("kills", "changes in doubt", "objects made and only in doubt", *FAULTS)
        print(f"{store}: {', '.join(f'{tally[name]} {name}' for name in counted)}", flush=True)
        faults += sum(tally[name] for name in FAULTS)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
