"""From settled configurations to declarations: with references, and without secrets."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ..address import Address, format_address
from ..records import Held
from ..schema import Block
from ..secrets import Secrets
from ..values import NO_PATHS, WHOLE, Attributes, Paths, Value, ValuePath, is_covered, leaves
from .cue_writer import Declared, Expression, is_nameable
from .ordering import Ordering
from .references import Reference, Sources, Template
from .state import StateOutput

# What stands in the spec for a secret that no other resource gives:
# nothing, a variable that is empty unless set, or a variable that must be set.
StandIn: TypeAlias = Literal["nothing", "optional variable", "variable"]

VARIABLES = "importedSecrets"


@dataclass(slots=True)
class Subject:
    """A resource to declare."""

    address: Address
    provider: Address
    block: Block
    held: Held
    dependencies: frozenset[Address] | None  # None where nobody recorded them
    create_before_destroy: bool = False
    settings: Attributes = field(default_factory=dict)
    stand_ins: dict[str, StandIn] = field(default_factory=dict)


class Composer:
    def __init__(self, readable: Mapping[Address, tuple[Block, Held]], secrets: Secrets) -> None:
        """`readable`: every resource that the spec will declare, new or not."""
        self.variables: dict[Address, Declared] = {}
        self.notes: list[str] = []
        self._secrets = secrets
        self._readable = {address for address in readable if is_nameable(address)}
        self._sources = Sources()
        for address in sorted(self._readable):
            self._sources.add(address, *readable[address])

    def unexplained_secrets(self, subject: Subject) -> list[str]:
        """The settings that hold a secret which no reference accounts for."""
        return [
            name for name in subject.settings if any(True for _ in _hidden_in(self._setting(subject, name)))
        ]

    def declarations(
        self, subjects: list[Subject], families: Mapping[Address, str]
    ) -> dict[Address, Declared]:
        """`families`: the Terraform declaration that each resource is an instance of."""
        declared = {subject.address: self._resource(subject) for subject in subjects}
        recorded = {subject.address: subject.dependencies or frozenset() for subject in subjects}
        ordering = Ordering(recorded, families, self._readable)
        for address, made in declared.items():
            if left := ordering.unexplained(address, (each.address for each in _references_in(made.fields))):
                made.meta["$depends_on"] = [Expression(at) for at in left]
        return declared

    def output(self, name: str, output: StateOutput) -> Declared | None:
        """None if it could not be written without its secret."""
        secret = WHOLE if output.sensitive else NO_PATHS
        value = self._expressed(output.value, (name,), secret, lambda address: True, embedded=True)
        if any(True for _ in _hidden_in(value)):
            return None
        return Declared("pravo.#Output", {"value": value} | ({"sensitive": True} if output.sensitive else {}))

    def _resource(self, subject: Subject) -> Declared:
        fields = {}
        for name in subject.settings:
            stand_in = subject.stand_ins.get(name)
            if stand_in != "nothing":
                fields[name] = self._with_variables(self._setting(subject, name), subject, stand_in)
        ignored = [name for name, stand_in in subject.stand_ins.items() if stand_in != "variable"]
        lifecycle = {"create_before_destroy": subject.create_before_destroy, "ignore_changes": ignored}
        lifecycle = {name: value for name, value in lifecycle.items() if value}
        comments = tuple(
            f"{name} is secret, so its recorded value is kept and not managed." for name in ignored
        )
        self.notes += [
            f"{subject.address}.{name} is secret, so the spec leaves its value out and ignores it."
            " Supply it before this resource is ever made again."
            for name in ignored
        ]
        definition = f"{subject.provider}.#Resource.{format_address([subject.held.binding.type])}"
        return Declared(definition, fields, comments, {"$lifecycle": lifecycle} if lifecycle else {})

    def _setting(self, subject: Subject, name: str) -> Any:
        known = subject.dependencies

        def may_read(address: Address) -> bool:
            return address != subject.address and (known is None or address in known)

        return self._expressed(
            subject.settings[name], (name,), subject.held.secret, may_read, embedded=known is not None
        )

    def _expressed(
        self,
        value: Value,
        path: ValuePath,
        secret: Paths,
        may_read: Callable[[Address], bool],
        *,
        embedded: bool,
    ) -> Any:
        if isinstance(value, dict | list):
            items = {
                step: self._expressed(item, (*path, step), secret, may_read, embedded=embedded)
                for step, item in (value.items() if isinstance(value, dict) else enumerate(value))
            }
            return items if isinstance(value, dict) else list(items.values())
        is_secret = is_covered(path, secret) and value not in (None, "")
        setting = "_".join(step for step in path if isinstance(step, str))
        template = None
        if isinstance(value, str):
            template = self._sources.template(value, setting, may_read, embedded=embedded)
        if template is None:
            return _Hidden(path, value) if is_secret or self._secrets.found_in(value) else value
        # Where a marked string has text around its references, nothing says which part was the secret.
        has_text = len(template.parts) > len(template.references)
        return _Hidden(path, value) if has_text and (is_secret or self._leaks(template)) else template

    def _leaks(self, template: Template) -> bool:
        return bool(self._secrets.found_in([part for part in template.parts if isinstance(part, str)]))

    def _with_variables(self, value: Any, subject: Subject, stand_in: StandIn | None) -> Any:
        if isinstance(value, dict):
            return {key: self._with_variables(item, subject, stand_in) for key, item in value.items()}
        if isinstance(value, list):
            return [self._with_variables(item, subject, stand_in) for item in value]
        if not isinstance(value, _Hidden):
            return value
        if not isinstance(value.value, str):
            return _blank(value.value)
        name = (
            re.sub(r"[^A-Za-z0-9]+", "_", f"{subject.address}.{format_address(value.path)}")
            .upper()
            .strip("_")
        )
        while (address := format_address([VARIABLES, name])) in self.variables:
            name += "_"
        default = {"default": ""} if stand_in == "optional variable" else {}
        self.variables[address] = Declared("pravo.#Env", {"name": name, **default})
        if not default:
            self.notes.append(f"Set {name} to the secret that {subject.address} was made with.")
        return Template((Reference(address, "value"),))

    def blanked(self, subject: Subject, name: str) -> Value:
        """The setting as it is when its optional variables are not set."""
        hidden = {each.path[1:] for each in _hidden_in(self._setting(subject, name))}
        return _blanked(subject.settings[name], (), hidden)


@dataclass(frozen=True, slots=True)
class _Hidden:
    path: ValuePath
    value: Value


def _blank(value: Value) -> Value:
    return "" if isinstance(value, str) else False if isinstance(value, bool) else 0


def _blanked(value: Value, path: ValuePath, hidden: set[ValuePath]) -> Value:
    if isinstance(value, dict):
        return {key: _blanked(item, (*path, key), hidden) for key, item in value.items()}
    if isinstance(value, list):
        return [_blanked(item, (*path, index), hidden) for index, item in enumerate(value)]
    return _blank(value) if path in hidden else value


def _hidden_in(value: Any) -> Iterator[_Hidden]:
    return (leaf for _, leaf in leaves(value) if isinstance(leaf, _Hidden))


def _references_in(value: Any) -> Iterator[Reference]:
    return (each for _, leaf in leaves(value) if isinstance(leaf, Template) for each in leaf.references)
