"""Holding each change to its transaction's grant: under a proposal it must be listed, and is made once."""

from .. import events as ev
from ..errors import Refused
from .state import Grant, TeamState

_RESULTS: dict[type[ev.Event], str] = {
    ev.Created: "create",
    ev.Deposed: "create",
    ev.Updated: "update",
    ev.Deleted: "delete",
}
_RECORD_EDITS: dict[type[ev.Event], str] = {
    ev.Moved: "move",
    ev.Forgotten: "forget",
    ev.Reinstated: "reinstate",
    ev.Imported: "import",
}


def after_change(state: TeamState, grant: Grant, event: ev.ResourceEvent, *, is_late: bool) -> Grant:
    """A result that answers an open intent is always allowed, since the object is there whatever we say."""
    intents, result = list(grant.intents), _RESULTS.get(type(event))
    # A late result may be fitted to a record that has moved, or to a rival's.
    own = [each for each in intents if each[0] == event.resource or each[1] == event.address]
    if isinstance(event, ev.ChangeStarted):
        _require_listed(state, grant, event, event.operation, under_way=len(own))
        intents.append((event.resource, event.address))
    elif result and not own:
        if is_late and grant.scope != "proposal":
            raise Refused(f"no intent is open for the late result at {event.address}")
        _require_listed(state, grant, event, result)
    elif edit := _RECORD_EDITS.get(type(event)):
        if is_late and grant.scope != "proposal":
            raise Refused(f"nothing lists the late {edit} of {event.address}")
        _require_listed(state, grant, event, edit)
    if own and (result or (isinstance(event, ev.ChangeFailed) and not event.in_doubt)):
        intents.remove(own[0])
    if result and grant.of and result in (left := list(state.left(grant.of, event.address))):
        left.remove(result)
        state.set_left(grant.of, event.address, left)
    return grant.model_copy(update={"intents": tuple(intents)})


def _require_listed(
    state: TeamState, grant: Grant, event: ev.ResourceEvent, operation: str, under_way: int = 0
) -> None:
    if grant.scope == "records" and operation not in _RECORD_EDITS.values():
        raise Refused(f"txn {event.txn} may change only records, and set out to {operation} {event.address}")
    if grant.scope == "proposal":
        left = state.left(grant.of or "", event.address)
        if operation not in left or len(left) <= under_way:
            raise Refused(
                f"proposal {grant.of} does not list the {operation} of {event.address}, or it is done",
                hint="Propose it again.",
            )
