"""A value made ready for comparing: each part knows its kind, its secrecy and what it equals."""

from collections.abc import Collection, Hashable
from typing import Any, Literal

from ..immutable import immutable
from ..secrets.redaction import HIDDEN
from ..values.value import UNKNOWN, Typed, ValuePath
from .slot import DictKind, Slot


@immutable
class Tree:
    kind: DictKind | Literal["list", "set", "scalar"]
    scalar: Any
    parts: "dict[Any, Tree]"  # by key, or by index
    identity: int  # the same for equal values of one `Forest`
    secret: bool  # as a whole, with its keys and its length
    holds_secret: bool
    holds_unknown: bool

    @property
    def is_sequence(self) -> bool:
        return self.kind in ("list", "set")

    @property
    def is_dict(self) -> bool:
        return self.kind != "scalar" and not self.is_sequence

    @property
    def is_null(self) -> bool:
        return self.kind == "scalar" and self.scalar is None

    @property
    def is_blank(self) -> bool:
        """Whether it is null or empty."""
        return self.scalar in (None, "") if self.kind == "scalar" else not self.parts

    @property
    def null_is_unset(self) -> bool:
        return self.kind in ("object", "loose")

    def value(self, *, reveal: bool) -> Any:
        """Plain data without unset attributes, and with `HIDDEN` for each secret unless revealed."""
        if self.secret and not reveal:
            return HIDDEN
        if self.kind == "scalar":
            return self.scalar
        if self.is_sequence:
            return [part.value(reveal=reveal) for part in self.parts.values()]
        return {
            key: part.value(reveal=reveal)
            for key, part in self.parts.items()
            if not (part.is_null and self.null_is_unset)
        }


class Forest:
    """Grows trees that can be told equal at once, by their identities."""

    def __init__(self, *, exact: bool) -> None:
        self._exact = exact  # whether an empty attribute differs from an unset one
        self._identities: dict[Hashable, int] = {}

    def grow(self, value: Any, slot: Slot, secret: Collection[ValuePath]) -> Tree:
        whole_secret = slot.sensitive or () in secret
        while isinstance(value, Typed):
            value, slot = value.value, Slot.of(value)
        if not isinstance(value, dict | list):
            # A mark that reaches below a scalar was meant for some part of it, so all of it is hidden.
            hidden = value is not None and (whole_secret or (bool(secret) and value is not UNKNOWN))
            identity = self._identity((isinstance(value, bool), value))
            return Tree("scalar", value, {}, identity, hidden, hidden, value is UNKNOWN)

        kind = slot.dict_kind if isinstance(value, dict) else "set" if slot.is_set else "list"
        below = paths_by_first_step(secret)
        # Providers reorder sets, so a mark on one element holds for all.
        shared = {rest for rests in below.values() for rest in rests} if kind == "set" else ()
        parts = {
            step: self.grow(item, slot.part(step), shared or below.get(step, ()))
            for step, item in (value.items() if isinstance(value, dict) else enumerate(value))
        }
        return Tree(
            kind,
            None,
            parts,
            self._identity(self._contents(kind, parts)),
            secret=whole_secret,
            holds_secret=whole_secret or any(part.holds_secret for part in parts.values()),
            holds_unknown=any(part.holds_unknown for part in parts.values()),
        )

    def _contents(self, kind: str, parts: dict[Any, Tree]) -> Hashable:
        if kind in ("list", "set"):
            identities = [part.identity for part in parts.values()]
            return "sequence", tuple(sorted(identities) if kind == "set" else identities)
        if kind == "object" and not self._exact:
            parts = {key: part for key, part in parts.items() if not part.is_blank}
        elif kind in ("object", "loose"):
            parts = {key: part for key, part in parts.items() if not part.is_null}
        return frozenset((key, part.identity) for key, part in parts.items())

    def _identity(self, contents: Hashable) -> int:
        return self._identities.setdefault(contents, len(self._identities))


def paths_by_first_step(paths: Collection[ValuePath]) -> dict[str | int, list[ValuePath]]:
    below: dict[str | int, list[ValuePath]] = {}
    for path in paths:
        if path:
            below.setdefault(path[0], []).append(path[1:])
    return below
