"""The team, folded from the commits that its rules allow; and those rules, held to a commit beforehand."""

import json
from collections import ChainMap
from collections.abc import Iterator, MutableMapping, Sequence
from typing import TYPE_CHECKING, Any

from sqlite_utils import Database

from ..domain.errors import NOTHING_CHANGED, DeedError, Refused
from ..domain.events import Event, Position, TeamEvent
from ..domain.team.rules import admit
from ..domain.team.state import Entries, TeamState
from . import chain
from .log import Commit
from .signer import Signer, is_signed_by

if TYPE_CHECKING:
    from .projections import Projections


class TeamTable(MutableMapping[str, Any]):
    def __init__(self, database: Database) -> None:
        self._execute = database.conn.execute

    def __getitem__(self, key: str) -> Any:
        row = self._execute("SELECT value FROM team WHERE key = ?", (key,)).fetchone()
        if row is None:
            raise KeyError(key)
        return json.loads(row[0])

    def __setitem__(self, key: str, value: Any) -> None:
        self._execute("REPLACE INTO team VALUES (?, ?)", (key, json.dumps(value)))

    def __delitem__(self, key: str) -> None:
        self._execute("DELETE FROM team WHERE key = ?", (key,))

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._execute("SELECT key FROM team ORDER BY rowid"))

    def __len__(self) -> int:
        return self._execute("SELECT count(*) FROM team").fetchone()[0]


def fold_team(entries: Entries, commit: Commit) -> str | None:
    """What is wrong with the commit, in which case it leaves the team as it was."""
    link, events = commit.link, [entry.event for entry in commit.entries]
    if "team" not in entries and not any(isinstance(each, TeamEvent) for each in events):
        return None
    if not is_signed_by(link.signer, link.hash, link.signature):
        return f"its signature is not {link.actor}'s key's"
    changes: dict[str, Any] = {}
    try:
        admit(TeamState(ChainMap(changes, entries)), events, link.actor, link.signer, link.number)
    except DeedError as refusal:
        return refusal.what
    entries.update(changes)
    return None


class Admission:
    """For one writer. In a run of its own commits the projections wait, so it keeps what those change."""

    def __init__(self, projections: "Projections") -> None:
        self._projections = projections
        self._at: Position | None = None
        self._ahead: dict[str, Any] = {}
        self._prepared: tuple[Position, dict[str, Any]] | None = None

    def check(self, events: Sequence[Event], signer: Signer, head: Position) -> dict[str, Any]:
        """Raises `Refused` unless they may follow `head`. Gives what they would change."""
        if self._prepared and self._prepared[0] == head:
            self._ahead |= self._prepared[1]
        elif self._at != head:
            self._ahead = {}
        self._at, self._prepared, changes = head, None, dict[str, Any]()
        state = TeamState(ChainMap(changes, self._ahead, TeamTable(self._projections.database)))
        if breach := state.breach:
            raise chain.broken(*breach)
        try:
            admit(state, events, signer.actor, signer.public_key, head.link + 1)
        except Refused as refusal:
            refusal.effect = refusal.effect or NOTHING_CHANGED
            raise
        return changes

    def note_prepared(self, position: Position, changes: dict[str, Any]) -> None:
        self._prepared = position, changes
