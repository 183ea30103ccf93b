"""A failure, as one message for a person."""

from typing import Any

from ...domain.errors import did_you_mean
from ...domain.secrets.redaction import HIDDEN
from .closedness import allowed_labels
from .errors import CueError, Failure, Key, Severity, Text
from .excerpts import Mask, excerpt_of
from .format import brief, label_text, path_text
from .kinds import ATOM_KINDS
from .scalars import Bound, Constraint
from .source import user_positions
from .syntax import ABSENT, Label, name_of
from .traces import SECRET
from .vertex import Native, Traced, Vertex

_MISMATCHES = ("conflicting values", "invalid value")
_HINTS = {
    Severity.CYCLE: "Give one of the values in the loop directly.",
    Severity.INCOMPLETE: "Give it a value or a default, or set its tag with -t.",
    Severity.UNKNOWN: "It will be known once the resources that it reads are applied.",
    Severity.FATAL: "Change the value, or the constraint that it breaks.",
}


def as_error(failure: Failure, *, heading: str = "", secret: bool = False) -> CueError:
    secret = secret or is_secret(failure)
    failure = likeliest(failure)
    secret = secret or is_secret(failure)
    path = path_text(failure.vertex) if failure.vertex else ""
    places = user_positions([*failure.positions, *(pos for c in failure.causes for pos in c.positions)])
    at = failure.vertex
    while not places and at is not None:
        places, at = user_positions(at.positions())[:1], at.parent
    return CueError(
        heading
        + ": ".join(filter(None, [path, message_of(failure, secret)]))
        + ":" * bool(heading and places),
        where=[place.resolved() for place in places[:6]],
        excerpt=excerpt_of(
            places,
            Mask.LITERALS if secret else Mask.STRINGS if failure.refused else mask_near(failure.vertex),
        ),
        hint=hint_for(failure, secret),
    )


def mask_near(vertex: Vertex | None) -> Mask:
    """A line that holds the vertex may hold its neighbours too, and one of those may be sensitive."""
    while vertex is not None and vertex.parent is not None:
        if any(_is_sensitive(arc) for arc in vertex.arcs.values()):
            return Mask.STRINGS
        vertex = vertex.parent
    return Mask.NOTHING


def _is_sensitive(arc: Vertex) -> bool:
    return any(type(expr) is Traced and SECRET in expr.trace.marks for expr, _, _ in arc.conjuncts)


def is_secret(failure: Failure) -> bool:
    return (
        failure.secret
        or (failure.vertex is not None and failure.vertex.is_secret())
        or any(is_secret(cause) for cause in failure.causes)
    )


def message_of(failure: Failure, secret: bool) -> str:
    if failure.causes:
        return _no_alternative(failure, secret)
    pieces = failure.message.split("{}")
    text = pieces[0] + "".join(
        _shown(value, secret) + piece for value, piece in zip(failure.values, pieces[1:], strict=True)
    )
    detail = "".join(char if char.isprintable() else repr(char)[1:-1] for char in failure.detail[:500])
    if detail and secret:
        detail = "the reason is hidden, as it may quote a sensitive value"
    return ": ".join(filter(None, [text, detail]))


def _shown(value: Any, secret: bool) -> str:
    if not secret or type(value) is Text or value is None:
        return brief(value)
    if isinstance(value, Bound):
        return value.operator + HIDDEN
    is_type = isinstance(value, Constraint) and not value.checks
    return (
        HIDDEN
        if type(value) in ATOM_KINDS or type(value) is Key or (not is_type and isinstance(value, Constraint))
        else brief(value)
    )


def likeliest(failure: Failure) -> Failure:
    """Of the disjuncts that failed, the one that the author most likely meant, if one stands out."""
    while failure.causes:
        deepest = max(map(_reach, failure.causes))
        nearest = [cause for cause in failure.causes if _reach(cause) == deepest]
        texts = {(message_of(cause, False), cause.vertex and path_text(cause.vertex)) for cause in nearest}
        if len(texts) > 1:
            return failure.but(causes=tuple(nearest))
        failure = nearest[0]
    return failure


def _reach(failure: Failure) -> tuple[int, bool]:
    """How far a disjunct got: a mismatch of types at its top is the least."""
    return failure.vertex.depth if failure.vertex else 0, "mismatched types" not in failure.message


def _is_below(cause: Failure, failure: Failure) -> bool:
    return (
        cause.vertex is not None and failure.vertex is not None and cause.vertex.depth > failure.vertex.depth
    )


def _no_alternative(failure: Failure, secret: bool) -> str:
    reasons = []
    for cause in failure.causes:
        name = f"{path_text(cause.vertex)}: " if cause.vertex and _is_below(cause, failure) else ""
        reasons.append(name + message_of(likeliest(cause), secret))
    pairs = [cause.values[:2] for cause in failure.causes if cause.message.startswith(_MISMATCHES)]
    places = {cause.vertex and path_text(cause.vertex) for cause in failure.causes}
    common = (
        [value for value in pairs[0] if all(brief(value) in map(brief, pair) for pair in pairs)]
        if pairs
        else []
    )
    if common and len(pairs) == len(reasons) and len(places) == 1:
        others = [pair[brief(pair[0]) == brief(common[0])] for pair in pairs]
        options = " | ".join(dict.fromkeys(_shown(other, secret) for other in others))
        inner = failure.causes[0].vertex
        name = (
            f"{label_text(inner.label)}: "
            if inner and inner.label and _is_below(failure.causes[0], failure)
            else ""
        )
        return f"{name}{_shown(common[0], secret)} is not one of {options}"
    reasons = list(dict.fromkeys(reasons))
    more = f"; and {len(reasons) - 3} more" if len(reasons) > 3 else ""
    return f"no alternative fits ({'; '.join(reasons[:3])}{more})"


def hint_for(failure: Failure, secret: bool) -> str:
    if failure.hint:
        return failure.hint
    if failure.refused is not None and failure.vertex is not None and failure.vertex.label is not None:
        near = _near(failure.refused, failure.vertex.label, allowed_labels(failure.refused))
        return near or "The struct is closed: it takes only the fields of its definition."
    if failure.lacking is not None:
        struct, label = failure.lacking
        present = [name for name, arc in struct.arcs.items() if arc.presence < ABSENT]
        near = None if secret else _near(struct, label, [*present, *allowed_labels(struct)])
        return near or "Check the name, or declare the field."
    if failure.custom:
        return "This error is raised by the spec itself."
    return _HINTS[failure.severity]


def _near(struct: Vertex, label: Label, names: list[Label]) -> str | None:
    for member in struct.members:
        if isinstance(member.source, Native) and (hint := member.source.explain(label)):
            return hint
    return did_you_mean(name_of(label), [label_text(other) for other in names if other != label])
