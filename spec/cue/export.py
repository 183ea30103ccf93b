"""Concrete values as plain data, and as JSON."""

import base64
import json
from typing import TYPE_CHECKING, Any

from .errors import Failure, cycle, worst
from .kinds import LIST
from .ordering import in_export_order
from .source import Pos
from .vertex import Vertex

if TYPE_CHECKING:
    from .evaluator import Evaluator

_quoted = json.JSONEncoder(ensure_ascii=False).encode
_KEYWORDS = {None: "null", True: "true", False: "false"}


def to_data(ev: "Evaluator", vertex: Vertex, pos: Pos) -> Any:
    """Atoms, lists and dicts. Every part is visited before the worst failure is raised."""
    try:
        value = ev.concrete(vertex, pos)
    except Failure as failure:
        if failure.vertex is None:
            failure.vertex = vertex
            failure.positions += vertex.positions()
        raise
    if type(value) is not Vertex:
        if type(value) is str or type(value) is bytes:
            ev.budget.spend_text(len(value), vertex.pos)  # one string may stand in a million places
        return value
    if value.original is not None:
        return to_data(ev, value.original, pos)
    if value.work is not None or value in ev.exporting:
        raise cycle(pos, value)
    ev.exporting.add(value)
    try:
        return _composite(ev, value, pos)
    finally:
        ev.exporting.discard(value)


def _composite(ev: "Evaluator", vertex: Vertex, pos: Pos) -> Any:
    found = None
    data = {}
    fields = ev.fields(vertex, pos)
    for label, arc in fields if vertex.kinds == LIST else in_export_order(ev, vertex, fields):
        try:
            data[label] = to_data(ev, arc, pos)
        except Failure as failure:
            found = worst(found, failure)
    if vertex.checks and (failure := ev.run_validators(vertex)) is not None:
        found = worst(found, failure)
    if found is not None:
        raise found
    return list(data.values()) if vertex.kinds == LIST else data


def equal_data(left: Any, right: Any) -> bool:
    """Here `cue` tells an int from a float, though `1 == 1.0`."""
    if isinstance(left, dict):
        return (
            isinstance(right, dict)
            and left.keys() == right.keys()
            and all(equal_data(item, right[key]) for key, item in left.items())
        )
    if isinstance(left, list):
        return isinstance(right, list) and len(left) == len(right) and all(map(equal_data, left, right))
    return type(left) is type(right) and left == right


def json_text(data: Any) -> str:
    """Compact JSON, with each number exactly as it is."""
    return _json(data).replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def _json(data: Any) -> str:
    if isinstance(data, str):
        return _quoted(data)
    if isinstance(data, dict):
        return "{" + ",".join([f"{_json(key)}:{_json(item)}" for key, item in data.items()]) + "}"
    if isinstance(data, list):
        return "[" + ",".join([_json(item) for item in data]) + "]"
    if isinstance(data, bytes):
        return f'"{base64.b64encode(data).decode()}"'
    return _KEYWORDS[data] if data is None or isinstance(data, bool) else str(data)
