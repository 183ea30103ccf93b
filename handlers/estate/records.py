"""For the records, now or `at` a revision, a transaction or a time."""

from typing import TYPE_CHECKING, Unpack

from .base import EstateBase, Noted

if TYPE_CHECKING:
    from ..commands.output import OutputView
    from ..commands.state.show import RecordView
    from ..operations.state_edits import Receipt
    from ..queries.evaluated import Evaluated
    from ..queries.records import RecordSummary


class RecordMethods(EstateBase):
    def records(self, *, at: str | None = None) -> "list[RecordSummary]":
        """Sorted by address. It needs no key."""
        from ..commands.state.list import list_records
        from ..queries.records import ReadRecords

        with self._session() as session:
            return list_records(session, ReadRecords(at=at))

    def record(self, address: str, *, at: str | None = None, reveal_sensitive: bool = False) -> "RecordView":
        from ..commands.state.show import ShowRecord, show_record

        with self._session() as session:
            return show_record(session, ShowRecord(address=address, at=at, reveal_sensitive=reveal_sensitive))

    def query(self, expression: str, *, at: str | None = None, reveal_sensitive: bool = False) -> "Evaluated":
        """Evaluates CUE over `resources`, `edges` and `outputs`."""
        from ..commands.state.query import Query, query

        with self._session() as session:
            return query(session, Query(expression=expression, at=at, reveal_sensitive=reveal_sensitive))

    def edges(self, *, at: str | None = None) -> list[tuple[str, str]]:
        """Each dependent, with one of its dependencies."""
        from ..commands.state.graph import edges
        from ..queries.records import ReadRecords

        with self._session() as session:
            return edges(session, ReadRecords(at=at))

    def dependents(self, address: str, *, at: str | None = None) -> list[str]:
        """All that depends on a resource or a module, however indirectly."""
        from ..commands.state.dependents import dependents
        from ..queries.records import ReadRecord

        with self._session() as session:
            return dependents(session, ReadRecord(address=address, at=at))

    def outputs(
        self, name: str | None = None, *, at: str | None = None, reveal_sensitive: bool = False
    ) -> "dict[str, OutputView]":
        """All of them, or only the one that is named."""
        from ..commands.output import ReadOutputs, outputs

        with self._session() as session:
            return outputs(session, ReadOutputs(name=name, at=at, reveal_sensitive=reveal_sensitive))

    def move(self, source: str, destination: str, **options: Unpack[Noted]) -> "Receipt":
        """Gives a record, or all those of a module, another address."""
        from ..commands.state.mv import MoveRecords, move_records

        with self._session() as session:
            return move_records(session, MoveRecords.of(options, source=source, destination=destination))

    def forget(self, *addresses: str, **options: Unpack[Noted]) -> "Receipt":
        """Drops records, and leaves their objects alone."""
        from ..commands.state.rm import ForgetRecords, forget_records

        with self._session() as session:
            return forget_records(session, ForgetRecords.of(options, addresses=addresses))

    def taint(self, *addresses: str, **options: Unpack[Noted]) -> "Receipt":
        """Marks resources, or all those of a module, for the next apply to replace."""
        from ..commands.state.taint import TaintRecords, taint_records

        with self._session() as session:
            return taint_records(session, TaintRecords.of(options, addresses=addresses))

    def untaint(self, *addresses: str, **options: Unpack[Noted]) -> "Receipt":
        """Takes that mark off, or waives a replacement that `replace_triggered_by` is still owed."""
        from ..commands.state.taint import UntaintRecords, untaint_records

        with self._session() as session:
            return untaint_records(session, UntaintRecords.of(options, addresses=addresses))
