"""The word by which an audit knows each event."""

from . import resource as res
from . import team
from . import transaction as txn
from .base import Event

_OF_RECORDS: dict[type[Event], str] = {
    res.Created: "create",
    res.Updated: "update",
    res.Deleted: "delete",
    res.DataRead: "read",
    res.Refreshed: "refresh",
    res.SideEffect: "affect",
    res.Vanished: "vanish",
    res.Amended: "amend",
    res.Triggered: "amend",
    res.Deposed: "depose",
    res.Imported: "import",
    res.Moved: "move",
    res.Forgotten: "forget",
    res.Reinstated: "reinstate",
    res.DoubtSettled: "settle",
}
DRIFT_ACTIONS = ("drifted", "gone", "healed")
LOCK_ACTIONS = ("lock", "reserve", "unlock", "break")
TEAM_ACTIONS = ("team", "propose", "approve", "reject", "break-glass", "unapproved")
# With these, a transaction only found what had been done outside deed.
OUTSIDE_ACTIONS = ("refresh", "vanish", *DRIFT_ACTIONS)
# These belong to no one resource: a lock may be on a module, or on an address with no record.
ESTATE_ACTIONS = (*LOCK_ACTIONS, "policy", *TEAM_ACTIONS)
ACTIONS = (*dict.fromkeys(_OF_RECORDS.values()), "replace", *DRIFT_ACTIONS, *ESTATE_ACTIONS)


def action_of(event: Event) -> str | None:
    match event:
        case res.Created(replaces=True):
            return "replace"
        case res.ChangeStarted() | res.ChangeFailed():
            return event.operation
        case txn.DriftSeen():
            return event.status
        case txn.LockPlaced():
            return "reserve" if event.reserved else "lock"
        case txn.LockReleased():
            return "break" if event.forced else "unlock"
        case txn.PolicyViolated() | txn.PolicyChanged():
            return "policy"
        case team.TeamCreated() | team.TeamChanged():
            return "team"
        case team.Proposed():
            return "propose"
        case team.Reviewed():
            return event.verdict
        case team.GlassBroken():
            return "break-glass"
        case team.ResultsUnapproved():
            return "unapproved"
    return _OF_RECORDS.get(type(event))
