"""Tokens to a syntax tree."""

from . import limits
from .errors import CueError, error_at
from .scanner import Quoted, Token, scan
from .source import Pos, Source
from .syntax import (
    OPTIONAL,
    REGULAR,
    REQUIRED,
    Aliased,
    Atom,
    Attribute,
    Binary,
    Bottom,
    Call,
    Comprehension,
    Conjunction,
    Declaration,
    Disjunction,
    DynamicField,
    Expr,
    Field,
    File,
    For,
    If,
    Import,
    Index,
    Interpolation,
    Let,
    ListLit,
    Name,
    Pattern,
    Selector,
    Slice,
    StructLit,
    Unary,
    label_of,
)

_PRECEDENCE = {
    "||": 3,
    "&&": 4,
    "+": 6,
    "-": 6,
    "*": 7,
    "/": 7,
    **dict.fromkeys(["==", "!=", "<", "<=", ">", ">=", "=~", "!~"], 5),
}
_WORD_OPERATORS = ("div", "mod", "quo", "rem")
_UNARY = {"+", "-", "!", "*", "<", "<=", ">", ">=", "!=", "==", "=~", "!~"}
_LITERALS = {"true": True, "false": False, "null": None}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_NAMES = {"end": "the end of the text", "name": "a name", "number": "a number", "string": "a string"}


def parse_file(source: Source, package: str = "") -> File:
    """`package` is the one that the file's hidden fields belong to."""
    with limits.deep_calls():
        return _Parser(source, scan(source), package).file()


def parse_header(source: Source) -> File:
    """The package clause and the imports alone."""
    return _Parser(source, scan(source, header_only=True), "").header()


def parse_expression(source: Source) -> Expr:
    with limits.deep_calls():
        return _Parser(source, scan(source), "").whole_expression()


def parse_literal(text: str) -> Atom | None:
    try:
        expr = parse_expression(Source("", text, generated=True))
    except CueError:
        return None
    return expr if isinstance(expr, Atom) else None


class _Parser:
    def __init__(self, source: Source, tokens: list[Token], package: str, depth: int = 0) -> None:
        self.source = source
        self.tokens = tokens + [tokens[-1]] * 3
        self.package = package
        self.index = 0
        self.token = tokens[0]
        self.depth = depth
        self.closings: dict[int, int] = {}

    def advance(self) -> Token:
        token = self.token
        self.index += 1
        self.token = self.tokens[self.index]
        return token

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[self.index + ahead]

    def pos(self) -> Pos:
        return Pos(self.source, self.token.offset)

    def accept(self, kind: str) -> bool:
        if self.token.kind != kind:
            return False
        self.advance()
        return True

    def expect(self, kind: str) -> Token:
        if self.token.kind != kind:
            raise self.unexpected(_NAMES.get(kind, f"'{kind}'"))
        return self.advance()

    def at_word(self, word: str) -> bool:
        return self.token.kind == "name" and self.token.value == word

    def unexpected(self, wanted: str) -> CueError:
        token = self.token
        if token.kind == "~":
            return self.experiment("the ~ alias")
        if token.kind == "...":
            return self.experiment("postfix ...")
        found = "a new line" if token.value == "\n" else _NAMES.get(token.kind, f"'{token.kind}'")
        hint = "Write a field as name: value." if token.kind == "=" else "Mend the syntax at this place."
        return error_at(self.pos(), f"expected {wanted}, found {found}", hint)

    def experiment(self, name: str) -> CueError:
        return error_at(
            self.pos(), f"{name} is an experiment of CUE that deed does not support", "Remove it."
        )

    def enter(self) -> None:
        self.depth += 1
        if self.depth > limits.SYNTAX_DEPTH:
            raise limits.exceeded(self.pos(), "nested brackets", limits.SYNTAX_DEPTH)

    def header(self) -> File:
        attributes: list[Attribute] = []
        while self.token.kind == "attribute":
            attributes.append(self.attribute())
            self.accept(",")
        package = None
        if self.at_word("package") and self.peek().kind == "name":
            self.advance()
            package = self.advance().value
            self.separator("end")
        imports: list[Import] = []
        while self.at_word("import") and self.peek().kind in ("(", "string", "name"):
            self.advance()
            if self.accept("("):
                while not self.accept(")"):
                    imports.append(self.one_import())
                    self.separator(")")
            else:
                imports.append(self.one_import())
            self.separator("end")
        return File(self.source, package, attributes, imports, StructLit(Pos(self.source, 0), []))

    def file(self) -> File:
        file = self.header()
        for attribute in file.attributes:
            if attribute.name == "experiment":
                what = f"@experiment({attribute.body}) is not supported"
                raise error_at(attribute.pos, what, "Write the file without CUE's experiments.")
        self.declarations(file.body, "end")
        return file

    def one_import(self) -> Import:
        pos = self.pos()
        alias = self.advance().value if self.token.kind == "name" else None
        parts = self.expect("string").value.parts
        if len(parts) != 1 or not isinstance(parts[0], str):
            raise error_at(pos, "an import path must be a plain string", 'Write it as import "list".')
        return Import(pos, parts[0], alias)

    def attribute(self) -> Attribute:
        pos = self.pos()
        name, body = self.advance().value
        return Attribute(name, body, pos)

    def separator(self, closer: str) -> None:
        if self.token.kind == "end" and closer == "}":
            return  # the caller knows where the struct began
        if self.token.kind != closer and not self.accept(","):
            raise self.unexpected("',' or a new line" if closer == "end" else f"',' or '{closer}'")

    def struct(self) -> StructLit:
        struct = StructLit(self.pos(), [])
        self.expect("{")
        self.declarations(struct, "}")
        self.advance()
        return struct

    def declarations(self, struct: StructLit, closer: str) -> None:
        while self.token.kind != closer:
            if self.token.kind == "end":
                raise error_at(struct.pos, "this '{' is never closed", "Add the missing '}'.")
            if self.accept("..."):
                struct.is_open = True
                if self.token.kind not in (",", closer):
                    raise error_at(self.pos(), "...T in a struct is not supported", "Write [string]: T.")
            elif self.token.kind == "attribute":
                self.advance()
            else:
                struct.declarations.append(self.declaration())
            self.separator(closer)

    def declaration(self) -> Declaration:
        if self.at_field():
            return self.field()
        if self.at_word("let") and self.peek().kind == "name":
            return self.let()
        if self.at_word("try") and self.peek().kind in ("{", "name"):
            raise self.experiment("try")
        return self.element()

    def element(self) -> Expr:
        if (self.at_word("for") or self.at_word("if")) and self.peek().kind not in (",", "]", "}", "."):
            return self.comprehension()
        return self.expression()

    def at_field(self) -> bool:
        tokens, index = self.tokens, self.index
        if tokens[index].kind == "name" and tokens[index + 1].kind == "=":
            index += 2
        kind = tokens[index].kind
        if kind in ("(", "["):
            index = self.closing(index)
        elif kind not in ("name", "string"):
            return False
        after = tokens[index + 1].kind
        return after == ":" or (after in ("?", "!") and tokens[index + 2].kind == ":")

    def closing(self, start: int) -> int:
        """Where the bracket at `start` closes, or the end. It notes those within, for later."""
        tokens, closings = self.tokens, self.closings
        opener = tokens[start].kind
        closer, index, unclosed = _CLOSERS[opener], start, [start]
        while start not in closings:
            index += 1
            kind = tokens[index].kind
            if kind == opener:
                unclosed.append(index)
            elif kind == closer:
                closings[unclosed.pop()] = index
            elif kind == "end":
                closings.update(dict.fromkeys(unclosed, index))
        return closings[start]

    def alias(self) -> str | None:
        if self.token.kind != "name" or self.peek().kind != "=":
            return None
        name = self.advance().value
        self.advance()
        return name

    def field(self) -> Field | DynamicField | Pattern:
        alias = self.alias()
        pos = self.pos()
        if self.accept("["):
            label_alias = self.alias()
            matcher = self.expression()
            self.accept(",")
            self.expect("]")
            self.expect(":")
            value = self.field_value()[0]
            return Pattern(pos, matcher, Aliased(pos, alias, value) if alias else value, label_alias)
        token = self.token
        if token.kind == "string" and (token.value.is_bytes or token.value.multiline):
            raise error_at(pos, "a label must be a name or a one-line string", 'Quote it with ".')
        key = Name(pos, self.advance().value) if token.kind == "name" else self.operand()
        presence = OPTIONAL if self.accept("?") else REQUIRED if self.accept("!") else REGULAR
        self.expect(":")
        value, attributes = self.field_value()
        if token.kind == "name":
            if token.value == "_" or token.value.startswith("__"):
                raise error_at(pos, f"cannot use {token.value} as a label", "Put it in quotes.")
            label = label_of(token.value, self.package)
            return Field(pos, label, value, presence, token.value, alias, attributes)
        if token.kind == "string" and isinstance(key, Atom):
            return Field(pos, key.value, value, presence, None, alias, attributes)
        return DynamicField(pos, key, value, presence, alias)

    def field_value(self) -> tuple[Expr, tuple[Attribute, ...]]:
        pos = self.pos()
        if self.at_field():
            self.enter()
            struct = StructLit(pos, [self.field()])
            self.depth -= 1
            return struct, ()
        alias = self.alias()
        value = self.expression()
        attributes: list[Attribute] = []
        while self.token.kind == "attribute":
            attributes.append(self.attribute())
        return Aliased(pos, alias, value) if alias else value, tuple(attributes)

    def let(self) -> Let:
        pos = self.pos()
        self.advance()
        name = self.expect("name").value
        self.expect("=")
        return Let(pos, name, self.expression())

    def comprehension(self) -> Comprehension:
        start = self.pos()
        clauses: list[For | If | Let] = []
        while self.token.kind != "{" or not clauses:
            pos = self.pos()
            if len(clauses) == limits.SYNTAX_DEPTH:
                raise limits.exceeded(pos, "clauses in one comprehension", limits.SYNTAX_DEPTH)
            if self.at_word("for"):
                self.advance()
                key, name = None, self.expect("name").value
                if self.accept(","):
                    key, name = name, self.expect("name").value
                if not self.at_word("in"):
                    raise self.unexpected("'in'")
                self.advance()
                clauses.append(For(pos, key, name, self.expression()))
            elif self.at_word("if"):
                self.advance()
                clauses.append(If(pos, self.expression()))
            elif self.at_word("let"):
                clauses.append(self.let())
            else:
                raise self.unexpected("'{'")
            self.accept(",")
        self.enter()
        body = self.struct()
        self.depth -= 1
        if self.at_word("else") or self.at_word("fallback") or self.at_word("otherwise"):
            raise self.experiment(self.token.value)
        return Comprehension(start, clauses, body)

    def whole_expression(self) -> Expr:
        expression = self.expression()
        self.accept(",")
        self.expect("end")
        return expression

    def expression(self) -> Expr:
        self.enter()
        pos = self.pos()
        options = [self.conjunction()]
        while self.accept("|"):
            options.append(self.conjunction())
        self.depth -= 1
        if len(options) == 1:
            return options[0]
        defaults = [isinstance(option, Unary) and option.operator == "*" for option in options]
        bare = [o.operand if isinstance(o, Unary) and o.operator == "*" else o for o in options]
        return Disjunction(pos, bare, defaults)

    def conjunction(self) -> Expr:
        first = self.binary(3)
        if self.token.kind != "&":
            return first
        terms = [first]
        while self.accept("&"):
            terms.append(self.binary(3))
        return Conjunction(first.pos, terms)

    def binary(self, lowest: int) -> Expr:
        left = self.unary()
        while True:
            token = self.token
            is_word = token.kind == "name" and token.value in _WORD_OPERATORS
            precedence = 7 if is_word else _PRECEDENCE.get(token.kind, 0)
            if precedence < lowest:
                return left
            self.advance()
            right = self.binary(precedence + 1)
            if is_word:
                left = Call(left.pos, Name(left.pos, "__" + token.value), [left, right])
            else:
                left = Binary(left.pos, token.kind, left, right)

    def unary(self) -> Expr:
        if self.token.kind not in _UNARY:
            return self.primary()
        pos = self.pos()
        operator = self.advance().kind
        self.enter()
        operand = self.unary()
        self.depth -= 1
        return Unary(pos, operator, operand)

    def primary(self) -> Expr:
        start = self.pos()
        expr = self.operand()
        while True:
            if self.accept("."):
                pos = self.pos()
                if self.token.kind == "string":
                    key = self.operand()
                    if not isinstance(key, Atom) or not isinstance(key.value, str):
                        raise error_at(pos, "a selector must be a name or a plain string", "Use x[key].")
                    expr = Selector(pos, expr, key.value)
                else:
                    expr = Selector(pos, expr, label_of(self.expect("name").value, self.package))
            elif self.accept("["):
                low = None if self.token.kind == ":" else self.expression()
                if self.accept(":") or low is None:
                    expr = Slice(start, expr, low, None if self.token.kind == "]" else self.expression())
                else:
                    expr = Index(start, expr, low)
                self.accept(",")
                self.expect("]")
            elif self.accept("("):
                arguments: list[Expr] = []
                while not self.accept(")"):
                    arguments.append(self.expression())
                    self.separator(")")
                expr = Call(start, expr, arguments)
            else:
                return expr

    def operand(self) -> Expr:
        pos = self.pos()
        kind = self.token.kind
        if kind == "name":
            name = self.advance().value
            return Atom(pos, _LITERALS[name]) if name in _LITERALS else Name(pos, name)
        if kind == "string":
            return self.string(pos, self.advance().value)
        if kind == "number":
            return Atom(pos, self.advance().value)
        if kind == "{":
            return self.struct()
        if self.accept("["):
            return self.list_elements(ListLit(pos, []))
        if self.accept("_|_"):
            return Bottom(pos)
        if not self.accept("("):
            raise self.unexpected("a value")
        inner = self.expression()
        if self.token.value == "\n":
            self.advance()
        self.expect(")")
        # Parentheses keep `(*a) | b` from marking a default.
        return Conjunction(pos, [inner]) if isinstance(inner, Unary) and inner.operator == "*" else inner

    def list_elements(self, result: ListLit) -> ListLit:
        while not self.accept("]"):
            pos = self.pos()
            if self.accept("..."):
                result.tail = Name(pos, "_") if self.token.kind in (",", "]") else self.expression()
                self.accept(",")
                self.expect("]")
                break
            alias = self.alias()
            element = self.element()
            result.elements.append(Aliased(pos, alias, element) if alias else element)
            result.has_comprehension |= isinstance(element, Comprehension)
            self.separator("]")
        return result

    def string(self, pos: Pos, quoted: Quoted) -> Expr:
        if len(quoted.parts) == 1:
            return Atom(pos, quoted.parts[0])
        parts = [
            _Parser(self.source, part, self.package, self.depth).whole_expression()
            if isinstance(part, list)
            else part
            for part in quoted.parts
        ]
        return Interpolation(pos, parts, quoted.is_bytes)
