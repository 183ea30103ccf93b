"""The calls that can be seen before any schema is at hand, so that their providers can be installed."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...domain.config.nodes import NodeKind, Requirement
from ..cue.errors import Failure
from ..cue.packages import Program
from ..cue.syntax import REGULAR, Special
from ..cue.vertex import Vertex
from ..hcl.called import CalledModule, ModuleLibrary
from ..recognition import has_kind, written_kind
from .site import module_called_by


def with_modules_requirements(
    found: Iterable[Requirement], program: Program, library: ModuleLibrary
) -> list[Requirement]:
    """One build must suit the spec and each module."""
    merged = {each.source: each for each in found}
    with program.evaluator.running():
        modules = list(_modules(program, library))
    for wanted in (each for module in modules for each in module.requirements()):
        first = merged.setdefault(wanted.source, wanted)
        terms = (term.strip() for each in (first, wanted) for term in (each.constraint or "").split(","))
        merged[wanted.source] = replace(
            first, constraint=", ".join(dict.fromkeys(filter(None, terms))) or None
        )
    return sorted(merged.values(), key=lambda each: each.source)


def _modules(program: Program, library: ModuleLibrary) -> Iterator[CalledModule]:
    ev, queue = program.evaluator, deque([program.root])
    while queue:
        try:
            vertex = ev.default(queue.popleft())
        except Failure:  # for the load to report, if it is still one with the schemas
            continue
        if vertex.failure is not None and not vertex.arcs:
            continue
        if not has_kind(vertex):
            queue += [
                arc
                for label, arc in vertex.arcs.items()
                if type(label) is not Special and arc.presence == REGULAR
            ]
        elif written_kind(ev, vertex) == NodeKind.TERRAFORM_MODULE and _is_settled(program, vertex):
            yield module_called_by(ev, vertex, library)


def _is_settled(program: Program, struct: Vertex) -> bool:
    arcs = [
        arc for label in ("source", "version") if (arc := struct.arcs.get(label)) and arc.presence == REGULAR
    ]
    return bool(arcs) and all(isinstance(program.evaluator.default(arc).atom, str) for arc in arcs)
