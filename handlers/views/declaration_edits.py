"""Where no one spec explains the estate: which of the working tree's declarations to change, and to what."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from textwrap import dedent, indent

from ... import spec
from ...domain.address import Address, format_label
from ...domain.config.nodes import Node, NodeKind, Snapshot
from ...domain.diff import value_pieces
from ...domain.errors import DeedError, some_of
from ...domain.graph import in_order, reachable, reversed_edges
from ...domain.plans.moves import MODES
from ...domain.records.drafts import draft
from ...domain.records.record import Output, Record
from ...domain.rollback.composite import decided_by, written_address
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import differing_attributes
from ...domain.values.value import Paths, Value, same, untyped
from ...engine.recorded_configuration import gives, satisfies
from ...store.blobs import Blobs
from ...store.store import Store
from ..operations.operation import Operation
from ..options import SpecInputs
from ..project.working_spec import working_snapshot
from .redaction import Withholder
from .schemas import Schemas
from .source_text import MASK
from .spec_view import Declared

_MOST_SHOWN = 12


def declaration_edits(
    operation: Operation, store: Store, before: PriorState, within: Collection[Address] | None
) -> list[str]:
    comparison = _Comparison(operation, store, before)
    by_text: dict[tuple[str, str], list[Address]] = {}
    for address in comparison.addresses(within):
        if edit := comparison.edit_for(address):
            by_text.setdefault(edit, []).append(address)  # a loop's members share their text
    edits = [
        f"{verb.format(some_of(addresses, 5))}\n{indent(text, '    ')}".rstrip()
        for (verb, text), addresses in by_text.items()
    ]
    if len(edits) > _MOST_SHOWN:
        rest = [address for addresses in list(by_text.values())[_MOST_SHOWN:] for address in addresses]
        edits[_MOST_SHOWN:] = [f"And likewise {', '.join(rest)}. `deed plan` shows how each differs."]
    if comparison.left_behind:
        readers = some_of(comparison.left_behind, _MOST_SHOWN)
        edits.append(
            f"These read what you change and were left as they are, so a plan may change them: {readers}."
        )
    return edits


class _Comparison:
    def __init__(self, operation: Operation, store: Store, before: PriorState) -> None:
        self._blobs, self._before, self._now = Blobs(store), before, store.prior_state()
        self._schemas, self._withholder = Schemas(operation.resolver), Withholder()
        self._schema_of, self._reveal = (
            operation.resolver.providers.schema,
            operation.options.reveal_sensitive,
        )
        for record in (*before.records.values(), *self._now.records.values()):
            for obj in record.objects:
                self._withholder.learn(self._schemas.of_record(record), obj.object.attributes, obj.secret)
        self._results = {at: each.current.marked for at, each in self._now.records.items() if each.current}
        self._stored = cache(lambda digest: self._declared(self._blobs.snapshot(digest)))
        self._tree = self._working_tree(operation, store)
        self._edited: set[Address] = set()  # with what reads them
        self.left_behind: list[Address] = []

    def addresses(self, within: Collection[Address] | None) -> list[Address]:
        """What reads a declaration may have to change with it."""
        nodes = self._tree.declaration.nodes
        readers = reversed_edges({address: node.dependencies for address, node in nodes.items()})
        every = (*nodes, *self._now.records, *self._now.outputs)
        found = sorted(reachable(every if within is None else within, lambda at: readers.get(at, ())))
        return in_order({at: nodes[at].dependencies if at in nodes else () for at in found})

    def edit_for(self, address: Address) -> tuple[str, str] | None:
        """A sentence with a place for the address, and the text that it introduces. Ask in order."""
        node, record = self._tree.declaration.nodes.get(address), self._now.records.get(address)
        follows = node is not None and not self._edited.isdisjoint(node.dependencies)
        edit = self._edit_for(address, follows=follows)
        self._edited.update([address] if edit or follows else ())
        was = self._before.records.get(address)
        if follows and not edit and record and was and was.current == record.current:
            self.left_behind += [address] if record.metadata.snapshot != self._snapshot_read_by(node) else []
        return edit

    def _snapshot_read_by(self, node: Node | None) -> str | None:
        edited = (
            self._now.records.get(at) for at in (node.dependencies if node else ()) if at in self._edited
        )
        return next((each.metadata.snapshot for each in edited if each), None)

    def _edit_for(self, address: Address, *, follows: bool) -> tuple[str, str] | None:
        node, record = self._tree.declaration.nodes.get(address), self._now.records.get(address)
        node = node if node and (node.kind in MODES or node.kind is NodeKind.OUTPUT) else None
        held = record if record and record.current else self._now.outputs.get(address)
        place = f" ({node.position.file}:{node.position.line})" if node and node.position else ""
        place = place.replace("{", "{{").replace("}", "}}")
        if held is None:
            return (f"Remove {{}}{place}.", "") if node else None
        if node is None and (
            self._tree.declaration.may_yet_declare(address) or (record and record.metadata.unclaimed)
        ):
            return None
        if node and self._matches(node, held):
            return None
        kind = "output" if isinstance(held, Output) else held.metadata.type
        node = node if node and (node.type or "output") == kind else None
        old, values = self._old_text(held), "\n".join(self._values(held, node))
        if node is None:
            again = f"Declare {{}}{place} again"
            return (f"{again}:", old) if old else (f"{again}, of type {kind}, with these values:", values)
        if old and old.split() != self._text(self._tree, node).split():
            return f"Change {{}}{place} back to:", old
        # One whose text is right and that `follows` another's comes right with that one.
        is_right = not values or (follows and bool(old))
        return None if is_right else (f"Give {{}}{place} these values again:", values)

    def _working_tree(self, operation: Operation, store: Store) -> Declared:
        """With the tags that were last applied. If it does not load, the spec that was stands in for it."""
        digest = store.history.last_applied_snapshot()
        tags = self._blobs.snapshot(digest, with_files=False).tags if digest else {}
        try:
            return self._declared(working_snapshot(operation.session, SpecInputs(tags=dict(tags))))
        except DeedError:
            if digest is None:
                raise
            return self._stored(digest)

    def _declared(self, snapshot: Snapshot) -> Declared:
        self._schemas.resolver.allow(spec.requirements(snapshot))
        declared = Declared(snapshot, self._schemas, self._withholder, None)
        declared.declaration = decided_by(declared.declaration, self._results)
        return declared

    def _matches(self, node: Node, held: Record | Output) -> bool:
        if isinstance(held, Output):
            return node.kind is NodeKind.OUTPUT and bool(gives(held, node, self._results))
        if node.kind not in MODES or held.current is None:
            return False
        is_alike = MODES[node.kind] == held.metadata.mode and (
            held.metadata.create_before_destroy or not node.lifecycle.create_before_destroy
        )
        return is_alike and bool(satisfies(held.current, node, self._results, self._schema_of))

    def _written(self, node: Node | None) -> dict[str, Value]:
        if node and all(at in self._results for at in node.dependencies if not _is_provider_of(node, at)):
            with suppress(DeedError, KeyError):
                written = untyped(node.configure(self._results).value)
                return written if isinstance(written, dict) else {}
        return {}

    def _old_text(self, held: Record | Output) -> str:
        digest = held.snapshot if isinstance(held, Output) else held.metadata.snapshot
        if digest is None:
            return ""
        then = self._stored(digest)
        node = then.declaration.nodes.get(held.name if isinstance(held, Output) else written_address(held))
        text = self._text(then, node) if node else ""
        renamed = {} if isinstance(held, Output) else held.metadata.renamed
        remarks = [f"// {old} is called {new} now." for old, new in renamed.items()]
        remarks += ["// Secrets are masked here. `deed checkout` writes out a revision's files."] * (
            MASK in text
        )
        return "\n".join([text, *remarks]) if text else ""

    def _text(self, declared: Declared, node: Node) -> str:
        return dedent("".join(each["text"] for each in declared.block("", node.position)))

    def _values(self, held: Record | Output, node: Node | None) -> Iterator[str]:
        if isinstance(held, Output):
            if not same((was := self._before.outputs.get(held.name)) and was.value, held.value):
                yield f"value: {self._shown(held.value, held.secret)}"
            return
        block, obj = self._schemas.of_record(held), held.current
        if block is None or obj is None:
            return
        attributes = untyped(obj.object.attributes)
        if node is None:
            names = list(draft(block, obj.object.attributes, "telling"))
        else:
            was, written = self._before.records.get(held.address), self._written(node)
            changed = differing_attributes(was.attributes if was else None, obj.object.attributes)
            changed = [name for name in changed if name in attributes]
            names = [
                name for name in changed if name in written and not same(written[name], attributes[name])
            ]
            names = names if written else [*draft(block, {at: attributes[at] for at in changed}, "all")]
        for name in names:
            secret = frozenset(path[1:] for path in obj.secret if path[:1] in ((name,), ()))
            yield f"{format_label(name)}: {self._shown(attributes[name], secret)}"

    def _shown(self, value: Value, secret: Paths) -> str:
        return "".join(piece.text for piece in value_pieces(value, secret, reveal=self._reveal))


def _is_provider_of(node: Node, address: Address) -> bool:
    return node.provider is not None and node.provider.address == address
