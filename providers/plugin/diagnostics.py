"""A provider's errors and warnings, which arrive inside successful replies."""

from typing import Any

from ...domain.address import format_address
from ...domain.errors import ProviderError
from ...domain.text_output import printable_message
from ...domain.values.value import ValuePath

_WARNING = 2


def value_path(path: Any) -> ValuePath:
    steps = []
    for step in path.steps:
        by = step.WhichOneof("by")
        if by is None:
            break  # the protocol has no step into a set
        steps.append(getattr(step, by))
    return tuple(steps)


def errors_and_warnings(reply: Any) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if not reply.diagnostics:
        return (), ()
    errors = (_text(found) for found in reply.diagnostics if found.severity != _WARNING)
    warnings = (_text(found) for found in reply.diagnostics if found.severity == _WARNING)
    return tuple(dict.fromkeys(errors)), tuple(dict.fromkeys(warnings))


def warnings_or_raise(reply: Any) -> tuple[str, ...]:
    errors, warnings = errors_and_warnings(reply)
    if errors:
        raise ProviderError("\n".join(errors))
    return warnings


def _text(diagnostic: Any) -> str:
    parts = (
        format_address(value_path(diagnostic.path)),
        diagnostic.summary,
        diagnostic.detail.decode(errors="replace"),
    )
    return (
        printable_message(": ".join(part.strip() for part in parts if part.strip())) or "no reason was given"
    )
