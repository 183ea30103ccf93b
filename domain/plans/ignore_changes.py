"""`ignore_changes`: which paths may be named, and what naming one does to a configuration."""

from collections.abc import Sequence
from typing import Any

from ..address import address_steps
from ..errors import did_you_mean
from ..values.conform import BadValue
from ..values.schema import DYNAMIC, Attribute, Block, Nested, Type
from ..values.schema_flags import without
from ..values.shapes import Shape, describe_path, implied_type, member, unwrap
from ..values.value import UNKNOWN, Attributes, Value, ValuePath


def ignored_path(block: Block, text: str) -> ValuePath:
    """Raises `DeedError` if the text is no path."""
    if text == "*":
        return ()
    return (text,) if text in block.attributes or text in block.blocks else address_steps(text)


def check_path(block: Block, path: ValuePath) -> None:
    """Raises `BadValue` unless an object of this schema can have something at the path."""
    shape: Shape = block
    for length, step in enumerate(path):
        if problem := _why_no_member(shape, step, describe_path(path[:length]) if length else "it"):
            raise BadValue(path, problem[0], hint=problem[1])
        shape = member(shape, step)


def ignore_changes(
    block: Block, prior: Attributes | None, config: Attributes, paths: Sequence[ValuePath]
) -> Attributes:
    """The configuration, with the prior's values at the paths."""
    for path in paths:
        check_path(block, path)
    if prior is None or not paths:
        return config
    # A configuration never holds what only the provider may set.
    return restore_ignored(block, without(block, prior, _is_computed_only), config, paths)


def restore_ignored(
    block: Block, prior: Attributes, planned: Attributes, paths: Sequence[ValuePath]
) -> Attributes:
    """A planned state with the values at the paths as they were. The legacy SDK changes them regardless."""
    for path in paths:
        planned = _with_prior_at(block, prior, planned, path)
    return planned


def without_ignored(config: Value, paths: Sequence[ValuePath]) -> Any:
    """What counts of a configuration once its object exists."""
    if () in paths:
        return {}

    def below(step: str | int) -> list[ValuePath]:
        return [path[1:] for path in paths if path[0] == step]

    if paths and isinstance(config, dict):
        return {key: without_ignored(item, below(key)) for key, item in config.items() if (key,) not in paths}
    if paths and isinstance(config, list):
        return [without_ignored(item, below(index)) for index, item in enumerate(config)]
    return config


def _with_prior_at(shape: Shape, prior: Value, config: Value, path: ValuePath) -> Any:
    """A map's key is added or dropped to match the prior. No other place is made where a side lacks it."""
    if not path:
        return prior
    step, rest = path[0], path[1:]
    (_, before), (_, after) = unwrap(shape, prior), unwrap(shape, config)
    if after is UNKNOWN:
        return config
    if isinstance(step, int):
        if not (isinstance(before, list) and isinstance(after, list) and step < min(len(before), len(after))):
            return config
        kept = _with_prior_at(member(shape, step), before[step], after[step], rest)
        return [*after[:step], kept, *after[step + 1 :]]
    if not rest and _type_of(shape).kind in ("map", "dynamic") and isinstance(after, dict | None):
        if isinstance(before, dict) and step in before:
            return {**(after or {}), step: before[step]}
        return after and {key: item for key, item in after.items() if key != step}
    if not (isinstance(before, dict) and isinstance(after, dict) and step in after):
        return config
    return after | {step: _with_prior_at(member(shape, step), before.get(step), after[step], rest)}


def _why_no_member(shape: Shape, step: str | int, place: str) -> tuple[str, str | None] | None:
    """With a hint."""
    of = _type_of(shape)
    if of.kind == "object" and step not in of.attributes:
        hint = did_you_mean(str(step), of.attributes) or "`deed schema TYPE` lists the attributes."
        return f"{place} has no attribute {describe_path((step,))}", hint
    if of.kind == "set":
        return f"{place} is a set, whose elements have no index or key", f"Name all of {place}."
    if of.kind == "map" and isinstance(step, int):
        return f"{place} is a map, not a list", f'Put the key in quotes: {place}["{step}"].'
    if of.kind in ("list", "tuple"):
        if isinstance(step, str):
            return f"{place} is a list", f"Name an element: {place}[0].{describe_path((step,))}."
        most = shape.max_items if isinstance(shape, Nested) else len(of.elements)
        if 0 < most <= step:
            return f"{place} has no element past {place}[{most - 1}]", "Indexes start at 0."
    if of.kind in ("string", "number", "bool"):
        return f"{place} is a {of.kind}, which has no parts", f"Name all of {place}."
    return None


def _type_of(shape: Shape) -> Type:
    """Only its outermost level, since a block's whole type is costly to spell out."""
    if isinstance(shape, Type):
        return shape
    if isinstance(shape, Nested):
        is_one = shape.nesting == "single" or shape.nesting == "group"
        return _type_of(shape.block) if is_one else implied_type(Nested(shape.nesting, Block()))
    return Type("object", attributes=dict.fromkeys([*shape.attributes, *shape.blocks], DYNAMIC))


def _is_computed_only(attribute: Attribute) -> bool:
    return attribute.computed and not attribute.optional
