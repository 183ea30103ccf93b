"""Results as JSON."""

from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import PurePath
from typing import Any

from ..domain.errors import DeedError
from ..domain.records.record import Record
from ..domain.values.value import UNKNOWN, Typed


def to_document(result: Any) -> Any:
    """Plain data, with `Decimal` for fractions. A result with a JSON form of its own gives it as `raw`."""
    if result is None or isinstance(result, str | int | float | Decimal):
        return result
    if isinstance(result, dict):
        return {key: to_document(item) for key, item in result.items()}
    if isinstance(result, list | tuple):
        return [to_document(item) for item in result]
    if result is UNKNOWN:
        return {"$unknown": True}
    if isinstance(result, Typed):
        return to_document(result.value)
    if isinstance(result, datetime):
        return result.astimezone(UTC).isoformat().replace("+00:00", "Z")
    if isinstance(result, PurePath):
        return str(result)
    if isinstance(result, DeedError):
        return _error_document(result)
    return to_document(result.raw if hasattr(type(result), "raw") else own_fields(result))


def own_fields(result: Any) -> dict[str, Any]:
    assert is_dataclass(result)
    if hasattr(result, "secret") or isinstance(result, Record):
        raise TypeError(f"a {type(result).__name__} holds values that are not redacted")
    return {field.name: getattr(result, field.name) for field in fields(result)}


def to_json(result: Any, indent: int | None = 2) -> str:
    import simplejson  # the standard encoder cannot write a `Decimal` exactly

    return simplejson.dumps(to_document(result), indent=indent, allow_nan=True)


def _error_document(error: DeedError) -> dict[str, Any]:
    document = {"code": error.exit_code, "kind": "error", "error": error.kind, "message": error.what}
    optional = {
        "where": [own_fields(position) for position in error.where],
        "excerpt": error.excerpt,
        "hint": error.hint,
        "result": to_document(error.result),
        "applied": error.applied is not error.result and to_document(error.applied),
    }
    return document | {name: part for name, part in optional.items() if part}
