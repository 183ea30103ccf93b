"""The package `encoding/yaml`. ruamel.yaml parses; what the scalars mean is `cue`'s choice."""

import base64
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from .. import limits
from ..calls import Concrete, Invalid, Lazy
from ..errors import BeyondDeed
from ..export import equal_data, json_text
from .conversions import as_string, unsupported
from .yaml_scalars import resolved
from .yaml_writing import yaml_text

__all__ = ["Marshal", "MarshalStream", "Unmarshal", "UnmarshalStream", "Validate", "ValidatePartial"]

_TAG = "tag:yaml.org,2002:"
_TAGGED = {"int": int, "float": Decimal, "bool": bool, "null": type(None)}


def Marshal(value: Concrete) -> str:
    return yaml_text(value)


def MarshalStream(values: list[Concrete]) -> str:
    return "---\n".join(map(yaml_text, values))


def UnmarshalStream(data: str | bytes) -> list[Concrete]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return _Reader(YAML(typ="safe", pure=True).parse(as_string(data))).documents() or [None]
    except (YAMLError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError("invalid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None


def Unmarshal(data: str | bytes) -> Concrete:
    first, *more = UnmarshalStream(data)
    if more:
        raise ValueError("expected a single YAML document; use UnmarshalStream for several")
    return first


def _validate(data: str | bytes, schema: Lazy, concrete: bool) -> bool:
    for document in UnmarshalStream(data):
        if schema.unify(document).problem(concrete=concrete) is not None:
            raise Invalid("the YAML does not match the schema")
    return True


def Validate(data: str | bytes, schema: Lazy) -> bool:
    return _validate(data, schema, concrete=True)


def ValidatePartial(data: str | bytes, schema: Lazy) -> bool:
    return _validate(data, schema, concrete=False)


def _kind(event: Any) -> str:
    return type(event).__name__.removesuffix("Event")


class _Reader:
    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, tuple[Any, int]] = {}  # each value, and how many values it holds
        self.size = 0

    def documents(self) -> list[Any]:
        return [self.value(next(self.events), 0) for event in self.events if _kind(event) == "DocumentStart"]

    def until(self, end: str) -> Iterator[Any]:
        while _kind(event := next(self.events)) != end:
            yield event

    def value(self, event: Any, depth: int) -> Any:
        if depth > limits.SYNTAX_DEPTH or self.size > limits.ITERATIONS:
            raise BeyondDeed(
                f"the YAML passes the limit of {limits.SYNTAX_DEPTH} levels or {limits.ITERATIONS:,} values"
            )
        before, kind = self.size, _kind(event)
        if kind == "Alias":
            if event.anchor not in self.anchors:
                raise ValueError("an alias names no finished anchor")
            value, size = self.anchors[event.anchor]
            self.size += size
            return value
        self.size += 1
        if kind == "Scalar":
            value = _scalar(event)
        elif kind == "SequenceStart":
            value = [self.value(each, depth + 1) for each in self.until("SequenceEnd")]
        else:
            value = self.mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before
        return value

    def mapping(self, depth: int) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        merged: set[str] = set()
        for event in self.until("MappingEnd"):
            key, item = self.value(event, depth), self.value(next(self.events), depth)
            if key == "<<" and _kind(event) == "Scalar" and not event.style:
                for source in reversed(item) if isinstance(item, list) else [item]:
                    if not isinstance(source, dict):
                        raise ValueError("a merge needs a map or a list of maps")
                    if source.keys() & fields.keys() - merged:
                        raise unsupported("a merge after a key that it also sets")
                    fields |= source
                    merged |= source.keys()
                continue
            if not isinstance(key, str):
                if _kind(event) != "Scalar" or json_text(key) != event.value:
                    raise unsupported("this kind of key in YAML (put it in quotes)")
                key = event.value
            if key in fields and key not in merged and not equal_data(fields[key], item):
                raise unsupported(f"the repeated key on line {event.start_mark.line + 1}")
            fields[key] = item
        return fields


def _scalar(event: Any) -> Any:
    tag = event.tag and str(event.tag).removeprefix(_TAG)
    if tag == "str" or (not tag and event.style):
        return event.value
    if tag == "binary":
        return base64.b64decode(event.value.replace("\n", ""), validate=True)
    value = resolved(event.value)
    if tag and type(value) is not _TAGGED.get(tag):
        raise unsupported(f"the tag on line {event.start_mark.line + 1}")
    if type(value) in (int, Decimal) and re.search("_(?![0-9a-fA-F])", event.value):
        raise ValueError(f"the number on line {event.start_mark.line + 1} has a stray underscore")
    if isinstance(value, Decimal):
        if not value.is_finite():
            raise unsupported("infinity and NaN")
        if event.value.lstrip("+-").replace("_", "").isdigit():
            return event.value  # such as 08: a bad octal is a string
    return value
