"""Evaluating expressions.

`evaluate` gives an atom, a `Vertex`, or an `Expr` that needs no scope. Every operand is evaluated even
after one has failed, so that all that an unknown value will read is known beforehand.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ...domain.values.value import UNKNOWN
from .calls import Function, call, compared_with
from .errors import Failure, Text, fatal, unknown, worst
from .export import equal_data, to_data
from .kinds import ANY, ATOM_KINDS, BOOL, BYTES, INT, LIST, NULL, NUMBER, SCALAR, STRING, type_name
from .operators import apply, as_text, check_length, negate, result_kinds
from .scalars import Constraint, bound, equal_atoms
from .syntax import (
    Atom,
    Binary,
    Bottom,
    Call,
    Conjunction,
    DynamicReference,
    Expr,
    FieldReference,
    Index,
    Interpolation,
    KeyReference,
    LetReference,
    PackageReference,
    Selector,
    Setting,
    Slice,
    Unary,
    ValueReference,
    names_definition,
)
from .traces import Trace
from .vertex import NO_ATOM, Data, Env, Failed, Link, Traced, Vertex, Via

if TYPE_CHECKING:
    from .evaluator import Evaluator


def evaluate(ev: "Evaluator", expr: Expr, env: Env) -> Any:
    return _EVALUATORS.get(type(expr), _composite)(ev, expr, env)


def operand(ev: "Evaluator", expr: Expr, env: Env, wanted: int = ANY) -> Any:
    """An atom, or the vertex of a struct or list."""
    value = _EVALUATORS.get(type(expr), _composite)(ev, expr, env)
    if type(value) in ATOM_KINDS:
        return value
    return ev.concrete(value if type(value) is Vertex else ev.anonymous(value), expr.pos, wanted)


def operands(ev: "Evaluator", exprs: Sequence[Expr], env: Env, wanted: int, result: int) -> list[Any]:
    values = []
    found = None
    for expr in exprs:
        try:
            values.append(operand(ev, expr, env, wanted))
        except Failure as failure:
            found = worst(found, failure)
    if found is not None:
        raise found if found.is_fatal else found.but(kinds=result, candidates=())
    return values


def vertex_of(ev: "Evaluator", expr: Expr, env: Env) -> Vertex:
    value = evaluate(ev, expr, env)
    return value if type(value) is Vertex else ev.data(value, expr.pos)


def computed_label(ev: "Evaluator", key: Expr, env: Env) -> str:
    label = operand(ev, key, env, STRING)
    if type(label) is not str:
        raise fatal(key.pos, "invalid label {} (type {}, want string)", label, Text(type_name(label)))
    return label


def _composite(ev: "Evaluator", expr: Expr, env: Env) -> Vertex:
    return ev.anonymous(expr, env)


def _scope(env: Any, up: int) -> Env:
    while up:
        env, up = env.up, up - 1
    return env


def _field(ev: "Evaluator", expr: FieldReference, env: Any) -> Vertex:
    up = expr.up
    while up:  # `_scope`, whose call would show here
        env, up = env.up, up - 1
    return ev.select(env.vertex, expr.label, expr.pos, True)


def _dynamic(ev: "Evaluator", expr: DynamicReference, env: Env) -> Vertex:
    env = _scope(env, expr.up)
    return ev.select(env.vertex, computed_label(ev, expr.field.key, env), expr.pos, True)


def _let(ev: "Evaluator", expr: LetReference, env: Env) -> Vertex:
    env, let = _scope(env, expr.up), expr.let
    if type(let.value) is FieldReference:
        return _field(ev, let.value, env)
    if env.lets is None:
        env.lets = {}
    vertex = env.lets.get(let)
    if vertex is None:
        vertex = env.lets[let] = ev.anonymous(let.value, env)
        vertex.parent, vertex.depth, vertex.is_let = env.vertex, env.vertex.depth + 1, True
        if env.via is not None and env.via.entry is not ev.via.entry:
            # Its fields have one order, whoever reads it first.
            vertex.conjuncts[0] = let.value, env, Via((), ev.via.references, entry=env.via.entry)
    return vertex


def _value(ev: "Evaluator", expr: ValueReference, env: Env) -> Vertex:
    env = _scope(env, expr.up)
    loop = env.loop
    if loop is None or not (loop.volatile or loop.revision != ev.revision):
        return env.vertex
    assert env.up is not None
    return ev.select(ev.container(evaluate(ev, loop.source, env.up), expr.pos), env.key, expr.pos)


def _key(ev: "Evaluator", expr: KeyReference, env: Env) -> Any:
    key = _scope(env, expr.up).key
    if key is UNKNOWN:
        raise unknown(STRING | INT)
    return key


def _base(ev: "Evaluator", expr: Expr, env: Env) -> Vertex:
    """In `(a & b).c`, `cue` checks all of `a & b` only where that stands directly in another operand."""
    if expr.is_reference:
        return _EVALUATORS[type(expr)](ev, expr, env)
    vertex = vertex_of(ev, expr, env)
    if type(expr) is Conjunction and expr.setting is not Setting.OTHER:
        is_nested = expr.setting is Setting.OPERAND or (env.vertex.anonymous and not env.vertex.is_let)
        if is_nested and (failure := ev.validate(vertex)) is not None:
            raise failure.with_traceback(None)
    return vertex


def _selector(ev: "Evaluator", expr: Selector, env: Env) -> Vertex:
    try:
        base = ev.container(_base(ev, expr.base, env), expr.pos)
    except Failure as failure:
        raise _narrowed(ev, failure, expr.label) from None
    return ev.select(base, expr.label, expr.pos)


def _narrowed(ev: "Evaluator", failure: Failure, label: Any) -> Failure:
    """A field of an unknown value is unknown, and is that field of one of its candidates."""
    if failure.is_fatal:
        return failure
    found = []
    for candidate in failure.candidates:
        try:
            base = ev.container(candidate, failure.positions[0])
            found.append(base if base.undecided else ev.select(base, label, failure.positions[0]))
            ev.explore(found[-1])
        except Failure:
            continue
    return failure.but(kinds=ANY, candidates=tuple(found))


def _index(ev: "Evaluator", expr: Index, env: Env) -> Vertex:
    base = key = found = None
    try:
        base = ev.container(_base(ev, expr.base, env), expr.pos)
    except Failure as failure:
        found = failure
    try:
        key = operand(ev, expr.index, env, STRING | INT)
    except Failure as failure:
        if base is not None and not failure.is_fatal:
            if failure.is_unknown:
                ev.explore(base)
            arcs = [arc for label, arc in base.arcs.items() if type(label) in (str, int)]
            raise failure.but(kinds=ANY, candidates=(*arcs, *base.possible)) from None
        found = worst(found, failure)
        raise found if found.is_fatal else found.but(kinds=ANY) from None
    if base is None:
        assert found is not None
        raise _narrowed(ev, found, key)
    if type(key) is not str and (type(key) is not int or key < 0):
        raise fatal(expr.index.pos, "invalid index {} (type {})", key, Text(type_name(key)))
    return ev.select(base, key, expr.index.pos)


def _slice(ev: "Evaluator", expr: Slice, env: Env) -> Any:
    limits = [expr.low or Atom(expr.pos, 0), *([expr.high] if expr.high else [])]
    try:
        base, *ends = operands(ev, [expr.base, *limits], env, ANY, LIST | BYTES)
    except Failure as failure:
        if failure.is_unknown and ev.tracing:
            scratch, read = ev.speculate(expr.base, env, ev.via)
            ev.seen += [read] if read else []
            raise failure.but(candidates=(scratch,)) from None
        raise
    if type(base) is not bytes and (type(base) is not Vertex or base.kinds != LIST):
        raise fatal(expr.pos, "cannot slice {} (type {})", base, Text(type_name(base)))
    items = base if isinstance(base, bytes) else [arc for _, arc in ev.fields(base, expr.pos)]
    low, high = (*ends, len(items))[:2]
    if type(low) is not int or type(high) is not int or not 0 <= low <= high <= len(items):
        raise fatal(expr.pos, "invalid slice [{}:{}] of length {}", low, high, len(items))
    return items[low:high] if type(items) is bytes else Data(expr.pos, items[low:high])


def _interpolation(ev: "Evaluator", expr: Interpolation, env: Env) -> str | bytes:
    parts = expr.parts[:]
    values = operands(ev, parts[1::2], env, SCALAR & ~NULL, BYTES if expr.is_bytes else STRING)
    for index, value in enumerate(values):
        if value is None or type(value) is Vertex:
            message = "cannot interpolate {} (type {})"
            failure = fatal(parts[2 * index + 1].pos, message, value, Text(type_name(value)))
            failure.hint = (
                "Only strings, bytes, numbers and bools can be; json.Marshal makes text of the rest."
            )
            raise failure
        if expr.is_bytes:
            value = value if type(value) is bytes else as_text(value).encode()
        elif type(value) is not str:
            value = as_text(value)
        parts[2 * index + 1] = value
    check_length(expr.pos, length := sum(map(len, parts)))
    ev.budget.spend_text(length, expr.pos)
    return parts[0][:0].join(parts)


def _unary(ev: "Evaluator", expr: Unary, env: Env) -> Any:
    symbol = expr.operator
    kinds = BOOL if symbol == "!" else NUMBER if symbol in ("+", "-") else ANY
    (value,) = operands(ev, [expr.operand], env, kinds, kinds)
    if kinds == ANY:
        if type(value) is not Vertex:
            return bound(expr.pos, symbol, value)
        if symbol in ("==", "!="):
            return compared_with(ev, expr.pos, symbol, value)
    elif ATOM_KINDS.get(type(value), 0) & kinds:
        return not value if symbol == "!" else negate(value) if symbol == "-" else value
    raise fatal(expr.pos, f"invalid operation {symbol}{{}} (type {{}})", value, Text(type_name(value)))


def _binary(ev: "Evaluator", expr: Binary, env: Env) -> Any:
    symbol = expr.operator
    if symbol != "==" and symbol != "!=":
        left, right = operands(ev, (expr.left, expr.right), env, ANY, result_kinds(symbol))
        result = apply(expr.pos, symbol, left, right)
        if type(result) is str or type(result) is bytes:
            ev.budget.spend_text(len(result), expr.pos)
        return result
    if type(expr.right) is Bottom or type(expr.left) is Bottom:
        tested = expr.left if type(expr.right) is Bottom else expr.right
        return _is_bottom(ev, tested, env) == (symbol == "==")
    left, right = operands(ev, (expr.left, expr.right), env, ANY, BOOL)
    if type(left) is not Vertex or type(right) is not Vertex:
        return equal_atoms(left, right) == (symbol == "==")
    try:
        first, second = to_data(ev, ev.data([left, right]), expr.pos)
    except Failure as failure:
        raise failure if failure.is_fatal else failure.but(kinds=BOOL, candidates=()) from None
    return equal_data(first, second) == (symbol == "==")


def _is_bottom(ev: "Evaluator", expr: Expr, env: Env) -> bool:
    start = len(ev.absences)
    verdict = _fails(ev, expr, env)
    for work, label in ev.absences[start:] if verdict else ():
        work.denied = [*work.denied, (label, expr.pos, ev.current)]
    del ev.absences[start:]
    return verdict


def _fails(ev: "Evaluator", expr: Expr, env: Env) -> bool:
    try:
        doubts: list[Vertex] = []
        base = expr.base if type(expr) is Selector and not expr.base.is_reference else None
        if base is not None and ev.validate(vertex_of(ev, base, env), doubts) is not None:
            return True
        vertex = ev.default(vertex_of(ev, expr, env))
        if vertex.work is not None:
            ev.concrete(vertex, expr.pos)
            return False
        if vertex.failure is not None:
            raise vertex.failure
        if ev.validate(vertex, doubts, strict=1) is not None:
            return True
        if doubts:
            raise unknown()
    except Failure as failure:
        if failure.is_unknown:
            raise failure.but(kinds=BOOL, candidates=()) from None
        return True
    return vertex.atom is NO_ATOM and not vertex.composite and not vertex.disjuncts


def _bottom(ev: "Evaluator", expr: Bottom, env: Env) -> Any:
    raise fatal(expr.pos, "explicit error (_|_ literal) in source")


def _call(ev: "Evaluator", expr: Call, env: Env) -> Any:
    function = expr.function
    if type(function) is not Function:
        if not expr.arguments and type(function) is Call:
            return evaluate(ev, function, env)
        raise fatal(expr.pos, "cannot call a value that is not a function")
    arguments = [each if type(each) is Atom else _argument(ev, each, env) for each in expr.arguments]
    return call(ev, function.builtin, arguments, expr.pos)


def _argument(ev: "Evaluator", expr: Expr, env: Env) -> Vertex:
    """A failing argument fails only when it is used, so that the others are still read."""
    if expr.is_reference and not names_definition(expr):
        start = len(ev.seen)
        try:
            return evaluate(ev, expr, env)
        except Failure as failure:
            return ev.anonymous(Traced(expr.pos, Failed(expr.pos, failure), ev.since(start) or Trace()))
    return ev.anonymous(expr, env)


_EVALUATORS: dict[type, Callable[["Evaluator", Any, Env], Any]] = {
    Atom: lambda ev, expr, env: expr.value,
    Constraint: lambda ev, expr, env: expr,
    Function: lambda ev, expr, env: call(ev, expr.builtin, None, expr.pos),
    Link: lambda ev, expr, env: expr.target,
    PackageReference: lambda ev, expr, env: ev.package(expr.path),
    FieldReference: _field,
    DynamicReference: _dynamic,
    LetReference: _let,
    ValueReference: _value,
    KeyReference: _key,
    Selector: _selector,
    Index: _index,
    Slice: _slice,
    Interpolation: _interpolation,
    Unary: _unary,
    Binary: _binary,
    Bottom: _bottom,
    Call: _call,
}
