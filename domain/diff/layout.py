"""A whole diff as labelled text: a sentence and a block for each resource, and a closing line."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..address import quote
from .lines import attribute_lines
from .pieces import (
    SCOPE_CHANGED,
    SCOPE_COMMENT,
    SCOPE_DELETED,
    SCOPE_INSERTED,
    SCOPE_STRING,
    SCOPE_TYPE,
    Piece,
)

if TYPE_CHECKING:
    from .result import Diff, ResourceDiff

_MARKERS = {
    "create": (Piece("  "), Piece("+", SCOPE_INSERTED)),
    "update": (Piece("  "), Piece("~", SCOPE_CHANGED)),
    "replace": (Piece("-/+", SCOPE_CHANGED),),
    "delete": (Piece("  "), Piece("-", SCOPE_DELETED)),
}


def diff_pieces(diff: "Diff") -> Iterator[Piece]:
    for resource in diff.resources:
        yield from _block(resource)
    for name, change in diff.policy_changes:
        yield from (Piece("  "), Piece(_on_one_line(f"# policy {name} will be {change}"), SCOPE_COMMENT))
        yield Piece("\n\n")
    counts = diff.summary
    actions = (
        f"{counts.create} to create, {counts.update} to update, "
        f"{counts.replace} to replace, {counts.delete} to delete"
    )
    yield Piece(f"Diff: {actions if diff.changed() else 'no changes'}, {counts.unchanged} unchanged.\n")


def _block(resource: "ResourceDiff") -> Iterator[Piece]:
    comment = _on_one_line(f"# {resource.address} {_sentence(resource)}")
    yield from (Piece("  "), Piece(comment, SCOPE_COMMENT), Piece("\n"))
    yield from _MARKERS[resource.action]
    yield from (Piece(" "), Piece(_on_one_line(resource.type), SCOPE_TYPE))
    yield from (Piece(" "), Piece(quote(resource.address), SCOPE_STRING))
    if resource.changes:
        yield Piece(" {\n")
        yield from attribute_lines(resource.changes)
        yield Piece("    }\n\n")
    else:
        yield Piece(" {}\n\n")


def _sentence(resource: "ResourceDiff") -> str:
    match resource.action:
        case "create":
            return "will be created"
        case "delete":
            return "will be deleted"
        case "update":
            return _update_sentence(resource)
    if resource.reason == "failed":
        return "will be replaced, its last apply failed"
    if resource.reason == "requested":
        return "will be replaced, as requested"
    if resource.replaced_dependencies:
        return f"will be replaced because {_clause(resource.replaced_dependencies, 'replaced')}"
    return "will be replaced, it cannot be updated in place"


def _update_sentence(resource: "ResourceDiff") -> str:
    if resource.changes:
        return "will be updated"
    if not resource.dependencies:
        return "changed outside deed and will be updated"
    replaced = [each.address for each in resource.dependencies if each.action == "replace"]
    updated = [each.address for each in resource.dependencies if each.action != "replace"]
    clauses = [
        _clause(group, verb) for group, verb in ((replaced, "replaced"), (updated, "updated")) if group
    ]
    return f"will be updated because {' and '.join(clauses)}"


def _clause(addresses: Sequence[str], verb: str) -> str:
    return f"{', '.join(addresses)} {'is' if len(addresses) == 1 else 'are'} {verb}"


def _on_one_line(text: str) -> str:
    return "".join(char if char.isprintable() else quote(char)[1:-1] for char in text)
