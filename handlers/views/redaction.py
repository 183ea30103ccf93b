"""Which values may leave the server. Every value in every response has passed through `Withholder`.

A value is sent as one of:

    {"kind": "string" | "number" | "bool" | "null" | "unknown", "text": …, "cut"?: bytes left out}
    {"kind": "list" | "map", "items": [[key, value], …], "more": elements left out}
    {"withheld": "sensitive" | "write-only" | "schema" | "name" | "derived"}
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from ...domain.records.record import Output
from ...domain.secrets.detection import Secrets
from ...domain.secrets.names import looks_secret
from ...domain.secrets.redaction import HIDDEN, suspect_paths
from ...domain.values.schema import DYNAMIC, Block
from ...domain.values.value import NO_PATHS, UNKNOWN, WHOLE, Attributes, Paths, Typed, Value, ValuePath

Shown: TypeAlias = dict[str, Any]
Reasons: TypeAlias = Mapping[ValuePath, str]

MOST_BYTES = 4096
MOST_ELEMENTS = 100


class Withholder:
    def __init__(self) -> None:
        self._secrets = Secrets()

    def learn(self, block: Block | None, attributes: Value, marked: Paths = NO_PATHS) -> None:
        """Whatever is withheld here is withheld wherever else it turns up."""
        self._secrets.learn(attributes, marked | {path for path, _ in suspect_paths(block, attributes)})

    def learn_marked(self, value: Value, marked: Paths = WHOLE) -> None:
        self._secrets.learn(value, marked)

    def holds_secret(self, text: str) -> bool:
        return bool(self._secrets.found_in(text))

    def is_part_of_secret(self, text: str) -> bool:
        return self._secrets.any_contains(text)

    def text(self, text: str) -> str:
        """Free text, such as a reason or a provider's message."""
        return _cut(self._secrets.scrub(text), MOST_BYTES)[0]

    def reasons(self, block: Block | None, attributes: Attributes, marked: Paths = NO_PATHS) -> Reasons:
        derived = dict.fromkeys([*marked, *self._derived(attributes, ())], "derived")
        return derived | dict(suspect_paths(block, attributes))

    def attributes(
        self, block: Block | None, attributes: Attributes, marked: Paths = NO_PATHS
    ) -> dict[str, Shown]:
        reasons = self.reasons(block, attributes, marked)
        if () in reasons:
            reasons = {(name,): reasons[()] for name in attributes} | dict(reasons)
        return {name: _Showing(reasons).of(value, (name,)) for name, value in attributes.items()}

    def changes(
        self,
        block: Block | None,
        before: Attributes | None,
        after: Attributes | None,
        names: Iterable[str],
        marked: Paths = NO_PATHS,
    ) -> list[dict[str, Any]]:
        """The named attributes on both sides. `marked` is what either side marks."""
        wanted = sorted(set(names))
        old, new = (
            self.attributes(block, {name: (side or {}).get(name) for name in wanted}, marked)
            for side in (before, after)
        )
        return [{"name": name, "before": old[name], "after": new[name]} for name in wanted]

    def output(self, output: Output) -> Shown:
        if output.value is None:
            reason = None
        elif output.secret:
            reason = "sensitive"
        elif any(True for _ in self._derived(output.value, ())):
            reason = "derived"
        else:
            reason = "name" if looks_secret(output.name) else None
        reasons = {(): reason} if reason else dict(suspect_paths(DYNAMIC, output.value))
        return _Showing(reasons).of(output.value, ())

    def _derived(self, value: Value, path: ValuePath) -> Iterator[ValuePath]:
        if isinstance(value, Typed):
            yield from self._derived(value.value, path)
        elif isinstance(value, dict) and any(map(self.holds_secret, value)) and path:
            yield path
        elif isinstance(value, dict | list):
            for step, item in _members(value):
                yield from self._derived(item, (*path, step))
        elif isinstance(value, str) and (value is HIDDEN or self.holds_secret(value)):
            yield path


def _members(value: dict[str, Any] | list[Any]) -> Iterable[tuple[str | int, Any]]:
    return value.items() if isinstance(value, dict) else enumerate(value)


class _Showing:
    """One attribute, within its allowance of bytes."""

    def __init__(self, reasons: Reasons) -> None:
        self._reasons, self._bytes_left = reasons, MOST_BYTES

    def of(self, value: Value, path: ValuePath) -> Shown:
        if isinstance(value, Typed):
            return self.of(value.value, path)
        self._bytes_left -= 1
        if value is None:
            return {"kind": "null", "text": "null"}
        if value is UNKNOWN:
            return {"kind": "unknown", "text": "known after apply"}
        if path in self._reasons:
            return {"withheld": self._reasons[path]}
        if isinstance(value, dict | list):
            items = []
            for step, item in _members(value):
                if len(items) == MOST_ELEMENTS or len(str(step)) >= self._bytes_left:
                    break
                self._bytes_left -= len(str(step))
                items.append([step, self.of(item, (*path, step))])
            kind = "map" if isinstance(value, dict) else "list"
            return {"kind": kind, "items": items, "more": len(value) - len(items)}
        kind = "string" if isinstance(value, str) else "bool" if isinstance(value, bool) else "number"
        # Numbers go as text, since a browser would round a long one.
        text, cut = _cut(json.dumps(value) if kind == "bool" else str(value), self._bytes_left + 1)
        self._bytes_left -= len(text.encode())
        return {"kind": kind, "text": text} | ({"cut": cut} if cut else {})


def _cut(text: str, most: int) -> tuple[str, int]:
    encoded = text.encode(errors="backslashreplace")
    kept = encoded[: max(most, 0)]
    return kept.decode(errors="ignore"), len(encoded) - len(kept)
