"""After a rollback or a revert: what to do to the working tree, so that the next plan is clean."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ... import spec
from ...domain.address import Address
from ...domain.config.nodes import Declaration, Snapshot
from ...domain.errors import DeedError, some_of
from ...domain.events import ChangesPlanned
from ...domain.state.history import TransactionRow, is_version
from ...domain.state.prior_state import PriorState
from ...domain.text_output import command_line
from ...store.blobs import Blobs
from ...store.files import real_path
from ...store.store import Store
from ..operations.apply_result import ApplyResult
from ..operations.left_over_files import files_beside, revisions_holding
from ..operations.operation import Operation
from ..operations.prepare import PreparedPlan
from ..operations.source import RevertedTransaction, Revision
from ..operations.state_path import state_path_change
from ..operations.undo import Undone
from ..project.session import Session
from ..project.working_spec import changes_since

_DIFFERS = "The working tree now differs from the estate, and applying it would undo this."
_MOST_NAMED = 8


def with_way_back(operation: Operation, store: Store, undone: Undone) -> ApplyResult:
    source, last, result = undone.source, undone.last_round, undone.result
    if result.deferred:
        unfinished = "Some of it could not be planned yet. Run `deed rollback` to that revision to finish."
        return replace(result, notes=(unfinished,))
    if result.revision is None:
        return result
    whole, within = _whole_revision(store, source, last), _undone(store, source, last)
    return replace(result, notes=_advice(operation, store, whole, undone.before, within))


def _whole_revision(
    store: Store, source: Revision | RevertedTransaction, last: PreparedPlan
) -> TransactionRow | None:
    """The rollback's own. A last round with nothing to do has none: then the one that it went to."""
    if not (isinstance(source, Revision) and last.desired.explained_by and last.covers_everything):
        return None
    newest = store.history.of_revision(store.state.last_revision())
    is_ours = newest and newest.explained_by == last.desired.explained_by
    return newest if is_ours else store.history.of_revision(source.number)


def _undone(store: Store, source: Revision | RevertedTransaction, last: PreparedPlan) -> set[Address] | None:
    """None where that is everything."""
    plan = last.plan
    if not plan.options.is_narrowed:
        return None
    addresses = {*plan.edits.forget, *plan.edits.moves, *plan.edits.moves.values()}
    addresses |= {each.address for each in plan.changes if each.is_work}
    addresses |= {each.address for each in plan.edits.reinstate}
    addresses |= {each.name for each in plan.outputs if each.is_work}
    if isinstance(source, RevertedTransaction):  # the tree still asks for what that one failed to do
        planned = (each for each in store.events_of(source.txn) if isinstance(each, ChangesPlanned))
        reached = {step.event.address for step in store.history.steps_of(source.txn) if is_version(step)}
        addresses |= {at for each in planned for at, _ in each.actions if at not in reached}
    return addresses


def _advice(
    operation: Operation,
    store: Store,
    whole: TransactionRow | None,
    before: PriorState,
    within: Collection[Address] | None,
) -> tuple[str, ...]:
    """`whole` is a revision whose spec explains the estate now, if any does.

    `within` names what a partial undo was about: the tree's other changes may be work in progress.
    """
    try:
        if whole and whole.explained_by:
            then = Blobs(store).snapshot(whole.explained_by)
            return tuple(_by_checkout(operation, store, f"r{whole.revision}", then))
        from .declaration_edits import declaration_edits

        edits = declaration_edits(operation, store, before, within)
    except (DeedError, OSError):  # the rollback is done, and advice must not hide that
        return (f"{_DIFFERS} Undo the same change in the spec; `deed plan` shows what is left.",)
    return (f"{_DIFFERS} Change these declarations:", *edits) if edits else ()


def _by_checkout(operation: Operation, store: Store, revision: str, then: Snapshot) -> Iterator[str]:
    session = operation.session
    if _differs(session, then):
        extra = files_beside(then, session.root)
        unheld = sorted(
            at for at in extra - revisions_holding(store, session.root, extra).keys() if "/" not in at
        )
        also = f" Then move away what was never applied: {some_of(unheld, _MOST_NAMED)}." if unheld else ""
        yield f"{_DIFFERS} Revert the change in git, or run {_checkout_command(session, revision)}.{also}"
    yield from _inputs_to_give(session, revision, then)
    yield from _still_protected(operation, store, then)
    schema_of = operation.resolver.providers.schema
    if state_path_change(store, Declaration({}, state_path=spec.state_path(then, schema_of)), schema_of):
        yield "That spec has another $settings.state.path. Keep today's, or pass --accept-state-path."


def _differs(session: Session, snapshot: Snapshot) -> bool:
    try:
        return bool(changes_since(session, snapshot))
    except DeedError:
        return True


def _checkout_command(session: Session, revision: str) -> str:
    env = ("--env", session.env) if session.env else ()
    command = f"`{command_line('deed', 'checkout', revision, '.', '--force', *env)}`"
    return command if real_path(Path.cwd()) == session.root else f"{command} in {session.root}"


def _inputs_to_give(session: Session, revision: str, then: Snapshot) -> Iterator[str]:
    tags = sorted(then.tags.keys() - session.location.settings.tags.keys())
    names = [*(f"-t {command_line(name)}" for name in tags), *sorted(then.env)]
    if names:
        yield (
            f"Plan with the values that {revision} has for {some_of(names, _MOST_NAMED)}."
            " `deed checkout` writes them to .deed/inputs.json."
        )


def _still_protected(operation: Operation, store: Store, then: Snapshot) -> Iterator[str]:
    protected = [
        row.step.event.address
        for row in store.state.records()
        if row.step.event.metadata and row.step.event.metadata.prevent_destroy
    ]
    if protected:
        nodes = spec.load(then, operation.resolver.providers.schema).declaration.nodes
        if names := [at for at in protected if at in nodes and nodes[at].lifecycle.prevent_destroy is False]:
            yield (
                f"prevent_destroy is still set on {some_of(names, _MOST_NAMED)}. That spec sets it false:"
                " take that line out, or the next apply lifts the protection."
            )
