"""Values for `deed eval`."""

from ...domain.errors import DeedError
from ...domain.secrets.redaction import redact
from ..display import Shown
from .config.blocks import Module
from .graph.plain_values import MarkedPaths
from .values.printing import value_text
from .values.types import DYNAMIC
from .values.value import Misfit, Value, without_marks


def everything_in(module: Module) -> str:
    """An expression of all that a module names."""
    names = [
        *(f"var.{name}" for name in module.variables),
        *(f"local.{name}" for name in module.locals),
        *(name for name, each in module.resources.items() if not each.check),
        *(f"module.{name}" for name in module.calls),
    ]
    return "{" + ", ".join(f'"{name}" = {name}' for name in names) + "}"


def shown(value: Value, *, concrete: bool, reveal: bool) -> Shown:
    if concrete and not value.wholly_known:
        raise DeedError("the value is known only after apply", hint="Apply first, or drop --concrete.")
    marks = MarkedPaths()
    try:
        plain = marks.around(marks.plain(value, DYNAMIC, ()))
    except Misfit as misfit:
        raise DeedError(f"the value cannot be shown: {misfit.what}") from None
    hidden = plain.secret | frozenset(plain.ephemeral)
    return Shown(
        value_text(without_marks(value) if reveal else value), redact(plain.value, hidden, reveal=reveal)
    )
