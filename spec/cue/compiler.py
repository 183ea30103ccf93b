"""Binds each name to its declaration, and sums up each struct for the evaluator."""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from operator import and_
from typing import Any

from ...domain.errors import did_you_mean
from .calls import Function
from .errors import Failure, error_at
from .kinds import ANY, ATOM_KINDS, NUMBER
from .operators import negate
from .predeclared import PREDECLARED
from .scalars import Constraint, bound
from .source import Pos
from .stdlib import PACKAGES, package_members
from .syntax import (
    Aliased,
    Atom,
    Binary,
    Call,
    Comprehension,
    Conjunction,
    Disjunction,
    DynamicField,
    DynamicReference,
    Expr,
    Field,
    FieldReference,
    For,
    If,
    Index,
    Interpolation,
    KeyReference,
    Label,
    Let,
    LetReference,
    ListLit,
    Name,
    PackageReference,
    Pattern,
    Selector,
    Setting,
    Slice,
    StructLit,
    Unary,
    ValueReference,
    name_of,
)
from .vertex import Data

_KEY, _VALUE = object(), object()
_CONSTANTS = {Atom, Constraint}


class Compiler:
    """Each dict of `scopes` matches one `Env` at run time."""

    def __init__(self, package_fields: Mapping[str, Label], imports: Mapping[str, str]) -> None:
        self.package_fields = package_fields
        self.imports = imports
        self.scopes: list[dict[str, Any]] = []
        self.used: set[Any] = set()  # the import names and lets that something refers to
        self.reached: set[int] = set()  # the scopes that the call in hand refers to
        self.attributed: list[Field] = []
        self.setting = Setting.STRUCT

    def file(self, body: StructLit) -> StructLit:
        self.struct(body)
        return body

    def free_expression(self, expr: Expr) -> Expr:
        """An expression that stands in the package's own scope."""
        return self.within({}, expr)

    def expression(self, expr: Expr) -> Expr:
        compile_node = _NODES.get(type(expr))
        return compile_node(self, expr) if compile_node else expr

    def within(self, scope: dict[str, Any], expr: Expr) -> Expr:
        self.scopes.append(scope)
        expr = self.expression(expr)
        self.scopes.pop()
        return expr

    def name(self, node: Name) -> Expr:
        name, pos = node.name, node.pos
        up = -1
        for scope in reversed(self.scopes) if name != "_" else ():
            up += 1
            if name not in scope:
                continue
            found = scope[name]
            self.reached.add(len(self.scopes) - 1 - up)
            if found is _KEY:
                return KeyReference(pos, up)
            if found is _VALUE:
                return ValueReference(pos, up)
            self.used.add(found)
            if isinstance(found, Let):
                return LetReference(pos, up, found)
            if isinstance(found, DynamicField):
                return DynamicReference(pos, up, found)
            return FieldReference(pos, up, found.label)
        if name in self.imports:
            self.used.add(name)
            if self.imports[name] in PACKAGES:
                raise error_at(pos, f"the package {name} is not a value", f"Name a member: {name}.Name.")
            return PackageReference(pos, self.imports[name])
        if name in self.package_fields:
            return FieldReference(pos, len(self.scopes) - 1, self.package_fields[name])
        if (known := PREDECLARED.get(name)) is not None:
            return _placed(known, pos)
        if name == "self":
            what = "self is an experiment of CUE that deed does not support"
            raise error_at(pos, what, "Give the struct an alias, as in `a: X={b: 1, c: X.b}`.")
        raise error_at(pos, f'reference "{name}" not found', self.hint_for(name))

    def hint_for(self, name: str) -> str:
        if path := next((path for path in PACKAGES if path.rpartition("/")[2] == name), None):
            return f'Add import "{path}" to this file.'
        in_scope = [*self.package_fields, *self.imports, *(n for scope in self.scopes for n in scope)]
        return (
            did_you_mean(name, [*in_scope, *(n for n in PREDECLARED if n[0] != "_")])
            or "Declare it, or put it in quotes if it is text. A quoted label cannot be named bare."
        )

    def selector(self, node: Selector) -> Expr:
        base = node.base
        if isinstance(base, Name) and not any(base.name in scope for scope in self.scopes):
            path = self.imports.get(base.name)
            if path in PACKAGES:
                self.used.add(base.name)
                return _library_member(path, node)
        node.base = self.expression(base)
        return node

    def struct(self, node: StructLit) -> Expr:
        scope: dict[str, Any] = {}
        has_aliases = False
        for declaration in node.declarations:
            if (
                type(declaration) is Field
                and declaration.alias is None
                and declaration.identifier not in scope
            ):
                if declaration.identifier:
                    scope[declaration.identifier] = declaration
            else:
                has_aliases = True
                self.declare(scope, declaration)
        self.scopes.append(scope)
        outer, self.setting = self.setting, Setting.STRUCT
        embedded = forces_struct = False
        for index, declaration in enumerate(node.declarations):
            if type(declaration) is Field:
                if compile_node := _NODES.get(type(declaration.value)):
                    declaration.value = compile_node(self, declaration.value)
                node.labels[declaration.label] = declaration
                if type(declaration.label) is str:
                    forces_struct = True
                if declaration.attributes:
                    self.attributed.append(declaration)
            elif isinstance(declaration, Expr):
                node.declarations[index] = compiled = self.expression(declaration)
                node.embeds |= not isinstance(compiled, Comprehension) or compiled.embeds
                if isinstance(compiled, Comprehension):
                    node.has_comprehension = True
                    _mark_yielded(compiled.body)
                embedded = True
            elif isinstance(declaration, Pattern):
                declaration.matcher = self.expression(declaration.matcher)
                aliases = {declaration.label_alias: _KEY} if declaration.label_alias else {}
                declaration.value = self.within(aliases, declaration.value)
            else:
                declaration.value = self.expression(declaration.value)
                if isinstance(declaration, DynamicField):
                    declaration.key = self.expression(declaration.key)
                    forces_struct = True
        self.scopes.pop()
        self.setting = outer
        for name, declaration in scope.items() if has_aliases else ():
            is_alias = isinstance(declaration, Let) or declaration.alias == name
            if is_alias and declaration not in self.used:
                what = f"unreferenced alias or let clause {name}"
                raise error_at(declaration.pos, what, "Use it or remove it.")
        node.is_struct = forces_struct or not embedded
        return node

    def declare(self, scope: dict[str, Any], declaration: object) -> None:
        if isinstance(declaration, Field) and declaration.identifier:
            earlier = scope.setdefault(declaration.identifier, declaration)
            if not isinstance(earlier, Field) or earlier.identifier != declaration.identifier:
                raise _redeclared(declaration.pos, declaration.identifier)
        if isinstance(declaration, Let | Field | DynamicField):
            name = declaration.name if isinstance(declaration, Let) else declaration.alias
            if name == "_":
                raise error_at(declaration.pos, "cannot use _ as an alias or a let", "Give it a name.")
            if name and scope.setdefault(name, declaration) is not declaration:
                raise _redeclared(declaration.pos, name)

    def comprehension(self, node: Comprehension) -> Expr:
        outer, setting = len(self.scopes), self.setting
        for clause in node.clauses:
            if isinstance(clause, For):
                clause.source = self.operand(clause.source)
                self.setting = Setting.OPERAND
                self.scopes.append({clause.key or "_": _KEY, clause.name: _VALUE})
            elif isinstance(clause, If):
                clause.condition = self.expression(clause.condition)
            else:
                clause.value = self.within({}, clause.value)
                self.scopes.append({clause.name: clause})
        body = node.body
        assert isinstance(body, StructLit)
        only = body.declarations[0] if len(body.declarations) == 1 and not body.is_open else None
        self.setting = Setting.OTHER
        # `{x}` is `x`, and most bodies in lists are of that form.
        node.body = self.expression(
            only if isinstance(only, Expr) and type(only) is not Comprehension else body
        )
        del self.scopes[outer:]
        self.setting = setting
        node.labels, node.dynamic = _fields_given(node.body)
        return node

    def list_literal(self, node: ListLit, setting: Setting = Setting.OTHER) -> Expr:
        outer, self.setting = self.setting, setting
        node.elements = self.each(node.elements)
        node.tail = node.tail and self.expression(node.tail)
        self.setting = outer
        return node

    def operand(self, node: Expr) -> Expr:
        return self.list_literal(node, Setting.OPERAND) if type(node) is ListLit else self.expression(node)

    def each(self, nodes: Iterable[Expr]) -> list[Expr]:
        return [self.expression(node) for node in nodes]

    def unary(self, node: Unary) -> Expr:
        if node.operator == "*":
            what = "a default mark is not allowed at this position"
            raise error_at(node.pos, what, "A default is one of several choices: *1 | int.")
        operand = node.operand = self.expression(node.operand)
        if isinstance(operand, Atom):
            if node.operator == "-" and ATOM_KINDS[type(operand.value)] & NUMBER:
                return Atom(node.pos, negate(operand.value))
            if node.operator not in ("+", "-", "!"):
                try:
                    return bound(node.pos, node.operator, operand.value)
                except Failure:
                    return node
        return node

    def binary(self, node: Binary) -> Expr:
        node.left, node.right = self.operand(node.left), self.operand(node.right)
        for side in (node.left, node.right):
            if isinstance(side, Constraint):
                what = f"invalid operand ('{node.operator}' requires a concrete value)"
                raise error_at(side.pos, what, "Give it a value, not a type or a bound.")
        return node

    def conjunction(self, node: Conjunction) -> Expr:
        node.terms, node.setting = self.each(node.terms), self.setting
        constraints = [term for term in node.terms if isinstance(term, Constraint)]
        kinds = reduce(and_, (each.kinds for each in constraints), ANY)
        if kinds and len(constraints) == len(node.terms):
            return Constraint(node.pos, kinds, tuple(check for each in constraints for check in each.checks))
        return node

    def disjunction(self, node: Disjunction) -> Expr:
        node.options = self.each(node.options)
        node.is_constant = _CONSTANTS.issuperset(map(type, node.options))
        return node

    def interpolation(self, node: Interpolation) -> Expr:
        node.parts[1::2] = self.each(node.parts[1::2])
        return node

    def index(self, node: Index) -> Expr:
        node.base, node.index = self.operand(node.base), self.expression(node.index)
        return node

    def slice(self, node: Slice) -> Expr:
        node.base = self.operand(node.base)
        node.low = node.low and self.expression(node.low)
        node.high = node.high and self.expression(node.high)
        return node

    def call(self, node: Call) -> Expr:
        outer, self.reached = self.reached, {0}
        node.function = self.expression(node.function)
        node.arguments = [self.operand(argument) for argument in node.arguments]
        depth = len(self.scopes)
        node.unused_scopes = depth - 1 - max(index for index in self.reached if index < depth)
        self.reached |= outer
        return node

    def aliased(self, node: Aliased) -> Expr:
        node.value = self.within({node.name: _VALUE}, node.value)
        return node


_NODES: dict[type, Callable[[Compiler, Any], Expr]] = {
    Name: Compiler.name,
    Selector: Compiler.selector,
    StructLit: Compiler.struct,
    Comprehension: Compiler.comprehension,
    ListLit: Compiler.list_literal,
    Unary: Compiler.unary,
    Binary: Compiler.binary,
    Conjunction: Compiler.conjunction,
    Disjunction: Compiler.disjunction,
    Interpolation: Compiler.interpolation,
    Index: Compiler.index,
    Slice: Compiler.slice,
    Call: Compiler.call,
    Aliased: Compiler.aliased,
}


def _mark_yielded(expr: Expr) -> None:
    if type(expr) is StructLit:
        expr.is_yielded = True
        for declaration in expr.declarations:
            if type(declaration) is Field:
                _mark_yielded(declaration.value)


def _fields_given(body: Expr) -> tuple[dict[Label, None], bool]:
    if not isinstance(body, StructLit):
        return {}, True
    labels: dict[Label, None] = {}
    dynamic = False
    for declaration in body.declarations:
        if isinstance(declaration, Field):
            labels[declaration.label] = None
        elif isinstance(declaration, Comprehension):
            labels |= declaration.labels
            dynamic |= declaration.dynamic
        elif not isinstance(declaration, Let):
            dynamic = True
    return labels, dynamic


def _placed(known: Any, pos: Pos) -> Expr:
    if isinstance(known, Constraint):
        return Constraint(pos, known.kinds, known.checks)
    if isinstance(known, Function):
        return Function(pos, known.builtin)
    return Atom(pos, known) if type(known) in ATOM_KINDS else Data(pos, known)


def _library_member(path: str, node: Selector) -> Expr:
    members = package_members(path)
    name = name_of(node.label)
    if name not in members:
        hint = did_you_mean(name, members) or "See docs/cue-library.md."
        raise error_at(node.pos, f'"{path}" has no member {name} that deed supports', hint)
    return _placed(members[name], node.base.pos)


def _redeclared(pos: Pos, name: str) -> Exception:
    return error_at(pos, f"{name} is declared twice in the same scope", "Rename the alias or the let.")
