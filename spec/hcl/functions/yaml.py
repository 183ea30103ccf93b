"""YAML. OpenTofu's reader and writer are a port of libyaml, so the real one folds and escapes as they do."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from .. import limits
from ..values.conversion import convert
from ..values.numbers import BigFloat, Int64, number_text, parse_number
from ..values.types import DYNAMIC, KEYED, SEQUENCES, STRING
from ..values.value import FALSE, NULL, TRUE, Misfit, Value, number, object_of, string, tuple_of, unknown
from .encodings import from_base64, json_text
from .signature import Parameter, function

_TAG = "tag:yaml.org,2002:"
_WORDS = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"), TRUE),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"), FALSE),
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), NULL),
    **{
        f"{sign}.{word}": number(BigFloat(float(f"{sign}inf"), 53))
        for sign in ("", "+", "-")
        for word in ("inf", "Inf", "INF")
    },
}
_NUMBER = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?|0o[0-7]+|0x[0-9a-fA-F]+")
_TIME = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[+-]\d\d:\d\d)?)?", re.ASCII
)
_MERGE = string("<<")


@function(Parameter(null=True, untyped=True), returns=STRING, is_never_null=False)
def yamlencode(value: Value) -> Value:
    import yaml

    if not value.wholly_known:
        return unknown(STRING)
    events = [
        yaml.StreamStartEvent(),
        yaml.DocumentStartEvent(),
        *_events(value),
        yaml.DocumentEndEvent(),
        yaml.StreamEndEvent(),
    ]
    text = yaml.emit(events, Dumper=yaml.CBaseDumper, allow_unicode=True)
    # OpenTofu's is an older libyaml, which ends a document only after a bare plain scalar.
    is_plain = value.data is None or value.kind in ("number", "bool")
    return string(
        text.removesuffix("...\n") + "...\n" * is_plain if is_plain or text.endswith("\n...\n") else text
    )


def _events(value: Value) -> Iterator[Any]:
    import yaml

    if value.data is None or value.kind in ("number", "bool"):
        text = json_text(value) if value.kind != "number" or value.data is None else number_text(value.data)
        yield yaml.ScalarEvent(None, None, (True, True), text)
    elif value.kind in KEYED:
        yield yaml.MappingStartEvent(None, None, True, flow_style=False)
        for key, element in zip(value.keys(), value.elements(), strict=True):
            yield from (*_events(key), *_events(element))
        yield yaml.MappingEndEvent()
    elif value.kind in SEQUENCES:
        yield yaml.SequenceStartEvent(None, None, True, flow_style=False)
        for element in value.data:
            yield from _events(element)
        yield yaml.SequenceEndEvent()
    else:
        yield yaml.ScalarEvent(None, None, (True, True), value.data, style="|" if "\n" in value.data else '"')


@function(STRING, returns=DYNAMIC, is_never_null=False)
def yamldecode(text: Value) -> Value:
    import yaml

    try:
        events = yaml.parse(text.data, Loader=yaml.CBaseLoader)
        next(events)
        if not isinstance(next(events), yaml.DocumentStartEvent):
            raise Misfit("there is no YAML document")
        value = _Reader(events).value(next(events), 0)
        next(events)
        if not isinstance(next(events), yaml.StreamEndEvent):
            raise Misfit("there is more than one YAML document")
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f": line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else ""
        raise Misfit(f"the string is not YAML{where}") from None
    return value


class _Reader:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, Value] = {}

    def value(self, event: Any, depth: int) -> Value:
        if depth > limits.VALUE_DEPTH:
            raise limits.LimitExceeded(limits.VALUE_DEPTH, "levels in one value")
        kind = type(event).__name__
        if kind == "AliasEvent":
            if event.anchor not in self._anchors:
                raise Misfit(
                    f"line {event.start_mark.line + 1} refers to an anchor that is not complete before it"
                )
            return self._anchors[event.anchor]
        self._anchors.pop(event.anchor, None)
        if kind == "ScalarEvent":
            value = _scalar(event)
        elif event.tag not in (None, _TAG + ("map" if kind == "MappingStartEvent" else "seq")):
            raise _bad_tag(event)
        elif kind == "MappingStartEvent":
            value = self._mapping(depth)
        else:
            value = tuple_of([self.value(each, depth + 1) for each in self._until("SequenceEndEvent")])
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _until(self, end: str) -> Iterator[Any]:
        while type(event := next(self._events)).__name__ != end:
            yield event

    def _mapping(self, depth: int) -> Value:
        attributes = {}
        for event in self._until("MappingEndEvent"):
            key = _scalar(event) if type(event).__name__ == "ScalarEvent" else NULL
            if key.data is None:
                raise Misfit(f"the key on line {event.start_mark.line + 1} is not a string")
            value = self.value(next(self._events), depth + 1)
            if key is not _MERGE:
                attributes[convert(key, STRING).data] = value
            elif value.kind == "object":
                attributes |= value.data
            else:
                raise Misfit(f"only a mapping can be merged, on line {event.start_mark.line + 1}")
        return object_of(attributes)


def _bad_tag(event: Any) -> Misfit:
    return Misfit(f"the tag on line {event.start_mark.line + 1} is not known, or does not fit its value")


def _scalar(event: Any) -> Value:
    text, tag = event.value, (event.tag or "").removeprefix(_TAG)
    if tag not in ("", "str", "binary", "bool", "int", "float", "null", "timestamp"):
        raise _bad_tag(event)
    if tag == "binary":
        from_base64(text)
    if tag in ("str", "binary") or (event.style in ("'", '"') and text[:1] in "+-.0123456789yYnNtTfFoO~"):
        return string(text)
    if text in _WORDS:
        return _WORDS[text]
    if tag in ("", "timestamp") and (time := _time(text)):
        return string(time)
    if _NUMBER.fullmatch(text) or tag in ("int", "float"):
        return _number(text.replace("_", ""), event)
    if tag in ("bool", "timestamp") or (not tag and text in (".nan", ".NaN", ".NAN")):
        raise _bad_tag(event) if tag else Misfit("a number cannot be NaN")
    return NULL if tag else _MERGE if text == "<<" else string(text)


def _number(text: str, event: Any) -> Value:
    try:
        amount = parse_number(text)
        if amount is None and not -(2**63) <= (amount := Int64(text, 0)) < 2**64:
            raise ValueError
    except ValueError:
        raise Misfit(f"the number on line {event.start_mark.line + 1} cannot be read") from None
    return number(amount)


def _time(text: str) -> str | None:
    """A time with a T needs a zone, and one with a space has none."""
    found = _TIME.fullmatch(text)
    if found is None or (found[4] in ("T", "t")) != bool(found[8]):
        return None
    year, month, day, hour, minute, second = (int(found[at] or 0) for at in (1, 2, 3, 5, 6, 7))
    try:
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    return moment.isoformat() + ("Z" if found[8] in (None, "+00:00", "-00:00") else found[8])
