"""Compare deed's HCL evaluator with `tofu console` on generated expressions.

    python scripts/hcl_differential.py [--count 20000] [--seed 0] [--show 10]

It prints the shortest differences, and fails if there is any in a value, a type, a mark or an error.
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from fetch_tools import tofu
from hcl_expressions import expression
from hcl_oracle import ERROR, REFUSED, TOFU_CRASHES, Oracle

SAME, BOTH_REFUSE, VARIES, DIFFERENT = (
    "same value and type",
    "an error in both",
    "tofu's own answer varies",
    "different",
)
_BATCH = 1000
_SECOND_OPINIONS = 30


def outcomes(oracle: Oracle, seeds: range) -> Iterator[tuple[str, str, str, str]]:
    """For each: how it came out, the expression, deed's answer and tofu's."""
    for start in range(0, len(seeds), _BATCH):
        texts = [expression(seed) for seed in seeds[start : start + _BATCH]]
        for text, (ours, theirs) in zip(texts, oracle.compare(texts), strict=True):
            yield _outcome(oracle, text, ours, theirs), text, ours, theirs


def _outcome(oracle: Oracle, text: str, ours: str, theirs: str) -> str:
    if ours == theirs:
        return BOTH_REFUSE if ours == ERROR else SAME
    if ours == REFUSED or theirs == TOFU_CRASHES:
        return REFUSED if ours == REFUSED else TOFU_CRASHES
    # In a few places tofu's answer hangs on the order of a Go map.
    if ERROR not in (ours, theirs) and (ours, ours) in oracle.compare([text] * _SECOND_OPINIONS):
        return VARIES
    return DIFFERENT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0, help="that of the first expression")
    parser.add_argument("--show", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        found = list(
            outcomes(Oracle(tofu(), Path(root).resolve()), range(options.seed, options.seed + options.count))
        )
    odd = [each for each in found if each[0] not in (SAME, BOTH_REFUSE)]
    for outcome, text, *answers in sorted(odd, key=lambda each: (each[0] != DIFFERENT, len(each[1])))[
        : options.show
    ]:
        ours, theirs = (" ".join(answer.split())[:400] for answer in answers)
        print(f"{outcome}: {text}\n  deed: {ours}\n  tofu: {theirs}")
    counts = Counter(outcome for outcome, *_ in found)
    for outcome, count in counts.most_common():
        print(f"{count:>7,} {outcome}")
    values = [answer for outcome, _, answer, _ in found if outcome == SAME]
    for word, sign in (("unknown", "(known after apply)"), ("sensitive", "(sensitive value)")):
        print(f"{sum(sign in each for each in values):>7,} of the values show something {word}")
    sys.exit(DIFFERENT in counts)


if __name__ == "__main__":
    main()
