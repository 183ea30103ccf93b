"""What a provider's plans and results mean, and whether they keep its side of the protocol.

Messages name paths and never values, which may be secret.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from ..errors import ProviderError
from ..values.schema import Attribute, Block, Nested
from ..values.schema_flags import is_write_only, without_write_only, write_only_paths
from ..values.shapes import Shape, alike, describe_path, fingerprint, is_set, member, unwrap
from ..values.value import UNKNOWN, Attributes, Value, ValuePath, is_known

_MISSING: Any = object()


def equal(block: Block, left: Attributes | None, right: Attributes | None) -> bool:
    """Whether nothing would change. Sets are unordered, and an unknown equals nothing."""
    return alike(block, left, right) and is_known(right)


def changed_attributes(block: Block, left: Attributes | None, right: Attributes | None) -> tuple[str, ...]:
    """The top-level attributes and blocks that differ, by name, sorted."""
    left, right = left or {}, right or {}
    return tuple(
        name
        for name in sorted(left.keys() | right.keys())
        if not (alike(member(block, name), left.get(name), right.get(name)) and is_known(right.get(name)))
    )


def differs_at(block: Block, before: Attributes, after: Attributes, path: ValuePath) -> bool:
    """An unknown differs from everything. A path that leads into a set stands for the whole set."""
    (_, old), (shape, new) = _follow(block, before, path), _follow(block, after, path)
    old, new = (None if value is _MISSING else value for value in (old, new))
    return not (alike(shape, old, new) and is_known(new))


def forcing_paths(
    block: Block, prior: Attributes | None, planned: Attributes, requires_replace: Iterable[ValuePath]
) -> tuple[ValuePath, ...]:
    """Those of the provider's paths that really force a replacement: it may name some that did not change.

    Raises `ProviderError` for a path that neither object has.
    """
    if prior is None:
        return ()
    forcing = []
    for path in dict.fromkeys(requires_replace):
        _, old = _follow(block, prior, path)
        shape, new = _follow(block, planned, path)
        if old is _MISSING and new is _MISSING:
            raise ProviderError(
                f"the provider asks for a replacement because of {describe_path(path)}, which does not exist",
                hint="This is a fault in the provider: report it to its authors.",
            )
        old, new = (None if value is _MISSING else value for value in (old, new))
        if not alike(shape, old, new) or not is_known(new) or is_write_only(block, path):
            forcing.append(path)
    return tuple(forcing)


def plan_violations(
    block: Block, prior: Attributes | None, config: Attributes, planned: Attributes | None
) -> list[str]:
    """Where a plan departs from its configuration further than a provider may."""
    if planned is None:
        return ["no object was planned, though one is configured"]
    kept = write_only_paths(block, planned)
    violations = [_at(path, "is write-only, but was planned with a value") for path in sorted(kept, key=str)]
    config, planned = without_write_only(block, config), without_write_only(block, planned)
    return violations + list(_planned_object(block, prior, config, planned, ()))


def incompatibilities(block: Block, earlier: Attributes | None, later: Attributes | None) -> list[str]:
    """Where a later plan or a result takes back something that an earlier plan gave as known."""
    return list(_incompatible(block, earlier, later, ()))


def _follow(shape: Shape, value: Value, path: ValuePath) -> tuple[Shape, Any]:
    for step in path:
        shape, value = unwrap(shape, value)
        if value is UNKNOWN or is_set(shape):
            break
        if isinstance(value, dict) and isinstance(step, str) and step in value:  # noqa: SIM114
            value = value[step]
        elif isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value):
            value = value[step]
        else:
            return shape, _MISSING
        shape = member(shape, step)
    return shape, value


def _planned_object(
    block: Block, prior: Value, config: Value, planned: Value, path: ValuePath
) -> Iterator[str]:
    if not isinstance(config, dict) or not isinstance(planned, dict):
        if config is not planned:
            yield _mismatch(path, config, planned)
        return
    prior = prior if isinstance(prior, dict) else {}
    for name, attribute in block.attributes.items():
        wanted, got = config.get(name), planned.get(name)
        if wanted is not got and not (wanted is None and attribute.computed):
            yield from _planned_attribute(attribute, prior.get(name), wanted, got, (*path, name))
    for name, nested in block.blocks.items():
        wanted, got = config.get(name), planned.get(name)
        if not alike(nested, wanted, got):
            yield from _planned_nested(nested, prior.get(name), wanted, got, (*path, name), is_block=True)


def _planned_attribute(
    attribute: Attribute, prior: Value, config: Value, planned: Value, path: ValuePath
) -> Iterator[str]:
    shape = attribute.nested or attribute.type
    if alike(shape, config, planned) or (attribute.computed and not attribute.optional):
        return
    # A provider may keep the prior value where the configured one means the same.
    if prior is not None and config is not None and alike(shape, prior, planned):
        return
    if attribute.nested:
        yield from _planned_nested(attribute.nested, prior, config, planned, path, is_block=False)
    else:
        yield _mismatch(path, config, planned)


def _planned_nested(
    nested: Nested, prior: Value, config: Value, planned: Value, path: ValuePath, *, is_block: bool
) -> Iterator[str]:
    block = nested.block
    if nested.nesting in ("single", "group"):
        yield from _planned_object(block, prior, config, planned, path)
    elif isinstance(config, dict) and isinstance(planned, dict):
        if config.keys() != planned.keys():
            yield _at(path, "was planned with other keys than are configured")
            return
        prior = prior if isinstance(prior, dict) else {}
        for key, item in config.items():
            yield from _planned_object(block, prior.get(key), item, planned[key], (*path, key))
    elif not isinstance(config, list) or not isinstance(planned, list):
        yield _mismatch(path, config, planned)
    elif nested.nesting == "set" and (is_block or not is_known(config)):
        # Nothing pairs a set's elements with the configured ones, so they are trusted.
        if UNKNOWN in planned and UNKNOWN not in config:
            yield _at(path, "was planned with an element that is wholly unknown")
    elif len(config) != len(planned):
        yield _at(path, f"has {len(config)} configured, but {len(planned)} planned")
    elif nested.nesting == "list":
        prior = prior if isinstance(prior, list) else []
        for index, item in enumerate(config):
            old = prior[index] if index < len(prior) else None
            yield from _planned_object(block, old, item, planned[index], (*path, index))


def _mismatch(path: ValuePath, config: Value, planned: Value) -> str:
    if config is None:
        return _at(path, "is neither configured nor computed, but was planned with a value")
    if config is UNKNOWN:
        return _at(path, "is not yet known in the configuration, but was planned as known")
    if planned is None or planned is UNKNOWN:
        return _at(path, f"is configured, but was planned as {'null' if planned is None else 'unknown'}")
    return _at(path, "was planned with a value other than the configured one")


def _incompatible(shape: Shape, earlier: Value, later: Value, path: ValuePath) -> Iterator[str]:
    shape, earlier = unwrap(shape, earlier)
    shape, later = unwrap(shape, later)
    if earlier is UNKNOWN or earlier is later:
        return
    if isinstance(earlier, dict) and isinstance(later, dict):
        for key, item in earlier.items():
            if key not in later:
                yield _at((*path, key), "was planned, but has vanished")
            elif item is not UNKNOWN and item is not later[key]:
                yield from _incompatible(member(shape, key), item, later[key], (*path, key))
        yield from (
            _at((*path, key), "was not planned, but has appeared") for key in later if key not in earlier
        )
    elif isinstance(earlier, list) and isinstance(later, list):
        if len(later) > len(earlier) or (len(later) < len(earlier) and not is_set(shape)):
            yield _at(path, f"was planned with {len(earlier)} elements, but now has {len(later)}")
        elif is_set(shape):
            yield from _incompatible_set(member(shape, 0), earlier, later, path)
        else:
            for index, item in enumerate(earlier):
                yield from _incompatible(member(shape, index), item, later[index], (*path, index))
    elif later is UNKNOWN:
        yield _at(path, "was known, but is now unknown")
    elif earlier is None or later is None:
        yield _at(path, "was planned as null, but now has a value" if earlier is None else "is now null")
    elif not alike(shape, earlier, later):
        yield _at(path, "now has a value other than the planned one")


def _incompatible_set(element: Shape, earlier: list[Any], later: list[Any], path: ValuePath) -> Iterator[str]:
    def could_become(old: Value, new: Value) -> bool:
        return not any(_incompatible(element, old, new, path))

    # Elements found on both sides need no search, which keeps large sets cheap.
    old_keys = [fingerprint(element, item) for item in earlier]
    new_keys = [fingerprint(element, item) for item in later]
    shared = set(old_keys) & set(new_keys)
    gone = (item for item, key in zip(earlier, old_keys, strict=True) if key not in shared)
    come = (item for item, key in zip(later, new_keys, strict=True) if key not in shared)
    if not all(any(could_become(old, new) for new in later) for old in gone):
        yield _at(path, "has lost an element that was planned")
    elif not all(any(could_become(old, new) for old in earlier) for new in come):
        yield _at(path, "has an element that was not planned")


def _at(path: ValuePath, problem: str) -> str:
    return f"{describe_path(path) if path else 'the object'} {problem}"
