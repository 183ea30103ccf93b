"""From settled configurations to declarations: with references, and without secrets."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ..address import Address, format_address
from ..plans.lifecycle import IMPORTED_SECRETS
from ..records.record import ResourceObject
from ..records.references import Reference, Sources, Template
from ..values.schema import Block
from ..values.value import NO_PATHS, WHOLE, Attributes, Paths, Value, ValuePath, is_covered, leaves
from .cue_writer import Declared, Decoded, Expression, OnlyIfSet, expression_for, is_nameable
from .depends_on import Ordering
from .omitted_secrets import Unwritten
from .state import StateOutput

# A variable stands for each secret that no other resource gives. While it is not set, its setting is
# absent or blank, or where the provider takes neither, the spec cannot be planned.
StandIn: TypeAlias = Literal["absent", "blank", "required"]


@dataclass(slots=True)
class Subject:
    """A resource to declare."""

    address: Address
    provider: Address
    block: Block
    held: ResourceObject
    dependencies: frozenset[Address] | None  # None where nobody recorded them
    create_before_destroy: bool = False
    prevent_destroy: bool = False
    settings: Attributes = field(default_factory=dict)
    stand_ins: dict[str, StandIn] = field(default_factory=dict)


class Composer:
    def __init__(
        self,
        readable: Mapping[Address, tuple[Block, ResourceObject]],
        secrets: Unwritten,
        declared: Collection[Address],
    ) -> None:
        """`readable`: every resource that the spec will declare. `declared`: its nodes so far."""
        self.variables: dict[Address, Declared] = {}
        self.notes: list[str] = []
        self._secrets, self._declared = secrets, declared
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
                made.meta["$depends_on"] = [Expression(expression_for(at)) for at in left]
        return declared

    def output(self, name: str, output: StateOutput) -> Declared | None:
        """None if it could not be written without its secret."""
        secret = WHOLE if output.sensitive else NO_PATHS
        value = self._expressed(output.value, (name,), secret, lambda address: True, embedded=True)
        if any(True for _ in _hidden_in(value)):
            return None
        return Declared("pravo.#Output", {"value": value} | ({"sensitive": True} if output.sensitive else {}))

    def _resource(self, subject: Subject) -> Declared:
        fields, comments = {}, []
        for name in subject.settings:
            fields[name] = self._setting(subject, name)
            if stand_in := subject.stand_ins.get(name):
                variables: list[Address] = []
                fields[name] = self._with_variables(fields[name], subject, stand_in, variables)
                if stand_in == "absent":
                    fields[name] = OnlyIfSet(tuple(Reference(at, "value") for at in variables), fields[name])
                if stand_in != "required":
                    comments.append(f"{name} is secret, so its recorded value is kept and not managed.")
                names = " and ".join(self.variables[at].fields["name"] for at in variables)
                when = "before you plan" if stand_in == "required" else "if the resource must be made again"
                self.notes.append(
                    f"{subject.address}.{name} is secret, so the spec leaves its value out."
                    f" Set {names} {when}."
                )
        ignored = [name for name, stand_in in subject.stand_ins.items() if stand_in != "required"]
        lifecycle = {
            "create_before_destroy": subject.create_before_destroy,
            "prevent_destroy": subject.prevent_destroy,
            "ignore_changes": ignored,
        }
        lifecycle = {name: value for name, value in lifecycle.items() if value}
        definition = f"{subject.provider}.#Resource.{format_address([subject.held.binding.type])}"
        return Declared(definition, fields, tuple(comments), {"$lifecycle": lifecycle} if lifecycle else {})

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
        if isinstance(value, dict) and any(map(self._secrets.is_in, value)):
            return _Hidden(path, value)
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
            return _Hidden(path, value) if is_secret or self._secrets.is_in(value) else value
        # Where a marked string has text around its references, nothing says which part was the secret.
        texts = [part for part in template.parts if isinstance(part, str)]
        spans_parts = any(not self._sources.holds(each) for each in self._secrets.unmarked_in(value))
        leaks = texts and (is_secret or spans_parts or any(map(self._secrets.is_in, texts)))
        return _Hidden(path, value) if leaks else template

    def _with_variables(self, value: Any, subject: Subject, stand_in: StandIn, made: list[Address]) -> Any:
        if isinstance(value, dict):
            return {key: self._with_variables(item, subject, stand_in, made) for key, item in value.items()}
        if isinstance(value, list):
            return [self._with_variables(item, subject, stand_in, made) for item in value]
        if not isinstance(value, _Hidden):
            return value
        place = f"{subject.address}.{format_address(value.path)}"
        name = re.sub(r"[^A-Za-z0-9]+", "_", place).upper().strip("_")
        while (
            address := format_address([IMPORTED_SECRETS, name])
        ) in self.variables or address in self._declared:
            name += "_"
        default = {} if stand_in == "required" else {"default": ""}
        self.variables[address] = Declared("pravo.#Env", {"name": name, "sensitive": True, **default})
        made.append(address)
        text = Reference(address, "value")
        if isinstance(value.value, str):
            return Template((text,))
        return Decoded(text, _blank(value.value) if stand_in == "blank" else None)

    def blanked(self, subject: Subject, name: str) -> Value:
        """The setting as it is when its variables are not set."""
        hidden = {each.path[1:] for each in _hidden_in(self._setting(subject, name))}
        return _blanked(subject.settings[name], (), hidden)


@dataclass(frozen=True, slots=True)
class _Hidden:
    path: ValuePath
    value: Value


def _blank(value: Value) -> Value:
    return (
        {}
        if isinstance(value, dict)
        else ""
        if isinstance(value, str)
        else False
        if isinstance(value, bool)
        else 0
    )


def _blanked(value: Value, path: ValuePath, hidden: set[ValuePath]) -> Value:
    if path in hidden:
        return _blank(value)
    if isinstance(value, dict):
        return {key: _blanked(item, (*path, key), hidden) for key, item in value.items()}
    if isinstance(value, list):
        return [_blanked(item, (*path, index), hidden) for index, item in enumerate(value)]
    return value


def _hidden_in(value: Any) -> Iterator[_Hidden]:
    return (leaf for _, leaf in leaves(value) if isinstance(leaf, _Hidden))


def _references_in(value: Any) -> Iterator[Reference]:
    for _, leaf in leaves(value):
        if isinstance(leaf, OnlyIfSet):
            yield from _references_in(leaf.value)
        elif isinstance(leaf, Template):
            yield from leaf.references
