"""What a rule says, apart from its place, its layout and its comments."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any

from .cue.errors import Failure
from .cue.evaluator import Evaluator
from .cue.expressions import evaluate
from .cue.format import atom_text
from .cue.syntax import Expr, FieldReference, PackageReference, Selector
from .cue.unparse import expression_text
from .cue.vertex import NO_ATOM, Env, Vertex

_NOT_MEANING = ("pos", "labels", "fragile", "attributes", "identifier", "up", "field")


def rule_text(ev: Evaluator, rule: Vertex) -> str:
    """With the text or the value of all that it refers to, since a limit or a tag is part of the rule."""
    words, seen, waiting = list[str](), {rule}, [rule]
    with ev.running():
        while waiting:
            vertex = waiting.pop()
            if (atom := ev.default(vertex).atom) is not NO_ATOM:
                words.append(atom_text(atom))
                continue
            for expr, env, _ in vertex.conjuncts:
                for part in () if expr.pos.source.generated else _parts(ev, expr, env):
                    if isinstance(part, str):
                        words.append(part)
                    elif part not in seen:
                        seen.add(part)
                        waiting.append(part)
    return " ".join(words)


def _parts(ev: Evaluator, node: Any, env: Env) -> Iterator[str | Vertex]:
    """The syntax tree as words, with each field outside the rule that it names."""
    if isinstance(node, Expr) and (found := _outside(ev, node, env)):
        yield from (expression_text(node), found)
    elif isinstance(node, list):
        yield f"[{len(node)}]"
        yield from (part for each in node for part in _parts(ev, each, env))
    elif is_dataclass(node):
        yield type(node).__name__
        names = (each.name for each in fields(node) if each.name not in _NOT_MEANING)
        yield from (part for name in names for part in _parts(ev, getattr(node, name), env))
    elif isinstance(node, tuple):
        yield from _parts(ev, list(node), env)
    else:
        yield node if isinstance(node, Vertex) else repr(node)


def _outside(ev: Evaluator, path: Expr, env: Env | None) -> Vertex | None:
    """By name, since the rule's own scopes exist only while it judges a plan."""
    with suppress(Failure):
        if isinstance(path, Selector) and isinstance(path.base, PackageReference) and env:
            found = evaluate(ev, path, env)
            return found if isinstance(found, Vertex) else None
        if isinstance(path, Selector) and (base := _outside(ev, path.base, env)):
            return ev.select(base, path.label, path.pos)
    while isinstance(path, FieldReference) and env and env.vertex:
        if path.label in env.vertex.arcs:
            return env.vertex.arcs[path.label]
        env = env.up
    return None
