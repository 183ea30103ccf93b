"""What a plan's reader should know, though it stops nothing."""

from ...domain.config.nodes import Snapshot
from ...domain.errors import KeyUnavailable, did_you_mean
from ...domain.plans.plan import Plan
from ...domain.state.prior_state import PriorState
from ...store.blobs import Blobs
from ...store.store import Store


def changed_inputs(store: Store, now: Snapshot) -> list[str]:
    """A forgotten tag quietly turns one estate into another, so any difference is pointed out."""
    if not (last := store.history.last_snapshot()):
        return []
    try:
        then = Blobs(store).snapshot(last, with_files=False)
    except KeyUnavailable:
        return []
    tags = [name for name in sorted({*now.tags, *then.tags}) if now.tags.get(name) != then.tags.get(name)]
    variables = [name for name in sorted(now.env) if then.env.get(name, now.env[name]) != now.env[name]]
    return [
        *(
            f"the tag {name} {_tag_difference(name in then.tags, name in now.tags)} the last apply"
            for name in tags
        ),
        *(f"the variable {name} differs from the last apply" for name in variables),
        *(f"var.{name} is not set, and was at the last apply" for name in _no_longer_set(then, now)),
    ]


def unclaimed_records(plan: Plan) -> list[str]:
    count = sum(
        each.metadata.unclaimed and address not in plan.nodes for address, each in plan.records.items()
    )
    is_told = count and plan.options.purpose == "converge" and not plan.options.is_narrowed
    return [f"{count} imported records are not declared, and are left alone"] if is_told else []


def idle_allowances(plan: Plan) -> list[str]:
    """No error, since a job may well keep the flag after the object has gone."""
    return [
        f"--allow-destroy {address} allows nothing: no record has that address. {near or ''}".strip()
        for address in sorted(plan.options.allow_destroy - plan.records.keys())
        for near in [did_you_mean(address, plan.records)]
    ]


def unread_drift(plan: Plan, prior_state: PriorState) -> list[str]:
    unread = (each.address for each in plan.changes if each.reading and not each.reading.was_read)
    return [
        f"{address} was last seen {'gone' if mark.status == 'gone' else 'changed outside deed'},"
        " and this plan does not read it"
        for address in unread
        if (mark := prior_state.marks.get(address))
    ]


def _tag_difference(was_set: bool, is_set: bool) -> str:
    if was_set and is_set:
        return "differs from"
    return "is not set, and was at" if was_set else "is set, and was not at"


def _no_longer_set(then: Snapshot, now: Snapshot) -> list[str]:
    if then.terraform is None or now.terraform is None:
        return []
    return sorted(
        then.terraform.variables.keys() - now.terraform.variables.keys() - {*now.terraform.withheld}
    )
