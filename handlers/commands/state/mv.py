"""`deed state mv`: give records other addresses. Nothing real changes."""

from ....domain.errors import Refused
from ....domain.plans.moves import moved_below
from ....domain.state.prior_state import Current
from ....domain.state.working_state import Staging
from ...operations.state_edits import Receipt, edit_records
from ...options import TypedAddress, WritingCommand
from ...project.session import Session
from ...queries.records import no_record


class MoveRecords(WritingCommand):
    source: TypedAddress
    destination: TypedAddress

    def staging(self, current: Current) -> Staging:
        moves = moved_below(self.source, self.destination, sorted(current.records))
        if not moves:
            raise no_record(self.source, current.records)
        for old, new in moves.items():
            if new == old or (new in current.records and new not in moves):
                raise Refused(
                    f"{old} cannot move to {new}, which has a record already", hint="Nothing was moved."
                )
        return Staging(moves=moves)


def move_records(session: Session, command: MoveRecords) -> Receipt:
    return edit_records(session, "move", command, command.staging)
