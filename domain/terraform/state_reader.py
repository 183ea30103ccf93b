"""Reading a state file. No message quotes a value from it, since it holds secrets in clear."""

import base64
import json
import re
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from ..address import format_address, quote
from ..errors import DeedError
from ..objects import RemoteObject
from ..shapes import plain_number
from ..values import ValuePath
from .addresses import TerraformAddress, is_name, modules_of
from .state import State, StateInstance, StateObject, StateOutput

_PROVIDER = re.compile(
    r'(?:module\..*\.)?provider\["([a-z0-9][a-z0-9.:-]*)/([a-z0-9][\w-]*)/([a-z0-9][\w.-]*)"\]'
    r"(?:\.([\w-]+)(\[.*\])?)?",
    re.IGNORECASE,
)
_PULL = "Get a whole, plain copy with `tofu state pull > FILE`."
_MODERNISE = "Run `apply -refresh-only` with Terraform 0.13 or later, or with OpenTofu, to rewrite it."


class BadState(DeedError):
    kind = "bad_state"

    def __init__(self, what: str, *, hint: str) -> None:
        super().__init__(what, hint=f"Nothing was imported. {hint}")


def _name(text: str) -> str:
    if not is_name(text):
        raise ValueError("not a name")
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
    outputs: dict[str, _Output] | None = None
    resources: list[_Resource] | None = None


def read_state(text: str, name: str) -> State:
    try:
        file = _File.model_validate(_document(text, name))
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadState(f"{name}: {format_address(problem['loc'])}: {problem['msg']}", hint=_PULL) from None
    instances: dict[TerraformAddress, StateInstance] = {}
    left_out: dict[str, str] = {}
    for resource in file.resources or ():
        try:
            modules = modules_of(resource.module)
        except ValueError:
            raise BadState(
                f"{name}: {quote(resource.module)} is not a module's address", hint=_PULL
            ) from None
        for stored in resource.instances or ():
            address = TerraformAddress(modules, resource.type, resource.name, stored.index_key)
            source, alias = _provider(stored.provider or resource.provider, f"{name}: {address}")
            if resource.mode != "managed":
                own = str(address).removeprefix(address.module).removeprefix(".")
                left_out[f"{address.module}.{resource.mode}.{own}".removeprefix(".")] = (
                    "it is only read, and owns no object"
                )
            elif source.startswith("terraform.io/builtin/"):
                left_out[str(address)] = "it is built into Terraform, and owns no object"
            else:
                _add(instances.setdefault(address, StateInstance(address, source, alias)), stored, name)
    outputs = {
        key: StateOutput(each.value, each.type, each.sensitive) for key, each in (file.outputs or {}).items()
    }
    return State(list(instances.values()), outputs, left_out)


def _document(text: str, name: str) -> dict[str, Any]:
    if not text.strip():
        raise BadState(f"{name} is empty", hint=f"The state may be in a backend. {_PULL}")
    try:
        document = json.loads(text, parse_float=_number, parse_constant=_no_constant)
    except json.JSONDecodeError as error:
        ends_early = error.pos >= len(text.rstrip()) - len("false") or error.msg.startswith("Unterminated")
        if text.lstrip().startswith("{") and ends_early and error.msg != "Extra data":
            raise BadState(f"{name} is cut off at line {error.lineno}", hint=_PULL) from None
        raise BadState(f"{name} is not JSON: line {error.lineno}: {error.msg}", hint=_PULL) from None
    except (ValueError, RecursionError):
        raise BadState(f"{name} is not JSON that a state could hold", hint=_PULL) from None
    if not isinstance(document, dict):
        raise BadState(f"{name} is not a state file", hint=_PULL)
    version = document.get("version")
    if "encrypted_data" in document:
        raise BadState(f"{name} is encrypted", hint=_PULL)
    if "format_version" in document:
        raise BadState(f"{name} is the output of `show -json`, not a state file", hint=_PULL)
    if "backend" in document and "resources" not in document:
        raise BadState(f"{name} only points at a backend", hint=_PULL)
    if type(version) is not int:
        raise BadState(f"{name} is not a state file: it has no version number", hint=_PULL)
    if version != 4:
        age, hint = ("old", _MODERNISE) if version < 4 else ("newer", "Upgrade deed.")
        raise BadState(f"{name} has the {age} state format {version}, and deed reads format 4", hint=hint)
    if "resources" not in document and "lineage" not in document:
        raise BadState(f"{name} is not a state file: it has no resources and no lineage", hint=_PULL)
    return document


def _number(text: str) -> int | Decimal:
    return plain_number(Decimal(text))


def _no_constant(text: str) -> None:
    raise ValueError(text)


def _provider(text: str, where: str) -> tuple[str, str | None]:
    found = _PROVIDER.fullmatch(text)
    if found is None:
        hint = _MODERNISE if re.search(r"provider\.\w", text) else _PULL
        raise BadState(f"{where}: its provider {quote(text)} has no full address", hint=hint)
    host, namespace, type_name = (part.lower() for part in found.groups()[:3])
    host = "registry.opentofu.org" if host == "registry.terraform.io" else host
    return f"{host}/{namespace}/{type_name}", found[4] and found[4] + (found[5] or "")


def _add(instance: StateInstance, stored: _Instance, name: str) -> None:
    where = f"{name}: {instance.address}"
    if stored.attributes is None:
        is_old = stored.attributes_flat is not None
        what = "is stored in the old flat form of Terraform 0.11" if is_old else "has no attributes"
        raise BadState(f"{where} {what}", hint=_MODERNISE if is_old else _PULL)
    if stored.deposed in instance.deposed or (not stored.deposed and instance.current):
        raise BadState(f"{where} is in the state twice", hint=_PULL)
    try:
        private = base64.b64decode(stored.private or "", validate=True)
        secret = frozenset(map(_path, stored.sensitive_attributes or ()))
    except (ValueError, TypeError, KeyError):
        raise BadState(f"{where}: its private data or sensitive paths are damaged", hint=_PULL) from None
    found = RemoteObject(
        stored.attributes, stored.schema_version, private, stored.identity, stored.identity_schema_version
    )
    instance.dependencies = tuple(sorted({*instance.dependencies, *(stored.dependencies or ())}))
    instance.create_before_destroy |= stored.create_before_destroy
    if stored.deposed:
        instance.deposed[stored.deposed] = StateObject(found, secret)
    else:
        instance.current, instance.tainted = StateObject(found, secret), stored.status == "tainted"


def _path(steps: list[_Step]) -> ValuePath:
    path: list[str | int] = []
    for step in steps:
        key = step.value if step.type == "get_attr" else step.value["value"]
        if type(key) not in (str, int):
            break  # an element of a set, so the whole set is secret
        path.append(key)
    return tuple(path)
