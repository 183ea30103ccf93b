"""Who gave each leaf of a value its content. An element keeps its author when its neighbours change."""

from collections.abc import Iterator
from dataclasses import field
from typing import Any, Generic, TypeVar

from ..diff.align import equal_pairs
from ..diff.pairing import set_fates
from ..diff.slot import NO_SCHEMA
from ..diff.tree import Forest, Tree
from ..immutable import immutable
from ..secrets.redaction import HIDDEN
from ..values.value import Value, ValuePath

Author = TypeVar("Author")


@immutable
class Authored(Generic[Author]):
    """A value's shape, with whoever last changed anything at or below each place."""

    author: Author
    parts: "dict[Any, Authored[Author]]" = field(default_factory=dict)  # with the keys that were taken out

    def at(self, path: ValuePath) -> "Authored[Author] | None":
        part = self.parts.get(path[0]) if path else None
        return part and part.at(path[1:]) if path else self


def after_change(
    known: Authored[Author] | None, before: Value, after: Value, author: Author
) -> Authored[Author]:
    forest = Forest(exact=False)
    return _carried(known, forest.grow(before, NO_SCHEMA, ()), forest.grow(after, NO_SCHEMA, ()), author)


def leaves_of(
    shown: Any, authored: Authored[Author], path: ValuePath
) -> Iterator[tuple[ValuePath, Any, Author]]:
    """Those that are set. `shown` is redacted, so a secret is one leaf whatever its shape."""
    if isinstance(shown, dict | list):
        for step, part in shown.items() if isinstance(shown, dict) else enumerate(shown):
            yield from leaves_of(part, authored.parts[step], (*path, step))
    elif shown is HIDDEN or shown not in (None, ""):
        yield path, shown, authored.author


def _carried(known: Authored[Author] | None, old: Tree | None, new: Tree, author: Author) -> Authored[Author]:
    if known is None or old is None:
        return Authored(
            author, {step: _carried(None, None, part, author) for step, part in new.parts.items()}
        )
    if new.kind == "scalar" and old.kind == "scalar":
        return known if old.identity == new.identity or (old.is_blank and new.is_blank) else Authored(author)
    if new.is_sequence:
        parts, has_lost_one = _elements(known, old, new, author)
    else:
        had = old.parts if old.is_dict else {}
        parts = {
            key: _carried(known.parts.get(key), had.get(key), part, author) for key, part in new.parts.items()
        }
        taken_out = {
            key: Authored(author) for key, part in had.items() if key not in parts and not part.is_blank
        }
        parts, has_lost_one = {**(known.parts if old.is_dict else {}), **taken_out, **parts}, bool(taken_out)
    was_other = (old.is_sequence, old.is_dict) != (new.is_sequence, new.is_dict) and not (
        old.is_blank and new.is_blank
    )
    is_changed = was_other or has_lost_one or any(part.author is author for part in parts.values())
    return Authored(author if is_changed else known.author, parts)


def _elements(
    known: Authored[Author], old: Tree, new: Tree, author: Author
) -> tuple[dict[Any, Authored[Author]], bool]:
    """No schema says which lists are sets, and providers reorder those, so order counts for nothing."""
    then, now = list(old.parts.values()) if old.is_sequence else [], list(new.parts.values())
    pairs = [*equal_pairs([each.identity for each in then], [each.identity for each in now])]
    pairs += [
        (left, right)
        for left, right in set_fates(then, now)
        if left is not None and right is not None and _is_mostly_kept(then[left], now[right])
    ]
    was = {right: left for left, right in pairs}
    parts = {
        index: _carried(known.parts[was[index]], then[was[index]], part, author)
        if index in was
        else _carried(None, None, part, author)
        for index, part in enumerate(now)
    }
    return parts, len(was) < len(then)


def _is_mostly_kept(old: Tree, new: Tree) -> bool:
    """Two rules that share only their protocol are not one rule that was edited."""
    fields = [
        {(key, part.identity) for key, part in each.parts.items() if not part.is_blank} for each in (old, new)
    ]
    return 2 * len(fields[0] & fields[1]) >= min(map(len, fields)) or len(fields[0]) == 1
