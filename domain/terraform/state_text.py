"""A state file's text as JSON of format 4, or the reason why it is not."""

import json
import re
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import Any

from ..address import format_address
from ..errors import DeedError, SourcePosition
from ..limits import STATE_DEPTH
from ..values.shapes import plain_number
from ..values.value import ValuePath
from .addresses import has_surrogate

_TOKEN_BEGUN = re.compile(r"[a-z]{0,4}|[-.]|[eE][-+]?|\\?u[0-9a-fA-F]{0,4}")
PULL = "Get a whole, plain copy with `tofu state pull > FILE`."
MODERNISE = "Run `apply -refresh-only` with Terraform 0.13 or later, or with OpenTofu, to rewrite it."


class BadState(DeedError):
    kind = "bad_state"

    def __init__(self, what: str, *, hint: str, where: Iterable[SourcePosition] = ()) -> None:
        super().__init__(what, where=where, hint=f"Nothing was imported. {hint}")


def parse_state(text: str, name: str) -> dict[str, Any]:
    if not text.strip():
        raise BadState(f"{name} is empty", hint=f"The state may be in a backend. {PULL}")
    try:
        document = json.loads(text, parse_float=_number, parse_constant=_no_constant)
    except json.JSONDecodeError as error:
        ends_early = _TOKEN_BEGUN.fullmatch(text[error.pos :].rstrip()) or error.msg.startswith(
            "Unterminated"
        )
        if text.lstrip().startswith("{") and ends_early and error.msg != "Extra data":
            raise BadState(f"{name} is cut off at line {error.lineno}", hint=PULL) from None
        raise BadState(f"{name} is not JSON: line {error.lineno}: {error.msg}", hint=PULL) from None
    except (ValueError, RecursionError, InvalidOperation):
        raise BadState(
            f"{name} is not JSON that a state could hold: NaN, a vast number or endless nesting", hint=PULL
        ) from None
    if not isinstance(document, dict):
        raise BadState(f"{name} is not a state file", hint=PULL)
    version = document.get("version")
    if "encrypted_data" in document:
        raise BadState(f"{name} is encrypted", hint=PULL)
    if "format_version" in document:
        raise BadState(f"{name} is the output of `show -json`, not a state file", hint=PULL)
    if "backend" in document and "resources" not in document:
        raise BadState(f"{name} only points at a backend", hint=PULL)
    if type(version) is not int:
        raise BadState(f"{name} is not a state file: it has no version number", hint=PULL)
    if version != 4:
        age, hint = ("old", MODERNISE) if version < 4 else ("newer", "Upgrade deed.")
        raise BadState(f"{name} has the {age} state format {version}, and deed reads format 4", hint=hint)
    if "resources" not in document and "lineage" not in document:
        raise BadState(f"{name} is not a state file: it has no resources and no lineage", hint=PULL)
    _refuse_unfit_parts(document, (), name)
    return document


def _number(text: str) -> int | Decimal:
    return plain_number(Decimal(text))


def _no_constant(text: str) -> None:
    raise ValueError(text)


def _refuse_unfit_parts(part: Any, path: ValuePath, name: str) -> None:
    if isinstance(part, str) and has_surrogate(part):
        raise BadState(
            f"{name}: {_where(path)} holds a lone surrogate, which is not Unicode text",
            hint=f"Neither Terraform nor OpenTofu writes one, so the file was altered. {PULL}",
        )
    if len(path) > STATE_DEPTH:
        raise BadState(f"{name}: {_where(path)} is nested more than {STATE_DEPTH} levels deep", hint=PULL)
    if isinstance(part, dict | list):
        for step, item in part.items() if isinstance(part, dict) else enumerate(part):
            _refuse_unfit_parts(step, path, name)
            _refuse_unfit_parts(item, (*path, step), name)


def _where(path: ValuePath) -> str:
    """Down to an output or an attribute. The keys below those are values."""
    return format_address(path[: 2 if path[:1] == ("outputs",) else 6]) or "a key"
