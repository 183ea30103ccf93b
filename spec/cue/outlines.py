"""What an expression could come to, as far as its text tells. It rules out disjuncts without trying them."""

from typing import TYPE_CHECKING, Any, Final, TypeAlias

from .calls import Function
from .kinds import ANY, ATOM_KINDS, LIST, STRUCT
from .scalars import Constraint
from .syntax import (
    REGULAR,
    Atom,
    Call,
    Conjunction,
    Disjunction,
    Expr,
    FieldReference,
    ListLit,
    PackageReference,
    Selector,
    StructLit,
)
from .vertex import NO_ATOM, Env, Vertex

if TYPE_CHECKING:
    from .evaluator import Evaluator

# The kinds that it may have, and its atom if it has one.
Outline: TypeAlias = tuple[int, Any]
# Trying it might read something, which then counts as read even if it fails. So it must be tried.
OPAQUE: Final[Outline] = (ANY, NO_ATOM)


def rules_out(ev: "Evaluator", vertex: Vertex, expr: Expr, env: Env) -> bool:
    """Whether unifying the expression into the vertex would surely end in a conflict."""
    return conflicts(vertex, _outline(ev, expr, env))


def conflicts(vertex: Vertex, outline: Outline) -> bool:
    kinds, atom = outline
    return not kinds & vertex.kinds or (
        atom is not NO_ATOM and vertex.atom is not NO_ATOM and atom != vertex.atom
    )


def outline_of(ev: "Evaluator", vertex: Vertex) -> Outline:
    """Of a copy of its conjuncts. Its own value is no guide: a copy may revive a disjunct that it lost."""
    if vertex.outline is None:
        vertex.outline = OPAQUE  # meanwhile, in case it refers to itself
        if not any(via.trace for _, _, via in vertex.conjuncts):
            vertex.outline = _unified([_outline(ev, expr, env) for expr, env, _ in vertex.conjuncts])
    return vertex.outline


def _outline(ev: "Evaluator", expr: Expr, env: Env) -> Outline:
    if type(expr) is Atom:
        return ATOM_KINDS[type(expr.value)], expr.value
    if type(expr) is Constraint:
        return expr.kinds, NO_ATOM
    if type(expr) is StructLit:
        return (STRUCT, NO_ATOM) if expr.is_struct else OPAQUE
    if type(expr) is ListLit:
        return LIST, NO_ATOM
    if type(expr) is Conjunction:
        return _unified([_outline(ev, term, env) for term in expr.terms])
    if type(expr) is Disjunction:
        return _either([_outline(ev, option, env) for option in expr.options])
    if type(expr) is Call:
        return _of_call(expr)
    target = _known_target(ev, expr, env)
    return OPAQUE if target is None else outline_of(ev, target)


def _unified(outlines: list[Outline]) -> Outline:
    kinds, atom = ANY, NO_ATOM
    for outline in outlines:
        if outline is OPAQUE:
            return OPAQUE
        kinds &= outline[0]
        atom = outline[1] if atom is NO_ATOM else atom
    return kinds, atom


def _either(outlines: list[Outline]) -> Outline:
    kinds = 0
    for outline in outlines:
        if outline is OPAQUE:
            return OPAQUE
        kinds |= outline[0]
    return kinds, NO_ATOM


def _of_call(call: Call) -> Outline:
    if type(call.function) is not Function:
        return OPAQUE
    builtin, arguments = call.function.builtin, call.arguments
    if builtin.name == "close" and len(arguments) == 1 and type(arguments[0]) is StructLit:
        return (STRUCT, NO_ATOM) if arguments[0].is_struct else OPAQUE
    is_validator = builtin.validates and len(arguments) == builtin.required - 1
    if is_validator and all(type(each) is Atom for each in arguments):
        return builtin.parameters[0][0], NO_ATOM
    return OPAQUE


def _known_target(ev: "Evaluator", expr: Expr, env: Any) -> Vertex | None:
    """What a reference names, if that can be told without evaluating or reading anything."""
    if type(expr) is PackageReference:
        return ev.package(expr.path)
    if type(expr) is FieldReference:
        for _ in range(expr.up):
            env = env.up
        struct = env.vertex
    elif type(expr) is Selector:
        struct = _known_target(ev, expr.base, env)
    else:
        return None
    if struct is None or struct.stamp < ev.epoch or struct.trace or struct.origin or struct.failure:
        return None
    arc = struct.arcs.get(expr.label)
    return arc if arc is not None and arc.presence == REGULAR and not arc.volatile else None
