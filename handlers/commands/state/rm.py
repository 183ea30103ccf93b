"""`deed state rm`: drop records, and leave their objects alone."""

from pydantic import Field

from ....domain.address import Address, is_within
from ....domain.state.prior_state import PriorState
from ....domain.state.working_state import StateEdits
from ...operations.state_edits import Receipt, edit_records
from ...options import AuditedCommand, TypedAddress
from ...project.session import Session
from ...queries.records import no_record


class ForgetRecords(AuditedCommand):
    addresses: tuple[TypedAddress, ...] = Field(min_length=1)

    def edits(self, prior_state: PriorState) -> StateEdits:
        forgotten: set[Address] = set()
        for named in self.addresses:
            within = {address for address in prior_state.records if is_within(address, named)}
            if not within:
                raise no_record(named, prior_state.records)
            forgotten |= within
        return StateEdits(forget=tuple(sorted(forgotten)))


def forget_records(session: Session, command: ForgetRecords) -> Receipt:
    return edit_records(session, "forget", command, command.edits)
