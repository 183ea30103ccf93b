"""A value as `matchN` and `matchIf` see it: its regular fields and defaults, and no constraint on others."""

from typing import TYPE_CHECKING

from . import lists, references
from .fields import add_field, add_member, inherited
from .kinds import LIST, STRUCT
from .scalars import TOP, Constraint
from .source import Pos
from .syntax import REGULAR, Atom, Disjunction, Expr, ListLit
from .vertex import NO_ATOM, AsData, Data, Env, Vertex, Via

if TYPE_CHECKING:
    from .expansion import Expansion


def add_as_data(work: "Expansion", expr: AsData, env: Env, via: Via) -> None:
    value, pos = work.ev.default(expr.target), expr.pos
    work.unchecked |= value.unchecked
    if value.work is not None:
        references.copy(work, value, pos, via)
    elif value.failure is not None:
        work.fail(value.failure)
    elif value.atom is not NO_ATOM:
        work.add_atom(value.atom, pos)
    elif value.disjuncts:
        leaves = [leaf for leaf, is_default in value.disjuncts if is_default] or value.alternatives()
        options: list[Expr] = [AsData(pos, leaf) for leaf in leaves]
        work.add(Disjunction(pos._replace(), options, [False] * len(options)), env, via)
    elif not value.composite:
        work.add_constraint(Constraint(pos, value.kinds, tuple(value.checks)), env, via)
    elif value.kinds == LIST:
        elements: list[Expr] = [_data_of(work, arc, pos) for _, arc in work.ev.fields(value, pos)]
        lists.add_literal(work, ListLit(pos, elements, None if value.tail is None else TOP), env, via)
    elif work.begin_composite(STRUCT, expr, via):
        _add_fields(work, value, pos, env, via)


def _data_of(work: "Expansion", part: Vertex, pos: Pos) -> Expr:
    is_settled = part.stamp >= work.ev.epoch and not part.trace and not part.failure
    return Atom(pos, part.atom) if is_settled and part.atom is not NO_ATOM else AsData(pos, part)


def _add_fields(work: "Expansion", struct: Vertex, pos: Pos, env: Env, via: Via) -> None:
    work.traces += [
        trace for trace in (struct.shape, struct.origin.trace if struct.origin else None) if trace
    ]
    work.ev.materialise(struct)
    fields = {
        label: arc for label, arc in struct.arcs.items() if type(label) is str and arc.presence == REGULAR
    }
    add_member(work, Data(pos, fields), fields, env, via)
    inner = inherited(via)
    for label, arc in fields.items():
        add_field(work, label, REGULAR, pos, (_data_of(work, arc, pos), env, inner))
    if struct.undecided is not None:
        work.fail(struct.undecided)
