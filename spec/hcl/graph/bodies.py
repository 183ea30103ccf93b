"""The body of a resource or a provider: checked once against its schema, and evaluated for each instance."""

from dataclasses import dataclass, field
from typing import Any

from ....domain.address import format_address
from ....domain.values.schema import Nested
from ....domain.values.value import UNKNOWN, Attributes, Marked, ValuePath
from ..config.contents import at_most_one, check_labels, only, required, unexpected_argument, unexpected_block
from ..errors import Pos, error_at
from ..expressions.evaluator import value_of
from ..expressions.scope import Scope
from ..syntax.references import Uses
from ..syntax.tree import Block, Body, Expression, Literal, Reference, TupleConstructor
from ..values.conversion import convert
from ..values.types import ITERABLE, STRING, Type, described
from ..values.value import SENSITIVE_MARKS, Misfit, object_of, string
from .plain_values import MarkedPaths
from .schemas import Shape

_BLOCK_COST = 200


@dataclass(slots=True)
class _Argument:
    name: str
    expression: Expression
    type: Type
    is_secret: bool


@dataclass(slots=True)
class _WrittenBlock:
    pos: Pos
    body: "CheckedBody"
    label: Expression | None  # where blocks of its type make a map
    for_each: Expression | None = None  # of a dynamic block
    iterator: str = ""


@dataclass(slots=True)
class CheckedBody:
    arguments: list[_Argument] = field(default_factory=list)
    blocks: dict[str, tuple[Nested, list[_WrittenBlock]]] = field(default_factory=dict)

    def configuration(self, scope: Scope, address: str) -> Marked:
        marks = MarkedPaths()
        return marks.around(_Evaluation(scope, address, marks).body(self, ()))


def checked_body(
    body: Body, shape: Shape, owner: str, pos: Pos, uses: Uses, bound: frozenset[str] = frozenset()
) -> CheckedBody:
    """Adds to `uses` all that it refers to."""
    schema, checked = shape.block, CheckedBody()
    if body.has_json:
        body = body.with_blocks(
            {"dynamic": 1} | {name: each.nesting == "map" for name, each in schema.blocks.items()}
        )
    for name, written in body.attributes.items():
        if (attribute := schema.attributes.get(name)) is None:
            raise unexpected_argument(written, owner, schema.attributes, schema.blocks)
        if not (attribute.required or attribute.optional):
            raise error_at(written.pos, f"the provider computes {name}, so it cannot be set", "Leave it out.")
        uses.add(expression := written.expression(), bound)
        checked.arguments.append(
            _Argument(name, expression, shape.written_type(name), attribute.sensitive or attribute.write_only)
        )
    for block in body.blocks:
        is_dynamic = block.type == "dynamic" and not shape.has("dynamic")
        if is_dynamic:
            check_labels(block, 1)
        name = block.labels[0] if is_dynamic else block.type
        if (inner := shape.nested(name)) is None or name in body.attributes:
            raise unexpected_block(
                Block(name, [], block.body, block.pos), owner, schema.attributes, schema.blocks
            )
        found = (_dynamic_block if is_dynamic else _static_block)(block, *inner, uses, bound)
        checked.blocks.setdefault(name, (inner[0], []))[1].append(found)
    for name in shape.required:
        if name not in body.attributes and name not in checked.blocks:
            raise error_at(pos, f"{owner} needs the argument {name}", f"Add `{name} = ...`.")
    return checked


def _static_block(
    block: Block, nested: Nested, shape: Shape, uses: Uses, bound: frozenset[str]
) -> _WrittenBlock:
    check_labels(block, nested.nesting == "map")
    label = Literal(block.pos, string(block.labels[0])) if block.labels else None
    return _WrittenBlock(
        block.pos, checked_body(block.body, shape, block.type, block.pos, uses, bound), label
    )


def _dynamic_block(
    block: Block, nested: Nested, shape: Shape, uses: Uses, bound: frozenset[str]
) -> _WrittenBlock:
    has_label, name = nested.nesting == "map", block.labels[0]
    body = only(block, ("for_each", "iterator", "labels")[: 2 + has_label], {"content": 0})
    iterator = (
        body.attributes["iterator"].syntax()
        if "iterator" in body.attributes
        else Reference(block.pos, name, [])
    )
    if not isinstance(iterator, Reference) or iterator.steps:
        raise error_at(iterator.pos, "iterator must be a single name")
    if (content := at_most_one(body.blocks, "content")) is None:
        raise error_at(block.pos, "a dynamic block needs a content block")
    uses.add(for_each := required(body, "for_each", block).expression(), bound)
    bound, label = bound | {iterator.name}, None
    if has_label:
        labels = required(body, "labels", block).expression()
        if not isinstance(labels, TupleConstructor) or len(labels.elements) != 1:
            raise error_at(labels.pos, f"{name} takes one label", "Write labels = [LABEL].")
        uses.add(label := labels.elements[0], bound)
    return _WrittenBlock(
        block.pos,
        checked_body(content.body, shape, name, content.pos, uses, bound),
        label,
        for_each,
        iterator.name,
    )


class _Evaluation:
    def __init__(self, scope: Scope, address: str, marks: MarkedPaths) -> None:
        self._scope, self._address, self._marks = scope, address, marks

    def body(self, body: CheckedBody, path: ValuePath) -> Attributes:
        configured = {}
        for argument in body.arguments:
            value = value_of(argument.expression, self._scope, hides_literals=argument.is_secret)
            try:
                plain = self._marks.plain(
                    convert(value, argument.type), argument.type, (*path, argument.name)
                )
            except Misfit as misfit:
                within = (
                    () if value.has_marks or argument.is_secret or self._scope.secret_loops else misfit.path
                )
                what = f"{self._address}: {format_address((*path, argument.name, *within))}: {misfit.what}"
                raise error_at(
                    argument.expression.pos, what, misfit.hint, hides_literals=argument.is_secret
                ) from None
            if plain is not None:
                configured[argument.name] = plain
        for name, (nested, written) in body.blocks.items():
            if (blocks := self._blocks(nested, written, (*path, name))) is not None:
                configured[name] = blocks
        return configured

    def _blocks(self, nested: Nested, written: list[_WrittenBlock], path: ValuePath) -> Any:
        found: dict[str | int, Attributes] = {}
        is_known = True
        for block in written:
            if block.for_each is None:
                self._add(found, nested, block, path)
            else:
                is_known = self._add_each(found, nested, block, path) and is_known
        if not (is_known and found):
            return None if is_known else UNKNOWN
        return (
            found
            if nested.nesting == "map"
            else list(found.values())
            if nested.nesting in ("list", "set")
            else found[0]
        )

    def _add(
        self, found: dict[str | int, Attributes], nested: Nested, block: _WrittenBlock, path: ValuePath
    ) -> ValuePath:
        """Gives the new block's path."""
        key, is_single = (
            self._label(block.label) if block.label else len(found),
            nested.nesting in ("single", "group"),
        )
        if key in found or (is_single and found):
            which = "" if is_single else " with that label"
            raise error_at(block.pos, f"{self._address}: only one {path[-1]} block{which} is allowed")
        place = path if is_single else (*path, key)
        found[key] = self.body(block.body, place)
        return place

    def _label(self, written: Expression) -> str:
        value = value_of(written, self._scope)
        if (
            value.kind not in ("string", "number")
            or value.is_null
            or not value.known
            or value.marks
            or self._scope.secret_loops
        ):
            raise error_at(written.pos, "a block's label must be a string that is known, and not sensitive")
        return convert(value, STRING).data

    def _add_each(
        self, found: dict[str | int, Attributes], nested: Nested, block: _WrittenBlock, path: ValuePath
    ) -> bool:
        """False where it is not yet known how many there are."""
        assert block.for_each is not None
        scope = self._scope
        collection = value_of(block.for_each, scope)
        if collection.is_null or (collection.kind not in ITERABLE and collection.kind != "dynamic"):
            given = "null" if collection.is_null else described(collection.type)
            raise error_at(
                block.for_each.pos,
                f"the for_each of a dynamic block must be a collection, and this is {given}",
                "For no block, give [].",
            )
        if not collection.known:
            self._marks.note(collection.marks & SENSITIVE_MARKS, path)
            return False
        outer = scope.names
        scope.host.spend(_BLOCK_COST * len(collection.data))
        scope.secret_loops += bool(collection.marks)
        for key, value in zip(collection.keys(), collection.elements(), strict=True):
            scope.names = {**outer, block.iterator: object_of({"key": key, "value": value})}
            self._marks.note(collection.marks, self._add(found, nested, block, path))
        scope.names = outer
        scope.secret_loops -= bool(collection.marks)
        return True
