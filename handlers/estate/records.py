"""For the records, now or `at` a revision, a transaction or a time."""

from typing import TYPE_CHECKING, Unpack

from .base import EstateBase, Noted

if TYPE_CHECKING:
    from ..evaluated import Evaluated
    from ..records.edit_state import Receipt
    from ..records.state import OutputView, RecordSummary, RecordView


class RecordMethods(EstateBase):
    def records(self, *, at: str | None = None) -> "list[RecordSummary]":
        """Sorted by address. It needs no key."""
        from ..records.state import Look, list_records

        with self._session() as session:
            return list_records(session, Look(at=at))

    def record(self, address: str, *, at: str | None = None, reveal_sensitive: bool = False) -> "RecordView":
        from ..records.state import LookAt, show_record

        with self._session() as session:
            return show_record(session, LookAt(address=address, at=at, reveal_sensitive=reveal_sensitive))

    def query(self, expression: str, *, at: str | None = None, reveal_sensitive: bool = False) -> "Evaluated":
        """Evaluates CUE over `resources`, `edges` and `outputs`."""
        from ..records.state import Query, query

        with self._session() as session:
            return query(session, Query(expression=expression, at=at, reveal_sensitive=reveal_sensitive))

    def edges(self, *, at: str | None = None) -> list[tuple[str, str]]:
        """Each dependent, with one of its dependencies."""
        from ..records.state import Look, edges

        with self._session() as session:
            return edges(session, Look(at=at))

    def dependents(self, address: str, *, at: str | None = None) -> list[str]:
        """All that depends on a resource or a module, however indirectly."""
        from ..records.state import LookAt, dependents

        with self._session() as session:
            return dependents(session, LookAt(address=address, at=at))

    def outputs(
        self, name: str | None = None, *, at: str | None = None, reveal_sensitive: bool = False
    ) -> "dict[str, OutputView]":
        """All of them, or only the one that is named."""
        from ..records.state import LookAtOutputs, outputs

        with self._session() as session:
            return outputs(session, LookAtOutputs(name=name, at=at, reveal_sensitive=reveal_sensitive))

    def move(self, source: str, destination: str, **options: Unpack[Noted]) -> "Receipt":
        """Gives a record, or all those of a module, another address."""
        from ..records.edit_state import MoveRecords, move_records

        with self._session() as session:
            return move_records(session, MoveRecords.of(options, source=source, destination=destination))

    def forget(self, *addresses: str, **options: Unpack[Noted]) -> "Receipt":
        """Drops records, and leaves their objects alone."""
        from ..records.edit_state import ForgetRecords, forget_records

        with self._session() as session:
            return forget_records(session, ForgetRecords.of(options, addresses=addresses))
