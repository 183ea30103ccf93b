"""The spec, the log and the plan as they stood at one moment."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...domain.address import Address
from ...domain.config.nodes import Snapshot
from ...domain.errors import NotFound
from ...domain.state.history import RecordRow
from ...domain.text_output import command_line
from ...domain.values.schema import Block
from ...store.store import Store
from .plan_view import Planned
from .recorded import Recorded
from .redaction import Withholder
from .schemas import Schemas
from .spec_view import MODES, Declared


@dataclass(frozen=True, slots=True)
class Moment:
    """Now, or a revision; with `since`, as it differs from another."""

    at: int | None = None
    since: int | None = None


@dataclass(slots=True)
class ViewModel:
    project: str
    environment: str | None
    program: tuple[str, ...]  # `deed`, with the flags that lead it to this project
    versions: dict[str, str]  # of the state, the specification, the plan and the locks
    schemas: Schemas
    withholder: Withholder
    declared: Declared | None
    recorded: Recorded | None
    declared_by: Callable[[str], Declared | None]  # an earlier spec, by its snapshot
    declared_in: Callable[[Snapshot, Withholder, Store], Declared | None]  # the withholder learns its secrets
    planned: Planned | None = None
    warnings: list[dict[str, Any]] = field(default_factory=list)

    def rows(self, revision: int | None) -> dict[Address, RecordRow]:
        return self.recorded.rows(revision) if self.recorded else {}

    def command(self, *words: str) -> str:
        return command_line(*self.program, *words)

    def moment(self, at: int | None, since: int | None) -> Moment:
        last = self.recorded.last_revision if self.recorded else 0
        for revision in (at, since):
            if revision is not None and revision > last:
                hint = f"The newest is r{last}." if last else "Nothing has been recorded yet."
                raise NotFound(f"there is no revision r{revision}", hint=hint)
        return Moment(last if at is None and since is not None else at, since)

    def kind_of(self, address: Address, row: RecordRow | None = None) -> tuple[str, str, str] | None:
        """The provider, mode and type: the record's if there is one, or else the declaration's."""
        if row and (metadata := row.step.event.metadata):
            return metadata.provider, metadata.mode, metadata.type
        node = self.declared.nodes.get(address) if self.declared else None
        return (node.provider.source, MODES[node.kind], node.type) if node and node.provider else None

    def planned_block(self, address: Address) -> Block | None:
        """The plan's own row says which type it is about: the spec may have changed since."""
        row = self.planned.rows.get(address) if self.planned else None
        for kind in (self.kind_of(address), self.kind_of(address, self.rows(None).get(address))):
            if row and kind and kind[1:] == (row.mode, row.type):
                return self.schemas.block(*kind)
        return None
