"""Reading a string as JSON or YAML, where comparing by structure would hide nothing that matters."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from ..immutable import immutable

_DEEPEST = 64
_LONGEST_YAML = 200_000  # characters; the parser is slow, and lines serve nearly as well
_YAML_COMMENT = re.compile(r"(?<!\S)#.*")
_YAML_ENTRY = re.compile(r":(?:\s|$)|^- ", re.MULTILINE)
# Unquoted, these are something other than a string to some reader of YAML.
_YAML_NON_STRING = re.compile(
    r"(?i:~|null|true|false|yes|no|on|off|y|n|[-+]?\.(?:inf|nan))|[-+.]?\d[\w.:+-]*"
)


@immutable
class Verbatim:
    """A number or keyword as the document spells it: `1.10` is not `1.1` to every reader."""

    text: str


@immutable
class Documents:
    format: str
    before: Any
    after: Any


def as_documents(before: str, after: str) -> Documents | None:
    """Both strings parsed, if they hold the same kind of document."""
    for name, parse in (("JSON", _parse_json), ("YAML", _parse_yaml)):
        if name == "YAML" and not _may_be_yaml(before, after):
            break
        try:
            old, new = parse(before), parse(after)
        except (ValueError, RecursionError):
            continue
        if isinstance(old, dict | list) and type(old) is type(new) and _is_shallow([old, new]):
            return Documents(name, old, new)
    return None


def is_multiline(text: str) -> bool:
    return "\n" in text.removesuffix("\n")


def _parse_json(text: str) -> Any:
    return json.loads(
        text, parse_int=Verbatim, parse_float=Verbatim, parse_constant=Verbatim, object_pairs_hook=_mapping
    )


def _may_be_yaml(before: str, after: str) -> bool:
    return (
        # One line with a colon in it is more often a sentence.
        (is_multiline(before) or is_multiline(after))
        and all(len(text) <= _LONGEST_YAML and _YAML_ENTRY.search(text) for text in (before, after))
        # A comment can carry meaning, as `#cloud-config` does, and only lines would show it change.
        and _YAML_COMMENT.findall(before) == _YAML_COMMENT.findall(after)
    )


def _parse_yaml(text: str) -> Any:
    """Built from the parser's events, so that no tag is acted on and no alias expanded."""
    from ruamel.yaml import YAML, YAMLError

    try:
        with warnings.catch_warnings(action="ignore"):
            documents = _yaml_items(iter(YAML(typ="safe", pure=True).parse(text)), 0)
    # Besides its own errors, it asserts on an unknown %YAML version and overflows on an escape too large.
    except (YAMLError, AssertionError, OverflowError) as error:
        raise ValueError("not YAML") from error
    return documents[0] if len(documents) == 1 else documents


def _yaml_items(events: Iterator[Any], depth: int) -> list[Any]:
    """The values up to the end of the collection or stream that is being read."""
    from ruamel.yaml import events as yaml

    items: list[Any] = []
    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            break
        if getattr(event, "anchor", None) or getattr(event, "tag", None) or depth > _DEEPEST:
            raise ValueError("more than plain data")
        if isinstance(event, yaml.ScalarEvent):
            keyword = not event.style and (not event.value or _YAML_NON_STRING.fullmatch(event.value))
            items.append(Verbatim(event.value or "null") if keyword else event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            items.append(_yaml_items(events, depth + 1))
        elif isinstance(event, yaml.MappingStartEvent):
            flat = _yaml_items(events, depth + 1)
            items.append(_mapping(zip(flat[::2], flat[1::2], strict=True)))
    return items


def _mapping(entries: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in entries:
        name = key.text if isinstance(key, Verbatim) else key
        if not isinstance(name, str) or name in mapping:
            raise ValueError("a key that is repeated, or no string")
        mapping[name] = value
    return mapping


def _is_shallow(values: list[Any]) -> bool:
    for _ in range(_DEEPEST):
        containers = [value for value in values if isinstance(value, dict | list)]
        values = [part for each in containers for part in (each.values() if isinstance(each, dict) else each)]
    return not values
