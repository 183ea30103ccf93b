"""Declared nodes and the current side in, ordered changes out. Every command that compares comes here."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace

from ..domain.address import Address
from ..domain.current import Current
from ..domain.errors import NotFound, did_you_mean
from ..domain.graph import in_order, reachable, reversed_edges
from ..domain.ledger import Ledger, Staging
from ..domain.lifecycle import apply_lifecycle
from ..domain.moves import MODES, relabelled, resolve_moves
from ..domain.nodes import Declaration, Node, NodeKind
from ..domain.plans import UNPLANNED, Action, Change, Listed, Obstacle, OutputChange, Plan, PlanOptions
from ..domain.progress import Progress
from ..domain.records import Record
from ..domain.selection import select
from ..domain.unmanaged import unmanaged_address, up_to_listing
from .context import Context
from .instances import Unconfigurable
from .needs import with_needs
from .plan_steps import PlanSteps
from .run import Run
from .transients import SecretUnset, give_unknown, output_of, settle_transient
from .walk import Key

_COUNTED = (NodeKind.RESOURCE, NodeKind.DATA, NodeKind.EPHEMERAL, NodeKind.CALL)
_UNREAD = Obstacle(
    "a change to it is in doubt, and this plan would not read it", "Settle it: `deed recover`."
)


async def make_plan(
    declaration: Declaration,
    current: Current,
    options: PlanOptions,
    context: Context,
    staging: Staging | None = None,
) -> Plan:
    """`staging` holds changes to the records that the plan is to assume, besides the spec's own moves."""
    for record in current.records.values():
        for held in record.objects:
            context.secrets.learn(held.object.attributes, held.secret)
    run = Run("plan", declaration.nodes, context, {})
    async with run:
        plan = await _Planner(run, declaration, current, options, staging or Staging()).plan()
    plan.warnings += run.warnings
    return plan


class _Planner:
    def __init__(
        self, run: Run, declaration: Declaration, current: Current, options: PlanOptions, staging: Staging
    ) -> None:
        self._run = run
        self._current = current
        self._options = options
        self._given_staging = staging
        self._steps = PlanSteps(run, options)
        self._inputs: dict[Address, tuple[Address, ...]] = {}  # the records that each walked node reads
        self._held_back: dict[Address, tuple[Action, Address]] = {}  # with the node where the trouble is
        self._troubles: dict[Address, Obstacle] = {}  # of nodes that have no row to say it in
        self._undeclared: list[Change] = []
        self._to_list: dict[str, list[Address]] = {}  # each type, with the providers to ask
        self._strangers: list[Change] = []  # a capture's rows for what nothing declares or records
        self._done = self._total = 0
        self._take(declaration)

    async def plan(self) -> Plan:
        options = self._options
        await self._decide_the_undecided()
        self._look_beyond_the_records()
        nodes, leaving, drawn_in = self._scope()
        self._check_replace_requests()
        objects = [
            (address, key)
            for address, record in self._records.items()
            if address in leaving or (address in nodes and options.purpose == "converge")
            for key in ([None] if address in leaving and record.current else []) + list(record.deposed)
            if record.facts.mode == "managed"
        ]
        self._total = self._done + len(nodes - self._inputs.keys()) + len(objects)
        await self._walk_nodes(nodes)
        await self._walk(dict.fromkeys(options.imports, ()), self._plan_import)
        await self._walk(dict.fromkeys(objects, ()), self._plan_undeclared)
        unmanaged, listed = await self._find_unmanaged()

        walked = {
            address: node for address, node in self._declaration.nodes.items() if address in self._inputs
        }
        settled = [node.kind for at, node in walked.items() if at not in self._run.waiting]
        plan = Plan(
            options=options,
            nodes=walked,
            declared=sum(node.kind in _COUNTED for node in self._declaration.nodes.values()),
            staging=self._staging,
            records=self._records,
            results=self._run.results,
            waiting=frozenset(self._run.waiting),
            changes=self._ordered_changes(walked) + unmanaged,
            listed=listed,
            outputs=self._output_changes(walked, leaving),
            undecided=self._declaration.undecided if options.purpose == "converge" else (),
            stale_data=tuple(at for at in sorted(leaving) if self._is_data_record(at)),
            drawn_in=drawn_in,
            called=settled.count(NodeKind.CALL),
            opened=settled.count(NodeKind.EPHEMERAL),
        )
        apply_lifecycle(plan, self._declaration.nodes)
        return plan

    # What there is to plan

    def _take(self, declaration: Declaration) -> None:
        if self._options.purpose == "converge":
            declaration = replace(declaration, nodes=with_needs(declaration.nodes, self._run.context))
        self._declaration, self._run.nodes = declaration, declaration.nodes
        staging = self._given_staging
        if declaration.moves and self._options.purpose == "converge":
            moves = resolve_moves(declaration.moves, declaration.nodes, self._current.records)
            staging = replace(staging, moves=moves)
        self._stage(staging)

    def _stage(self, staging: Staging) -> None:
        self._staging, ledger = staging, Ledger("", self._current.records)
        ledger.stage(staging)
        self._records = relabelled(ledger.records, self._declaration.renamed_providers)
        self._steps.heed(self._current.intents_after(staging.moves))
        self._moved = set(self._staging.moves.values())

    async def _decide_the_undecided(self) -> None:
        """Plans what the conditions read, and looks again, until that reveals nothing more."""
        while (
            self._options.purpose == "converge" and self._declaration.undecided and self._declaration.decide
        ):
            before = self._declaration
            await self._walk_nodes(
                self._with_inputs(at for each in before.undecided for at in each.dependencies)
            )
            self._take(self._declaration.decide(self._run.results))
            if (self._declaration.undecided, self._declaration.nodes.keys()) == (
                before.undecided,
                before.nodes.keys(),
            ):
                return

    def _look_beyond_the_records(self) -> None:
        run, scope, capture = self._run, self._options.scope, self._run.context.capture
        if scope is not None:
            from .listing import types_in_scope

            self._to_list = types_in_scope(run, scope, self._records)
        if capture is not None:
            from .captured import strangers_in

            self._strangers = strangers_in(run, capture, self._records)

    def _scope(self) -> tuple[set[Address], set[Address], tuple[Address, ...]]:
        """The nodes to walk, the records and outputs that nothing declares, and what `only` drew in."""
        declared, records = self._declaration.nodes, self._records
        if self._options.purpose == "import":
            return self._with_inputs(address for address, _ in self._options.imports), set(), ()
        leaving = {address for address, record in records.items() if not self._is_declared(record)}
        leaving |= {name for name in self._current.outputs if not self._is_declared_output(name)}
        nodes = set(declared) if self._options.purpose == "converge" else set()
        chosen = None
        if self._options.only:
            types = {at: declared[at].type for at in nodes} | dict.fromkeys(self._current.outputs, "")
            types |= {unmanaged_address(name): name for name in self._to_list}
            types |= {each.address: each.type for each in self._strangers}
            recorded_types = {at: each.facts.type for at, each in (self._current.records | records).items()}
            patterns = map(up_to_listing, self._options.only) if self._to_list else self._options.only
            chosen = select(patterns, recorded_types | types)
            chosen |= {new for old, new in self._staging.moves.items() if old in chosen}
            dependents = reversed_edges(
                {at: records[at].facts.dependencies for at in leaving & records.keys()}
            )
            self._to_list = {
                name: at for name, at in self._to_list.items() if unmanaged_address(name) in chosen
            }
            self._strangers = [each for each in self._strangers if each.address in chosen]
            nodes = self._with_inputs((chosen & nodes).union(*self._to_list.values()))
            leaving = reachable((chosen | nodes) & leaving, lambda at: dependents.get(at, ()))
        sources = {
            held.binding.instance.source
            for address in (leaving | nodes) & records.keys()
            for held in records[address].objects
            if address in leaving or held is not records[address].current
        }
        nodes |= self._with_inputs(
            at
            for at, node in declared.items()
            if node.kind is NodeKind.PROVIDER and node.provider and node.provider.source in sources
        )
        if chosen is not None:
            self._stage(self._staging.limited_to(chosen | nodes | leaving))
            chosen |= self._options.fresh
        recorded = {at for at in nodes if declared[at].kind in MODES and self._options.purpose == "converge"}
        return nodes, leaving, () if chosen is None else tuple(sorted((recorded | leaving) - chosen))

    def _is_declared(self, record: Record) -> bool:
        if self._options.purpose != "converge":
            return False
        node = self._declaration.nodes.get(record.address)
        if node is None and record.facts.unclaimed:
            return True
        return (
            MODES.get(node.kind) == record.facts.mode
            if node
            else self._declaration.may_yet_declare(record.address)
        )

    def _is_declared_output(self, name: Address) -> bool:
        if self._options.purpose != "converge":
            return self._options.purpose == "drift"
        node = self._declaration.nodes.get(name)
        return node.kind is NodeKind.OUTPUT if node else self._declaration.may_yet_declare(name)

    def _is_data_record(self, address: Address) -> bool:
        record = self._records.get(address)
        return record is not None and record.facts.mode == "data" and not self._is_declared(record)

    def _with_inputs(self, addresses: Iterable[Address]) -> set[Address]:
        return reachable(addresses, lambda address: self._declaration.nodes[address].dependencies)

    def _check_replace_requests(self) -> None:
        resources = [at for at, node in self._declaration.nodes.items() if node.kind is NodeKind.RESOURCE]
        for address in sorted(self._options.replace.difference(resources)):
            raise NotFound(
                f"--replace {address}: no managed resource is declared there",
                hint=did_you_mean(address, resources) or "`deed state list` prints the addresses.",
            )

    # The walk

    async def _walk_nodes(self, addresses: set[Address]) -> None:
        nodes = self._declaration.nodes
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
            record = self._records.get(address)
            if node.kind is NodeKind.RESOURCE:
                managed = record if record and record.facts.mode == "managed" else None
                change = await self._steps.resource(node, managed, moved=address in self._moved)
            else:
                takes_over = record is not None and record.facts.mode == "managed"
                change = await self._steps.data(
                    node,
                    None if takes_over else record,
                    must_wait=takes_over or not run.waiting.isdisjoint(inputs),
                )
            self._note(node, change)

    async def _plan_transient(self, node: Node, inputs: tuple[Address, ...]) -> None:
        changes = filter(None, map(self._steps.changes.get, inputs))
        not_there_yet = any(change.action in (Action.CREATE, Action.REPLACE) for change in changes)
        try:
            is_settled = await settle_transient(self._run, node, must_wait=not_there_yet)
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
        nodes = self._declaration.nodes
        return address in self._with_inputs(
            at for at, node in nodes.items() if node.kind is NodeKind.PROVIDER
        )

    async def _plan_undeclared(self, place: tuple[Address, str | None]) -> None:
        address, deposed = place
        self._undeclared.append(await self._steps.undeclared(self._records[address], deposed))

    async def _plan_import(self, wanted: tuple[Address, str]) -> None:
        address, import_id = wanted
        change = await self._steps.import_alone(self._declaration.nodes[address], import_id)
        change.dependencies = self._inputs[address]
        self._steps.changes[address] = change

    async def _find_unmanaged(self) -> tuple[list[Change], Listed | None]:
        if self._options.scope is None:
            return self._strangers, None

        from .listing import Listing, narrowed_to

        waiting = {at: self._obstacle(*trouble) for at, trouble in self._held_back.items()}
        changes = [*self._steps.changes.values(), *self._undeclared]
        listing = Listing(self._run, self._options.scope, self._records, changes)
        rows, listed = await listing.find(self._to_list, waiting)
        return narrowed_to(self._options.only, rows), listed

    def _obstacle(self, action: Action, cause: Address) -> Obstacle:
        if action is Action.DEFERRED:
            return Obstacle(f"the configuration of {cause} is known only after apply")
        return self._troubles.get(cause) or Obstacle(f"it depends on {cause}, which is not known")

    def _records_read_by(self, node: Node) -> tuple[Address, ...]:
        nodes = self._declaration.nodes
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
            give_unknown(self._run, node)
        elif change.planned:
            self._run.give(node, change.planned.marked)

    def _hold_back(self, node: Node, action: Action, cause: Address) -> None:
        self._held_back[node.address] = action, cause
        self._run.waiting.add(node.address)
        give_unknown(self._run, node)
        if node.kind in MODES and self._options.purpose == "converge":
            obstacle = self._obstacle(action, cause)
            self._note(node, Change(node.address, MODES[node.kind], node.type, action, obstacle=obstacle))

    def _give_recorded(self, node: Node) -> None:
        """Where the spec only configures providers, they see the records as they stand."""
        record = self._records.get(node.address)
        if record and record.current and record.facts.type == node.type:
            self._run.results[node.address] = record.current.marked
        else:
            give_unknown(self._run, node)

    # The result

    def _ordered_changes(self, walked: dict[Address, Node]) -> list[Change]:
        declared = self._steps.changes
        order = in_order({at: declared[at].dependencies for at in walked if at in declared})
        dependents = reversed_edges(
            {at: self._records[at].facts.dependencies for at in sorted(self._records)}
        )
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
                obstacle=self._steps.doubt(intent.address) or _UNREAD,
            )
            for intent in self._current.intents_after(self._staging.moves)
            if intent.address not in self._records
            and self._options.purpose != "import"
            and intent.address not in self._steps.changes
            and intent.holder != "running"
            and not self._options.only
        ]

    def _output_changes(self, walked: dict[Address, Node], leaving: set[Address]) -> list[OutputChange]:
        recorded = self._current.outputs
        declared = [
            OutputChange(at, recorded.get(at), output_of(self._run, node), deferred=at in self._held_back)
            for at, node in walked.items()
            if node.kind is NodeKind.OUTPUT and self._options.purpose == "converge"
        ]
        removed = [
            OutputChange(name, output, None)
            for name, output in recorded.items()
            if name in leaving and not self._is_declared_output(name)
        ]
        return sorted(declared + removed, key=lambda change: change.name)
