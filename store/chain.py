"""The links that bind each commit to all that came before it. Checking them needs no secret."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from eventsourcing.persistence import StoredEvent

from ..domain.errors import BrokenLog
from ..domain.events import CommitSigned, Position
from .signer import Signer


def origin(estate: str) -> Position:
    """The position of a log that holds nothing yet. Starting from the id binds every link to its estate."""
    return Position(estate=estate, link=0, hash=_digest([b"deed estate", estate.encode()]))


def next_link(head: Position, events: Sequence[StoredEvent], signer: Signer, at: datetime) -> CommitSigned:
    number, digest = head.link + 1, _events_digest(events)
    link_hash = _link_hash(number, head.hash, digest, at, signer.actor, signer.public_key)
    return CommitSigned(
        number=number,
        previous=head.hash,
        events=digest,
        at=at,
        actor=signer.actor,
        signer=signer.public_key,
        hash=link_hash,
        signature=signer.sign(link_hash),
    )


def follow(head: Position, events: Sequence[StoredEvent], link: CommitSigned) -> Position:
    """The position after a commit. Raises `BrokenLog` unless the commit is the one that follows `head`."""
    if link.number != head.link + 1:
        raise broken(head.link + 1, f"link {link.number} stands in its place")
    if link.previous != head.hash:
        raise broken(link.number, "it does not continue the link before it")
    if link.hash != _link_hash(link.number, link.previous, link.events, link.at, link.actor, link.signer):
        raise broken(link.number, "the link itself was edited")
    if link.events != _events_digest(events):
        held = f"{describe(events[0])} to {describe(events[-1])}" if events else "none are left"
        raise broken(link.number, f"an event of its commit was edited, removed, moved or inserted ({held})")
    return Position(estate=head.estate, link=link.number, hash=link.hash)


def broken(link: int, problem: str) -> BrokenLog:
    return BrokenLog(
        f"the log fails verification at link {link}: {problem}",
        hint="Keep a copy of the log as evidence, move it aside, and `deed restore` a backup.",
    )


def describe(event: StoredEvent) -> str:
    return f"{event.topic} at {event.originator_id} version {event.originator_version}"


def _link_hash(number: int, previous: str, events: str, at: datetime, actor: str, signer: str) -> str:
    moment = at.astimezone(UTC).isoformat(timespec="microseconds")
    return _digest(
        part.encode() for part in ("deed link", str(number), previous, events, moment, actor, signer)
    )


def _events_digest(events: Sequence[StoredEvent]) -> str:
    return _digest(
        part
        for event in events
        for part in (
            str(event.originator_id).encode(),
            str(event.originator_version).encode(),
            str(event.topic).encode(),
            # An edit made with SQL may have left text, or nothing, where the bytes were.
            event.state if isinstance(event.state, bytes) else str(event.state).encode(),
        )
    )


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8))
        digest.update(part)
    return digest.hexdigest()
