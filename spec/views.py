"""An attribute as its readers see it: what the author wrote, and the provider's result for the rest."""

from decimal import Decimal
from typing import Any, TypeAlias

from ..domain.values.schema import Attribute, Block, Nested, Type
from ..domain.values.value import UNKNOWN, Paths, Typed, ValuePath
from .cue import kinds
from .cue.errors import unknown
from .cue.source import NOWHERE
from .cue.traces import SENSITIVE, Trace
from .cue.vertex import Data, Failed, Traced

Shape: TypeAlias = Attribute | Block | Nested | Type | None
_KINDS = {
    "string": kinds.STRING,
    "number": kinds.NUMBER,
    "bool": kinds.BOOL,
    "dynamic": kinds.ANY,
    **dict.fromkeys(["list", "set", "tuple"], kinds.LIST),
    **dict.fromkeys(["map", "object", "single", "group"], kinds.STRUCT),
}


def shape_within(shape: Shape, step: str | int) -> Shape:
    shape = _bare(shape)
    if isinstance(shape, Nested):
        return shape.block
    if isinstance(shape, Block):
        return shape.attributes.get(str(step)) or shape.blocks.get(str(step))
    if shape is None or shape.element is not None:
        return shape and shape.element
    if isinstance(step, int):
        return shape.elements[step] if step < len(shape.elements) else None
    return Attribute(shape.attributes[step], optional=True) if step in shape.attributes else None


def _bare(shape: Shape) -> Block | Nested | Type | None:
    if isinstance(shape, Attribute):
        shape = shape.nested or shape.type
    return shape.block if isinstance(shape, Nested) and shape.nesting in ("single", "group") else shape


def _kind(shape: Shape) -> str:
    shape = _bare(shape)
    if isinstance(shape, Block):
        return "object"
    return "dynamic" if shape is None else shape.nesting if isinstance(shape, Nested) else shape.kind


def is_unset(value: Any, shape: Shape) -> bool:
    """A null where the schema has no null: to CUE, the optional field is absent."""
    return value is None and (
        isinstance(shape, Nested) or (isinstance(shape, Attribute) and not shape.computed)
    )


def is_final(written: Any, shape: Shape) -> bool:
    """Whether no result could add to what was written."""
    if isinstance(written, Traced):
        return is_final(_inside(written), shape)
    if isinstance(written, list):
        return all(is_final(item, shape_within(shape, index)) for index, item in enumerate(written))
    if isinstance(written, dict):
        return _kind(shape) != "object" and all(
            is_final(v, shape_within(shape, k)) for k, v in written.items()
        )
    return written is not UNKNOWN


def _inside(traced: Traced) -> Any:
    assert isinstance(traced.value, Data)
    return traced.value.value


def marked(value: Any, trace: Trace) -> Traced:
    return Traced(NOWHERE, Data(NOWHERE, value), trace)


def left_to_result(written: Any) -> Any:
    """Nothing but the fact that something in it was secret."""
    return marked(UNKNOWN, SENSITIVE) if _has_marks(written) else UNKNOWN


def is_left_to_result(written: Any) -> bool:
    return (_inside(written) if isinstance(written, Traced) else written) is UNKNOWN


def view(written: Any, result: Any, shape: Shape, secret: Paths, path: ValuePath) -> Any:
    """Data for the evaluator. `written` is UNKNOWN wherever the author left the value to the result."""
    if isinstance(written, Traced):
        return marked(view(_inside(written), result, shape, secret, path), written.trace)
    while isinstance(result, Typed):
        result = result.value
    value = _merged(written, result, shape, secret, path)
    is_secret = path in secret or (isinstance(shape, Attribute) and shape.sensitive)
    return marked(value, SENSITIVE) if is_secret else value


def _merged(written: Any, result: Any, shape: Shape, secret: Paths, path: ValuePath) -> Any:
    if isinstance(written, dict) or (written is UNKNOWN and isinstance(result, dict)):
        ours = written if isinstance(written, dict) else {}
        theirs = result if isinstance(result, dict) else dict.fromkeys(_names(shape), UNKNOWN)
        if written is not UNKNOWN and _kind(shape) == "map":
            theirs = {key: item for key, item in theirs.items() if key in ours}
        fields = {}
        for key in {**ours, **theirs}:
            inner = shape_within(shape, key)
            if key in ours or not is_unset(theirs[key], inner):
                fields[key] = view(
                    ours.get(key, UNKNOWN), theirs.get(key, UNKNOWN), inner, secret, (*path, key)
                )
        return fields
    if (isinstance(written, list) and not isinstance(result, list)) or (
        isinstance(written, list) and is_final(written, shape)
    ):
        pairs = [(item, UNKNOWN) for item in written]
    elif (
        isinstance(written, list)
        and len(written) == len(result)
        and (_kind(shape) != "set" or len(result) < 2)
    ):
        pairs = list(zip(written, result, strict=True))
    elif isinstance(result, list) and (written is UNKNOWN or isinstance(written, list)):
        # A set comes back in an order of its own, so its elements cannot be paired with those written.
        elements = [
            view(UNKNOWN, v, shape_within(shape, i), secret, (*path, i)) for i, v in enumerate(result)
        ]
        return marked(elements, SENSITIVE) if _has_marks(written) else elements
    elif written is not UNKNOWN:
        return written
    elif result is UNKNOWN:
        return Failed(NOWHERE, unknown(_KINDS[_kind(shape)]))
    else:
        return (
            int(result)
            if isinstance(result, Decimal) and result.is_finite() and result == int(result)
            else result
        )
    return [
        view(ours, theirs, shape_within(shape, i), secret, (*path, i))
        for i, (ours, theirs) in enumerate(pairs)
    ]


def _names(shape: Shape) -> list[str]:
    shape = _bare(shape)
    if isinstance(shape, Block):
        return [*shape.attributes, *shape.blocks]
    return list(shape.attributes) if isinstance(shape, Type) else []


def _has_marks(written: Any) -> bool:
    if isinstance(written, dict):
        written = list(written.values())
    return any(map(_has_marks, written)) if isinstance(written, list) else isinstance(written, Traced)
