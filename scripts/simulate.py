"""Drives deed through seeded histories of a team's work, with faults, and holds it to its promises.

    python scripts/simulate.py --seed 1 --histories 100

The handlers, the engine and the store are the real ones; the cloud, the clock and the failures are simulated.
History k has the seed N + k. A failure prints that seed, and the shortest history that shows it.
"""

import argparse
import gc
import sys
from collections import Counter

from simulation.histories import history_of, run_history, shortest


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--language", choices=("cue", "hcl"), default="cue", help="of the specs")
    parser.add_argument("--histories", type=int, default=100)
    parser.add_argument("--steps", type=int, default=12, help="in each history")
    parser.add_argument(
        "--survey", action="store_true", help="list every failure in a line, and shorten none"
    )
    parser.add_argument("--verbose", action="store_true", help="print what each command of a failure printed")
    parser.add_argument("--focus", choices=["rollback"], help="draw mostly rollbacks and reverts")
    options = parser.parse_args(arguments)
    goes_back, language = options.focus == "rollback", options.language

    undoings = Counter[str]()
    faults, broken, commands = Counter[str](), Counter[str](), 0
    for seed in range(options.seed, options.seed + options.histories):
        history = history_of(seed, options.steps, goes_back=goes_back)
        outcome = run_history(seed, history, goes_back=goes_back, language=language)
        undoings += outcome.undoings
        faults, commands = faults + outcome.faults, commands + outcome.commands
        if outcome.violation is None:
            continue
        broken[outcome.violation.rule] += 1
        if options.survey:
            last_line = str(outcome.violation).strip().splitlines()[-1].strip()
            print(f"Seed {seed}: {outcome.violation.rule}: {last_line[:160]}", flush=True)
            continue
        print(
            f"Seed {seed} fails. Run it alone with --seed {seed} --histories 1 --steps {options.steps}"
            + " --focus rollback" * goes_back
            + " --language hcl" * (language == "hcl"),
            flush=True,
        )
        history = shortest(seed, history, outcome.violation.rule, goes_back=goes_back, language=language)
        outcome = run_history(seed, history, verbose=options.verbose, goes_back=goes_back, language=language)
        print(*outcome.transcript, "", outcome.violation, sep="\n")
        return 1
    print(f"{options.histories} histories, {commands} commands, {faults.total()} faults: {_listed(faults)}.")
    print(f"{undoings.total()} rollbacks and reverts: {_listed(undoings)}.")
    print(f"Broken: {_listed(broken)}." if broken else "No invariant was broken.")
    return 1 if broken else 0


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


if __name__ == "__main__":
    gc.freeze()  # collections would otherwise be a tenth of a run
    gc.set_threshold(50_000)
    sys.exit(main())
