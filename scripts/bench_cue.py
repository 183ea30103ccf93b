"""Compares the CPU time that deed and `cue export` take to evaluate the CUE package in a directory.

    python scripts/bench_cue.py [-t NAME=VALUE]... [--runs 5] DIRECTORY...

The two take turns as whole processes, and each figure is the median of user and system time. deed's covers
its imports, reading the files, evaluating them and writing JSON: only the start of a bare interpreter is
taken off. It fails if either refuses a package, or if their values differ.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

import fetch_tools

_EXPORT = """
import pathlib, sys
from deed.spec import read_files
from deed.spec.cue import CueError, export_json
try:
    print(export_json(read_files(pathlib.Path()), dict(tag.partition("=")[::2] for tag in sys.argv[1:])))
except CueError as error:
    sys.exit(str(error))
"""


def timed(command: list[str], directory: Path) -> tuple[float, str]:
    """Its CPU seconds, and what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        command,
        cwd=directory,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "CUE_REGISTRY": "none"},
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise SystemExit(f"{Path(command[0]).name} refuses {directory}:\n{done.stderr[:2000]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def value_of(text: str) -> Any:
    return json.loads(text, parse_float=Decimal)


def compare(directory: Path, tags: list[str], runs: int) -> tuple[float, float]:
    """deed's seconds, and cue's."""
    commands = [
        [sys.executable, "-P", "-c", "pass"],
        [sys.executable, "-P", "-c", _EXPORT, *tags],
        [str(fetch_tools.cue()), "export", *(f"--inject={tag}" for tag in tags)],
    ]
    rounds = [[timed(command, directory) for command in commands] for _ in range(runs)]
    _, (_, ours), (_, theirs) = rounds[0]
    if value_of(ours) != value_of(theirs):
        raise SystemExit(f"deed and cue give different values for {directory}")
    start, deed, cue = (
        statistics.median(seconds for seconds, _ in each) for each in zip(*rounds, strict=True)
    )
    return deed - start, cue


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directories", nargs="+", type=Path, metavar="DIRECTORY")
    parser.add_argument("-t", "--tag", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    for directory in args.directories:
        deed, cue = compare(directory, args.tag, args.runs)
        print(f"{directory}: deed {deed:.3f} s, cue {cue:.3f} s, {deed / cue:.1f} times", flush=True)


if __name__ == "__main__":
    main()
