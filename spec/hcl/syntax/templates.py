"""From a template's flat pieces to an expression: strip markers, indentation, and directives."""

from dataclasses import dataclass
from typing import TypeAlias

from .. import limits
from ..errors import Pos, error_at
from ..values.text import SPACES
from ..values.value import string
from .scanner import too_deep
from .tree import Conditional, Expression, For, Literal, Parenthesized, Template, TemplateFor


@dataclass(slots=True)
class Text:
    pos: Pos
    text: str


@dataclass(slots=True)
class Directive:
    pos: Pos
    keyword: str
    subject: Expression | None = None  # the condition, or the collection
    names: tuple[str | None, str] = None, ""


Piece: TypeAlias = Text | Directive | Expression


def remove_indent(pieces: list[Piece]) -> None:
    """For `<<-`. Blank lines neither count nor change."""
    starts: list[Text] = []
    starts_line = True
    for piece in pieces:
        if starts_line and not isinstance(piece, Text):
            return
        if starts_line and isinstance(piece, Text) and (piece.text.strip(SPACES) or piece.text[-1:] != "\n"):
            starts.append(piece)
        starts_line = isinstance(piece, Text) and piece.text.endswith("\n")
    indent = min((len(each.text) - len(each.text.lstrip(SPACES)) for each in starts), default=0)
    for each in starts:
        each.text = each.text[indent:]


def template_of(pos: Pos, pieces: list[Piece]) -> Expression:
    if len(pieces) == 1 and isinstance(pieces[0], Expression):
        return Parenthesized(pos, pieces[0])
    # Each open directive, with the parts that came before it and, after an `else`, its first branch.
    opened: list[tuple[Directive, list[Text | Expression], Expression | None]] = []
    parts: list[Text | Expression] = []
    for piece in pieces:
        if not isinstance(piece, Directive):
            parts.append(piece)
        elif piece.subject is not None:
            if len(opened) >= limits.SYNTAX_DEPTH:
                raise too_deep(piece.pos)
            opened.append((piece, parts, None))
            parts = []
        else:
            if not opened or (opened[-1][0].keyword == "for") != (piece.keyword == "endfor"):
                raise error_at(piece.pos, f"this {piece.keyword} has nothing to close", _awaited(opened))
            start, outer, first_branch = opened.pop()
            body = _joined(start.pos, parts)
            if piece.keyword != "else":
                parts = [*outer, _closed(start, piece, first_branch, body)]
            elif first_branch is None:
                opened.append((start, outer, body))
                parts = []
            else:
                raise error_at(piece.pos, "this if has an else already", "End it with %{ endif }.")
    if opened:
        raise error_at(opened[-1][0].pos, f"this {opened[-1][0].keyword} is never closed", _awaited(opened))
    return _joined(pos, parts)


def _awaited(opened: list[tuple[Directive, list[Text | Expression], Expression | None]]) -> str:
    return f"An %{{ end{opened[-1][0].keyword} }} is missing." if opened else "Remove it."


def _closed(
    start: Directive, end: Directive, first_branch: Expression | None, body: Expression
) -> Expression:
    assert start.subject is not None
    if start.keyword == "for":
        length = end.pos.offset - start.pos.offset
        return TemplateFor(start.pos, For(start.pos, *start.names, start.subject, None, body, length=length))
    if first_branch is None:
        return Conditional(start.pos, start.subject, body, Literal(end.pos, string("")))
    return Conditional(start.pos, start.subject, first_branch, body)


def _joined(pos: Pos, pieces: list[Text | Expression]) -> Expression:
    parts: list[Expression] = []
    texts: list[str] = []
    for piece in pieces:
        if isinstance(piece, Text):
            texts.append(piece.text)
        else:
            parts += [Literal(pos, string("".join(texts))), piece] if texts else [piece]
            texts = []
    last = Literal(pos, string("".join(texts)))
    return Template(pos, [*parts, last] if texts else parts) if parts else last
