"""Expressions that are read as names and never evaluated."""

from collections.abc import Callable

from ....domain.values.value import ValuePath
from ..errors import StringSource, error_at, unsupported
from ..syntax.parser import parse_expression
from ..syntax.tree import Attribute, Expression, Literal, Reference, Step, Traversal, TupleConstructor
from ..values.numbers import whole
from ..values.value import Value
from .blocks import Endpoint, Key, ProviderName

_FORM = 'Write an address such as aws_instance.web, aws_instance.web[0] or module.net["a"].'


def as_reference(written: Expression) -> Reference:
    """Before Terraform 0.12 such names were quoted, and OpenTofu still takes that."""
    if isinstance(written, Literal) and written.value.kind == "string":
        written = parse_expression(StringSource(written.value.data, written.pos))
    start = written.source if isinstance(written, Traversal) else written
    if isinstance(start, Literal) and start.value.is_null:  # the name of a provider too
        return Reference(written.pos, "null", written.steps if isinstance(written, Traversal) else [])
    if not isinstance(written, Reference):
        raise error_at(written.pos, "a name is required here, and not an expression")
    return written


def listed(attribute: Attribute | None) -> list[Expression]:
    if attribute is None:
        return []
    if not isinstance(written := attribute.syntax(), TupleConstructor):
        raise error_at(written.pos, f"{attribute.name} must be a list that is written out", "Put it in [ ].")
    return written.elements


def key_of(value: Value) -> Key:
    """None for a value that is no key."""
    if value.data is None or not value.known or value.kind not in ("string", "number"):
        return None
    key = value.data if value.kind == "string" else whole(value.data)
    return None if isinstance(key, int) and key < 0 else key


def literal_key(written: Expression) -> Key:
    return key_of(written.value) if isinstance(written, Literal) else None


def path_of(reference: Reference, steps: list[Step]) -> ValuePath:
    path = [
        step if isinstance(step, str) else literal_key(step) if isinstance(step, Literal) else None
        for step in steps
    ]
    if None in path:
        raise error_at(reference.pos, "only attributes and literal indexes are allowed here")
    return tuple(step for step in path if step is not None)


def provider_name(written: Expression) -> ProviderName:
    match reference := as_reference(written):
        case Reference(steps=[]):
            return ProviderName(reference.name, None, reference.pos)
        case Reference(steps=[str(alias)]):
            return ProviderName(reference.name, alias, reference.pos)
        case Reference(steps=[str(), Expression()]):
            raise unsupported(
                reference.pos, "for_each on providers", "Give each provider an alias of its own."
            )
        case _:
            raise error_at(reference.pos, "this is not a provider's name", "Write it as aws or aws.west.")


def endpoint(written: Expression, key_at: Callable[[Expression], Key] = literal_key) -> Endpoint:
    if not isinstance(written, Reference):
        raise error_at(written.pos, "this is not an address", _FORM)
    steps, parts = [written.name, *written.steps], []
    while steps:
        match steps:
            case ["data" | "ephemeral" as mode, str(type), *rest]:
                steps = [f"{mode}.{type}", *rest]
            case ["resource", str(), str(), *_]:
                steps = steps[1:]
            case [str(type), str(name), *rest] if not parts or parts[-1][0].startswith("module."):
                has_key = bool(rest) and isinstance(rest[0], Expression)
                key = key_at(rest[0]) if rest and isinstance(rest[0], Expression) else None
                if has_key and key is None:
                    raise error_at(
                        written.pos,
                        "a key must be a string or a whole number that is known, and not sensitive",
                    )
                parts.append((f"{type}.{name}", key))
                steps = rest[has_key:]
            case _:
                raise error_at(written.pos, "this is not an address", _FORM)
    return tuple(parts)


def is_module(endpoint: Endpoint) -> bool:
    return endpoint[-1][0].startswith("module.")


def is_managed(endpoint: Endpoint) -> bool:
    """A resource that is, or a module."""
    return not endpoint[-1][0].startswith(("data.", "ephemeral."))


def steps_of(endpoint: Endpoint) -> ValuePath:
    return tuple(step for name, key in endpoint for step in (*name.split("."), key) if step is not None)
