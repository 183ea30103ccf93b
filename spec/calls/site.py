"""A call's struct, as the rest of the spec reads it."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...domain.address import Address, format_address
from ...domain.errors import DeedError
from ...domain.values.value import NO_PATHS, UNKNOWN, ValuePath, value_at
from ..cue.evaluator import Evaluator
from ..cue.source import NOWHERE, Pos, user_positions
from ..cue.syntax import REGULAR
from ..cue.traces import VOLATILE, Trace
from ..cue.vertex import NO_ENV, Data, Vertex, Via
from ..meta import Meta, invalid
from ..sites import Ephemeral, Read, Site
from ..views import marked, view

if TYPE_CHECKING:
    from ..hcl.called import CalledModule, ModuleLibrary


def steps_of(vertex: Vertex) -> ValuePath:
    return tuple(label for label in vertex.path() if isinstance(label, str | int))


def place_of(vertex: Vertex) -> Pos:
    return next(iter(user_positions(vertex.positions())), vertex.pos)


def module_called_by(ev: Evaluator, struct: Vertex, library: "ModuleLibrary") -> "CalledModule":
    meta = Meta(ev, struct)
    source, version = meta.value("source"), meta.value("version")
    if meta.waits or any(trace.marks for trace in meta.traces):
        hint = "They are needed before any provider runs, so they may read tags but not nodes."
        raise invalid(struct, "a module's source and version must be known, and not secret", hint)
    return library.module(steps_of(struct), source, version, place_of(struct.arcs["source"]))


class ModuleSite(Site):
    """Each output is read by itself, so two modules may feed each other."""

    @cached_property
    def module(self) -> "CalledModule":
        assert self.host.modules is not None
        return module_called_by(self.host.ev, self.host.ev.expanded(self.vertex), self.host.modules)

    def part(self, *steps: str) -> Address:
        return format_address((*steps_of(self.vertex), *steps))

    def labels(self, struct: Vertex) -> Iterable[str]:
        return [
            label for label in ("source", "version", "inputs", "outputs") if self.read(struct, label, False)
        ]

    def hides(self, steps: list[str | int]) -> bool:
        if len(steps) < 2 or steps[0] != "inputs":
            return False
        try:
            return self.host.modules is None or self.module.is_secret(str(steps[1]))
        except DeedError:  # a module that does not load cannot say which of its inputs are secret
            return True

    def read(self, struct: Vertex, label: str, lexical: bool) -> Vertex | None:
        if label != "outputs":
            arc = struct.arcs.get(label)
            return arc if arc is not None and arc.presence == REGULAR else None
        ev = self.host.ev
        epoch, found = self.views.get(label, (0, None))
        if found is None or epoch != ev.epoch:
            data = (
                {name: self._output(name) for name in self.module.outputs}
                if self.host.modules
                else view(UNKNOWN, UNKNOWN, None, NO_PATHS, ())
            )
            found = Vertex(
                ev.expanded(self.vertex), label, [(Data(NOWHERE, data), NO_ENV, Via(trace=VOLATILE))]
            )
            found.anonymous = True
            self.views[label] = ev.epoch, found
        ev.seen.append(VOLATILE)
        return found

    def _output(self, name: str) -> Any:
        result = self.host.result(address := self.part("outputs", name))
        value = UNKNOWN if result is None else value_at(result.value, ("value",))
        marks = frozenset(map(Ephemeral, result.ephemeral.values() if result else ()))
        data = view(UNKNOWN, value, None, result.secret if result else NO_PATHS, ("value",))
        return marked(data, Trace(marks, True, Read(address, None)))
