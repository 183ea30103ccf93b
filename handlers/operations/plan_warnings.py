"""What a plan's reader should know, though it stops nothing."""

from ...domain.address import format_address
from ...domain.config.nodes import Declaration, Snapshot
from ...domain.errors import KeyUnavailable, did_you_mean, some_of
from ...domain.plans.plan import Plan
from ...domain.secrets.detection import TELLING_LENGTH
from ...domain.secrets.named_inputs import secret_looking_inputs
from ...domain.secrets.names import looks_secret, names_a_credential
from ...domain.state.prior_state import PriorState
from ...domain.values.value import Marked, is_covered, leaves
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


def unmarked_secrets(plan: Plan, snapshot: Snapshot, declaration: Declaration) -> list[str]:
    """Only of an input that reaches a value which commands print."""
    inputs = [
        each
        for each in secret_looking_inputs(snapshot, declaration)
        if len(each.text) >= TELLING_LENGTH and looks_secret(each.name) and names_a_credential(each.name)
    ]
    if not inputs:
        return []
    values = {each.address: each.planned.marked for each in plan.changes if each.planned}
    values |= {each.name: Marked(each.after.value, each.after.secret) for each in plan.outputs if each.after}
    printed = [
        (address + format_address(("x", *path)).removeprefix("x"), leaf)
        for address, marked in values.items()
        for path, leaf in leaves(marked.value)
        if isinstance(leaf, str) and any(each.text in leaf for each in inputs)
        if not is_covered(path, marked.secret)
    ]
    how = (
        "Make it a variable with `sensitive = true`."
        if snapshot.language == "hcl"
        else 'Read it from `pravo.#Env & {name: "…", sensitive: true}`.'
    )
    return [
        f"{each.name} looks like a secret and is not marked sensitive, so plans, `blame` and `state show`"
        f" print it in {some_of(places, 3)}. {how}"
        for each in inputs
        if (places := [place for place, leaf in printed if each.text in leaf])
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
