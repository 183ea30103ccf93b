"""`deed replay`: make a transaction's decisions again from what it stored, starting no provider."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ... import spec
from ...domain import events as ev
from ...domain.address import Address
from ...domain.config.nodes import Policy
from ...domain.errors import BrokenLog, DeedError, Interrupted, KeyUnavailable, NotFound, StoreError
from ...domain.events.payloads import ImportedRecords, PlanInputs, ProviderAnswers
from ...domain.plans.apply_events import ApplyEvents, Provenance
from ...domain.plans.order import order_of
from ...domain.plans.plan import Plan, PlanOptions
from ...domain.plans.remaining_plan import narrowed
from ...domain.progress import Progress
from ...domain.state.history import TransactionRow, revision_name
from ...domain.state.late_results import take_in
from ...domain.state.prior_state import Intent, PriorState
from ...domain.state.working_state import WorkingState
from ...engine.applier import Applied
from ...engine.context import Context
from ...engine.journal import Journal
from ...providers.call_log import CallPlayer, NoAnswer
from ...providers.kept_schemas import KeptSchema
from ...store.blobs import Blobs
from ...store.history_queries import Filter
from ...store.store import Store
from ..operations.describe import describe_plan
from ..operations.desired_state import DesiredState
from ..operations.execute import execute
from ..operations.external_inputs import RecordedInputs
from ..operations.plan_changes import plan_changes
from ..operations.plan_result import PlanResult, PolicyViolation
from ..operations.policies import check_fields, judged, policies_in, read_policy_files
from ..operations.replay_verdicts import ReplayedStep, Verdict, decisions_in, verdicts, worst
from ..operations.source import (
    NOTHING_DECLARED,
    Adoption,
    RevertedTransaction,
    Revision,
    SavedPlanPart,
    source_of,
)
from ..operations.sources_in_the_log import desired_by_log
from ..options import Command, Policies, RunOptions
from ..project.session import Session
from ..queries.revisions import transaction_of
from ..terraform.import_history import import_events
from .state.mv import MoveRecords
from .state.rm import ForgetRecords
from .state.taint import TaintRecords, UntaintRecords


class Replay(Command, Policies):
    moment: str | None = None  # None: every transaction that changed something


@dataclass(frozen=True, slots=True)
class ReplayedTransaction:
    txn: str
    kind: str
    revision: str | None
    verdict: Verdict
    steps: tuple[ReplayedStep, ...]
    violations: tuple[PolicyViolation, ...] = ()  # of the policies that the replay was given


@dataclass(frozen=True, slots=True)
class ReplayResult:
    verdict: Verdict
    transactions: tuple[ReplayedTransaction, ...]
    warnings: tuple[str, ...] = ()

    @property
    def exit_code(self) -> int:
        return 5 if any(each.violations for each in self.transactions) else 0 if self.verdict == "same" else 1


def replay(session: Session, command: Replay) -> ReplayResult:
    policies = policies_in(read_policy_files(command.policies))
    warnings = dict.fromkeys(check_fields(policies))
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
    for done, row in enumerate(rows):
        session.progress(Progress("counted", "Replaying", done=done, total=len(rows)))
        replayer = None
        try:
            replayer = _Replayer(session, store, row)
            steps = tuple(replayer.steps())
        except (KeyUnavailable, NoAnswer) as error:
            steps = (ReplayedStep("", "not replayable", error.what),)
        except (BrokenLog, StoreError, Interrupted):
            raise
        except DeedError as error:
            steps = (ReplayedStep("", "different", f"it now fails: {error.what}"),)
        verdict = worst(step.verdict for step in steps)
        result = replayer.judged_by(policies) if replayer and policies else None
        warnings |= dict.fromkeys(result.warnings if result else ())
        name, violations = revision_name(row.revision), result.violations if result else ()
        replayed.append(
            ReplayedTransaction(row.opened.txn, row.opened.kind, name, verdict, steps, violations)
        )
    session.progress(Progress("counted", "Replaying", done=len(rows), total=len(rows)))
    return ReplayResult(worst(each.verdict for each in replayed), tuple(replayed), tuple(warnings))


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
        self._plan: Plan | None = None

    def judged_by(self, policies: Sequence[Policy]) -> PlanResult | None:
        """As they would have seen its plan then. None if it had no plan, or that could not be made again."""
        if self._plan is None:
            return None
        opened = self._row.opened
        result = describe_plan(
            self._plan,
            self._prior_state,
            self._session,
            RunOptions.model_construct(reason=opened.reason),
            providers=opened.providers,
            redoes=(),
            txn=self._txn,
        )
        then = replace(result, created=opened.started_at, actor=opened.actor, warnings=())
        return judged(policies, self._plan, then, opened.git_commit)

    def steps(self) -> Iterator[ReplayedStep]:
        planned = next((event for event in self._own if isinstance(event, ev.ChangesPlanned)), None)
        if self._row.opened.results_of:
            return self._fit_late_results()
        if planned is None:
            return self._compare(self._edit_records(), Applied(), {})
        kept, blobs = self._store.open(planned.payload), Blobs(self._store)
        if kept.intents is not None:
            self._prior_state = replace(self._prior_state, intents=tuple(map(Intent.from_data, kept.intents)))
        schemas = {source: KeptSchema(source, parts, blobs.get) for source, parts in kept.schemas.items()}
        answers = (self._store.open(event.payload) for event in self._answers)
        calls = (call for each in answers if isinstance(each, ProviderAnswers) for call in each.calls)
        player = CallPlayer(calls, schemas)
        desired = self._resolve(planned, kept, player)
        variables = desired.snapshot.env if desired.snapshot else {}
        inputs = RecordedInputs(desired.variables or (lambda node: variables), kept.remote_outputs)
        context = Context(player, inputs, program_paths=kept.program_paths, call_log=player)

        plan = self._plan = self._prepare(desired, context)
        provenance = desired.provenance or (lambda address: Provenance(planned.snapshot))
        apply_events = ApplyEvents(self._txn, plan, self._prior_state, {}, provenance, set(kept.left_alone))
        events = list(apply_events.opening)
        journal = Journal(events.extend)
        applied = execute(plan, order_of(plan), apply_events, journal, context)
        then, now = set(planned.actions), set(plan.actions)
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

    def _resolve(self, planned: ev.ChangesPlanned, kept: PlanInputs, player: CallPlayer) -> DesiredState:
        options, source = PlanOptions.from_data(kept.options), source_of(kept.recipe)
        if isinstance(source, Revision | RevertedTransaction | Adoption):
            return desired_by_log(
                source, options, self._store, self._prior_state, player.schema, lambda _: None
            )
        if isinstance(source, SavedPlanPart) and source.of:
            then = self._as_it_was_at(source.position)
            desired = desired_by_log(source.of, options, self._store, then, player.schema, lambda _: None)
            return replace(desired, source=source, options=options)
        snapshot = Blobs(self._store).snapshot(planned.snapshot) if planned.snapshot else None
        declaration = (
            spec.load(snapshot, player.schema, options.planner_version).declaration
            if snapshot
            else NOTHING_DECLARED
        )
        return DesiredState(source=source, declaration=declaration, options=options, snapshot=snapshot)

    def _prepare(self, desired: DesiredState, context: Context) -> Plan:
        source = desired.source
        if not isinstance(source, SavedPlanPart):
            return plan_changes(desired, self._prior_state, context)
        then = self._as_it_was_at(source.position)
        return narrowed(
            plan_changes(desired, then, context),
            then,
            self._prior_state,
            source.done,
            source.only,
            source.exclude,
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
            imported = self._store.open(kept.payload)
            assert isinstance(imported, ImportedRecords)
            return import_events(WorkingState(self._txn, self._prior_state.records), imported)
        opened = next(event for event in self._own if isinstance(event, ev.TransactionOpened))
        arguments = self._store.open(opened.payload).arguments
        edit = {
            "move": MoveRecords,
            "forget": ForgetRecords,
            "taint": TaintRecords,
            "untaint": UntaintRecords,
        }.get(self._row.opened.kind)
        if edit is None:
            raise NoAnswer(f"a {self._row.opened.kind} transaction takes in results, and decides nothing")
        return WorkingState(self._txn, self._prior_state.records).apply_edits(
            edit.of(arguments).edits(self._prior_state)
        )

    def _compare(
        self, replayed: Sequence[ev.Event], applied: Applied, replanned: dict[Address, str]
    ) -> Iterator[ReplayedStep]:
        logged, late, again = (
            decisions_in(events, self._store) for events in (self._logged, self._late, replayed)
        )
        return verdicts(
            logged, late, again, applied, replanned, has_finished=self._row.outcome == "succeeded"
        )


def _actions(planned: set[tuple[Address, str]], address: Address) -> str:
    return " and ".join(sorted(action for at, action in planned if at == address)) or "no change"
