"""A state file's document, as OpenTofu and Terraform read it."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import groupby
from typing import Any, TypeAlias

from ..providers.remote_object import RemoteObject
from ..values.schema import Block, Nested, Type
from ..values.shapes import Shape, attribute_at, block_of, is_set, member, unwrap
from ..values.value import Attributes, Paths, Value, ValuePath, is_covered, untyped
from .state import State, StateInstance, StateObject, StateOutput

# The first release whose states have sensitive paths. Some releases refuse a state from a later one.
_WRITTEN_BY = "0.14.0"

_Storing: TypeAlias = Callable[[RemoteObject], RemoteObject]


def state_document(
    state: State, block_for: Callable[[StateInstance], Block], as_stored: _Storing
) -> dict[str, Any]:
    resources = []
    for _, group in groupby(sorted(state.instances, key=_order), key=lambda each: _order(each)[:3]):
        instances = list(group)
        address, provider = instances[0].address, instances[0].provider
        # Only a provider with `for_each` is named on each instance, and then not on the resource.
        by_instance = all(each.provider.key is not None for each in instances)
        objects = [
            ({"provider": str(each.provider)} if by_instance else {})
            | _object(each, stored, deposed, as_stored(stored.object).attributes, block_for(each))
            for each in instances
            for deposed, stored in {"": each.current, **each.deposed}.items()
            if stored is not None
        ]
        resources.append(
            {
                **({"module": address.module} if address.modules else {}),
                "mode": "managed",
                "type": address.type,
                "name": address.name,
                **({} if by_instance else {"provider": str(replace(provider, key=None))}),
                "instances": objects,
            }
        )
    return {
        "version": 4,
        "terraform_version": _WRITTEN_BY,
        "serial": state.serial,
        "lineage": state.lineage,
        "outputs": {name: _output(output) for name, output in sorted(state.outputs.items())},
        "resources": resources + state.built_in_as_written,
    }


def _order(instance: StateInstance) -> tuple[str, str, str, str]:
    address = instance.address
    key = f"{address.key:09}" if isinstance(address.key, int) else address.key or ""
    return address.module, address.type, address.name, key


def _object(
    instance: StateInstance, stored: StateObject, deposed: str, attributes: Attributes, block: Block
) -> dict[str, Any]:
    found = stored.object
    marked = marked_paths(block, found.attributes, stored.secret)
    optional = {
        "status": "tainted" if instance.tainted and not deposed else None,
        "deposed": deposed and _deposed_key(deposed),
        "identity_schema_version": found.identity and found.identity_version,
        "identity": untyped(found.identity),
        "private": base64.b64encode(found.private).decode(),
        "dependencies": list(instance.dependencies),
        "create_before_destroy": instance.create_before_destroy,
        "skip_destroy": instance.skip_destroy,
    }
    return {
        **({} if instance.address.key is None else {"index_key": instance.address.key}),
        "schema_version": found.schema_version,
        "attributes": attributes,
        "sensitive_attributes": [list(_steps(block, found.attributes, path)) for path in marked],
        **{name: part for name, part in optional.items() if part},
    }


def _deposed_key(key: str) -> str:
    return key if re.fullmatch("[0-9a-f]{8}", key) else hashlib.sha256(key.encode()).hexdigest()[:8]


def marked_paths(block: Block, attributes: Attributes, secret: Paths) -> list[ValuePath]:
    """What tofu itself would mark, since it plans an update for any other marks.

    deed also marks the results that echo a secret, such as a digest of it. Those are left out.
    """
    flagged = frozenset(_flagged(block, attributes, ()))
    configured = {path for path in secret if _is_configurable(block, path) and not is_covered(path, flagged)}
    paths = flagged | configured
    return sorted((path for path in paths if not is_covered(path[:-1], paths)), key=repr)


def _flagged(shape: Shape, value: Value, path: ValuePath) -> Iterator[ValuePath]:
    """Unlike deed's own marks, these include nulls."""
    if isinstance(shape, Type) or not isinstance(value, dict | list):
        return
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        attribute = attribute_at(shape, step)
        if attribute and attribute.sensitive:
            yield (*path, step)
        elif not is_set(shape):
            yield from _flagged(member(shape, step), item, (*path, step))
        elif any(_flagged(member(shape, step), item, (*path, step))):
            yield path


def _is_configurable(shape: Shape, path: ValuePath) -> bool:
    for step in path:
        attribute = attribute_at(shape, step)
        if attribute and not (attribute.required or attribute.optional):
            return False
        shape = member(shape, step)
    return path not in ((), ("id",))


def _steps(shape: Shape, value: Value, path: ValuePath) -> Iterator[dict[str, Any]]:
    for step in path:
        shape, inner = unwrap(shape, value)
        if block_of(shape) or (not isinstance(shape, Block | Nested) and shape.kind == "object"):
            yield {"type": "get_attr", "value": step}
        else:
            yield {"type": "index", "value": {"value": step, "type": _type_of(step)}}
        shape, value = member(shape, step), inner.get(step) if isinstance(inner, dict) else inner[step]


def _output(output: StateOutput) -> dict[str, Any]:
    document = {"value": output.value, "type": output.type or _type_of(output.value)}
    return document | ({"sensitive": True} if output.sensitive else {})


def _type_of(value: Value) -> Any:
    """The type that HCL gives the same literal."""
    if isinstance(value, dict):
        return ["object", {key: _type_of(item) for key, item in value.items()}]
    if isinstance(value, list):
        return ["tuple", [_type_of(item) for item in value]]
    if isinstance(value, bool):
        return "bool"
    return "dynamic" if value is None else "number" if isinstance(value, int | Decimal) else "string"
