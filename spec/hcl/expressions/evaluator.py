"""An expression's value. Wherever OpenTofu keeps a mark or drops one, so does this: marks show in plans."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ....domain.address import quote
from ....domain.errors import InvalidSpec
from .. import limits
from ..errors import Pos, error_at
from ..functions import call
from ..syntax import tree
from ..syntax.tree import Expression, Splat, Step
from ..values.conversion import convert
from ..values.refinements import SOME_BOOL, is_never_null, length_range, some, starting_with, within
from ..values.text import safe_prefix
from ..values.types import BOOL, DYNAMIC, ITERABLE, SEQUENCES, STRING, Type, described, list_type, tuple_type
from ..values.value import (
    DYNAMIC_UNKNOWN,
    NO_MARKS,
    Misfit,
    Value,
    boolean,
    empty,
    list_of,
    object_of,
    string,
    tuple_of,
    unknown,
)
from . import conditionals, operators
from .scope import Problem, Scope
from .selection import attribute, index

_LONGEST_PREFIX = 128  # bytes of an unknown string that are remembered
_TURN_COST = 30


def value_of(expression: Expression, scope: Scope, *, hides_literals: bool = False) -> Value:
    """Raises `InvalidSpec` for the first error."""
    try:
        value = evaluate(expression, scope)
    except (limits.LimitExceeded, RecursionError) as error:
        raise exceeded(expression.pos, error) from None
    if scope.problems:
        raise scope.take_problems(0)[0].error(hides_literals=hides_literals)
    return value


class Exhausted(InvalidSpec):
    """A limit was met, so that evaluating again with other results is of no use."""


def exceeded(pos: Pos, error: Exception) -> InvalidSpec:
    if isinstance(error, RecursionError):
        error = limits.LimitExceeded(limits.PYTHON_FRAMES, "nested calls")
    return error_at(pos, str(error), "Look for loops or values that multiply one another.", kind=Exhausted)


@contextmanager
def within_limits(pos: Pos) -> Iterator[None]:
    """Wraps each use from outside."""
    with limits.deep_calls():
        try:
            yield
        except (limits.LimitExceeded, RecursionError) as error:
            raise exceeded(pos, error) from None


def evaluate(expression: Expression, scope: Scope) -> Value:
    """Errors are left in the scope."""
    return _RULES[type(expression)](expression, scope)


def _reference(reference: tree.Reference, scope: Scope) -> Value:
    value, taken = scope.names.get(reference.name), 0
    if value is None:
        value, taken = scope.resolve(reference)
    return (
        follow(value, reference.steps[taken:], reference.pos, scope)
        if taken < len(reference.steps)
        else value
    )


def _traversal(traversal: tree.Traversal, scope: Scope) -> Value:
    before = len(scope.problems)
    source = evaluate(traversal.source, scope)
    if len(scope.problems) > before and any(isinstance(step, Splat) for step in traversal.steps):
        source = DYNAMIC_UNKNOWN
    return follow(source, traversal.steps, traversal.pos, scope)


def follow(value: Value, steps: Sequence[Step], pos: Pos, scope: Scope) -> Value:
    before = len(scope.problems)
    for step in steps:
        if isinstance(step, str):
            value = attribute(value, step, pos, scope)
        elif not isinstance(step, Splat):
            value = index(value, evaluate(step, scope), step.pos, scope)
        else:
            value = DYNAMIC_UNKNOWN if len(scope.problems) > before else _splat(value, step.steps, pos, scope)
    return value


def _splat(source: Value, steps: list[Step], pos: Pos, scope: Scope) -> Value:
    marks, may_be_empty = source.marks, False
    if source.data is None:
        if source.kind in SEQUENCES:
            return scope.fail(pos, f"[*] cannot be applied to a {source.kind} that is null")
        return tuple_of([]).marked(marks)
    if source.kind == "dynamic":
        return source
    if source.kind not in SEQUENCES:
        may_be_empty, source = not is_never_null(source), tuple_of([source])

    def result_type() -> Type:
        if source.kind == "tuple":
            return tuple_type(
                [follow(unknown(each), steps, pos, scope).type for each in source.type.elements]
            )
        return list_type(follow(unknown(source.type.element), steps, pos, scope).type)

    if not source.known:
        type = result_type()
        return (within(type, *length_range(source)) if type.kind == "list" else some(type)).marked(marks)
    before = len(scope.problems)
    scope.host.spend(len(source.data) * (len(steps) + 1) * 4)
    elements = [follow(each, steps, pos, scope) for each in source.data]
    if may_be_empty:
        return DYNAMIC_UNKNOWN.marked(marks)
    if len(scope.problems) > before:
        return unknown(result_type()).marked(marks)
    if source.kind == "tuple":
        return tuple_of(elements).marked(marks)
    try:
        return (list_of(elements) if elements else empty(result_type())).marked(marks)
    except Misfit as misfit:
        return scope.misfit(pos, "the results of this splat make no list", misfit)


def _template(template: tree.Template, scope: Scope) -> Value:
    before, texts, marks, is_known = len(scope.problems), [], NO_MARKS, True
    for part in template.parts:
        value = evaluate(part, scope)
        if value.data is None:
            scope.fail(
                part.pos, "this is null, and a string cannot hold a null", "Use coalesce() or a conditional."
            )
            continue
        if value.marks:
            marks |= value.marks
        is_known = is_known and value.known
        if value.known and value.kind != "string":
            value = _as(STRING, value, part.pos, "this cannot be put in a string", scope)
        if is_known and value is not None and len(scope.problems) == before:
            texts.append(value.data)
    text = _joined(texts, scope)
    if is_known:
        return string(text).marked(marks)
    start = "" if len(scope.problems) > before else text.encode()[:_LONGEST_PREFIX].decode(errors="ignore")
    return starting_with(safe_prefix(start)).marked(marks)


def _joined(texts: list[str], scope: Scope) -> str:
    length = sum(map(len, texts))
    limits.check_length(length)
    scope.host.spend(length >> 2)
    return "".join(texts)


def _template_for(template: tree.TemplateFor, scope: Scope) -> Value:
    turns = evaluate(template.loop, scope)
    if not turns.wholly_known:
        return unknown(STRING).marked(turns.marks if turns.known else NO_MARKS)
    text = _joined([each.data for each in turns.data], scope)
    return string(text).marked(turns.marks.union(*[each.marks for each in turns.data]))


def _as(type: Type, value: Value, pos: Pos, subject: str, scope: Scope) -> Value | None:
    try:
        return convert(value, type)
    except Misfit as misfit:
        scope.misfit(pos, subject, misfit)
        return None


def _present_as(type: Type, value: Value, pos: Pos, subject: str, scope: Scope) -> Value | None:
    if value.data is None:
        scope.fail(pos, f"{subject}: it is null")
        return None
    return _as(type, value, pos, subject, scope)


def _object(constructor: tree.ObjectConstructor, scope: Scope) -> Value:
    attributes, marks, is_known = {}, NO_MARKS, True
    for written_key, written_value in constructor.items:
        before = len(scope.problems)
        if isinstance(written_key, tree.Reference) and _looks_like_a_name(written_key):
            scope.fail(
                written_key.pos, "this key is ambiguous", "Put it in quotes, or a reference in parentheses."
            )
        key = evaluate(written_key, scope)
        if len(scope.problems) > before:
            key = None
        elif key.kind != "string" or key.data is None:
            key = _present_as(STRING, key, written_key.pos, "invalid key", scope)
        value = evaluate(written_value, scope)
        if key is None or not key.known:
            is_known = False
            continue
        if constructor.has_unique_keys and key.data in attributes:
            scope.fail(written_key.pos, "this key is set twice", "Keep one of the two.")
        attributes[key.data], marks = value, marks | key.marks if key.marks else marks
    return object_of(attributes).marked(marks) if is_known else DYNAMIC_UNKNOWN


def _looks_like_a_name(key: tree.Reference) -> bool:
    return bool(key.steps) and all(isinstance(step, str | tree.Literal) for step in key.steps)


def _unary(operation: tree.Unary, scope: Scope) -> Value:
    before, (type, _) = len(scope.problems), operators.SIGNATURES[operation.operator]
    subject = f"invalid operand of {operation.operator}"
    operand = _as(type, evaluate(operation.operand, scope), operation.operand.pos, subject, scope)
    if operand is not None and len(scope.problems) == before:
        try:
            return operators.unary(operation.operator, operand)
        except Misfit as misfit:
            scope.misfit(operation.pos, subject, misfit)
    return unknown(type)


def _binary(operation: tree.Binary, scope: Scope) -> Value:
    before = len(scope.problems)
    value = evaluate(operation.first, scope)
    for operator, operand in operation.rest:
        between = len(scope.problems)
        right = evaluate(operand, scope)
        value = _operate(operator, value, right, (operation.pos, operand.pos), (before, between), scope)
    return value


def _operate(
    operator: str,
    given_left: Value,
    given_right: Value,
    at: tuple[Pos, Pos],
    starts: tuple[int, int],
    scope: Scope,
) -> Value:
    """`starts` is where each operand's problems begin."""
    type, result_type = operators.SIGNATURES[operator]
    left, right = given_left, given_right
    if type is not DYNAMIC and not (left.kind == right.kind == type.kind):
        left = _as(type, given_left, at[0], f"invalid operand of {operator}", scope)
        right = _as(type, given_right, at[1], f"invalid operand of {operator}", scope)
        if left is None or right is None:
            return unknown(result_type)
    marks = left.marks | right.marks
    if type is BOOL and (decided := _short_circuit(operator == "||", left, right, starts, scope)):
        return decided.marked(marks)
    if len(scope.problems) > starts[0]:
        return unknown(result_type).marked(marks)
    try:
        if type is DYNAMIC and (left.depth or right.depth):
            scope.host.spend(min(left.size, right.size) * 4)
        return operators.binary(operator, left, right).marked(marks)
    except Misfit as misfit:
        scope.misfit(at[0], f"cannot work out {operator}", misfit)
        return unknown(result_type)


def _short_circuit(
    decisive: bool, left: Value, right: Value, starts: tuple[int, int], scope: Scope
) -> Value | None:
    """Where one operand decides, or will, the other's errors are dropped. A null counts as false."""
    start, between = starts
    is_left_decisive, is_right_decisive = (
        each.known and bool(each.data) == decisive for each in (left, right)
    )
    if left.known and right.known and not (is_left_decisive or is_right_decisive):
        return None
    if not (left.known or right.known) and between > start:
        return None
    if is_left_decisive or not (left.known or is_right_decisive):
        del scope.problems[between:]
    else:
        del scope.problems[start:between]
    return boolean(decisive) if is_left_decisive or is_right_decisive else SOME_BOOL


def _conditional(conditional: tree.Conditional, scope: Scope) -> Value:
    before = len(scope.problems)
    if_true, true_problems = evaluate(conditional.if_true, scope), scope.take_problems(before)
    if_false, false_problems = evaluate(conditional.if_false, scope), scope.take_problems(before)
    type = conditionals.result_type(if_true, if_false)
    if type is None:
        what = f"the two results must have a type in common: one is {described(if_true.type)}, and the other"
        other = "differs within" if if_true.kind == if_false.kind else described(if_false.type)
        return scope.fail(
            conditional.if_true.pos, f"{what} {other}", "Give both the same shape, or use null for one."
        )
    condition = evaluate(conditional.condition, scope)
    marks = condition.marks | if_true.marks | if_false.marks
    if not condition.known:
        return conditionals.either(if_true, if_false, type).marked(marks)
    if (flag := _present_as(BOOL, condition, conditional.pos, "invalid condition", scope)) is None:
        return unknown(type)
    scope.problems += true_problems if flag.data else false_problems
    taken, other = (if_true, if_false) if flag.data else (if_false, if_true)
    try:
        return conditionals.as_result(taken, other, type).marked(marks)
    except Misfit as misfit:
        written = conditional.if_true if flag.data else conditional.if_false
        scope.misfit(written.pos, "this result does not fit the type of the other", misfit)
        return unknown(type).marked(marks)


def _for(loop: tree.For, scope: Scope) -> Value:
    collection = evaluate(loop.collection, scope)
    if collection.data is None:
        return scope.fail(
            loop.collection.pos, "a for cannot go through a null", "Use coalesce() or a conditional."
        )
    if collection.kind == "dynamic":
        return DYNAMIC_UNKNOWN
    if collection.kind not in ITERABLE:
        return scope.fail(loop.collection.pos, f"a for cannot go through {described(collection.type)}")
    outer, scope.names = scope.names, dict(scope.names)
    scope.secret_loops += bool(collection.marks)
    try:
        return _loop(loop, collection, scope)
    finally:
        scope.names = outer
        scope.secret_loops -= bool(collection.marks)


def _loop(loop: tree.For, collection: Value, scope: Scope) -> Value:
    names, marks, is_known = scope.names, collection.marks, True
    if loop.condition is not None:
        # The condition must make sense for any element, even where there is none.
        before = len(scope.problems)
        names.update(dict.fromkeys((loop.key_name or loop.value_name, loop.value_name), DYNAMIC_UNKNOWN))
        trial = _present_as(
            BOOL, evaluate(loop.condition, scope), loop.condition.pos, "invalid condition", scope
        )
        if trial is None or len(scope.problems) > before:
            return DYNAMIC_UNKNOWN
        marks |= NO_MARKS if collection.known else trial.marks
    if not collection.known:
        return DYNAMIC_UNKNOWN.marked(marks)

    elements, groups = [], {}
    unheard = Scope(scope.host)  # once the result is unknown, a bad key or condition is no error yet
    keys = collection.keys() if loop.key_name else []
    scope.host.spend(len(collection.data) * (loop.length + _TURN_COST))
    for at, element in enumerate(collection.elements()):
        if loop.key_name:
            names[loop.key_name] = keys[at]
        names[loop.value_name] = element
        if loop.condition is not None:
            given = evaluate(loop.condition, scope)
            flag = _present_as(
                BOOL, given, loop.condition.pos, "invalid condition", scope if is_known else unheard
            )
            marks |= NO_MARKS if given.data is None else given.marks
            is_known = is_known and flag is not None and flag.known
            if flag is None or flag.data is not True:
                continue
        if loop.key is None:
            elements.append(evaluate(loop.value, scope))
            continue
        given = evaluate(loop.key, scope)
        key = (
            _present_as(STRING, given, loop.key.pos, "invalid key", scope if is_known else unheard)
            if given.known
            else given
        )
        marks |= NO_MARKS if given.data is None else given.marks
        if key is None or not key.known:
            is_known = False
            continue
        group = groups.setdefault(key.data, [])
        group.append(evaluate(loop.value, scope))
        if len(group) == 2 and not loop.groups:
            which = "the same key" if marks or scope.secret_loops else f"the key {quote(key.data)}"
            scope.fail(
                loop.key.pos, f"two elements give {which}", "To group them, write ... after the value."
            )
    if not is_known:
        return DYNAMIC_UNKNOWN.marked(marks)
    if loop.key is None:
        return tuple_of(elements).marked(marks)
    return object_of(
        {key: tuple_of(group) if loop.groups else group[0] for key, group in groups.items()}
    ).marked(marks)


def _call(written: tree.Call, scope: Scope) -> Value:
    name = written.name.removeprefix("core::")
    before, expressions = len(scope.problems), written.arguments
    if written.expands_last:
        if (spread := _spread(expressions[-1], scope)) is None:
            return DYNAMIC_UNKNOWN
        expressions = [*expressions[:-1], *spread]
    if name == "try":
        return _try(written, expressions, scope)
    if name == "can":
        return _can(written, expressions, scope)
    function = call.function_for(written, name, len(expressions), scope)
    if function is None:
        return DYNAMIC_UNKNOWN
    arguments = [evaluate(each, scope) for each in expressions]
    if len(scope.problems) > before:
        return DYNAMIC_UNKNOWN
    return call.result_of(function, written, expressions, arguments, scope)


def _spread(last: Expression, scope: Scope) -> list[Expression] | None:
    before = len(scope.problems)
    value = evaluate(last, scope)
    if value.data is None or (value.kind not in SEQUENCES and value.kind != "dynamic"):
        scope.fail(last.pos, "only a list, set or tuple that is not null can be expanded with ...")
    if not value.known or len(scope.problems) > before:
        return None
    return [tree.Literal(last.pos, each.marked(value.marks)) for each in value.elements()]


def _try(written: tree.Call, attempts: list[Expression], scope: Scope) -> Value:
    before, failures = len(scope.problems), []
    for attempt in attempts:
        value = evaluate(attempt, scope)
        if len(scope.problems) == before:
            return value if value.wholly_known else DYNAMIC_UNKNOWN
        failures = scope.take_problems(before)
    last = failures[0] if failures else Problem(written.pos, "there is none")
    return scope.fail(last.pos, f"no argument of try has a value. The last: {last.what}", last.hint)


def _can(written: tree.Call, attempts: list[Expression], scope: Scope) -> Value:
    if len(attempts) != 1:
        return scope.fail(written.pos, f"can takes 1 argument, not {len(attempts)}")
    before = len(scope.problems)
    value = evaluate(attempts[0], scope)
    if scope.take_problems(before):
        return boolean(False)
    return boolean(True) if value.wholly_known else unknown(BOOL)


_RULES: dict[type[Expression], Callable[[Any, Scope], Value]] = {
    tree.Literal: lambda literal, scope: literal.value,
    tree.Reference: _reference,
    tree.Traversal: _traversal,
    tree.Parenthesized: lambda wrapped, scope: evaluate(wrapped.inner, scope),
    tree.Template: _template,
    tree.TemplateFor: _template_for,
    tree.TupleConstructor: lambda written, scope: tuple_of(
        [evaluate(each, scope) for each in written.elements]
    ),
    tree.ObjectConstructor: _object,
    tree.Call: _call,
    tree.Unary: _unary,
    tree.Binary: _binary,
    tree.Conditional: _conditional,
    tree.For: _for,
}
