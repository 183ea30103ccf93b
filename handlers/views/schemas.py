"""Providers' schemas, where they can be had, and how the page lists them."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ...domain.errors import DeedError
from ...domain.records.record import Record
from ...domain.values.schema import Block, Family, ProviderSchema, Type
from ...domain.values.shapes import implied_type
from ..project.provider_resolver import ProviderResolver

_FAMILIES = {"managed": Family.RESOURCE, "data": Family.DATA, "ephemeral": Family.EPHEMERAL}
_MOST_ROWS = 1000
_FLAGS = ("required", "optional", "computed", "sensitive", "write_only", "deprecated")


class Schemas:
    def __init__(self, resolver: ProviderResolver) -> None:
        self.resolver = resolver
        self.failures: dict[str, DeedError] = {}
        self._blocks: dict[tuple[str, str, str], Block | None] = {}

    def of_record(self, record: Record) -> Block | None:
        metadata = record.metadata
        if (metadata.provider, metadata.mode, metadata.type) not in self._blocks:
            self.resolver.allow_recorded([record])
        return self.block(metadata.provider, metadata.mode, metadata.type)

    def block(self, source: str, mode: str, type: str) -> Block | None:
        key = source, mode, type
        if key not in self._blocks:
            schema, family = self._provider(source), _FAMILIES.get(mode)
            if schema and mode == "provider":
                self._blocks[key] = schema.configuration()
            elif schema and family and type in schema.names(family):
                self._blocks[key] = schema.of_type(family, type).block
            else:
                self._blocks[key] = None
        return self._blocks[key]

    def fitting(self, kinds: Collection[tuple[str, str, str]], attributes: Collection[str]) -> Block | None:
        """Of the kinds that a resource has been, the one with these attributes. None if that is unsure."""
        blocks = [self.block(*kind) for kind in kinds]
        fitting = [
            each for each in blocks if each is None or {*each.attributes, *each.blocks} == {*attributes}
        ]
        return blocks[0] if len(blocks) == 1 else fitting[0] if len(fitting) == 1 else None

    def rows(self, source: str, mode: str, type: str) -> dict[str, Any] | None:
        """The Schema tab."""
        if mode == "call":
            return self._function_rows(source, type)
        if (block := self.block(source, mode, type)) is None:
            return None
        rows = list(_rows(block, 0))
        return {"description": block.description, "rows": rows[:_MOST_ROWS], "more": len(rows[_MOST_ROWS:])}

    def sensitive_names(self) -> dict[str, set[str]]:
        """For each type met so far, the names of its sensitive and write-only attributes at any depth."""
        names: dict[str, set[str]] = {}
        for (_, _, type), block in self._blocks.items():
            names.setdefault(type, set()).update(_sensitive_names(block) if block else ())
        return names

    def _provider(self, source: str) -> ProviderSchema | None:
        if source not in self.failures:
            try:
                return self.resolver.providers.schema(source)
            except DeedError as error:
                self.failures[source] = error
        return None

    def _function_rows(self, source: str, name: str) -> dict[str, Any] | None:
        schema = self._provider(source)
        if schema is None or name not in schema.names(Family.FUNCTION):
            return None
        function = schema.function(name)
        rows = [_row(each.name, each.type, 0, ["required"], each.description) for each in function.parameters]
        if rest := function.variadic:
            rows.append(_row(f"{rest.name}…", rest.type, 0, ["optional"], rest.description))
        rows.append(_row("result", function.returns, 0, ["computed"], ""))
        return {"description": function.description, "rows": rows, "more": 0}


def has_sensitive_attribute(block: Block) -> bool:
    return any(_sensitive_names(block))


def type_name(type: Type) -> str:
    return f"{type.kind}({type_name(type.element)})" if type.element else type.kind


def _rows(block: Block, depth: int) -> Iterator[dict[str, Any]]:
    for name, attribute in sorted(block.attributes.items(), key=lambda item: (not item[1].required, item[0])):
        flags = [flag.replace("_", "-") for flag in _FLAGS if getattr(attribute, flag)]
        yield _row(name, attribute.type, depth, flags, attribute.description)
        if attribute.nested:
            yield from _rows(attribute.nested.block, depth + 1)
    for name, nested in sorted(block.blocks.items()):
        flags = ["block", "required" if nested.min_items else "optional"]
        yield _row(name, implied_type(nested), depth, flags, nested.block.description)
        yield from _rows(nested.block, depth + 1)


def _row(name: str, type: Type, depth: int, flags: Iterable[str], description: str) -> dict[str, Any]:
    return {"name": name, "type": type_name(type), "depth": depth, "flags": flags, "description": description}


def _sensitive_names(block: Block) -> Iterator[str]:
    for name, attribute in block.attributes.items():
        if attribute.sensitive or attribute.write_only:
            yield name
        elif attribute.nested:
            yield from _sensitive_names(attribute.nested.block)
    for nested in block.blocks.values():
        yield from _sensitive_names(nested.block)
