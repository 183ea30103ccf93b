"""Reading a state file. No message quotes a value from it, since it holds secrets in clear."""

import base64
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from ..address import format_address, quote
from ..providers.remote_object import RemoteObject
from ..values.value import Paths, Value, ValuePath, value_at
from .addresses import Key, TerraformAddress, is_name, modules_of
from .providers import TerraformProvider
from .state import State, StateInstance, StateObject, StateOutput
from .state_text import MODERNISE, PULL, BadState, parse_state


def _name(text: str) -> str:
    if not is_name(text):
        raise ValueError("it must be a name of letters, digits, `_` and `-`")
    return text


class _Part(BaseModel):
    model_config = ConfigDict(strict=True)


class _Step(_Part):
    type: Literal["get_attr", "index"]
    value: Any


class _Instance(_Part):
    index_key: Annotated[int, Field(ge=0, lt=10**6)] | str | None = None
    status: Literal["", "tainted"] = ""
    deposed: Annotated[str, Field(pattern=r"^[0-9A-Za-z]*$")] = ""
    provider: str = ""
    schema_version: int = Field(default=0, ge=0, lt=2**63)
    attributes: dict[str, Any] | None = None
    attributes_flat: dict[str, Any] | None = None
    sensitive_attributes: list[list[_Step]] | None = None
    identity_schema_version: int = Field(default=0, ge=0, lt=2**63)
    identity: dict[str, Any] | None = None
    private: str | None = None
    dependencies: list[str] | None = None
    create_before_destroy: bool = False
    skip_destroy: bool = False


class _Resource(_Part):
    module: str = ""
    mode: Literal["managed", "data", "ephemeral"]
    type: Annotated[str, AfterValidator(_name)]
    name: Annotated[str, AfterValidator(_name)]
    provider: str = ""
    instances: list[_Instance] | None


class _Output(_Part):
    value: Any
    type: Any = None
    sensitive: bool = False


class _File(_Part):
    lineage: str = ""
    serial: int = Field(default=0, ge=0, lt=2**63)
    outputs: dict[str, _Output] | None = None
    resources: list[_Resource] | None = None


def read_state(text: str, name: str) -> State:
    document = parse_state(text, name)
    try:
        file = _File.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        what = problem["msg"].removeprefix("Value error, ")
        raise BadState(f"{name}: {format_address(problem['loc'])}: {what}", hint=PULL) from None
    outputs = {
        key: StateOutput(each.value, each.type, each.sensitive) for key, each in (file.outputs or {}).items()
    }
    state = State([], outputs, lineage=file.lineage, serial=file.serial)
    instances: dict[TerraformAddress, StateInstance] = {}
    for resource, as_written in zip(file.resources or (), document.get("resources") or (), strict=True):
        read = list(_instances(resource, name))
        if resource.mode != "managed":
            state.only_read.extend(_with_mode(each.address, resource.mode) for each, _ in read)
        else:
            for each, stored in read:
                _add(instances.setdefault(each.address, each), stored, name)
        is_built_in = resource.mode == "managed" and any(_is_built_in(each) for each, _ in read)
        if is_built_in:
            state.built_in_as_written.append(as_written)
        if is_built_in or resource.mode != "managed":
            for each, stored in read:
                marked = _sensitive_paths(stored, f"{name}: {each.address}")
                state.other_secrets.extend(_marked_value(stored.attributes, path) for path in marked)
    _refuse_mixed_keys(instances, name)
    for each in instances.values():
        (state.built_in if _is_built_in(each) else state.instances).append(each)
    return state


def _instances(resource: _Resource, name: str) -> Iterator[tuple[StateInstance, _Instance]]:
    try:
        modules = modules_of(resource.module)
    except ValueError:
        raise BadState(f"{name}: {quote(resource.module)} is not a module's address", hint=PULL) from None
    for stored in resource.instances or ():
        address = TerraformAddress(modules, resource.type, resource.name, stored.index_key)
        written = stored.provider or resource.provider
        try:
            yield StateInstance(address, TerraformProvider.parse(written)), stored
        except ValueError:
            hint = MODERNISE if re.search(r"provider\.\w", written) else PULL
            what = f"{name}: {address}: its provider {quote(written)} has no full address"
            raise BadState(what, hint=hint) from None


def _with_mode(address: TerraformAddress, mode: str) -> str:
    return f"{address.module}.{mode}.{replace(address, modules=())}".removeprefix(".")


def _is_built_in(instance: StateInstance) -> bool:
    return instance.provider.source.startswith("terraform.io/builtin/")


def _refuse_mixed_keys(addresses: Iterable[TerraformAddress], name: str) -> None:
    """An apply that stopped between `count` and `for_each` leaves both."""
    first: dict[object, tuple[Key, TerraformAddress]] = {}
    for address in addresses:
        calls = [*address.modules, (f"{address.type}.{address.name}", address.key)]
        for depth, (called, key) in enumerate(calls):
            other_key, other = first.setdefault((address.modules[:depth], called), (key, address))
            if type(key) is not type(other_key):
                raise BadState(
                    f"{name}: {other} and {address} mix two kinds of index key",
                    hint="Finish the change with `tofu apply`, or give them one kind with `tofu state mv`.",
                )


def _add(instance: StateInstance, stored: _Instance, name: str) -> None:
    where = f"{name}: {instance.address}"
    if stored.attributes is None:
        is_old = stored.attributes_flat is not None
        what = "is stored in the old flat form of Terraform 0.11" if is_old else "has no attributes"
        raise BadState(f"{where} {what}", hint=MODERNISE if is_old else PULL)
    if stored.deposed in instance.deposed or (not stored.deposed and instance.current):
        raise BadState(f"{where} is in the state twice", hint=PULL)
    try:
        private = base64.b64decode(stored.private or "", validate=True)
    except ValueError:
        raise BadState(f"{where}: its private data is damaged", hint=PULL) from None
    secret = _sensitive_paths(stored, where)
    found = RemoteObject(
        stored.attributes, stored.schema_version, private, stored.identity, stored.identity_schema_version
    )
    instance.dependencies = tuple(sorted({*instance.dependencies, *(stored.dependencies or ())}))
    instance.create_before_destroy |= stored.create_before_destroy
    instance.skip_destroy |= stored.skip_destroy
    if stored.deposed:
        instance.deposed[stored.deposed] = StateObject(found, secret)
    else:
        instance.current, instance.tainted = StateObject(found, secret), stored.status == "tainted"


def _sensitive_paths(stored: _Instance, where: str) -> Paths:
    try:
        return frozenset(map(_path, stored.sensitive_attributes or ()))
    except (TypeError, KeyError):
        raise BadState(f"{where}: its sensitive paths are damaged", hint=PULL) from None


def _marked_value(value: Value, path: ValuePath) -> Value:
    """With no schema at hand, a dynamic value is known by the type that stands beside it."""
    for step in path:
        value = value_at(value, (step,))
        if isinstance(value, dict) and value.keys() == {"type", "value"}:
            value = value["value"]
    return value


def _path(steps: list[_Step]) -> ValuePath:
    path: list[str | int] = []
    for step in steps:
        key = step.value if step.type == "get_attr" else step.value["value"]
        if type(key) not in (str, int):
            break  # an element of a set, so the whole set is secret
        path.append(key)
    return tuple(path)
