"""`deed state mv`: give records other addresses. Nothing real changes."""

from ....domain.errors import Refused
from ....domain.plans.moves import moved_below
from ....domain.state.prior_state import PriorState
from ....domain.state.working_state import StateEdits
from ...operations.state_edits import Receipt, edit_records
from ...options import AuditedCommand, TypedAddress
from ...project.session import Session
from ...queries.records import no_record


class MoveRecords(AuditedCommand):
    source: TypedAddress
    destination: TypedAddress

    def edits(self, prior_state: PriorState) -> StateEdits:
        moves = moved_below(self.source, self.destination, sorted(prior_state.records))
        if not moves:
            raise no_record(self.source, prior_state.records)
        for old, new in moves.items():
            if new == old or (new in prior_state.records and new not in moves):
                raise Refused(
                    f"{old} cannot move to {new}, which has a record already", hint="Nothing was moved."
                )
        return StateEdits(moves=moves)


def move_records(session: Session, command: MoveRecords) -> Receipt:
    return edit_records(session, "move", command, command.edits)
