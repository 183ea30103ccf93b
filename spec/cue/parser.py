"""Tokens to a syntax tree."""

from typing import Any

from . import limits
from .errors import CueError, error_at
from .scanner import Quoted, Tokens, attribute_parts, tokens_of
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
_ENDS_AN_EXPRESSION = {",", "}", "]", ")", "attribute", "end"}
_SINGLE = {"name", "string", "number"}  # tokens that are a whole operand
_SUFFIXES = {".", "[", "("}
_FIELD_ATTRIBUTES = ("@tag(", "@embed(")  # no other means anything to evaluation
_PRESENCE = {"?": OPTIONAL, "!": REQUIRED}
_NAMES = {"end": "the end of the text", "name": "a name", "number": "a number", "string": "a string"}


def parse_file(source: Source, package: str = "") -> File:
    """`package` is the one that the file's hidden fields belong to."""
    with limits.deep_calls():
        return _Parser(source, tokens_of(source), package).file()


def parse_header(source: Source) -> File:
    """The package clause and the imports alone."""
    with limits.deep_calls():
        return _Parser(source, tokens_of(source, header_only=True), "").header()


def parse_expression(source: Source) -> Expr:
    with limits.deep_calls():
        return _Parser(source, tokens_of(source), "").whole_expression()


def parse_literal(text: str) -> Atom | None:
    try:
        expr = parse_expression(Source("", text, generated=True))
    except CueError:
        return None
    return expr if isinstance(expr, Atom) else None


class _Parser:
    """Generated schemas are long, so the commonest forms are tried first and take few calls."""

    def __init__(self, source: Source, tokens: Tokens, package: str, depth: int = 0) -> None:
        self.source = source
        self.kinds = tokens.kinds + ["end"] * 4  # to look ahead into
        self.texts = tokens.texts
        self.offsets = tokens.offsets
        self.package = package
        self.index = 0
        self.depth = depth
        self.closings: dict[int, int] = {}

    @property
    def kind(self) -> str:
        return self.kinds[self.index]

    def advance(self) -> Any:
        """Gives the token's text."""
        self.index += 1
        return self.texts[self.index - 1]

    def peek(self) -> str:
        return self.kinds[self.index + 1]

    def pos(self) -> Pos:
        return tuple.__new__(Pos, (self.source, self.offsets[self.index]))

    def accept(self, kind: str) -> bool:
        if self.kinds[self.index] != kind:
            return False
        self.index += 1
        return True

    def expect(self, kind: str) -> Any:
        if self.kinds[self.index] != kind:
            raise self.unexpected(_NAMES.get(kind, f"'{kind}'"))
        return self.advance()

    def at_word(self, word: str) -> bool:
        return self.texts[self.index] == word

    def at_line_end(self) -> bool:
        return self.kind == "," and self.texts[self.index] != ","

    def unexpected(self, wanted: str) -> CueError:
        kind = self.kind
        if kind == "~":
            return self.experiment("the ~ alias")
        if kind == "...":
            return self.experiment("postfix ...")
        found = "a new line" if self.at_line_end() else _NAMES.get(kind, f"'{kind}'")
        hint = "Write a field as name: value." if kind == "=" else "Mend the syntax at this place."
        return error_at(self.pos(), f"expected {wanted}, found {found}", hint)

    def experiment(self, name: str) -> CueError:
        return error_at(
            self.pos(), f"{name} is an experiment of CUE that deed does not support", "Remove it."
        )

    def enter(self) -> None:
        self.depth += 1
        if self.depth > limits.SYNTAX_DEPTH:
            raise self.too_deep()

    def too_deep(self) -> CueError:
        return limits.exceeded(self.pos(), "nested brackets", limits.SYNTAX_DEPTH)

    def header(self) -> File:
        attributes: list[Attribute] = []
        while self.kind == "attribute":
            attributes.append(self.attribute())
            self.accept(",")
        package = None
        if self.at_word("package") and self.peek() == "name":
            self.advance()
            package = self.advance()
            self.separator("end")
        imports: list[Import] = []
        while self.at_word("import") and self.peek() in ("(", "string", "name"):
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
        alias = self.advance() if self.kind == "name" else None
        text = self.expect("string")
        parts = text.parts if type(text) is Quoted else [text[1:-1]]
        if len(parts) != 1 or not isinstance(parts[0], str):
            raise error_at(pos, "an import path must be a plain string", 'Write it as import "list".')
        return Import(pos, parts[0], alias)

    def attribute(self) -> Attribute:
        pos = self.pos()
        name, body = attribute_parts(self.advance())
        return Attribute(name, body, pos)

    def separator(self, closer: str) -> None:
        if self.kind == "end" and closer == "}":
            return  # the caller knows where the struct began
        if self.kind != closer and not self.accept(","):
            raise self.unexpected("',' or a new line" if closer == "end" else f"',' or '{closer}'")

    def struct(self) -> StructLit:
        """From its `{`."""
        struct = StructLit(self.pos(), [])
        self.index += 1
        self.declarations(struct, "}")
        self.index += 1
        return struct

    def declarations(self, struct: StructLit, closer: str) -> None:
        kinds, declarations = self.kinds, struct.declarations
        while (kind := kinds[self.index]) != closer:
            if self.at_field():
                declarations.append(self.field())
            elif kind == "end":
                raise error_at(struct.pos, "this '{' is never closed", "Add the missing '}'.")
            elif self.accept("..."):
                struct.is_open = True
                if self.kind not in (",", closer):
                    raise error_at(self.pos(), "...T in a struct is not supported", "Write [string]: T.")
            elif not self.accept("attribute"):
                declarations.append(self.declaration())
            if kinds[self.index] == ",":
                self.index += 1
            else:
                self.separator(closer)

    def declaration(self) -> Declaration:
        """One that is no field."""
        if self.at_word("let") and self.peek() == "name":
            return self.let()
        if self.at_word("try") and self.peek() in ("{", "name"):
            raise self.experiment("try")
        return self.element()

    def element(self) -> Expr:
        if self.texts[self.index] in ("for", "if") and self.peek() not in (",", "]", "}", "."):
            return self.comprehension()
        return self.expression()

    def at_field(self) -> bool:
        kinds, index = self.kinds, self.index
        kind = kinds[index]
        if kind == "name" and kinds[index + 1] == "=":
            index += 2
            kind = kinds[index]
        if kind == "[" or kind == "(":
            index = self.closing(index)
        elif kind != "name" and kind != "string":
            return False
        after = kinds[index + 1]
        return after == ":" or (after in _PRESENCE and kinds[index + 2] == ":")

    def closing(self, start: int) -> int:
        """Where the bracket at `start` closes, or the end. It notes those within, for later."""
        kinds, closings = self.kinds, self.closings
        if start in closings:
            return closings[start]
        opener = kinds[start]
        closer, unclosed = _CLOSERS[opener], [start]
        for index in range(start + 1, len(kinds)):
            kind = kinds[index]
            if kind == opener:
                unclosed.append(index)
            elif kind == closer:
                closings[unclosed.pop()] = index
                if not unclosed:
                    return index
        closings.update(dict.fromkeys(unclosed, len(self.texts) - 1))
        return closings[start]

    def alias(self) -> str | None:
        index = self.index
        if self.kinds[index + 1] != "=" or self.kinds[index] != "name":
            return None
        self.index += 2
        return self.texts[index]

    def field(self) -> Field | DynamicField | Pattern:
        """Where `at_field` holds."""
        kinds = self.kinds
        alias = self.alias() if kinds[self.index + 1] == "=" else None
        index = self.index
        kind, text, pos = (
            kinds[index],
            self.texts[index],
            tuple.__new__(Pos, (self.source, self.offsets[index])),
        )
        if kind == "[":
            return self.pattern(pos, alias)
        if kind == "name":
            presence = _PRESENCE.get(kinds[index + 1], REGULAR)
            self.index = index + (2 if presence == REGULAR else 3)
            value, attributes = self.field_value()
            if text[0] not in "_#":
                return Field(pos, text, value, presence, text, alias, attributes)
            if text == "_" or text.startswith("__"):
                raise error_at(pos, f"cannot use {text} as a label", "Put it in quotes.")
            return Field(pos, label_of(text, self.package), value, presence, text, alias, attributes)
        if type(text) is Quoted and (text.is_bytes or text.multiline):
            raise error_at(pos, "a label must be a name or a one-line string", 'Quote it with ".')
        key = self.operand()
        presence = OPTIONAL if self.accept("?") else REQUIRED if self.accept("!") else REGULAR
        self.expect(":")
        value, attributes = self.field_value()
        if kind == "string" and isinstance(key, Atom):
            return Field(pos, key.value, value, presence, None, alias, attributes)
        return DynamicField(pos, key, value, presence, alias)

    def pattern(self, pos: Pos, alias: str | None) -> Pattern:
        self.index += 1
        label_alias = self.alias()
        matcher = self.expression()
        self.accept(",")
        self.expect("]")
        self.expect(":")
        value = self.field_value()[0]
        return Pattern(pos, matcher, Aliased(pos, alias, value) if alias else value, label_alias)

    def field_value(self) -> tuple[Expr, tuple[Attribute, ...]]:
        kinds = self.kinds
        if kinds[self.index + 1] in _ENDS_AN_EXPRESSION and kinds[self.index] in _SINGLE:
            value = self.operand()
        elif self.at_field():
            self.enter()
            struct = StructLit(self.pos(), [])
            struct.declarations.append(self.field())
            self.depth -= 1
            return struct, ()
        elif kinds[self.index + 1] == "=" and kinds[self.index] == "name":
            value = Aliased(self.pos(), self.alias() or "", self.expression())
        else:
            value = self.expression()
        attributes: tuple[Attribute, ...] = ()
        while kinds[self.index] == "attribute":
            if self.texts[self.index].startswith(_FIELD_ATTRIBUTES):
                attributes += (self.attribute(),)
            else:
                self.index += 1
        return value, attributes

    def let(self) -> Let:
        pos = self.pos()
        self.advance()
        name = self.expect("name")
        self.expect("=")
        return Let(pos, name, self.expression())

    def comprehension(self) -> Comprehension:
        start = self.pos()
        clauses: list[For | If | Let] = []
        while self.kind != "{" or not clauses:
            pos = self.pos()
            if len(clauses) == limits.SYNTAX_DEPTH:
                raise limits.exceeded(pos, "clauses in one comprehension", limits.SYNTAX_DEPTH)
            if self.at_word("for"):
                self.advance()
                key, name = None, self.expect("name")
                if self.accept(","):
                    key, name = name, self.expect("name")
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
            raise self.experiment(self.texts[self.index])
        return Comprehension(start, clauses, body)

    def whole_expression(self) -> Expr:
        expression = self.expression()
        self.accept(",")
        if self.kind != "end":
            raise self.unexpected(_NAMES["end"])
        return expression

    def expression(self) -> Expr:
        self.depth += 1
        if self.depth > limits.SYNTAX_DEPTH:
            raise self.too_deep()
        start = self.index
        first = self.unary()
        if self.kinds[self.index] not in _ENDS_AN_EXPRESSION:
            first = self.disjunction(first, start)
        self.depth -= 1
        return first

    def disjunction(self, first: Expr, start: int) -> Expr:
        options = [self.conjunction(first)]
        while self.accept("|"):
            options.append(self.conjunction(self.unary()))
        if len(options) == 1:
            return options[0]
        defaults = [isinstance(option, Unary) and option.operator == "*" for option in options]
        bare = [o.operand if isinstance(o, Unary) and o.operator == "*" else o for o in options]
        return Disjunction(Pos(self.source, self.offsets[start]), bare, defaults)

    def conjunction(self, left: Expr) -> Expr:
        first = self.binary(left, 3)
        if self.kinds[self.index] != "&":
            return first
        terms = [first]
        while self.accept("&"):
            terms.append(self.binary(self.unary(), 3))
        return Conjunction(first.pos, terms)

    def binary(self, left: Expr, lowest: int) -> Expr:
        while True:
            kind = self.kinds[self.index]
            is_word = kind == "name" and self.texts[self.index] in _WORD_OPERATORS
            precedence = 7 if is_word else _PRECEDENCE.get(kind, 0)
            if precedence < lowest:
                return left
            operator = self.advance()
            right = self.binary(self.unary(), precedence + 1)
            if is_word:
                left = Call(left.pos, Name(left.pos, "__" + operator), [left, right])
            else:
                left = Binary(left.pos, operator, left, right)

    def unary(self) -> Expr:
        start = self.index
        if self.kinds[start] not in _UNARY:
            operand = self.operand()
            return self.suffixed(operand, start) if self.kinds[self.index] in _SUFFIXES else operand
        pos = self.pos()
        operator = self.advance()
        self.enter()
        operand = self.unary()
        self.depth -= 1
        return Unary(pos, operator, operand)

    def suffixed(self, expr: Expr, first: int) -> Expr:
        start = Pos(self.source, self.offsets[first])
        while self.kinds[self.index] in _SUFFIXES:
            if self.accept("."):
                pos = self.pos()
                if self.kind == "string":
                    key = self.operand()
                    if not isinstance(key, Atom) or not isinstance(key.value, str):
                        raise error_at(pos, "a selector must be a name or a plain string", "Use x[key].")
                    expr = Selector(pos, expr, key.value)
                else:
                    expr = Selector(pos, expr, label_of(self.expect("name"), self.package))
            elif self.accept("["):
                low = None if self.kind == ":" else self.expression()
                if self.accept(":") or low is None:
                    expr = Slice(start, expr, low, None if self.kind == "]" else self.expression())
                else:
                    expr = Index(start, expr, low)
                self.accept(",")
                self.expect("]")
            else:
                self.index += 1
                arguments: list[Expr] = []
                while not self.accept(")"):
                    arguments.append(self.expression())
                    self.separator(")")
                expr = Call(start, expr, arguments)
        return expr

    def operand(self) -> Expr:
        index = self.index
        kind, pos = self.kinds[index], tuple.__new__(Pos, (self.source, self.offsets[index]))
        if kind in _SINGLE:
            text = self.texts[index]
            self.index = index + 1
            if kind == "name":
                return Atom(pos, _LITERALS[text]) if text in _LITERALS else Name(pos, text)
            if kind == "number":
                return Atom(pos, int(text) if type(text) is str else text)
            if type(text) is Quoted:
                return self.string(pos, text)
            return Atom(pos, (text if text.isascii() else text.encode(errors="replace").decode())[1:-1])
        if kind == "{":
            return self.struct()
        if self.accept("["):
            return self.list_elements(ListLit(pos, []))
        if self.accept("_|_"):
            return Bottom(pos)
        if not self.accept("("):
            raise self.unexpected("a value")
        inner = self.expression()
        if self.at_line_end():
            self.advance()
        self.expect(")")
        # Parentheses keep `(*a) | b` from marking a default.
        return Conjunction(pos, [inner]) if isinstance(inner, Unary) and inner.operator == "*" else inner

    def list_elements(self, result: ListLit) -> ListLit:
        while not self.accept("]"):
            pos = self.pos()
            if self.accept("..."):
                result.tail = Name(pos, "_") if self.kind in (",", "]") else self.expression()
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
            if type(part) is Tokens
            else part
            for part in quoted.parts
        ]
        return Interpolation(pos, parts, quoted.is_bytes)
