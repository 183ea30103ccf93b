"""Comparing what a replay did with what the log says was done."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from ...domain import events as ev
from ...domain.address import Address
from ...domain.values.packing import fingerprint
from ...engine.applier import Applied
from ...providers.call_log import NoAnswer
from ...store.store import Store

Verdict = Literal["same", "different", "not replayable"]
_RESULTS = {kind.TOPIC for kind in (ev.Created, ev.Updated, ev.Deleted)}


@dataclass(frozen=True, slots=True)
class ReplayedStep:
    address: Address
    verdict: Verdict
    detail: str


class Decision(NamedTuple):
    topic: str
    deposed: str | None
    digest: bytes


Decisions = Mapping[Address, list[Decision]]


def decisions_in(events: Iterable[ev.Event], store: Store) -> Decisions:
    found: dict[Address, list[Decision]] = defaultdict(list)
    for event, following in pairwise([*events, None]):
        if isinstance(event, ev.SideEffect):
            continue  # it was observed, and not decided
        if isinstance(event, ev.OutputRecorded | ev.OutputRemoved):
            value = store.open(event.payload).value if isinstance(event, ev.OutputRecorded) else None
            found[event.name].append(Decision(event.TOPIC, None, fingerprint(value)))
        elif isinstance(event, ev.Triggered):
            continue  # it comes with another address's step, so its place among this one's is chance
        elif isinstance(event, ev.Amended) and (deposed := _surviving_deposed(event, following)):
            left = store.record(event).deposed[deposed].object.to_data()
            found[event.address].append(Decision(event.TOPIC, deposed, fingerprint(left)))
        elif isinstance(event, ev.ChangeStarted | ev.ChangeFailed | ev.RecordChanged):
            deposed = getattr(event, "deposed", None)
            found[event.address].append(Decision(event.TOPIC, deposed, fingerprint(_decided(event, store))))
    return found


def verdicts(
    logged: Decisions,
    late: Decisions,
    replayed: Decisions,
    applied: Applied,
    replanned: Mapping[Address, str],
    *,
    has_finished: bool,
) -> Iterator[ReplayedStep]:
    """One that stopped early never reached some steps, so what the replay does beyond them says nothing."""
    errors = {step.name: error for step, error in applied.failures.items()}
    for address in dict.fromkeys([*replanned, *logged, *(replayed if has_finished else ())]):
        then, now, error = logged.get(address, []), replayed.get(address, []), errors.get(address)
        story = ", ".join(
            each.topic.partition(".")[2] for each in then if each.topic != ev.ChangeStarted.TOPIC
        )
        # An address's deposed objects are deleted side by side, in any order.
        objects = {each.deposed for each in (*then, *now)}
        parts = [[_of(key, side) for side in (then, late.get(address, []), now)] for key in objects]
        if address in replanned:
            yield ReplayedStep(address, "different", replanned[address])
        elif all(_agree(*part, has_finished=has_finished) for part in parts):
            yield ReplayedStep(address, "same", story or "the same request, whose answer never came")
        elif isinstance(error, NoAnswer):
            yield ReplayedStep(address, "not replayable", error.what)
        elif (
            error is None
            and address in applied.skipped
            and all(old[: len(new)] == new for old, _, new in parts)
        ):
            yield ReplayedStep(address, "not replayable", "a step that it waits for could not be replayed")
        else:
            yield ReplayedStep(
                address, "different", error.what if error else f"the log has: {story or 'nothing'}"
            )


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    return "different" if "different" in found else "not replayable" if "not replayable" in found else "same"


def _surviving_deposed(amended: ev.Amended, following: ev.Event | None) -> str | None:
    """What a failed deletion left of an object is recorded just before the failure, which names it."""
    if isinstance(following, ev.ChangeFailed) and following.resource == amended.resource:
        return following.deposed
    return None


def _of(deposed: str | None, decisions: Sequence[Decision]) -> list[Decision]:
    return [each for each in decisions if each.deposed == deposed]


def _agree(then: list[Decision], late: list[Decision], now: list[Decision], *, has_finished: bool) -> bool:
    if has_finished:
        return then == now
    if [each.topic for each in then[-2:]] == [ev.ChangeStarted.TOPIC, ev.ChangeFailed.TOPIC] and then[
        :-1
    ] == now:
        return True  # no answer was ever stored, so the step is judged by its request
    if then and then[-1].topic == ev.ChangeStarted.TOPIC and len(now) > len(then):
        then = then + [each for each in late[:1] if each.topic in _RESULTS]
    return then == now[: len(then)]


def _decided(event: ev.ChangeStarted | ev.ChangeFailed | ev.RecordChanged, store: Store) -> list[Any]:
    if isinstance(event, ev.ChangeStarted):
        return [event.operation, store.open(event.payload).config]
    if isinstance(event, ev.ChangeFailed):
        return [event.operation]
    if isinstance(event, ev.Deleted):
        return [event.replaced]
    if event.metadata is None:
        return []
    record = store.record(event)
    concerned = (
        [record.current] if isinstance(event, ev.Created | ev.Updated | ev.Amended) else record.objects
    )
    metadata = event.metadata.model_dump(exclude={"snapshot", "renamed", "deposed", "triggered_by"})
    return [[obj.object.to_data() for obj in concerned if obj], metadata, event.attributes]
