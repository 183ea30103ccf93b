"""Running a history, and finding the shortest one that fails in the same way."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from deed.domain.config.terraform_inputs import Language

from .audit import Audit
from .hints import converge
from .invariants import Violation
from .steps import Step, draw_history, take
from .world import World

# Digests of what stays random, such as nonces: a link's, and that of the log's place. Signing keys too.
_UNSEEDED = re.compile(r"(?<=\d) \([0-9a-f]{16}\)|-[0-9a-f]{16}(?=\.json)|(?<=ed25519:)\S+")


@dataclass(frozen=True)
class Outcome:
    violation: Violation | None
    transcript: list[str]
    faults: Counter[str]  # those that struck
    commands: int
    undoings: Counter[str]


def history_of(seed: int, length: int, *, goes_back: bool = False) -> list[Step]:
    return draw_history(Random(seed), length, goes_back=goes_back)


def run_history(
    seed: int,
    history: list[Step],
    *,
    verbose: bool = False,
    goes_back: bool = False,
    language: Language = "cue",
) -> Outcome:
    with World.made(seed, language) as world:
        violation = None
        try:
            audit, world.model.audits_each_step = Audit(world), not goes_back
            for step in history:
                take(world, step)
                if not goes_back:
                    audit.after_step()
            converge(world)
            audit.at_the_end()
        except Violation as found:
            violation = found
        ours = [each for each in world.processes if each.actor is not world.auditor]
        faults = Counter(fault.kind for each in ours for fault in each.struck if fault.kind != "pause")
        printed = [f"\n$ deed {' '.join(each.arguments)}\n{each.text}" for each in ours if verbose]
        transcript = [
            _UNSEEDED.sub("", line.replace(str(world.root), "")) for line in world.transcript + printed
        ]
        return Outcome(violation, transcript, faults, len(ours), world.model.undoings)


def shortest(
    seed: int, history: list[Step], rule: str, *, goes_back: bool = False, language: Language = "cue"
) -> list[Step]:
    """No step or fault can be dropped from it."""

    def still_fails(candidate: list[Step]) -> bool:
        violation = run_history(seed, candidate, goes_back=goes_back, language=language).violation
        return violation is not None and violation.rule == rule

    while history and still_fails(history[: len(history) // 2]):
        history = history[: len(history) // 2]
    while (shorter := next(filter(still_fails, _simpler(history)), None)) is not None:
        history = shorter
    return history


def _simpler(history: list[Step]) -> Iterator[list[Step]]:
    for number in reversed(range(len(history))):
        yield history[:number] + history[number + 1 :]
    for number, step in enumerate(history):
        for fault in step.faults:
            fewer = replace(step, faults=tuple(each for each in step.faults if each is not fault))
            yield [*history[:number], fewer, *history[number + 1 :]]
