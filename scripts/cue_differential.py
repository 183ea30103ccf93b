"""Compare deed's CUE evaluator with the `cue` program on generated programs.

    python scripts/cue_differential.py [--count 10000] [--seed 0] [--show 10] [--cue PATH]
                                       [--field-order | --reuse | --schemas]

It prints the first differences of each kind, shrunk, and fails on a different value or a crash.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import cue_field_orders
import cue_schemas
from cue_programs import Node, program
from deed.spec.cue import CueError, export_json
from deed.spec.cue.packages import Program

SAME, BOTH_REFUSE, DIFFERENT = "same value", "both refuse", "different value"
DEED_REFUSES, CUE_REFUSES, CRASH = "only deed refuses", "only cue refuses", "crash"
NOT_ASKED = "deed refuses, cue not asked"
REFUSED, CRASHED = object(), object()
_PACKAGES = ("list", "math", "strings", "struct", "encoding/json")
_BATCH = 100
_SECONDS = 3


def _file(programs: dict[int, Node]) -> str:
    """Each program is a field, alone as in a batch, and names nothing outside itself."""
    body = "".join(f"p{number}: {each}\n" for number, each in programs.items())
    return "".join(f'import "{path}"\n' for path in _PACKAGES if path.split("/")[-1] + "." in body) + body


def _exact(text: str) -> Any:
    def number(digits: str) -> tuple[Decimal]:
        return (Decimal(digits),)  # never equal to a bool

    return json.loads(text, parse_int=number, parse_float=number)


def by_deed(each: Node) -> Any:
    try:
        return _exact(export_json({"in.cue": _file({0: each})}))["p0"]
    except CueError:
        return REFUSED
    except Exception:
        return CRASHED


def by_cue(cue: Path, programs: dict[int, Node]) -> dict[int, Any]:
    """Programs that an error names are refused, and the rest run again."""
    if not programs:
        return {}
    try:
        done = subprocess.run(
            [cue, "export", "--all-errors", "--out", "json", "cue:", "-"],
            input=_file(programs),
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, "CUE_REGISTRY": "none"},
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:  # cue never finishes a few programs, which counts as refusing them
        done = subprocess.CompletedProcess([], 1, "", "")
    if done.returncode == 0:
        return {int(name[1:]): value for name, value in _exact(done.stdout).items()}
    named = {int(number) for number in re.findall(r"^p(\d+)[.:]", done.stderr, re.M)} & programs.keys()
    if named or len(programs) == 1:
        refused = dict.fromkeys(named or programs, REFUSED)
        return refused | by_cue(cue, {n: each for n, each in programs.items() if n not in refused})
    items = list(programs.items())
    return by_cue(cue, dict(items[::2])) | by_cue(cue, dict(items[1::2]))


def verdict(ours: Any, theirs: Any) -> str:
    if ours is CRASHED:
        return CRASH
    if ours is REFUSED:
        return BOTH_REFUSE if theirs is REFUSED else DEED_REFUSES
    return CUE_REFUSES if theirs is REFUSED else SAME if ours == theirs else DIFFERENT


def compare(
    cue: Path, seeds: range, *, values_only: bool = False, write: Callable[[int], Node] = program
) -> Iterator[tuple[int, str]]:
    for start in range(0, len(seeds), _BATCH):
        programs = {seed: write(seed) for seed in seeds[start : start + _BATCH]}
        results = {seed: by_deed(each) for seed, each in programs.items()}
        refused = {seed: programs[seed] for seed in programs if results[seed] is REFUSED}
        theirs = by_cue(cue, {seed: programs[seed] for seed in programs if seed not in refused})
        theirs |= {} if values_only else by_cue(cue, refused)
        for seed, each in programs.items():
            if seed not in theirs:
                yield seed, NOT_ASKED
                continue
            ours = results[seed]
            found = verdict(ours, theirs[seed])
            if found not in (SAME, BOTH_REFUSE):
                found = verdict(ours, by_cue(cue, {0: each})[0])
            yield seed, found


def shrink(cue: Path, each: Node, kind: str) -> Node:
    wanted = {CRASH: CRASHED, DEED_REFUSES: REFUSED}.get(kind)

    def candidates(whole: Node) -> Iterator[tuple[Node, Any]]:
        for other in whole.smaller():
            if _is_well_formed(other):
                ours = by_deed(other)
                if ours is wanted if wanted else ours not in (REFUSED, CRASHED):
                    yield other, ours

    remaining = candidates(each)
    while batch := list(islice(remaining, 12)):
        theirs = by_cue(cue, {number: other for number, (other, _) in enumerate(batch)})
        if kept := [other for n, (other, ours) in enumerate(batch) if verdict(ours, theirs[n]) == kind]:
            each = min(kept, key=lambda other: len(str(other)))
            remaining = candidates(each)
    return each


def _is_well_formed(each: Node) -> bool:
    """A file that does not compile would cost a batch many runs."""
    try:
        Program({"in.cue": _file({0: each})})
    except CueError:
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", type=int, default=10, help="differences of each kind to shrink and print")
    parser.add_argument("--values-only", action="store_true", help="faster: skip what deed refuses")
    writers = parser.add_mutually_exclusive_group()
    for flag, write, what in [
        ("--field-order", cue_field_orders.program, "that show the order of fields"),
        (
            "--reuse",
            cue_field_orders.program_with_reuse,
            "that show it for parts that are used more than once",
        ),
        ("--schemas", cue_schemas.program, "like those generated from JSON Schema"),
    ]:
        writers.add_argument(flag, dest="write", action="store_const", const=write, help=f"programs {what}")
    parser.add_argument("--cue", type=Path)
    args = parser.parse_args()
    if args.cue is None:
        import fetch_tools

        args.cue = fetch_tools.cue()
    counts = Counter(dict.fromkeys([SAME, BOTH_REFUSE, DIFFERENT, DEED_REFUSES, CUE_REFUSES, CRASH], 0))
    write = args.write or program
    seeds = range(args.seed, args.seed + args.count)
    for seed, kind in compare(args.cue, seeds, values_only=args.values_only, write=write):
        counts[kind] += 1
        if kind in (DIFFERENT, CRASH):
            print(f"seed {seed}: {kind}", file=sys.stderr)
        if kind not in (SAME, BOTH_REFUSE, NOT_ASKED) and counts[kind] <= args.show:
            print(f"seed {seed}, {kind}: {shrink(args.cue, write(seed), kind)}", flush=True)
    print(", ".join(f"{kind}: {count}" for kind, count in counts.items()))
    return 1 if counts[DIFFERENT] or counts[CRASH] else 0


if __name__ == "__main__":
    sys.exit(main())
