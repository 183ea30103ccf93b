"""Finding the fields of a rule that no plan has: a rule about one of them can never fail."""

from collections.abc import Iterator
from difflib import get_close_matches

from ..domain.address import format_address
from ..domain.config.nodes import StrayField
from ..domain.errors import InvalidSpec
from ..domain.plans.document import fields_at
from ..domain.values.value import ValuePath
from .cue.evaluator import Evaluator
from .cue.source import user_positions
from .cue.syntax import Special
from .cue.vertex import Vertex

_PRAVOS_OWN = (("promote",), ("approvals", "role"), ("approvals", "self"))


def stray_fields(ev: Evaluator, arc: Vertex, path: ValuePath = ()) -> Iterator[StrayField]:
    """`arc` is the rule, unified with a plan's document."""
    known = fields_at(path)
    for label, inner in list(ev.default(arc).arcs.items()) if known is not None else ():
        if isinstance(label, Special):
            continue
        if isinstance(label, int) or label in (known or ()):
            yield from stray_fields(ev, inner, (*path, label))
        else:
            yield _stray(label, path, known or (), inner)


def _stray(label: str, within: ValuePath, known: tuple[str, ...], arc: Vertex) -> StrayField:
    name = format_address((*within, label))
    name = f"changes[…]{name.partition(']')[2]}" if within[:1] == ("changes",) else name
    where = [each.resolved() for each in user_positions(arc.positions())[:1]]
    what = f"no plan has the field {name}, so the rule about it can never fail"
    if (*within, label) in _PRAVOS_OWN:
        hint = f"deed does not enforce pravo's `{name}`. Remove it, and have your pipeline see to that."
        return StrayField(InvalidSpec(what, where=where, hint=hint), is_mistake=True)
    candidates = [each for each in known if abs(len(each) - len(label)) <= 2]
    near = get_close_matches(label.lower(), candidates, n=1, cutoff=0.75)
    hint = f"Did you mean {near[0]}? " if near else ""
    error = InvalidSpec(what, where=where, hint=f"{hint}If it is only a helper, name it _{label}.")
    return StrayField(error, is_mistake=bool(near) or within == ("approvals",))
