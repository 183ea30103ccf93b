"""The changes that lead from one state of an object to another."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from ..address import quote
from ..immutable import immutable
from ..secrets.redaction import HIDDEN
from ..values.schema import Block
from ..values.value import (
    NO_PATHS,
    UNKNOWN,
    WHOLE,
    Attributes,
    Paths,
    Typed,
    ValuePath,
    is_covered,
    same,
    value_at,
)
from .change import AttributeChange
from .forcing import explained_paths, mark_forcing
from .pairing import list_fates, set_fates
from .slot import FREE, Slot
from .tree import Forest, Tree, paths_by_first_step

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ATTRIBUTE_NAME = re.compile(r"[a-z_][a-z0-9_]*")


def attribute_changes(
    before: Attributes | None,
    after: Attributes | None,
    *,
    block: Block | None = None,
    secret: Paths = NO_PATHS,
    forcing: Sequence[ValuePath] = (),
    reveal: bool = False,
    exact: bool = False,
) -> tuple[AttributeChange, ...]:
    """One change for each value that differs. A side that is None is a creation's or a deletion's.

    `secret` marks parts of either side, besides those that `block` calls sensitive. `forcing` holds the
    paths that force a replacement. Null against empty counts only there, or with `exact`.
    """
    old, new = before or {}, after or {}
    slot = Slot(block)
    secret_below = paths_by_first_step(secret)
    forcing_below = paths_by_first_step(forcing)

    def changes_of(name: str, *, exact: bool) -> list[AttributeChange]:
        forest = Forest(exact=exact)
        marks = WHOLE if () in secret else secret_below.get(name, ())
        left, right = (forest.grow(side.get(name), slot.part(name), marks) for side in (old, new))
        return list(_Comparison(reveal, exact).field(left, right, _ROOT.below(name, "object"), True))

    changes: list[AttributeChange] = []
    for name in _keys(old, new):
        if same(old.get(name), new.get(name)):
            continue
        is_secret = name in secret_below or () in secret or slot.part(name).sensitive
        if before is None and not is_secret and not isinstance(new[name], dict | list | Typed):
            changes.append(_scalar_added(name, new[name]))
            continue
        # What is created with an empty string was given one, unlike an empty list of blocks.
        found = changes_of(name, exact=exact or (before is None and new[name] == ""))
        paths = [(name, *rest) for rest in forcing_below.get(name, ())]
        forced = [path for path in paths if not same(value_at(old, path), value_at(new, path))]
        if unexplained := frozenset(forced) - explained_paths(forced, found):
            quiet = changes_of(name, exact=True)
            found += [change for change in quiet if is_covered(change.steps, unexplained)]
        changes += mark_forcing(found, forced)
    return tuple(changes)


def _scalar_added(name: str, value: Any) -> AttributeChange:
    """Most lines of most plans, so they go round the general comparison."""
    place = _ROOT.below(name, "object")
    if value is UNKNOWN:
        return AttributeChange(place.written, place.steps, "add", unknown=True, outline=(None, UNKNOWN))
    return AttributeChange(place.written, place.steps, "add", after_value=value)


def document_changes(before: Any, after: Any) -> tuple[AttributeChange, ...]:
    """The changes between two parsed documents, in which every null and empty value counts."""
    forest = Forest(exact=True)
    old, new = forest.grow(before, FREE, ()), forest.grow(after, FREE, ())
    return tuple(_Comparison(reveal=False, exact=True).values(old, new, _ROOT))


@immutable
class _Place:
    steps: ValuePath
    written: str

    def below(self, step: str | int, container: str) -> "_Place":
        if isinstance(step, int):
            text = f"[{step}]"
        # With no schema, a key is taken for an attribute if providers would spell one so.
        elif container != "map" and (_ATTRIBUTE_NAME if container == "loose" else _NAME).fullmatch(step):
            text = f".{step}" if self.steps else step
        else:
            text = f"[{quote(step)}]"
        return _Place((*self.steps, step), self.written + text)


_ROOT = _Place((), "")


@immutable
class _Comparison:
    reveal: bool
    exact: bool

    def field(
        self, old: Tree | None, new: Tree | None, place: _Place, null_is_unset: bool
    ) -> Iterator[AttributeChange]:
        if not self.exact and old and new and old.is_blank and new.is_blank and (old.is_null or new.is_null):
            return
        if null_is_unset:
            old, new = (None if side is None or side.is_null else side for side in (old, new))
        if old and new:
            yield from self.values(old, new, place)
        elif new:
            yield from self._added(new, place)
        elif old:
            yield self._change(old, None, place)

    def values(self, old: Tree, new: Tree, place: _Place) -> Iterator[AttributeChange]:
        if old.identity == new.identity:
            return
        if old.secret or new.secret:
            yield self._change(old, new, place)
        elif old.is_dict and new.is_dict:
            for key in _keys(old.parts, new.parts):
                left, right = old.parts.get(key), new.parts.get(key)
                if left is None or right is None or left.identity != right.identity:
                    yield from self.field(left, right, place.below(key, new.kind), new.null_is_unset)
        elif old.is_sequence and new.is_sequence:
            yield from self._elements(old, new, place)
        else:
            yield self._change(old, new, place)

    def _elements(self, old: Tree, new: Tree, place: _Place) -> Iterator[AttributeChange]:
        is_set = old.kind == new.kind == "set"
        fates = (set_fates if is_set else list_fates)(list(old.parts.values()), list(new.parts.values()))
        next_in_set = len(old.parts)
        for left, right in fates:
            if left is not None and right is not None:
                here = place.below(left if is_set else right, new.kind)
                yield from self.values(old.parts[left], new.parts[right], here)
            elif left is not None:
                yield self._change(old.parts[left], None, place.below(left, new.kind))
            elif right is not None:
                # Never in parts, which would read as fields added to the element that was there.
                here = place.below(next_in_set if is_set else right, new.kind)
                yield self._change(None, new.parts[right], here)
                next_in_set += 1

    def _added(self, new: Tree, place: _Place) -> Iterator[AttributeChange]:
        """A value with secret or unknown parts is listed part by part, so that the rest can be given."""
        if new.secret or not new.parts or not (new.holds_secret or new.holds_unknown):
            yield self._change(None, new, place)
            return
        for step, part in new.parts.items():
            unset = part.is_null and new.null_is_unset
            if not unset and not (part.is_blank and new.kind == "object" and not self.exact):
                yield from self._added(part, place.below(step, new.kind))

    def _change(self, old: Tree | None, new: Tree | None, place: _Place) -> AttributeChange:
        sides = [side for side in (old, new) if side]
        sensitive = any(side.holds_secret for side in sides)
        unknown = new is not None and new.holds_unknown
        hidden = sensitive and not self.reveal
        before, after = (side and side.value(reveal=self.reveal) for side in (old, new))
        if hidden and any(side.secret for side in sides):
            # A value that has just become secret, or ceased to be, tells much of the other.
            before, after = old and HIDDEN, new and (UNKNOWN if old and new.scalar is UNKNOWN else HIDDEN)
        return AttributeChange(
            place.written,
            place.steps,
            "add" if old is None else "remove" if new is None else "change",
            before=None if hidden or (old and old.holds_unknown) else before,
            after_value=None if hidden or unknown else after,
            unknown=unknown,
            sensitive=sensitive,
            outline=(before, after) if hidden or any(side.holds_unknown for side in sides) else None,
        )


def _keys(old: Collection[str], new: Collection[str]) -> Iterable[str]:
    """The keys of both sides in the order given, which stays sorted if it was."""
    keys = [*new, *(key for key in old if key not in new)]
    return sorted(keys) if all(list(side) == sorted(side) for side in (old, new)) else keys
