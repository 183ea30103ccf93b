"""Loading a snapshot of CUE."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from ..domain.config.nodes import Declaration, Results, Snapshot
from ..domain.plans.plan import PLANNER_VERSION
from ..domain.secrets.named_inputs import mentions_secrets
from ..domain.values.schema import ProviderSchema
from .cue.errors import Failure
from .cue.packages import Program
from .cue.report import as_error
from .cue.source import NOWHERE
from .declaration_builder import Declaring
from .meta import settings_of
from .natives import ProviderPackage
from .program import HEADING, program_of
from .required import library_of
from .secret_fields import SecretFields
from .sites import Host

if TYPE_CHECKING:
    from .calls.inlining import Inlined
    from .display import Shown


class CueSpec:
    def __init__(
        self,
        snapshot: Snapshot,
        schema_of: Callable[[str], ProviderSchema],
        planner_version: int = PLANNER_VERSION,
    ) -> None:
        self._snapshot, self._planner_version = snapshot, planner_version
        self._schema_of = cache(schema_of)
        self._modules = library_of(snapshot)
        self._inlined: Inlined | None = None  # modules' inputs and outputs, as the last declaration has them
        program = self._program()
        self.package_name = program.package_name
        self.declaration = self._declared_by(program, {})
        if self._modules:  # one module's count may hang on nothing but another's constant output
            self.declaration = self.declaration.decided_by({})

    def _program(self) -> Program:
        return program_of(self._snapshot, lambda source: ProviderPackage(NOWHERE, source, self._schema_of))

    def _declare(self, results: Results) -> Declaration:
        return self._declared_by(self._program(), results)

    def _declared_by(self, program: Program, results: Results) -> Declaration:
        host = Host(program, results)
        host.modules = self._modules
        host.heeds_ignore_changes = self._planner_version > 1
        host.ev.tracing = True
        with host.ev.running():
            try:
                declaring = Declaring(host)
                declaration = declaring.declaration(self._declare)
                if mentions_secrets(self._snapshot):
                    fields = SecretFields(host.ev, declaring.structs).within(host.root)
                    declaration = replace(declaration, secret_looking=tuple(fields))
            except Failure as failure:
                raise as_error(failure, heading=HEADING) from None
        host.ev.tracing = False
        if not declaring.calls:
            return declaration
        from .calls.joining import joined

        declaration, inlined = joined(declaration, declaring.calls, results, self._schema_of)
        self._inlined = inlined
        return replace(
            declaration,
            decide=(lambda later: self._declare(inlined.over(later))) if declaration.undecided else None,
        )

    def evaluate(
        self,
        expression: str | None,
        results: Results,
        *,
        concrete: bool = False,
        optional: bool = False,
        reveal: bool = False,
    ) -> "Shown":
        """The spec, or one expression in its scope, with these results filled in."""
        from .display import show

        if self._inlined:
            self.declaration.decided_by(results)
            results = self._inlined.over(results)
        program = self._program()
        Host(program, results, reveals_all=True).modules = self._modules
        return show(program, expression, concrete=concrete, optional=optional, reveal=reveal)


def state_path(snapshot: Snapshot, schema_of: Callable[[str], ProviderSchema]) -> str | None:
    """`$settings.state.path`, with nothing else evaluated."""
    if snapshot.language != "cue" or not all(
        any(word in text for text in snapshot.files.values()) for word in ("$settings", "state", "path")
    ):
        return None
    host = Host(program_of(snapshot, lambda source: ProviderPackage(NOWHERE, source, schema_of)), {})
    with host.ev.running():
        try:
            return settings_of(host.ev, host.root)[2]
        except Failure as failure:
            raise as_error(failure, heading=HEADING) from None
