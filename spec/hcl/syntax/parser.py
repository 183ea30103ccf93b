"""Tokens to a tree. It stops at the first error."""

from collections.abc import Callable
from typing import TypeVar

from .. import limits
from ..errors import Pos, Source, error_at, near
from ..values.numbers import parse_number
from ..values.text import SPACES, normalized
from ..values.value import FALSE, NULL, TRUE, number, string
from .scanner import Token, scan, scan_template, too_deep
from .templates import Directive, Piece, Text, remove_indent, template_of
from .tree import (
    Attribute,
    Binary,
    Block,
    Body,
    Call,
    Conditional,
    Expression,
    For,
    Literal,
    ObjectConstructor,
    Parenthesized,
    Reference,
    Splat,
    Step,
    Traversal,
    TupleConstructor,
    Unary,
)

_PRECEDENCE = {
    operator: level
    for level, operators in enumerate(("||", "&&", "== !=", "< <= > >=", "+ -", "* / %"), 1)
    for operator in operators.split()
}
_KEYWORDS = {"true": TRUE, "false": FALSE, "null": NULL}
_DIRECTIVES = ("if", "else", "endif", "for", "endfor")
_FOUND = {
    "name": "a name",
    "number": "a number",
    "string": "a string",
    "template": "a string",
    "heredoc": "a heredoc",
    "newline": "the end of the line",
    "end": "the end of the text",
}
_Parsed = TypeVar("_Parsed")


def parse_file(source: Source) -> Body:
    return _parsed(source, scan, lambda parser: parser.body(None))


def parse_expression(source: Source) -> Expression:
    return _parsed(source, lambda source: scan(source, in_brackets=True), _Parser.expression)


def parse_template(source: Source) -> Expression:
    return _parsed(source, scan_template, _Parser.expression)


def _parsed(
    source: Source, tokens_of: Callable[[Source], list[Token]], rule: Callable[["_Parser"], _Parsed]
) -> _Parsed:
    with limits.deep_calls():
        parser = _Parser(source, tokens_of(source))
        try:
            parsed = rule(parser)
        except limits.LimitExceeded as error:
            raise error_at(parser.previous(), str(error), "Write a smaller value.") from None
    parser.expect("end", "nothing more")
    return parsed


class _Parser:
    __slots__ = ("_at", "_depth", "_source", "_tokens")

    def __init__(self, source: Source, tokens: list[Token]) -> None:
        self._source, self._tokens = source, tokens
        self._at = self._depth = 0

    # Tokens

    def _pos(self) -> Pos:
        return Pos(self._source, self._tokens[self._at][2])

    def previous(self) -> Pos:
        return Pos(self._source, self._tokens[self._at - 1][2])

    def _take(self, kind: str) -> bool:
        if self._tokens[self._at][0] != kind:
            return False
        self._at += 1
        return True

    def _take_word(self, word: str) -> bool:
        return self._tokens[self._at][1] == word and self._take("name")

    def expect(self, kind: str, wanted: str = "", hint: str | None = None) -> str:
        if not self._take(kind):
            raise self._unexpected(wanted or kind, hint)
        return self._tokens[self._at - 1][1]

    def _unexpected(self, wanted: str, hint: str | None = None) -> Exception:
        kind = self._tokens[self._at][0]
        return error_at(self._pos(), f"expected {wanted}, and found {_FOUND.get(kind, kind)}", hint)

    def _close(self, bracket: str, opened: Pos, wanted: str) -> None:
        if self._tokens[self._at][0] == "end":
            raise error_at(opened, "this bracket is never closed", f"End it with {bracket}.")
        self.expect(bracket, wanted)

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > limits.SYNTAX_DEPTH:
            raise too_deep(self._pos())

    # Bodies

    def body(self, opened: Pos | None) -> Body:
        body, tokens = Body(), self._tokens
        while True:
            kind, name, offset = tokens[self._at]
            if kind == "newline":
                self._at += 1
                continue
            if kind != "name":
                break
            pos = Pos(self._source, offset)
            if tokens[self._at + 1][0] == "=":
                self._at += 2
                if name in body.attributes:
                    also = [body.attributes[name].pos]
                    raise error_at(pos, f"{name} is set twice", "Keep one of the two.", also=also)
                body.attributes[name] = Attribute(name, pos, self.expression())
            else:
                self._at += 1
                body.blocks.append(self._block(name, pos))
            if tokens[self._at][0] not in ("newline", "end"):
                raise self._unexpected(
                    "the end of the line", "Put each argument and block on a line of its own."
                )
        if kind == "string" and tokens[self._at + 1][0] == "=":
            raise error_at(self._pos(), "an argument's name cannot be quoted", "Remove the quotes.")
        if opened is not None:
            self._close("}", opened, "an argument, a block or }")
        elif kind != "end":
            raise self._unexpected("an argument or a block")
        return body

    def _block(self, type: str, pos: Pos) -> Block:
        labels = []
        while (token := self._tokens[self._at])[0] != "{":
            if token[0] in ("name", "string"):
                self._at += 1
                labels.append(normalized(token[1]))
            elif token[0] != "template":
                hint = "Write an argument as `name = value`, and open a block with { on the same line."
                raise self._unexpected("a label or {" if labels else "= or {", hint)
            elif isinstance(label := self._term(), Literal):
                labels.append(label.value.data)
            else:
                raise error_at(label.pos, "a block's label cannot hold a template", "Write it as plain text.")
        opened = self._pos()
        self._at += 1
        self._descend()
        body = self._body_on_one_line() if self._tokens[self._at][0] == "name" else self.body(opened)
        self._depth -= 1
        return Block(type, labels, body, pos)

    def _body_on_one_line(self) -> Body:
        hint = "A block on one line holds one argument. For more, give each a line, and } one too."
        pos, name = self._pos(), self.expect("name")
        self.expect("=", hint=hint)
        body = Body({name: Attribute(name, pos, self.expression())})
        self.expect("}", hint=hint)
        return body

    # Expressions

    def expression(self) -> Expression:
        self._descend()
        parsed = self._term()
        if self._tokens[self._at][0] in _PRECEDENCE:
            parsed = self._operators(parsed, 1)
        if self._tokens[self._at][0] == "?":
            self._at += 1
            if_true = self.expression()
            self.expect(":", "the : of a conditional", "To write it on several lines, put it in parentheses.")
            parsed = Conditional(parsed.pos, parsed, if_true, self.expression())
        self._depth -= 1
        return parsed

    def _operators(self, first: Expression, lowest: int) -> Expression:
        while (level := _PRECEDENCE.get(self._tokens[self._at][0], 0)) >= lowest:
            rest = []
            while _PRECEDENCE.get(operator := self._tokens[self._at][0]) == level:
                self._at += 1
                rest.append((operator, self._operators(self._term(), level + 1)))
            first = Binary(first.pos, first, rest)
        return first

    def _term(self) -> Expression:
        kind, text, offset = self._tokens[self._at]
        pos = Pos(self._source, offset)
        self._at += 1
        if kind == "string":
            term = Literal(pos, string(text))
        elif kind == "name":
            if self._tokens[self._at][0] in ("(", "::"):
                term = self._call(pos, text)
            elif text in _KEYWORDS:
                term = Literal(pos, _KEYWORDS[text])
            else:
                return Reference(pos, text, self._steps())
        elif kind == "number":
            term = self._number(pos, text)
        elif kind in ("template", "heredoc"):
            term = self._template(pos, is_indented=text.startswith("-"))
        elif kind == "[":
            term = self._for(pos, "]") if self._take_word("for") else self._tuple(pos)
        elif kind == "{":
            term = self._for(pos, "}") if self._take_word("for") else self._object(pos)
        elif kind == "(":
            term = Parenthesized(pos, self.expression())
            self._close(")", pos, ")")
        elif kind in ("-", "!"):
            self._descend()
            term = Unary(pos, kind, self._term())
            self._depth -= 1
            return term
        else:
            self._at -= 1
            raise self._unexpected("an expression")
        return Traversal(pos, term, self._steps()) if self._tokens[self._at][0] in (".", "[") else term

    def _number(self, pos: Pos, text: str) -> Literal:
        if (amount := parse_number(text)) is None:
            raise error_at(pos, "this is not a number", "If it is text, put it in quotes.")
        return Literal(pos, number(amount))

    def _steps(self) -> list[Step]:
        steps: list[Step] = []
        while (kind := self._tokens[self._at][0]) in (".", "["):
            self._at += 1
            if kind == ".":
                steps += [self._attribute_splat()] if self._take("*") else self._after_dot()
            elif self._take("*"):
                self.expect("]")
                self._descend()
                steps.append(Splat(self._steps()))
                self._depth -= 1
            else:
                opened = self.previous()
                steps.append(self.expression())
                self._close("]", opened, "]")
        return steps

    def _after_dot(self) -> list[Step]:
        if not self._take("number"):
            return [self.expect("name", "an attribute's name")]
        if "." in (digits := self._tokens[self._at - 1][1]):
            raise error_at(self.previous(), "indexes after dots cannot follow one another", "Write [0][1].")
        return [self._number(self.previous(), digits)]

    def _attribute_splat(self) -> Splat:
        steps: list[Step] = []
        while self._take("."):
            steps += self._after_dot()
        return Splat(steps)

    def _call(self, pos: Pos, name: str) -> Call:
        while self._take("::"):
            name += "::" + self.expect("name", "a function's name")
        self.expect("(")
        call, opened = Call(pos, name, []), self.previous()
        while self._tokens[self._at][0] not in (")", "end"):
            call.arguments.append(self.expression())
            call.expands_last = self._take("...")
            if call.expands_last or not self._take(","):
                break
        self._close(")", opened, ")" if call.expands_last else "a comma or )")
        return call

    def _tuple(self, pos: Pos) -> Expression:
        elements = []
        while self._tokens[self._at][0] not in ("]", "end"):
            elements.append(self.expression())
            if not self._take(","):
                break
        self._close("]", pos, "a comma or ]")
        return TupleConstructor(pos, elements)

    def _object(self, pos: Pos) -> Expression:
        items = []
        while (first := self._tokens[self._at])[0] not in ("}", "end"):
            if self._take("newline"):
                continue
            key = self.expression()
            if first[0] == "name" and self._tokens[self._at - 1] is first:
                key = Literal(key.pos, string(first[1]))
            if not (self._take("=") or self._take(":")):
                raise self._unexpected("= after the key")
            items.append((key, self.expression()))
            if not (self._take(",") or self._take("newline")):
                break
        self._close("}", pos, "a comma, a new line or }")
        return ObjectConstructor(pos, items)

    def _loop_head(self) -> tuple[tuple[str | None, str], Expression]:
        first = self.expect("name", "a name after for")
        names = (first, self.expect("name", "a second name")) if self._take(",") else (None, first)
        if not self._take_word("in"):
            raise self._unexpected("in")
        return names, self.expression()

    def _for(self, pos: Pos, bracket: str) -> For:
        names, collection = self._loop_head()
        self.expect(":")
        start = self.previous().offset
        key, value = None, self.expression()
        if bracket == "}":
            self.expect("=>", hint="A for in braces makes an object: { for k, v in m : k => v }.")
            key, value = value, self.expression()
        groups = key is not None and self._take("...")
        condition = self.expression() if self._take_word("if") else None
        self._close(bracket, pos, f"if or {bracket}")
        return For(pos, *names, collection, key, value, condition, groups, self.previous().offset - start)

    def _template(self, pos: Pos, *, is_indented: bool) -> Expression:
        pieces: list[Piece] = []
        strips_next = False
        while not self._take("end template"):
            kind, text, _ = self._tokens[self._at]
            at = self._pos()
            self._at += 1
            if kind == "text":
                pieces.append(Text(at, text.lstrip(SPACES) if strips_next else text))
                strips_next = False
                continue
            if text.endswith("~") and pieces and isinstance(last := pieces[-1], Text):
                last.text = last.text.rstrip(SPACES)
            pieces.append(self.expression() if kind == "${" else self._directive(at))
            strips_next = self.expect("}", hint="For a plain ${ or %{, write $${ or %%{.") == "~}"
        if is_indented:
            remove_indent(pieces)
        return template_of(pos, pieces)

    def _directive(self, pos: Pos) -> Directive:
        keyword = self.expect("name", "if, else, endif, for or endfor", "For a plain %{, write %%{.")
        if keyword not in _DIRECTIVES:
            raise error_at(
                pos, "this is not a directive", near(keyword, _DIRECTIVES, "For a plain %{, write %%{.")
            )
        if keyword == "for":
            names, collection = self._loop_head()
            return Directive(pos, keyword, collection, names)
        return Directive(pos, keyword, self.expression() if keyword == "if" else None)
