"""What `--against live` lists: deed.toml's scope, then the environment's, then the variables'."""

import json
import os
from decimal import Decimal
from typing import Any

from ...domain.errors import DeedError
from ...domain.plans.plan import Scope
from ..project.session import Session

_PREFIX = "DEED_SCOPE_"


def scope_of(session: Session) -> Scope:
    types: list[str] | None = None
    filters: dict[str, dict[str, Any]] = {}
    own = session.settings.env.get(session.env or "")
    for layer in filter(None, (session.settings.scope, own and own.scope)):
        types = types if layer.types is None else list(layer.types)
        for type_name, settings in layer.filters.items():
            filters.setdefault(type_name, {}).update(_value(json.dumps(settings, default=str)))
    for variable, text in sorted(os.environ.items()):
        if not variable.startswith(_PREFIX) or not text.strip():
            continue
        type_name, _, key = variable.removeprefix(_PREFIX).lower().partition("__")
        if (type_name, key) == ("types", ""):
            types = [each.strip() for each in text.split(",") if each.strip()]
            if not types:
                raise DeedError(f"{variable} names no type", hint="Write it as a,b or leave it unset.")
            continue
        try:
            filters.setdefault(type_name, {})[key] = _value(text) if text[0] in "[{" else text
        except ValueError as error:
            raise DeedError(f"{variable} is not JSON: {error}", hint='Write a list as ["a", "b"].') from None
        if not key:
            raise DeedError(
                f"{variable} names no filter", hint=f"Write {_PREFIX}TYPES or {_PREFIX}TYPE__KEY."
            )
    return {"types": types, "filters": filters}


def _value(text: str) -> Any:
    return json.loads(text, parse_float=Decimal)
