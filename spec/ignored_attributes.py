"""The attributes that a resource's `ignore_changes` touches, for those who read them."""

from contextlib import suppress

from ..domain.errors import DeedError
from ..domain.plans.ignore_changes import ignored_path
from ..domain.values.schema import Block
from .cue.evaluator import Evaluator
from .cue.syntax import REGULAR
from .cue.vertex import Vertex


def ignored_attributes(ev: Evaluator, node: Vertex, block: Block) -> set[str | int]:
    """A list that is wrong or not yet known names nothing here: the node itself is refused or deferred."""
    start = len(ev.seen)
    texts = [ev.default(each).atom for each in _entries(ev, node)]
    del ev.seen[start:]
    names: set[str | int] = set()
    for text in (each for each in texts if isinstance(each, str)):
        with suppress(DeedError):
            names.update(ignored_path(block, text)[:1] or (*block.attributes, *block.blocks))
    return names


def _entries(ev: Evaluator, node: Vertex) -> list[Vertex]:
    vertex = ev.expanded(node)
    for label in ("$lifecycle", "ignore_changes"):
        arc = (vertex.chosen or vertex).arcs.get(label)
        if arc is None or arc.presence != REGULAR:
            return []
        vertex = ev.default(arc)
    return [arc for label, arc in vertex.arcs.items() if type(label) is int]
