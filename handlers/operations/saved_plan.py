"""`plan --out`, `show FILE` and `apply FILE`."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ... import spec
from ...domain import events as ev
from ...domain.address import Address
from ...domain.config.nodes import Requirement, Snapshot
from ...domain.errors import NOTHING_APPLIED, DeedError, StalePlan
from ...domain.plans.apply_events import claim_of_rows
from ...domain.plans.plan import Plan
from ...domain.plans.remaining_plan import narrowed
from ...domain.secrets.redaction import Redacted
from ...domain.state.locks import first_staleness
from ...domain.state.prior_state import PriorState
from ...engine.context import Context
from ...providers.call_log import CallPlayer, CallRecorder, NoAnswer, OtherRequest
from ...providers.kept_schemas import KeptSchema
from ...store.history_queries import Filter
from ...store.store import Store
from ...store.transaction import stale_error
from ..options import RunOptions
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..project.working_spec import changes_since
from ..queries.policy_changes import policies_applied_by, policy_changes
from .describe import describe_plan
from .desired_state import DesiredState, SavedChanges
from .external_inputs import LiveInputs, RecordedInputs
from .operation import Operation
from .plan_changes import plan_changes
from .plan_file import PlanHeader, SavedPlan, read_plan_file
from .plan_result import PlanResult
from .source import NOTHING_DECLARED, SavedPlanPart, WorkingTree, recipe_of, undoing_in
from .sources_in_the_log import desired_by_log

if TYPE_CHECKING:
    from .prepare import PreparedPlan

_PLAN_AGAIN = "Run `deed plan --out` again."
# The events that show a row of each action to be done.
_RESULTS: dict[str, list[type[ev.RecordChanged] | None]] = {
    "create": [ev.Created],
    "update": [ev.Updated],
    "replace": [ev.Created, ev.Deleted],
    "delete": [ev.Deleted],
    "read": [],
}


def as_saved(operation: Operation, prepared: "PreparedPlan", result: PlanResult) -> SavedPlan:
    assert result.txn is not None
    plan, prior_state = prepared.plan, prepared.prior_state
    header = PlanHeader(
        txn=result.txn,
        position=prior_state.position,
        created=result.created,
        actor=result.actor,
        reason=result.reason,
        environment=result.environment,
        providers=dict(result.providers),
        actions=plan.actions,
    )
    return SavedPlan(
        header,
        prepared.snapshot,
        plan.options,
        prepared.calls.take(),
        operation.resolver.providers.used_parts(),
        dict(prepared.context.program_paths),
        prepared.inputs.outputs_read,
        [
            [each.resource, each.address, each.deposed]
            for each in prior_state.intents
            if each.a_read_settles_it
        ],
        plan.warnings,
        dict(prepared.policy_texts),
        recipe_of(prepared.desired.source),
    )


def show_saved(session: Session, path: Path, *, reveal: bool, store: Store | None = None) -> PlanResult:
    """As it was made, with a warning for each reason that it has gone stale. It writes nothing."""
    store = store or session.open_existing(untouched=True)
    saved = read_plan_file(path, store)
    result = describe_saved(session, store, saved, reveal=reveal)
    return replace(
        result, stale=(*(each.what for each in _changed_spec(session, saved.snapshot)), *result.stale)
    )


def describe_saved(session: Session, store: Store, saved: SavedPlan, *, reveal: bool) -> PlanResult:
    """Stale by the records alone, since its reader may have another branch checked out."""
    header, (plan, then, desired) = saved.header, _made_again(store, saved)
    options = RunOptions(reason=header.reason, reveal_sensitive=reveal)
    result = describe_plan(
        plan, then, session, options, providers=header.providers, redoes=(), txn=header.txn
    )
    stale = tuple(error.what for error in _staleness(store, saved, plan, then))
    policies = ()
    if saved.snapshot and plan.options.purpose == "converge":
        in_force = store.history.last_apply(before=store.history.transaction(header.txn).seq)
        policies = policy_changes(policies_applied_by(store, in_force), desired.declaration.policies)
    return replace(result, created=header.created, actor=header.actor, stale=stale, policy_changes=policies)


def saved_as_terraform_json(session: Session, path: Path, *, reveal: bool) -> Redacted:
    from ...domain.terraform.plan_writer import plan_document

    store = session.open_existing(untouched=True)
    saved = read_plan_file(path, store)
    plan, then, _ = _made_again(store, saved)
    return plan_document(plan, then.records, saved.header.created, reveal=reveal)


def saved_changes(
    operation: Operation, store: Store, prior_state: PriorState, source: SavedPlanPart
) -> SavedChanges:
    saved, resolver = source.file, operation.resolver
    assert saved is not None
    for error in _changed_spec(operation.session, saved.snapshot):
        raise error
    if saved.snapshot and saved.snapshot.terraform:
        from ..project.terraform_root import install_modules_of

        install_modules_of(operation.session, saved.snapshot)
    if saved.snapshot:
        resolver.require_for(saved.snapshot)
    resolver.allow_recorded(prior_state.records.values())
    whole_plan, state_then, then = _made_again(store, saved, resolver.allow)
    for provider, version in saved.header.providers.items():
        if (found := resolver[provider].version) != version:
            what = f"provider {provider} is v{found}, and this plan was made with v{version}"
            raise StalePlan(what, effect=NOTHING_APPLIED, hint=_PLAN_AGAIN)
    # One that began after the state was read is a rival, not an earlier part.
    earlier_applies = _applies_of(store, saved, by_link=prior_state.position.link)
    done = frozenset(_finished(store, saved, earlier_applies))
    return SavedChanges(
        source=replace(source, done=done),
        declaration=then.declaration,
        edits=then.edits,
        provenance=then.provenance,
        variables=then.variables,
        explained_by=then.explained_by,
        undoes=then.undoes,
        options=saved.options,
        snapshot=saved.snapshot,
        file=saved,
        whole_plan=whole_plan,
        state_then=state_then,
        earlier_applies=frozenset(earlier_applies),
        done=done,
        only=source.only,
        exclude=source.exclude,
    )


def carry_on_from(
    desired: SavedChanges,
    resolver: ProviderResolver,
    context: Context,
    inputs: LiveInputs,
    calls: CallRecorder,
) -> None:
    """The apply keeps all that the plan was told, so that its replay needs no file."""
    saved = desired.file
    inputs.variables_read.update(saved.snapshot.env if saved.snapshot else {})
    inputs.outputs_read.update(saved.remote_outputs)
    for answer in saved.answers:
        calls.keep(*answer)
    resolver.providers.note_used(saved.schemas)
    for change in desired.whole_plan.changes:
        for obj in filter(None, (change.prior, change.planned)):
            context.secrets.learn(obj.object.attributes, obj.secret)


def remaining_plan(store: Store, prior_state: PriorState, desired: SavedChanges) -> Plan:
    plan = narrowed(
        desired.whole_plan, desired.state_then, prior_state, desired.done, desired.only, desired.exclude
    )
    for error in _changed_records(store, desired.file, plan, desired.done):
        raise error
    if desired.done and not (plan.has_work or desired.exclude):
        raise StalePlan(
            f"this plan was carried out already, by txn {', '.join(sorted(desired.earlier_applies))}",
            effect=NOTHING_APPLIED,
            hint=_PLAN_AGAIN,
        )
    return plan


def _made_again(
    store: Store,
    saved: SavedPlan,
    allow: Callable[[Iterable[Requirement]], None] = lambda needed: None,
) -> tuple[Plan, PriorState, DesiredState]:
    header = saved.header
    if not store.log.holds(header.position):
        raise StalePlan(
            "the log no longer holds the point at which this plan was made",
            effect=NOTHING_APPLIED,
            hint=_PLAN_AGAIN,
        )
    schemas = {
        source: KeptSchema(source, {name: name for name in parts}, parts.__getitem__)
        for source, parts in saved.schemas.items()
    }
    player, snapshot = CallPlayer(saved.answers, schemas), saved.snapshot
    then = store.prior_state_at(header.position, saved.settled)
    if undoing := undoing_in(saved.recipe):
        desired = desired_by_log(undoing, saved.options, store, then, player.schema, allow)
    else:
        version = saved.options.planner_version
        declaration = (
            spec.load(snapshot, player.schema, version).declaration if snapshot else NOTHING_DECLARED
        )
        desired = DesiredState(source=WorkingTree(), declaration=declaration, options=saved.options)
    variables = desired.variables or (lambda node: snapshot.env if snapshot else {})
    external_inputs = RecordedInputs(variables, saved.remote_outputs)
    context = Context(player, external_inputs, program_paths=saved.program_paths, call_log=player)
    differently = StalePlan(
        "this release of deed does not arrive at the plan that was saved",
        effect=NOTHING_APPLIED,
        hint=_PLAN_AGAIN,
    )
    try:
        plan = plan_changes(replace(desired, options=saved.options), then, context)
    except (NoAnswer, OtherRequest):
        raise differently from None
    if plan.actions != header.actions:
        raise differently
    plan.warnings = list(saved.warnings)
    return plan, then, desired


def _staleness(store: Store, saved: SavedPlan, plan: Plan, then: PriorState) -> Iterator[DeedError]:
    done = _finished(store, saved, _applies_of(store, saved))
    yield from _changed_records(store, saved, narrowed(plan, then, store.prior_state(), done, ()), done)


def _changed_spec(session: Session, snapshot: Snapshot | None) -> Iterator[StalePlan]:
    if snapshot is None:
        return
    try:
        changed = changes_since(session, snapshot)
    except DeedError as error:
        yield StalePlan(
            f"the spec has changed since this plan was made: {error.what}",
            effect=NOTHING_APPLIED,
            hint=_PLAN_AGAIN,
        )
        return
    if changed:
        yield StalePlan(
            f"the spec has changed since this plan was made: {', '.join(changed)}",
            effect=NOTHING_APPLIED,
            hint=_PLAN_AGAIN,
        )


def _changed_records(
    store: Store, saved: SavedPlan, plan: Plan, done: Collection[Address]
) -> Iterator[StalePlan]:
    """Asked before the records are touched even in memory. The locks' own check closes the gap after it."""
    own, position = _applies_of(store, saved), saved.header.position
    since = [entry.event for commit in store.log.commits(position) for entry in commit.entries]
    claim = claim_of_rows(plan)
    # A row that one of its own applies left half done is no longer the row that was reviewed.
    half_done = [
        each
        for each in since
        if isinstance(each, ev.Created | ev.Updated | ev.Deleted) and each.address not in done
    ]
    if stale := first_staleness(claim, since, own) or first_staleness(claim, half_done):
        yield stale_error(store, stale)


def _applies_of(store: Store, saved: SavedPlan, *, by_link: float = math.inf) -> set[str]:
    applies = store.history.transactions(
        Filter(kinds=("apply", "destroy", "rollback", "revert"), after_link=saved.header.position.link)
    )
    return {
        each.opened.txn
        for each in applies
        if each.opened.plan == saved.header.txn and (each.closed_link or math.inf) <= by_link
    }


def _finished(store: Store, saved: SavedPlan, applies: set[str]) -> set[Address]:
    """The addresses whose rows these transactions carried out in full."""
    owed = Counter(
        (address, kind) for address, action in saved.header.actions for kind in _RESULTS.get(action, [None])
    )
    touched: set[Address] = set()
    for txn in applies:
        events, snapshot = (
            [step.event for step in store.history.steps_of(txn)],
            store.history.transaction(txn).snapshot,
        )
        failed = {event.address for event in events if isinstance(event, ev.ChangeFailed)}
        for event in events:
            # A move also amends its dependents, and that is not their own rows' doing.
            is_a_followers = isinstance(event, ev.SideEffect) or (
                isinstance(event, ev.Amended) and event.metadata and event.metadata.snapshot != snapshot
            )
            if isinstance(event, ev.RecordChanged) and event.address not in failed and not is_a_followers:
                touched.add(event.address)
                owed[event.address, type(event)] -= 1
        touched |= {row.name for row in store.history.outputs_of(txn)}
    return touched - {address for (address, _), count in owed.items() if count > 0}
