"""From the structs that were found to a `Declaration`: each node's dependencies, and what must wait."""

from collections.abc import Callable
from functools import partial

from ..domain.address import Address
from ..domain.config.nodes import Declaration, Lifecycle, Move, Node, NodeKind, Results, Undecided
from ..domain.errors import InvalidSpec, SourcePosition
from ..domain.limits import TOO_DEEP, is_too_deep
from ..domain.values.value import Marked
from .calls.written import WrittenCall
from .configuration import Configuration, everything_read
from .cue.report import as_error
from .cue.traces import Trace, subjects
from .cue.vertex import Vertex
from .discovery import Discovery, Found, address_of, position_of
from .instances import instances_of, native_of, provider_of, renamed_providers
from .meta import Meta, invalid, refuse_remote_state, settings_of, unsupported_field
from .policies import declared_policy
from .possibilities import old_addresses_within
from .program import HEADING
from .result_checks import check_result, constrained_results
from .sites import Host, Read

# A node waits for other nodes, by address, and for undecided containers, by vertex.
Awaited = Address | Vertex
_STATE_PATH_NOTE = "$settings.state.path is ignored as a place: the log is where `store` in deed.toml says."


class Declaring:
    def __init__(self, host: Host) -> None:
        self.host = host
        ev = self.ev = host.ev
        if (failure := ev.validate(host.root)) is not None:
            raise as_error(failure, heading=HEADING)
        self.discovery = Discovery(host)
        self.instances = host.instances = instances_of(self.discovery)
        self.settings, self.default_lifecycle, self.state_path = settings_of(ev, host.root)
        self.gaps = dict.fromkeys(self.discovery.undecided)
        self.structs = {found.site.address: found.struct for found in self.discovery.nodes}
        self.waits_for: dict[Awaited, list[Awaited]] = {}
        self.deferred: set[Awaited] = set(self.gaps)
        self.moves: list[Move] = []
        modules = [found for found in self.discovery.nodes if found.site.kind is NodeKind.TERRAFORM_MODULE]
        self.calls = [WrittenCall.of(found) for found in modules]
        self.structs |= {part: call.found.struct for call in self.calls for part in call.parts}
        self.nodes = {
            found.site.address: self.node(found)
            for found in self.discovery.nodes
            if found.site.kind is not NodeKind.TERRAFORM_MODULE
        }
        for call in self.calls:
            self.add_parts(call)

    def add_parts(self, call: WrittenCall) -> None:
        """What its outputs read is for the module to say, once the two declarations are joined."""

        def add(address: Address, awaited: list[Awaited], input: str | None = None) -> None:
            self.waits_for[address] = list(dict.fromkeys(awaited))
            dependencies = tuple(each for each in self.waits_for[address] if isinstance(each, str))
            self.nodes[address] = call.node(address, dependencies, input)

        named = [each for each, _ in call.meta.references("$depends_on") if each != call.site.address]
        self.moves += call.meta.moves()
        add(call.start, [*(each for each in named if each in self.structs), *self.awaited(call.meta.traces)])
        if call.meta.waits:
            self.deferred.add(call.start)
        for address in (call.site.address, *call.outputs):
            add(address, [call.start])
        for name, traces in call.traces_of_inputs().items():
            add(call.site.part("inputs", name), self.awaited(traces), name)

    def awaited(self, traces: list[Trace], reader: Found | None = None) -> list[Awaited]:
        found: list[Awaited] = []
        for subject in subjects(traces):
            if not isinstance(subject, Read):
                found += [subject] if subject in self.gaps else []
            elif reader is None or subject.address != reader.site.address:
                found += [subject.address] if subject.address in self.structs else []
            elif subject.attribute and reader.site.as_written(reader.struct, subject.attribute) is None:
                raise InvalidSpec(
                    f"dependency cycle: {subject.address} -> {subject.address}",
                    where=[position_of(reader.struct)],
                    hint=f"It reads its own {subject.attribute}, which exists only once it has been applied.",
                )
        return found

    def node(self, found: Found) -> Node:
        site, struct = found.site, found.struct
        address, kind = site.address, site.kind
        if struct.failure is not None and struct.failure.missing and not struct.volatile:
            raise as_error(struct.failure, heading=HEADING)
        native = native_of(found)
        provider = None
        awaited: list[Awaited] = []
        if native is not None:
            instance = address if kind is NodeKind.PROVIDER else provider_of(found)
            provider = self.instances[instance]
            awaited += [instance] if kind not in (NodeKind.PROVIDER, NodeKind.CALL) else []
        elif kind is NodeKind.REMOTE_OUTPUTS:
            refuse_remote_state(self.ev, self.ev.default(struct.arcs["state"]))
        traces = everything_read(site, struct)
        traces += [*found.around, *filter(None, [found.vertex.trace])]
        lifecycle, import_id = self.default_lifecycle, None
        if any(type(label) is str and label[:1] == "$" for label in struct.arcs):
            meta = Meta(self.ev, struct)
            lifecycle, import_id = meta.lifecycle(site, lifecycle), meta.import_id()
            named = [*meta.references("$depends_on"), *lifecycle.replace_triggered_by]
            awaited += [other for other, _ in named if other != address and other in self.structs]
            if kind is not NodeKind.PROVIDER:
                self.moves += meta.moves()
            traces += meta.traces
            if meta.waits:
                self.deferred.add(address)
        if site.copied_from is not None and site.copied_from.address in self.structs:
            awaited.append(site.copied_from.address)
        self.waits_for[address] = awaited = list(dict.fromkeys([*awaited, *self.awaited(traces, found)]))
        dependencies = tuple([each for each in awaited if isinstance(each, str)])
        constrained = constrained_results(site, struct)
        return Node(
            address,
            kind,
            partial(_configure, found, dependencies),
            type=native.type if native else "",
            provider=provider,
            dependencies=dependencies,
            position=position_of(found.vertex),
            lifecycle=lifecycle if kind in (NodeKind.RESOURCE, NodeKind.DATA) else Lifecycle(),
            import_id=import_id,
            check_result=partial(_check_result, found, dependencies, constrained) if constrained else None,
        )

    def declaration(self, decide: Callable[[Results], Declaration]) -> Declaration:
        for gap in self.gaps:
            awaited = self.awaited([trace for trace in [gap.waits_for or gap.trace or gap.shape] if trace])
            self.waits_for[gap] = [each for each in awaited if each is not gap]
        self.module_moves()
        self.defer_readers()
        nodes = {address: node for address, node in self.nodes.items() if address not in self.deferred}
        undecided = [self.undecided(each) for each in self.waits_for if each in self.deferred]
        if self.settings.waits:
            self.waits_for[self.host.root] = self.awaited(self.settings.traces)
            undecided.append(Undecided("", self.nearest_declared(self.host.root)))
        policies = tuple([declared_policy(self.host, struct) for struct in self.discovery.policies])
        return Declaration(
            nodes,
            tuple(self.moves),
            tuple(undecided),
            decide if undecided else None,
            (_STATE_PATH_NOTE,) if self.state_path else (),
            policies,
            renamed_providers(self.discovery, self.instances),
            self.state_path,
            unsupported=unsupported_field(self.ev, self.host.root),
        )

    def module_moves(self) -> None:
        for struct, holds_nodes in self.discovery.movable:
            meta = Meta(self.ev, struct)
            moves = meta.moves()
            if not holds_nodes or meta.waits:
                what = "cannot read a node" if meta.waits else "this struct holds no resource to move"
                raise invalid(
                    struct.arcs["$from"], what, "Put a plain $from on a resource, or a struct of them."
                )
            self.moves += moves
        first: dict[Address, Move] = {}
        for move in self.moves:
            if (other := first.setdefault(move.old, move)) is not move:
                raise InvalidSpec(
                    f"{other.new} and {move.new} both say that they were {move.old}",
                    where=dict.fromkeys([other.position, move.position]),
                    hint="Keep $from on one of them. A copy of a struct copies its $from too.",
                )

    def defer_readers(self) -> None:
        """Visits each node after all that it waits for, which also finds any cycle."""
        done: set[Awaited] = set()
        for start in self.waits_for:
            path = {start: iter(self.waits_for[start])} if start not in done else {}
            while path:
                current = next(reversed(path))
                following = next((each for each in path[current] if each not in done), None)
                if following is None:
                    del path[current]
                    done.add(current)
                    provider = self.nodes[current].provider if isinstance(current, str) else None
                    needed = [*self.waits_for[current], *([provider.address] if provider else [])]
                    if self.deferred and any(each in self.deferred for each in needed):
                        self.deferred.add(current)
                elif following in path:
                    loop = list(path)
                    raise self.cycle(loop[loop.index(following) :])
                else:
                    path[following] = iter(self.waits_for[following])

    def cycle(self, loop: list[Awaited]) -> InvalidSpec:
        names = [
            each if isinstance(each, str) else f"a condition in {self.name(each) or 'the spec'}"
            for each in loop
        ]
        return InvalidSpec(
            f"dependency cycle: {' -> '.join([*names, names[0]])}",
            where=[self.position(each) for each in loop[:10]],
            hint="Each of these waits for the next. Move what they share into a plain field that both read.",
        )

    def nearest_declared(self, waiting: Awaited) -> tuple[Address, ...]:
        met, found = {waiting}, {}
        pending = [waiting]
        for current in pending:
            for each in self.waits_for[current]:
                if each not in self.deferred and isinstance(each, str):
                    found[each] = None
                elif each not in met:
                    met.add(each)
                    pending.append(each)
        return tuple(found)

    def undecided(self, each: Awaited) -> Undecided:
        takes_from = old_addresses_within(self.ev, self.structs[each] if isinstance(each, str) else each)
        return Undecided(self.name(each), self.nearest_declared(each), self.position(each), takes_from)

    def name(self, each: Awaited) -> Address:
        return each if isinstance(each, str) else address_of(each)

    def position(self, each: Awaited) -> SourcePosition | None:
        return self.nodes[each].position if isinstance(each, str) else position_of(each)


def _configure(found: Found, dependencies: tuple[Address, ...], results: Results) -> Marked:
    host = found.site.host
    host.show(results, dependencies, found.site.address)
    with host.ev.running():
        configuration = Configuration(found.site).of(found.vertex)
    if is_too_deep(configuration.value):
        raise InvalidSpec(
            f"the configuration of {found.site.address} {TOO_DEEP}",
            where=[position_of(found.vertex)],
            hint="Flatten it, or pass it as text with json.Marshal.",
        )
    return configuration


def _check_result(
    found: Found, dependencies: tuple[Address, ...], labels: list[str], results: Results
) -> None:
    host, address = found.site.host, found.site.address
    if address in results:
        host.show(results, dependencies, address)
        with host.ev.running():
            check_result(found.site, found.vertex, labels, results[address])
