"""What there is to plan: the declaration, the records as the plan assumes them, and which to visit."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..domain.address import Address, is_within
from ..domain.config.nodes import Declaration, NodeKind, Undecided
from ..domain.errors import InvalidCommand, NotFound, did_you_mean
from ..domain.graph import reachable, reversed_edges
from ..domain.plans.earlier_object import EarlierObject
from ..domain.plans.exclusion import excluded_with, named_by, outputs_of_what_stays, with_dependents
from ..domain.plans.moves import MODES, moves_done_by, relabelled, resolve_moves
from ..domain.plans.plan import Change, PlanOptions
from ..domain.plans.selection import may_select_within, select
from ..domain.plans.unmanaged import unmanaged_address, up_to_listing
from ..domain.records.record import Record, ResourceObject, recorded_results
from ..domain.state.prior_state import Intent, PriorState
from ..domain.state.working_state import StateEdits, WorkingState
from .run import Run
from .schema_dependencies import with_needs

_WITH_ROWS = (NodeKind.RESOURCE, NodeKind.DATA, NodeKind.OUTPUT)


class PlanScope:
    def __init__(
        self,
        run: Run,
        declaration: Declaration,
        prior_state: PriorState,
        options: PlanOptions,
        edits: StateEdits,
        earlier: Mapping[Address, EarlierObject],
    ) -> None:
        self.earlier = earlier
        self.to_list: dict[str, list[Address]] = {}  # each type, with the providers to ask
        self.strangers: list[Change] = []  # a capture's rows for what nothing declares or records
        self.excluded: set[Address] = set()
        self.left_out: set[Address] = set()  # those of `excluded` that are worth a mention
        self.unmade_moves: dict[Address, Address] = {}  # left out by `only` or `exclude`: new address to old
        self.conditions: set[Undecided] = set()  # every struct that has been undecided
        self._run, self._prior_state, self._options, self._given_edits = run, prior_state, options, edits
        if any(address not in declaration.nodes for address, _ in options.imports):
            declaration = declaration.decided_by(recorded_results(prior_state.records))
        self.take(declaration)

    def take(self, declaration: Declaration) -> None:
        """Asked again each time a condition is decided, and the spec turns out to declare more."""
        if self._options.purpose == "converge":
            declaration = replace(declaration, nodes=with_needs(declaration.nodes, self._run.context))
        self.declaration, self._run.nodes = declaration, declaration.nodes
        edits = self._given_edits
        self.undecided = declaration.undecided if self._options.purpose == "converge" else ()
        self.conditions.update(self.undecided)
        self._later_moves: dict[Address, Address] = {}  # into structs that are still undecided
        has_moves = declaration.moves or any(each.takes_from for each in self.undecided)
        if has_moves and self._options.purpose == "converge":
            moves, self._later_moves = resolve_moves(declaration, self._prior_state.records)
            edits = replace(edits, moves=moves)
        if has_moves and self._options.planner_version > 1:
            edits = replace(edits, moves_done=moves_done_by(declaration, self._prior_state.records))
        if declaration.refactoring and self._options.purpose in ("converge", "destroy"):
            edits = self._refactored(edits)
        self._stage(edits)

    def _refactored(self, edits: StateEdits) -> StateEdits:
        """A record that would move to where nothing is declared is deleted where it is."""
        declaration = self.declaration
        assert declaration.refactoring is not None
        managed = {at: each.metadata for at, each in self._prior_state.records.items()}
        found = declaration.refactoring(
            {at: each.type for at, each in managed.items() if each.mode == "managed"}
        )
        moves = dict(edits.moves)
        for old, new in found.moves.items() if self._options.purpose == "converge" else ():
            if new in declaration.nodes:
                moves.setdefault(old, new)
            elif declaration.may_yet_declare(new):
                self._later_moves.setdefault(old, new)
        for note in found.notes:
            self._run.warn(note)
        return replace(edits, moves=moves, forget=(*edits.forget, *found.forgets))

    def look_beyond_the_records(self) -> None:
        run, scope, capture = self._run, self._options.scope, self._run.context.capture
        if scope is not None:
            from .listing import types_in_scope

            self.to_list = types_in_scope(run, scope, self.records)
        if capture is not None:
            from .capture_reads import strangers_in

            self.strangers = strangers_in(run, capture, self.records)

    def choose(self) -> tuple[set[Address], set[Address], tuple[Address, ...]]:
        """The nodes to walk, the records and outputs that nothing declares, and what `only` drew in."""
        declared, records = self.declaration.nodes, self.records
        if self._options.purpose == "import":
            return self.with_inputs(address for address, _ in self._options.imports), set(), ()
        leaving = {address for address, record in records.items() if not self._is_declared(record)}
        leaving |= {name for name in self._prior_state.outputs if not self.is_declared_output(name)}
        nodes = set(declared) if self._options.purpose == "converge" else set()
        chosen, types = None, self._types(nodes) if self._options.is_narrowed else {}
        if self._options.only:
            patterns = map(up_to_listing, self._options.only) if self.to_list else self._options.only
            chosen = select(patterns, types)
            chosen |= {new for old, new in self.edits.moves.items() if old in chosen}
            if self._options.planner_version > 1:
                # A record that takes or frees a chosen address moves too, so it is planned where it lands.
                chosen.update(self.edits.limited_to(chosen).moves.values())
        if self._options.exclude:
            self._exclude(types, chosen, leaving)
            nodes, leaving = nodes - self.excluded, leaving - self.excluded
        if chosen is not None:
            chosen -= self.excluded
            dependents = reversed_edges(
                {at: records[at].metadata.dependencies for at in leaving & records.keys()}
            )
            self.to_list = {
                name: at for name, at in self.to_list.items() if unmanaged_address(name) in chosen
            }
            self.strangers = [each for each in self.strangers if each.address in chosen]
            self.undecided = self._undecided_among(
                chosen, {*types.values(), *(each.metadata.type for each in records.values())}
            )
            conditions = (each.dependencies for each in self.undecided)
            nodes = self.with_inputs((chosen & nodes).union(*self.to_list.values(), *conditions))
            leaving = reachable((chosen | nodes) & leaving, lambda at: dependents.get(at, ()))
        sources = {
            obj.binding.instance.source
            for address in (leaving | nodes) & records.keys()
            for obj in records[address].objects
            if address in leaving or obj is not records[address].current or self._is_other_kind(address, obj)
        }
        nodes |= self.with_inputs(
            at
            for at, node in declared.items()
            if node.kind is NodeKind.PROVIDER and node.provider and node.provider.source in sources
            if at not in self.excluded
        )
        if self._options.is_narrowed:
            self._limit_edits((types.keys() - self.excluded if chosen is None else chosen) | nodes | leaving)
        if chosen is not None:
            chosen |= self._options.fresh if self._options.purpose == "drift" else set()
        recorded = {at for at in nodes if declared[at].kind in MODES and self._options.purpose == "converge"}
        return nodes, leaving, () if chosen is None else tuple(sorted((recorded | leaving) - chosen))

    def undeclared_objects(
        self, nodes: set[Address], leaving: set[Address]
    ) -> list[tuple[Address, str | None]]:
        """Each by its address, and by its key if it is deposed."""
        return [
            (address, key)
            for address, record in self.records.items()
            if address in leaving or (address in nodes and self._options.purpose == "converge")
            for key in ([None] if address in leaving and record.current else []) + list(record.deposed)
            if record.metadata.mode == "managed"
        ]

    def is_declared_output(self, name: Address) -> bool:
        if self._options.purpose != "converge":
            return self._options.purpose == "drift"
        node = self.declaration.nodes.get(name)
        return node.kind is NodeKind.OUTPUT if node else self.declaration.may_yet_declare(name)

    def is_data_record(self, address: Address) -> bool:
        record = self.records.get(address)
        return record is not None and record.metadata.mode == "data" and not self._is_declared(record)

    def with_inputs(self, addresses: Iterable[Address]) -> set[Address]:
        return reachable(addresses, lambda address: self.declaration.nodes[address].dependencies)

    def check_replace_requests(self, chosen: set[Address]) -> None:
        resources = [at for at, node in self.declaration.nodes.items() if node.kind is NodeKind.RESOURCE]
        for address in sorted(self._options.replace.difference(resources)):
            raise NotFound(
                f"--replace {address}: no managed resource is declared there",
                hint=did_you_mean(address, resources) or "`deed state list` prints the addresses.",
            )
        if self._options.purpose == "converge":
            for address in sorted(self._options.replace - chosen):
                if address in self.excluded:
                    raise InvalidCommand(
                        f"--replace {address}: --exclude leaves it out", hint="Drop one of them."
                    )
                raise InvalidCommand(
                    f"--replace {address}: --only leaves it out", hint="Name it with --only too."
                )

    def check_reuse_requests(self, chosen: set[Address]) -> None:
        for address, earlier in self.earlier.items():
            is_left_out = address not in chosen and address in self.declaration.nodes
            if earlier.is_wanted and is_left_out and not any("*" in each for each in self._options.reuse):
                raise InvalidCommand(
                    f"--reuse {address}: this plan leaves it out",
                    hint="Name it with --only, and do not exclude it.",
                )

    def is_moved(self, address: Address) -> bool:
        """By this plan, or by one that moved its record and did not get as far as its new type."""
        if self._options.knows_earlier_objects:
            return False  # where the object is the same, its earlier record has been put back
        if address in self._moved:
            return True
        record = self.records.get(address)
        return (
            record is not None
            and address in record.metadata.renamed.values()
            and address not in self._options.replace
            and any(is_within(address, move.new) for move in self.declaration.moves)
        )

    def _types(self, nodes: set[Address]) -> dict[Address, str]:
        """All that a pattern can name, each with its type if it has one."""
        return {
            **dict.fromkeys((each.address for each in self.undecided if each.address), ""),
            **{at: each.metadata.type for at, each in (self._prior_state.records | self.records).items()},
            **{at: self.declaration.nodes[at].type for at in nodes},
            **dict.fromkeys(self._prior_state.outputs, ""),
            **{unmanaged_address(name): name for name in self.to_list},
            **{each.address: each.type for each in self.strangers},
        }

    def _exclude(self, types: dict[Address, str], chosen: set[Address] | None, leaving: set[Address]) -> None:
        purpose, declared, records = self._options.purpose, self.declaration.nodes, self.records
        types = {at: intents[0].type for at, intents in self.intents.items()} | types
        named = named_by(self._options.exclude, types, self.undecided, is_listing=bool(self.to_list))
        if purpose == "drift":
            excluded = with_dependents(named, records)
        elif purpose == "destroy":
            excluded = excluded_with(named, {}, records, leaving, {})
            excluded |= outputs_of_what_stays(declared, records, excluded) & leaving
        else:
            excluded = excluded_with(named, declared, records, leaving, self.edits.moves, self.conditions)
        waiting = [each for each in self.undecided if excluded & {each.address, *each.dependencies}]
        self.undecided = tuple(each for each in self.undecided if each not in waiting)
        self.to_list = {
            name: usable
            for name, providers in self.to_list.items()
            if unmanaged_address(name) not in excluded
            if (usable := [at for at in providers if at not in excluded])
        }
        rows = {*records, *leaving, *(at for at, node in declared.items() if node.kind in _WITH_ROWS)}
        left_out = (excluded & rows) | {each.address for each in waiting if each.address}
        self.excluded, self.left_out = excluded, named | (left_out if chosen is None else left_out & chosen)

    def _limit_edits(self, addresses: set[Address]) -> None:
        limited = self.edits.limited_to(addresses)
        self.unmade_moves = {new: old for old, new in self.edits.moves.items() if old not in limited.moves}
        self._stage(limited)

    def _undecided_among(self, chosen: set[Address], types: set[str]) -> tuple[Undecided, ...]:
        """The structs that may yet declare something that `only` names."""
        awaited = [
            self._later_moves.get(at, at)
            for at in chosen & self.records.keys() - self.declaration.nodes.keys()
        ]
        return tuple(
            each
            for each in self.undecided
            if each.address in chosen
            or any(map(each.holds, awaited))
            or any(may_select_within(pattern, each.address, types) for pattern in self._options.only)
        )

    def _is_other_kind(self, address: Address, obj: ResourceObject) -> bool:
        node, was = self.declaration.nodes[address], obj.binding
        return (node.type, node.provider and node.provider.source) != (was.type, was.instance.source)

    def _stage(self, edits: StateEdits) -> None:
        self.edits, working_state = edits, WorkingState("", self._prior_state.records)
        working_state.apply_edits(edits)
        self.records = relabelled(working_state.records, self.declaration.renamed_providers)
        self._moved = set(edits.moves.values())
        self.intents: dict[Address, list[Intent]] = {}
        for intent in self._prior_state.intents_after(edits.moves):
            self.intents.setdefault(intent.address, []).append(intent)

    def _is_declared(self, record: Record) -> bool:
        if self._options.purpose != "converge":
            return False
        node = self.declaration.nodes.get(record.address)
        if node is None and self._options.knows_earlier_objects and record.address not in self.earlier:
            return False
        if node is None and (record.metadata.unclaimed or record.address in self._later_moves):
            return True
        return (
            MODES.get(node.kind) == record.metadata.mode
            if node
            else self.declaration.may_yet_declare(record.address)
        )
