"""Fuzzes deed's own parsers. Each input must give a result or a clear error, within time and memory.

    python scripts/fuzz.py                      ten minutes of CPU time for each parser
    python scripts/fuzz.py cue --count 5000     the same inputs each time, for one --seed
    python scripts/fuzz.py cue --replay FILE    one saved input, with its traceback

It exits 1 if it finds anything.
"""

import argparse
import hashlib
import math
import sys
import tempfile
from pathlib import Path

from fuzz_targets import TARGETS
from fuzz_worker import Budget, fuzz


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parsers", nargs="*", metavar="PARSER", help=f"of {', '.join(TARGETS)}; default: all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time, for each parser")
    parser.add_argument("--count", type=int, default=math.inf, help="stop after this many inputs")
    parser.add_argument("--corpus", type=Path, help="a folder of further inputs to start from")
    parser.add_argument("--out", type=Path, help="where finds are saved; default: a temporary folder")
    parser.add_argument("--replay", type=Path, metavar="FILE")
    options = parser.parse_args()
    if unknown := set(options.parsers) - TARGETS.keys():
        parser.error(f"there is no parser {min(unknown)}")
    if options.replay:
        if len(options.parsers) != 1:
            parser.error("--replay needs one parser")
        with tempfile.TemporaryDirectory() as scratch:
            accepted = TARGETS[options.parsers[0]](Path(scratch)).accepts(options.replay.read_bytes())
        print("accepted" if accepted else "refused")
        return 0

    corpus = [path.read_bytes() for path in sorted(options.corpus.iterdir())] if options.corpus else []
    found = False
    for name in options.parsers or TARGETS:
        outcome = fuzz(TARGETS[name], options.seed, Budget(options.seconds, options.count), corpus)
        for find in outcome.finds:
            found, options.out = True, options.out or Path(tempfile.mkdtemp(prefix="deed-fuzz-"))
            options.out.mkdir(parents=True, exist_ok=True)
            path = options.out / f"{name}-{find.kind}-{hashlib.sha256(find.data).hexdigest()[:8]}"
            path.write_bytes(find.data)
            print(f"{path}: {len(find.data):,} bytes: {find.data[:300]!r}\n{find.detail}")
        print(
            f"{name}: {len(outcome.finds)} finds in {outcome.tried:,} inputs ({outcome.accepted:,} accepted),"
            f" {outcome.seconds:.0f} s of CPU time, {outcome.branches:,} branches, seed {options.seed}",
            flush=True,
        )
    return int(found)


if __name__ == "__main__":
    sys.exit(main())
