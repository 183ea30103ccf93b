"""Declared nodes and the current side in, ordered changes out. Every command that compares comes here."""

from collections.abc import Awaitable, Callable, Iterable, Mapping

from ..domain.address import Address
from ..domain.config.nodes import Declaration, Node, NodeKind
from ..domain.graph import in_order, reversed_edges
from ..domain.plans.earlier_object import EarlierObject
from ..domain.plans.lifecycle import apply_lifecycle
from ..domain.plans.moves import MODES
from ..domain.plans.plan import UNPLANNED, Action, Change, Listed, Obstacle, OutputChange, Plan, PlanOptions
from ..domain.plans.selection import matching
from ..domain.progress import Progress
from ..domain.state.prior_state import PriorState
from ..domain.state.working_state import StateEdits
from .context import Context
from .ephemeral_nodes import SecretUnset, evaluate_ephemeral_node, output_of, set_unknown_result
from .instances import Unconfigurable
from .owed_replacements import note_triggered
from .plan_scope import PlanScope
from .plan_steps import PlanSteps
from .reads import Reads
from .reuse import Reuse
from .run import Run
from .walk import Key

_COUNTED = (NodeKind.RESOURCE, NodeKind.DATA, NodeKind.EPHEMERAL, NodeKind.CALL)


async def make_plan(
    declaration: Declaration,
    prior_state: PriorState,
    options: PlanOptions,
    context: Context,
    edits: StateEdits | None = None,
    earlier: Mapping[Address, EarlierObject] | None = None,
) -> Plan:
    """`edits` are changes to the records that the plan is to assume, besides the spec's own moves."""
    edits = edits or StateEdits()
    for record in (*prior_state.records.values(), *edits.reinstate):
        for obj in record.objects:
            context.secrets.learn(obj.object.attributes, obj.secret)
    to_read: set[Address] = set()
    while True:
        run = Run("plan", declaration.nodes, context, {})
        async with run:
            plan = await _Planner(
                run, declaration, prior_state, options, edits, earlier or {}, to_read
            ).plan()
        if plan:
            plan.warnings += run.warnings
            return plan


class _Planner:
    def __init__(
        self,
        run: Run,
        declaration: Declaration,
        prior_state: PriorState,
        options: PlanOptions,
        edits: StateEdits,
        earlier: Mapping[Address, EarlierObject],
        to_read: set[Address],
    ) -> None:
        """`to_read` is what `--against changed` reads. It grows as changes are found."""
        self._run, self._to_read = run, to_read
        self._prior_state = prior_state
        self._options = options
        self._plan_scope = PlanScope(run, declaration, prior_state, options, edits, earlier)
        self._reads = Reads(run, options, self._plan_scope, to_read)
        self._steps = PlanSteps(run, options, self._reads, self._plan_scope)
        self._reuse = Reuse(
            run, self._reads, [each for at, each in prior_state.records.items() if at not in edits.forget]
        )
        self._inputs: dict[Address, tuple[Address, ...]] = {}  # the records that each walked node reads
        self._held_back: dict[Address, tuple[Action, Address]] = {}  # with the node where the trouble is
        self._troubles: dict[Address, Obstacle] = {}  # of nodes that have no row to say it in
        self._undeclared: list[Change] = []
        self._done = self._total = 0

    async def plan(self) -> Plan | None:
        """None if a read showed that what had been planned rested on a record that is out of date."""
        options, plan_scope = self._options, self._plan_scope
        self._to_read.update(plan_scope.edits.moves.get(at, at) for at in options.suspects)
        await self._decide_the_undecided()
        plan_scope.look_beyond_the_records()
        nodes, leaving, drawn_in = plan_scope.choose()
        plan_scope.check_replace_requests(nodes)
        plan_scope.check_reuse_requests(nodes)
        objects = plan_scope.undeclared_objects(nodes, leaving)
        self._total = self._done + len(nodes - self._inputs.keys()) + len(objects)
        await self._walk_nodes(nodes)
        await self._walk(dict.fromkeys(options.imports, ()), self._plan_import)
        await self._walk(dict.fromkeys(objects, ()), self._plan_undeclared)
        if options.reads_only_changed and not await self._confirm_dependencies(nodes):
            return None
        unmanaged, listed = await self._find_unmanaged()
        left_unmanaged = matching(options.exclude, {each.address: each.type for each in unmanaged})
        unmanaged = [each for each in unmanaged if each.address not in left_unmanaged]
        if options.planner_version > 1:
            note_triggered(plan_scope, self._steps.changes, self._steps.triggers(), self._run.results)

        # What was planned only to decide a condition is no part of a plan that `only` narrows.
        walked = {address: node for address, node in plan_scope.declaration.nodes.items() if address in nodes}
        settled = [node.kind for at, node in walked.items() if at not in self._run.waiting]
        plan = Plan(
            options=options,
            nodes=walked,
            declared=sum(node.kind in _COUNTED for node in plan_scope.declaration.nodes.values()),
            edits=plan_scope.edits,
            records=plan_scope.records,
            results=self._run.results,
            waiting=frozenset(self._run.waiting & nodes),
            changes=self._ordered_changes(walked) + unmanaged,
            listed=listed,
            outputs=self._output_changes(walked, leaving),
            undecided=plan_scope.undecided,
            conditions=tuple(plan_scope.conditions),
            stale_data=tuple(
                at for at in sorted(leaving) if plan_scope.is_data_record(at) and options.purpose != "drift"
            ),
            drawn_in=drawn_in,
            excluded=tuple(sorted({*plan_scope.left_out, *left_unmanaged})),
            called=settled.count(NodeKind.CALL),
            earlier=plan_scope.earlier,
            language=plan_scope.declaration.language,
            opened=settled.count(NodeKind.EPHEMERAL),
        )
        apply_lifecycle(plan, plan_scope.declaration.nodes)
        return plan

    # The walk

    async def _decide_the_undecided(self) -> None:
        """Plans what the conditions read, and looks again, until that reveals nothing more."""
        plan_scope = self._plan_scope
        while (
            self._options.purpose == "converge"
            and (before := plan_scope.declaration).undecided
            and before.decide
        ):
            await self._walk_nodes(
                plan_scope.with_inputs(at for each in before.undecided for at in each.dependencies)
            )
            plan_scope.take(before.decide(self._run.results))
            after = plan_scope.declaration
            if (after.undecided, after.nodes.keys()) == (before.undecided, before.nodes.keys()):
                return

    async def _confirm_dependencies(self, chosen: set[Address]) -> bool:
        """Reads what the changed resources depend on, and says whether it is all as it was recorded."""
        plan_scope, changes = self._plan_scope, self._steps.changes
        nodes, records = plan_scope.declaration.nodes, plan_scope.records
        changed = self._to_read | plan_scope.intents.keys()
        used = {each for at in changed & records.keys() for each in records[at].metadata.dependencies}
        assumed = {
            at: change
            for at in sorted(plan_scope.with_inputs((changed | used) & chosen) & chosen)
            if (change := changes.get(at)) and change.reading and not change.reading.was_read
        }
        self._to_read.update(assumed)
        self._total += len(assumed)

        async def read(address: Address) -> None:
            moved = plan_scope.is_moved(address)
            changes[address] = await self._steps.resource(nodes[address], records[address], moved=moved)
            changes[address].dependencies = self._inputs[address]

        await self._walk(dict.fromkeys(assumed, ()), read)
        return all(
            changes[at].action is Action.NOOP and changes[at].planned == was.planned
            for at, was in assumed.items()
        )

    async def _walk_nodes(self, addresses: set[Address]) -> None:
        nodes = self._plan_scope.declaration.nodes
        left = {
            at: node.dependencies for at, node in nodes.items() if at in addresses and at not in self._inputs
        }
        await self._walk(left, lambda address: self._plan_node(nodes[address]))

    async def _walk(
        self, steps: Mapping[Key, Iterable[Key]], plan_one: Callable[[Key], Awaitable[None]]
    ) -> None:
        context = self._run.context

        async def counted(step: Key) -> None:
            await plan_one(step)
            self._done += 1
            context.progress(
                Progress("counted", "Planning", done=self._done, total=max(self._total, self._done))
            )

        await self._run.walk(steps, counted)

    async def _plan_node(self, node: Node) -> None:
        run, address = self._run, node.address
        inputs = self._inputs[address] = self._records_read_by(node)
        trouble = max(filter(None, map(self._held_back.get, node.dependencies)), default=None)
        if trouble:
            self._hold_back(node, *trouble)
        elif node.kind not in MODES:
            await self._plan_transient(node, inputs)
        elif self._options.purpose != "converge":
            self._give_recorded(node)
        else:
            record = self._plan_scope.records.get(address)
            if node.kind is NodeKind.RESOURCE:
                managed = record if record and record.metadata.mode == "managed" else None
                change = await self._steps.resource(node, managed, moved=self._plan_scope.is_moved(address))
                if earlier := self._plan_scope.earlier.get(address):
                    await self._reuse.look_for(earlier, node, change)
            else:
                takes_over = record is not None and record.metadata.mode == "managed"
                change = await self._steps.data(
                    node,
                    None if takes_over else record,
                    must_wait=takes_over or not run.waiting.isdisjoint(_awaited(node, inputs)),
                )
            self._note(node, change)

    async def _plan_transient(self, node: Node, inputs: tuple[Address, ...]) -> None:
        changes = filter(None, map(self._steps.changes.get, _awaited(node, inputs)))
        not_there_yet = any(change.action in (Action.CREATE, Action.REPLACE) for change in changes)
        try:
            is_settled = await evaluate_ephemeral_node(self._run, node, must_wait=not_there_yet)
        except (SecretUnset, Unconfigurable) as error:
            is_credential = isinstance(error, Unconfigurable) or self._configures_a_provider(node.address)
            if self._options.purpose == "import" or not is_credential:
                raise
            self._troubles[node.address] = Obstacle.of(error)
            self._run.warn(error.what)
            self._hold_back(node, Action.UNKNOWN, node.address)
            return
        if not is_settled:
            self._run.waiting.add(node.address)
            if node.kind is NodeKind.PROVIDER:
                # A provider may take an unknown setting for unset, and fall back on default credentials.
                self._held_back[node.address] = Action.DEFERRED, node.address

    def _configures_a_provider(self, address: Address) -> bool:
        nodes = self._plan_scope.declaration.nodes
        return address in self._plan_scope.with_inputs(
            at for at, node in nodes.items() if node.kind is NodeKind.PROVIDER
        )

    async def _plan_undeclared(self, place: tuple[Address, str | None]) -> None:
        address, deposed = place
        self._undeclared.append(await self._steps.undeclared(self._plan_scope.records[address], deposed))

    async def _plan_import(self, wanted: tuple[Address, str]) -> None:
        address, import_id = wanted
        change = await self._steps.import_alone(self._plan_scope.declaration.nodes[address], import_id)
        change.dependencies = self._inputs[address]
        self._steps.changes[address] = change

    async def _find_unmanaged(self) -> tuple[list[Change], Listed | None]:
        if self._options.scope is None:
            return self._plan_scope.strangers, None

        from .listing import Listing, narrowed_to

        waiting = {at: self._obstacle(*trouble) for at, trouble in self._held_back.items()}
        changes = [*self._steps.changes.values(), *self._undeclared]
        listing = Listing(self._run, self._options.scope, self._plan_scope.records, changes)
        rows, listed = await listing.find(self._plan_scope.to_list, waiting)
        return narrowed_to(self._options.only, rows), listed

    def _obstacle(self, action: Action, cause: Address) -> Obstacle:
        if action is Action.DEFERRED:
            return Obstacle(f"the configuration of {cause} is known only after apply")
        return self._troubles.get(cause) or Obstacle(f"it depends on {cause}, which is not known")

    def _records_read_by(self, node: Node) -> tuple[Address, ...]:
        nodes = self._plan_scope.declaration.nodes
        found = (
            each
            for at in node.dependencies
            for each in ((at,) if nodes[at].kind in MODES else self._inputs[at])
        )
        return tuple(sorted(set(found)))

    def _note(self, node: Node, change: Change) -> None:
        change.dependencies = self._inputs[node.address]
        self._steps.changes[node.address] = change
        if change.action is not Action.NOOP:
            self._run.waiting.add(node.address)
        if change.action in UNPLANNED:
            self._held_back.setdefault(node.address, (change.action, node.address))
            set_unknown_result(self._run, node)
        elif change.planned:
            self._run.set_result(node, change.planned.marked)

    def _hold_back(self, node: Node, action: Action, cause: Address) -> None:
        self._held_back[node.address] = action, cause
        self._run.waiting.add(node.address)
        set_unknown_result(self._run, node)
        if node.kind in MODES and self._options.purpose == "converge":
            obstacle = self._obstacle(action, cause)
            self._note(node, Change(node.address, MODES[node.kind], node.type, action, obstacle=obstacle))

    def _give_recorded(self, node: Node) -> None:
        """Where the spec only configures providers, they see the records as they stand."""
        record = self._plan_scope.records.get(node.address)
        if record and record.current and record.metadata.type == node.type:
            self._run.results[node.address] = record.current.marked
        else:
            set_unknown_result(self._run, node)

    # The result

    def _ordered_changes(self, walked: dict[Address, Node]) -> list[Change]:
        declared, records = self._steps.changes, self._plan_scope.records
        order = in_order({at: declared[at].dependencies for at in walked if at in declared})
        dependents = reversed_edges({at: records[at].metadata.dependencies for at in sorted(records)})
        rank = {at: number for number, at in enumerate(in_order(dependents))} if self._undeclared else {}
        undeclared = sorted(
            self._undeclared,
            key=lambda change: (rank.get(change.address, 0), change.address, change.deposed or ""),
        )
        return [declared[at] for at in order] + undeclared + self._doubts_with_no_row()

    def _doubts_with_no_row(self) -> list[Change]:
        """A creation in doubt stays in every plan, even once its declaration is gone."""
        return [
            Change(
                intent.address,
                "managed",
                intent.type,
                Action.UNKNOWN,
                obstacle=self._reads.doubt(intent.address),
            )
            for intent in self._prior_state.intents_after(self._plan_scope.edits.moves)
            if intent.address not in self._plan_scope.records
            and self._options.purpose != "import"
            and intent.address not in self._steps.changes
            and intent.holder != "running"
            and not intent.a_read_settles_it
            and not self._options.only
            and intent.address not in self._plan_scope.excluded
        ]

    def _output_changes(self, walked: dict[Address, Node], leaving: set[Address]) -> list[OutputChange]:
        recorded = self._prior_state.outputs
        declared = [
            OutputChange(at, recorded.get(at), output_of(self._run, node), deferred=at in self._held_back)
            for at, node in walked.items()
            if node.kind is NodeKind.OUTPUT and self._options.purpose == "converge"
        ]
        removed = [
            OutputChange(name, output, None)
            for name, output in recorded.items()
            if name in leaving and not self._plan_scope.is_declared_output(name)
        ]
        return sorted(declared + removed, key=lambda change: change.name)


def _awaited(node: Node, inputs: tuple[Address, ...]) -> tuple[Address, ...]:
    return inputs if node.waits_for is None else node.waits_for
