"""Converting a value to a type."""

from .numbers import number_text, parse_number
from .refinements import has_known_length, length_range, not_null, within
from .sets import set_of
from .types import (
    COLLECTIONS,
    DYNAMIC,
    KEYED,
    PRIMITIVES,
    SEQUENCES,
    Type,
    collection_type,
    described,
    list_type,
    object_type,
    tuple_type,
)
from .unification import converts, element_for, unify
from .value import (
    FALSE,
    TRUE,
    Misfit,
    Value,
    list_of,
    map_of,
    null,
    number,
    object_of,
    string,
    tuple_of,
    unknown,
)

_BOOLS = {"true": TRUE, "1": TRUE, "false": FALSE, "0": FALSE}


def convert(value: Value, wanted: Type) -> Value:
    """Raises `Misfit`. Marks stay where they are, except that a set takes its elements'."""
    if wanted is DYNAMIC or (given := value.type) is wanted.plain:
        return value
    if not converts(given, wanted):
        raise mismatch(given, wanted)
    return _converted(value, wanted)


def _converted(value: Value, wanted: Type) -> Value:
    if wanted is DYNAMIC or value.type is wanted:
        return value
    if value.marks:
        try:
            return _converted(value.unmarked(), wanted).marked(value.marks)
        except Misfit as misfit:
            misfit.path = ()  # the keys within a secret are secret too
            raise
    if not value.known:
        return _unknown_as(value, _narrowed(wanted.plain, value.type))
    if value.data is None:
        return null(_narrowed(wanted.plain, value.type))
    if wanted.kind in PRIMITIVES:
        return _primitive(value, wanted)
    if wanted.kind == "tuple":
        return tuple_of([_part(each, wanted.elements[at], at) for at, each in enumerate(value.data)])
    return _object(value, wanted) if wanted.kind == "object" else _collection(value, wanted)


def _part(value: Value, wanted: Type, step: str | int) -> Value:
    try:
        return _converted(value, wanted)
    except Misfit as misfit:
        misfit.path = (step, *misfit.path)
        raise


def _bare_if_null(value: Value) -> Value:
    """In some conversions OpenTofu makes each null afresh, without its marks."""
    return value.unmarked() if value.data is None else value


def _primitive(value: Value, wanted: Type) -> Value:
    if wanted.kind == "string":
        return string(
            number_text(value.data) if value.kind == "number" else "true" if value.data else "false"
        )
    if wanted.kind == "bool":
        if value.data not in _BOOLS:
            raise Misfit('a bool is required, and this string is neither "true" nor "false"')
        return _BOOLS[value.data]
    if (amount := parse_number(value.data)) is None:
        raise Misfit("a number is required, and this string is not one")
    return number(amount)


def _object(value: Value, wanted: Type) -> Value:
    attributes = {}
    for name, type in wanted.attributes.items():
        part = value.data.get(name)
        if part is None and name not in wanted.optional:
            raise Misfit(f"the attribute {name} is required")
        if part is not None and value.kind == "map" and not converts(part.type, type):
            raise _within(name, mismatch(part.type, type))
        attributes[name] = null(type.plain) if part is None else _bare_if_null(_part(part, type, name))
    return object_of(attributes)


def _collection(value: Value, wanted: Type) -> Value:
    is_structure = value.kind not in COLLECTIONS
    element = element_for(value.type, wanted) if is_structure else wanted.element
    assert element is not None
    if_empty = value.type.element if element is DYNAMIC and not is_structure else element
    if wanted.kind == "map":
        parts = {key: _part(each, element, key) for key, each in value.data.items()}
        if element.has_dynamic and element.kind in COLLECTIONS | {"object"}:
            parts = dict(zip(parts, unified(list(parts.values())), strict=True))
        return map_of(parts, if_empty)
    if wanted.kind == "list" and not has_known_length(value):
        return unknown(list_type(value.type.element))
    elements = [_part(each, element, at) for at, each in enumerate(value.data)]
    if wanted.kind == "set" or not is_structure:
        elements = [_bare_if_null(each) for each in elements]
    if wanted.kind == "set":
        return set_of(elements, if_empty)
    return list_of(unified(elements) if is_structure and element.has_dynamic else elements, if_empty)


def unified(values: list[Value]) -> list[Value]:
    """Each in the one type that suits them all."""
    type = unify([each.type for each in values])
    if type is None and values:
        raise Misfit("all elements must have the same type")
    return [_converted(each, type or DYNAMIC) for each in values]


def _unknown_as(value: Value, type: Type) -> Value:
    is_not_null = value.data.not_null
    if type.kind not in COLLECTIONS or value.kind == "dynamic":
        return not_null(unknown(type)) if is_not_null else unknown(type)
    low, high = length_range(value) if value.kind in COLLECTIONS else (len(value.type.members),) * 2
    return within(type, min(low, 1) if type.kind == "set" else low, high, is_not_null=is_not_null)


def _narrowed(wanted: Type, given: Type | None) -> Type:
    """The wanted type, with the given one's parts wherever it would take any."""
    if given is None or given is DYNAMIC or not wanted.has_dynamic:
        return wanted
    if wanted is DYNAMIC:
        return given
    if wanted.kind in COLLECTIONS:
        if given.kind not in (KEYED if wanted.kind == "map" else SEQUENCES):
            return wanted
        element = given.element if given.kind in COLLECTIONS else unify(given.members)
        return collection_type(wanted.kind, _narrowed(wanted.element, element))
    if wanted.kind == "tuple":
        return tuple_type(map(_narrowed, wanted.elements, given.elements)) if given.elements else wanted
    return object_type(
        {
            name: _narrowed(inner, given.element if given.kind == "map" else given.attributes.get(name))
            for name, inner in wanted.attributes.items()
        }
    )


def mismatch(given: Type, wanted: Type) -> Misfit:
    """Names the innermost part at fault."""
    pairs: list[tuple[str | int, Type, Type]] = []
    match given.kind, wanted.kind:
        case "object", "object":
            for name in sorted(wanted.attributes.keys() - given.attributes.keys() - wanted.optional):
                return Misfit(f"the attribute {name} is required")
            pairs = [
                (name, each, wanted.attributes.get(name, each)) for name, each in given.attributes.items()
            ]
        case "tuple", "tuple" if len(given.elements) != len(wanted.elements):
            return Misfit(f"a tuple of {len(wanted.elements)} is required, not one of {len(given.elements)}")
        case "tuple", "tuple":
            pairs = [(at, each, wanted.elements[at]) for at, each in enumerate(given.elements)]
        case ("tuple", "list" | "set") | ("object", "map"):
            steps = given.attributes or range(len(given.elements))
            pairs = [(step, each, wanted.element) for step, each in zip(steps, given.members, strict=True)]
    for step, inner, inner_wanted in pairs:
        if not converts(inner, inner_wanted):
            return _within(step, mismatch(inner, inner_wanted))
    if pairs:
        return Misfit("all elements must have the same type")
    return Misfit(f"{described(wanted)} is required, not {described(given)}")


def _within(step: str | int, misfit: Misfit) -> Misfit:
    misfit.path = (step, *misfit.path)
    return misfit
