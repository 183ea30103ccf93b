"""`deed replay`: make a transaction's decisions again from what it stored, starting no provider."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ... import spec
from ...domain import events as ev
from ...domain.address import Address
from ...domain.errors import BrokenLog, DeedError, Interrupted, KeyUnavailable, NotFound, StoreError
from ...domain.plans.apply_events import ApplyEvents, Provenance
from ...domain.plans.order import order_of
from ...domain.plans.plan import Plan, PlanOptions
from ...domain.plans.remaining_plan import narrowed
from ...domain.state.history import TransactionRow, revision_name
from ...domain.state.late_results import take_in
from ...domain.state.prior_state import Intent, PriorState
from ...domain.state.working_state import WorkingState
from ...engine.applier import Applied, apply_plan
from ...engine.context import Context
from ...engine.journal import Journal
from ...engine.loop import run_to_end
from ...engine.planner import make_plan
from ...providers.call_log import CallPlayer, NoAnswer
from ...providers.kept_schemas import KeptSchema
from ...store.blobs import Blobs
from ...store.history_queries import Filter
from ...store.store import Store
from ..operations.earlier_states import EarlierStates
from ..operations.execute import planned_actions
from ..operations.external_inputs import RecordedInputs
from ..operations.prepare import plan_of_records_alone
from ..operations.replay_verdicts import ReplayedStep, Verdict, decisions_in, verdicts, worst
from ..operations.source import NOTHING_DECLARED, Target, adoption_target
from ..options import Command
from ..project.session import Session
from ..queries.revisions import transaction_of
from ..terraform.import_history import import_events
from .state.mv import MoveRecords
from .state.rm import ForgetRecords


class Replay(Command):
    moment: str | None = None  # None: every transaction that changed something


@dataclass(frozen=True, slots=True)
class ReplayedTransaction:
    txn: str
    kind: str
    revision: str | None
    verdict: Verdict
    steps: tuple[ReplayedStep, ...]


@dataclass(frozen=True, slots=True)
class ReplayResult:
    verdict: Verdict
    transactions: tuple[ReplayedTransaction, ...]


def replay(session: Session, command: Replay) -> ReplayResult:
    store = session.open_existing()
    if command.moment is None:
        changing = store.history.transactions(Filter(with_revision=True))[::-1]
        originals = (store.history.find_transaction(each.opened.results_of or "") for each in changing)
        # One whose every result came late has no revision of its own.
        late = {each.opened.txn: each for each in originals if each and each.revision is None}
        rows = [*changing, *(each for txn, each in late.items() if store.history.steps_of(txn))]
    else:
        rows = [transaction_of(store, command.moment)]
        if rows[0].revision is None and not store.history.steps_of(rows[0].opened.txn):
            raise NotFound(
                f"txn {rows[0].opened.txn} changed nothing, so it kept nothing to replay",
                hint="Name one that has a revision in `deed log`.",
            )
    replayed = []
    for row in rows:
        try:
            steps = tuple(_Replayer(session, store, row).steps())
        except (KeyUnavailable, NoAnswer) as error:
            steps = (ReplayedStep("", "not replayable", error.what),)
        except (BrokenLog, StoreError, Interrupted):
            raise
        except DeedError as error:
            steps = (ReplayedStep("", "different", f"it now fails: {error.what}"),)
        verdict = worst(step.verdict for step in steps)
        replayed.append(
            ReplayedTransaction(row.opened.txn, row.opened.kind, revision_name(row.revision), verdict, steps)
        )
    return ReplayResult(worst(each.verdict for each in replayed), tuple(replayed))


class _Replayer:
    def __init__(self, session: Session, store: Store, row: TransactionRow) -> None:
        self._session, self._store, self._row = session, store, row
        self._txn = row.opened.txn
        self._own = store.events_of(self._txn)
        self._logged: list[ev.Event] = [step.event for step in store.history.steps_of(self._txn)]
        self._logged += [
            event for event in self._own if isinstance(event, ev.OutputRecorded | ev.OutputRemoved)
        ]
        self._answers = [event for event in self._own if isinstance(event, ev.AnswersKept)]
        self._late: list[ev.Event] = []
        for recovery in store.history.recoveries_of(self._txn):
            self._answers += [each for each in store.events_of(recovery) if isinstance(each, ev.AnswersKept)]
            self._late += (
                [each.event for each in kept.events] if (kept := store.late_results_in(recovery)) else []
            )
        self._prior_state = self._as_it_was_at(row.opened.started_from)

    def steps(self) -> Iterator[ReplayedStep]:
        planned = next((event for event in self._own if isinstance(event, ev.ChangesPlanned)), None)
        if self._row.opened.results_of:
            return self._fit_late_results()
        if planned is None:
            return self._compare(self._edit_records(), Applied(), {})
        kept, blobs = self._store.open(planned.payload), Blobs(self._store)
        if "intents" in kept:
            self._prior_state = replace(
                self._prior_state, intents=tuple(map(Intent.from_data, kept["intents"]))
            )
        schemas = {source: KeptSchema(source, parts, blobs.get) for source, parts in kept["schemas"].items()}
        answers = (self._store.open(event.payload) for event in self._answers)
        player = CallPlayer((answer for batch in answers for answer in batch), schemas)
        target = self._target(planned, kept, player)
        variables = target.snapshot.env if target.snapshot else {}
        external_inputs = RecordedInputs(target.variables or (lambda node: variables), kept["remote_outputs"])
        context = Context(player, external_inputs, program_paths=kept["program_paths"], call_log=player)

        plan = self._plan(target, context, kept["recipe"])
        provenance = target.provenance or (lambda address: Provenance(planned.snapshot))
        apply_events = ApplyEvents(
            self._txn, plan, self._prior_state, {}, provenance, set(kept["left_alone"])
        )
        events = list(apply_events.opening)
        journal = Journal(events.extend)
        applying = apply_plan(plan, order_of(plan), apply_events, journal, context)
        applied = run_to_end(applying, context.interruption, self._session.progress)
        then, now = set(planned.actions), set(planned_actions(plan))
        replanned = {
            address: f"planned {_actions(then, address)} then, and {_actions(now, address)} now"
            for address, _ in then ^ now
        }
        return self._compare([*events, *journal.unwritten], applied, replanned)

    def _as_it_was_at(self, position: ev.Position) -> PriorState:
        settled = (each for each in self._logged if isinstance(each, ev.DoubtSettled) and each.by != "absent")
        return self._store.prior_state_at(
            position, [(each.resource, each.address, each.deposed) for each in settled]
        )

    def _target(self, planned: ev.ChangesPlanned, kept: dict[str, Any], player: CallPlayer) -> Target:
        options, recipe = PlanOptions.from_data(kept["options"]), kept["recipe"]
        earlier = EarlierStates(self._store, self._prior_state, player.schema, lambda requirements: None)
        if "rollback" in recipe:
            return earlier.rollback(recipe["rollback"], options, records_only=recipe["records_only"])
        if "revert" in recipe:
            return earlier.revert(recipe["revert"], options)
        if "adopt" in recipe:
            txn, resource = recipe["adopt"]
            steps = (step.event for step in self._store.history.steps_of(txn))
            started = [
                each for each in steps if isinstance(each, ev.ChangeStarted) and each.resource == resource
            ]
            creation = next(each for each in started if each.operation == "create")
            return adoption_target(self._store, creation, options.imports[0][1])[0]
        if planned.snapshot is None:
            return Target(NOTHING_DECLARED, options)
        snapshot = Blobs(self._store).snapshot(planned.snapshot)
        return Target(spec.load(snapshot, player.schema).declaration, options, snapshot)

    def _plan(self, target: Target, context: Context, recipe: dict[str, Any]) -> Plan:
        if target.outputs is not None:
            return plan_of_records_alone(target, self._prior_state)
        is_saved = "saved" in recipe
        then = self._as_it_was_at(ev.Position(**recipe["saved"])) if is_saved else self._prior_state
        planning = make_plan(target.declaration, then, target.options, context, target.edits)
        plan = run_to_end(planning, context.interruption, self._session.progress)
        return (
            narrowed(plan, then, self._prior_state, recipe["done"], tuple(recipe["only"]))
            if is_saved
            else plan
        )

    def _fit_late_results(self) -> Iterator[ReplayedStep]:
        if hand_in := self._store.late_results_in(self._txn):
            return self._compare(
                take_in(WorkingState(self._txn, self._prior_state.records), hand_in), Applied(), {}
            )
        # Release 1.0 kept nothing but the results, so each is held to the request that it answers.
        original = self._store.history.steps_of(self._row.opened.results_of or "")
        asked = [step.event for step in original if isinstance(step.event, ev.ChangeStarted)]
        known = {name for each in asked for name in (each.resource, each.address)}
        return (
            ReplayedStep(each.address, "same", "taken in late")
            if {each.resource, each.address} & known
            else ReplayedStep(each.address, "different", "it answers no request")
            for each in self._logged
            if isinstance(each, ev.ResourceEvent)
        )

    def _edit_records(self) -> Sequence[ev.Event]:
        """These decide from their input and the records alone."""
        if self._row.opened.kind == "import":
            kept = next(event for event in self._own if isinstance(event, ev.AnswersKept))
            return import_events(
                WorkingState(self._txn, self._prior_state.records), self._store.open(kept.payload)
            )
        opened = self._own[0]
        arguments = self._store.open(opened.payload)["arguments"]
        edit = {"move": MoveRecords, "forget": ForgetRecords}.get(self._row.opened.kind)
        if edit is None:
            raise NoAnswer(f"a {self._row.opened.kind} transaction takes in results, and decides nothing")
        return WorkingState(self._txn, self._prior_state.records).apply_edits(
            edit(**arguments).edits(self._prior_state)
        )

    def _compare(
        self, replayed: Sequence[ev.Event], applied: Applied, replanned: dict[Address, str]
    ) -> Iterator[ReplayedStep]:
        sides = decisions_in(self._logged, self._store.open), decisions_in(self._late), decisions_in(replayed)
        return verdicts(*sides, applied, replanned, has_finished=self._row.outcome == "succeeded")


def _actions(planned: set[tuple[Address, str]], address: Address) -> str:
    return " and ".join(sorted(action for at, action in planned if at == address)) or "no change"
