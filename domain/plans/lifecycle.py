"""What `$lifecycle` and the records' own flags mean for a plan: its order, and what it may not do."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ..address import Address, is_within, quote
from ..config.nodes import Node
from ..graph import reachable, reversed_edges
from ..records.object_identity import ObjectOwners
from ..records.record import RecordMetadata
from ..state.locks import Claim, Lock, conflicts
from ..text_output import command_line
from ..values.value import value_at
from .namesakes import namesakes
from .plan import WRITING, Action, Change, Obstacle, Plan
from .shared_objects import spare_what_stays

# Where a generated spec has a variable for each secret that it leaves out.
IMPORTED_SECRETS = "importedSecrets"


def apply_lifecycle(plan: Plan, nodes: Mapping[Address, Node]) -> None:
    records = plan.records

    def declared_inputs(address: Address) -> tuple[Address, ...]:
        return nodes[address].dependencies if address in nodes else ()

    def any_inputs(address: Address) -> tuple[Address, ...]:
        recorded = records[address].metadata.dependencies if address in records else ()
        return declared_inputs(address) + recorded

    # An object that outlasts its replacement needs all that it stands on to do the same.
    keeping = reachable(
        (at for at, node in nodes.items() if node.lifecycle.create_before_destroy), declared_inputs
    )
    lingering = [
        at
        for at, record in records.items()
        if record.deposed or (record.metadata.create_before_destroy and at not in nodes)
    ]
    first = _in_the_way_of_a_name(plan, any_inputs) if plan.options.knows_earlier_objects else set()
    staying = (at for at in (*keeping, *lingering) if at not in first)
    late = reachable(staying, any_inputs) if plan.options.purpose == "converge" else set()

    for change in plan.changes:
        record = records.get(change.address)
        metadata = record.metadata if record and record.metadata.mode == change.mode else None
        node = nodes.get(change.address)
        change.keeps_until_last = change.mode == "managed" and change.address in keeping
        change.deletes_late = change.address in late
        if change.action in (Action.DELETE, Action.REPLACE) and not change.deposed:
            change.obstacle = change.obstacle or _protection(plan, change, node, metadata)
        elif change.action is Action.DELETE and record and change.deposed:
            change.obstacle = _not_ours(plan, change, adopted=record.deposed[change.deposed].adopted)
            if any(each.address == change.address for each in plan.edits.reinstate):
                # Going back has only just deposed it.
                unadopted = record.metadata.model_copy(update={"adopted": False})
                change.obstacle = change.obstacle or _protection(plan, change, node, unadopted)
        elif (
            change.action is Action.NOOP and change.mode == "managed" and change.planned and node and metadata
        ):
            change.amendments = _amendments(change, node, metadata)
        if change.action in (Action.CREATE, Action.REPLACE) and node:
            change.obstacle = change.obstacle or _missing_secret(plan, node)
    if plan.options.purpose == "converge":
        _block_second_records(plan)
    spare_what_stays(plan)


def _in_the_way_of_a_name(plan: Plan, inputs_of: Callable[[Address], Iterable[Address]]) -> set[Address]:
    """What must be deleted before anything takes its place, with all that stands on it."""
    going = set[Address]()
    for doomed, made in namesakes(plan):
        going.add(doomed.address)
        made.takes_name_from += (doomed.prior.binding.type,) if doomed.prior else ()
    dependents = reversed_edges({at: inputs_of(at) for at in (*plan.records, *plan.nodes)} if going else {})
    return reachable(going, lambda address: dependents.get(address, ()))


def block_what_is_locked(plan: Plan, locks: Sequence[Lock], actor: str) -> None:
    rows = {
        change.address: change for change in plan.changes if change.action in WRITING and not change.obstacle
    }
    for address, lock in conflicts(Claim(frozenset(rows)), locks, actor):
        hint = f"{lock.way_out} To go round it, pass --exclude {command_line(address)}."
        rows[address].obstacle = Obstacle(f"it is {lock.describe()}", hint, lock.txn)


def is_protected(node: Node | None, metadata: RecordMetadata | None) -> bool:
    """The flag stays on the record until a spec sets it false: leaving it out is not enough."""
    if node is not None and node.lifecycle.prevent_destroy is not None:
        return node.lifecycle.prevent_destroy
    return metadata is not None and metadata.prevent_destroy


def _protection(
    plan: Plan, change: Change, node: Node | None, metadata: RecordMetadata | None
) -> Obstacle | None:
    if change.address in plan.options.allow_destroy:
        return None
    allow = f"--allow-destroy {command_line(change.address)}"
    if is_protected(node, metadata):
        setting = (
            "prevent_destroy = false" if plan.language == "hcl" else "$lifecycle: prevent_destroy: false"
        )
        return Obstacle("prevent_destroy is set on it", f"Pass {allow}, or set `{setting}` in the spec.")
    return _not_ours(plan, change, adopted=metadata is not None and metadata.adopted)


def _not_ours(plan: Plan, change: Change, *, adopted: bool) -> Obstacle | None:
    if not (adopted and plan.options.going_back) or change.address in plan.options.allow_destroy:
        return None
    return Obstacle(
        "deed did not make it, and going back would destroy it",
        f"Leave it out with --exclude, or pass --allow-destroy {command_line(change.address)}.",
    )


def _missing_secret(plan: Plan, node: Node) -> Obstacle | None:
    unset = [
        address.partition(".")[2].partition(" ")[0]  # going back numbers those of several snapshots
        for address in node.dependencies
        if is_within(address, IMPORTED_SECRETS) and value_at(plan.results[address].value, ("value",)) == ""
    ]
    if not unset:
        return None
    route = f"Set {' and '.join(unset)} in the environment, or give the value another source in the spec."
    return Obstacle(
        "its secret was left out when it was imported, and it would be made without it",
        f"Leave it out with --exclude, and make it with `deed apply`. {route}"
        if plan.options.going_back
        else route,
    )


def _block_second_records(plan: Plan) -> None:
    """With two records of one object, deleting either would take it from the other."""
    imports = [(change, change.prior) for change in plan.changes if change.imported and change.prior]
    holders = ObjectOwners(plan.records.values() if imports else ())
    for change, found in imports:
        for holder in (at for at, how in holders.of(found).items() if how == "same"):
            if change.action is Action.NOOP:  # only a row that writes can be blocked
                change.action = Action.UNKNOWN
            change.obstacle = change.obstacle or _held_already(plan, holder)
        holders.add(change.address, found)


def _held_already(plan: Plan, holder: Address) -> Obstacle:
    is_hcl = plan.language == "hcl"
    if holder not in plan.records:
        keep = "Keep one of the two `import` blocks." if is_hcl else "Keep `$import` on one of them."
        return Obstacle(f"{holder} imports the same object", keep)
    rename = (
        "a `moved` block in place of `import`"
        if is_hcl
        else f"`$from: {quote(holder)}` in place of `$import`"
    )
    return Obstacle(
        f"the object that it imports is recorded already, as {holder}",
        f"To rename that record, write {rename}.",
    )


def _amendments(change: Change, node: Node, metadata: RecordMetadata) -> tuple[str, ...]:
    assert node.provider is not None
    differs = {
        "dependencies": metadata.dependencies != change.dependencies,
        "create_before_destroy": metadata.create_before_destroy != change.keeps_until_last,
        "prevent_destroy": metadata.prevent_destroy != is_protected(node, metadata),
        "provider": (metadata.provider, metadata.provider_key) != (node.provider.source, node.provider.key),
    }
    return tuple(name for name, changed in differs.items() if changed)
