"""`deed state taint` and `untaint`: say whether the next apply is to replace an object."""

from pydantic import Field

from ....domain.address import Address, is_within
from ....domain.errors import Refused
from ....domain.records.record import Record
from ....domain.state.prior_state import PriorState
from ....domain.state.working_state import StateEdits
from ...operations.state_edits import Receipt, edit_records
from ...options import AuditedCommand, TypedAddress
from ...project.session import Session
from ...queries.records import no_record


class TaintRecords(AuditedCommand):
    addresses: tuple[TypedAddress, ...] = Field(min_length=1)

    def edits(self, prior_state: PriorState) -> StateEdits:
        named = _objects_named(self.addresses, prior_state)
        return StateEdits(tainted={each.address: True for each in named if not each.metadata.tainted})


class UntaintRecords(AuditedCommand):
    addresses: tuple[TypedAddress, ...] = Field(min_length=1)

    def edits(self, prior_state: PriorState) -> StateEdits:
        named = _objects_named(self.addresses, prior_state)
        marked = [each.address for each in named if each.metadata.tainted or each.metadata.triggered_by]
        if not marked:
            raise Refused(
                f"{', '.join(self.addresses)}: nothing there is tainted, or owed a replacement",
                hint="`deed why ADDR` says why a plan would replace it.",
            )
        return StateEdits(tainted=dict.fromkeys(marked, False))


def taint_records(session: Session, command: TaintRecords) -> Receipt:
    return edit_records(session, "taint", command, command.edits)


def untaint_records(session: Session, command: UntaintRecords) -> Receipt:
    return edit_records(session, "untaint", command, command.edits)


def _objects_named(addresses: tuple[Address, ...], prior_state: PriorState) -> list[Record]:
    found: dict[Address, Record] = {}
    for named in addresses:
        within = {at: record for at, record in prior_state.records.items() if is_within(at, named)}
        if not within:
            raise no_record(named, prior_state.records)
        managed = {
            at: each for at, each in within.items() if each.metadata.mode == "managed" and each.current
        }
        if not managed:
            raise Refused(
                f"{named} has no object to replace: it is a data source, or only a deposed object is left",
                hint="Name a managed resource. `deed state list` prints the addresses.",
            )
        found |= managed
    return [found[address] for address in sorted(found)]
