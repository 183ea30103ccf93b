"""Which providers a spec needs, found before any schema is at hand."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..domain.address import quote
from ..domain.config.nodes import Requirement, Snapshot
from ..domain.errors import InvalidSpec, SourcePosition
from .cue.errors import Failure
from .cue.evaluator import Evaluator
from .cue.packages import MODULE_FILE, loaded_by_directory, module_path
from .cue.parser import parse_header
from .cue.report import as_error
from .cue.source import NOWHERE, Pos, Source, user_positions
from .cue.syntax import REGULAR, Expr, File, Label, Special, StructLit
from .cue.tags import Tags, is_included
from .cue.vertex import Native, Vertex
from .imports import reached_headers
from .natives import FAMILY_LABELS, PROVIDER
from .program import HEADING, program_of
from .provider_imports import imported_registry, imported_source

if TYPE_CHECKING:
    from .hcl.called import ModuleLibrary

_PIN = re.compile(r'\$(?:version|path)"?\s*:')
_ANY_TYPE = StructLit(NOWHERE, [], is_open=True)


def requirements(snapshot: Snapshot) -> list[Requirement]:
    found = _imported(snapshot)
    written = sum(len(_PIN.findall(text)) for path, text in snapshot.files.items() if path.endswith(".cue"))
    if found and written:
        program = program_of(snapshot, lambda source: _Stub(NOWHERE, source, "package"))
        with program.evaluator.running():
            _pin(found, program.evaluator, program.root, written)
    if library := library_of(snapshot):
        from .calls.finding import with_modules_requirements

        program = program_of(snapshot, lambda source: _Stub(NOWHERE, source, "package"))
        return with_modules_requirements(found.values(), program, library)
    return sorted(found.values(), key=lambda requirement: requirement.source)


def library_of(snapshot: Snapshot) -> "ModuleLibrary | None":
    """A spec that calls no module loads none of the other front end."""
    if snapshot.terraform is None:
        return None
    from .hcl.called import ModuleLibrary

    return ModuleLibrary(snapshot)


def _imported(snapshot: Snapshot) -> dict[str, Requirement]:
    files, tags = snapshot.files, Tags(snapshot.tags)
    directories = loaded_by_directory(files)

    def included(directory: str, _: Pos) -> list[File]:
        headers = [parse_header(Source(path, files[path])) for path in directories.get(directory, ())]
        return [header for header in headers if is_included(header, tags)]

    found: dict[str, Requirement] = {}
    for header in reached_headers(module_path(files.get(MODULE_FILE)), included):
        for each in header.imports:
            if (source := imported_source(each)) is not None:
                first = found.setdefault(source, Requirement(source, position=each.pos.resolved()))
                found[source] = replace(first, registry=first.registry or imported_registry(each))
    return found


@dataclass(slots=True, eq=False)
class _Stub(Native):
    """Stands for a provider's package, its `#Provider` or one of its families, and allows anything."""

    source: str
    level: str
    is_open = True

    def labels(self) -> Iterable[Label]:
        return ()

    def field(self, label: Label) -> tuple[int, Expr] | None:
        if self.level == "package":
            return (REGULAR, _Stub(NOWHERE, self.source, "provider")) if label == PROVIDER else None
        if self.level == "family":
            return REGULAR, _ANY_TYPE
        is_family = isinstance(label, Special) and label.name in FAMILY_LABELS.values()
        return (REGULAR, _Stub(NOWHERE, self.source, "family")) if is_family else None


def _pin(found: dict[str, Requirement], ev: Evaluator, root: Vertex, written: int) -> None:
    """Providers are mostly near the top, so this goes by levels and stops once it has met every pin."""
    met: set[Pos] = set()
    queue = deque([root])
    while queue and len(met) < written:
        vertex = ev.default(queue.popleft())
        stubs = [member.source for member in vertex.members if isinstance(member.source, _Stub)]
        if stubs and stubs[0].level == "provider":
            for label in ("$version", "$path"):
                if (arc := vertex.arcs.get(label)) is not None and arc.presence == REGULAR:
                    met.update(user_positions([expr.pos for expr, _, _ in arc.conjuncts]))
                    found[stubs[0].source] = _pinned(found[stubs[0].source], ev, arc)
        elif not any(member.source is _ANY_TYPE for member in vertex.members):
            arcs = [
                a for label, a in vertex.arcs.items() if type(label) is not Special and a.presence == REGULAR
            ]
            queue += sorted(arcs, key=lambda arc: not str(arc.label).startswith("$"))


def _pinned(requirement: Requirement, ev: Evaluator, arc: Vertex) -> Requirement:
    position: SourcePosition = arc.pos.resolved()
    try:
        text = ev.concrete(arc, arc.pos)
    except Failure as failure:
        if failure.is_fatal:
            raise as_error(failure, heading=HEADING) from None
        text = None
    if not isinstance(text, str):
        hint = "It is needed before any provider runs, so it may read tags but not nodes."
        raise InvalidSpec(f"{arc.label} must be a concrete string", where=[position], hint=hint)
    name = "constraint" if arc.label == "$version" else "path"
    if (earlier := getattr(requirement, name)) not in (None, text):
        raise InvalidSpec(
            f"{requirement.source} is given two values of {arc.label}: {quote(earlier)} and {quote(text)}",
            where=[requirement.position, position],
            hint="One build serves every instance of a provider. Write one text in both, or in one only.",
        )
    return requirement if earlier else replace(requirement, **{name: text}, position=position)
