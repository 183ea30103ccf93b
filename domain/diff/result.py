"""What an apply would do, as plain data."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

from ..address import Address
from .change import AttributeChange
from .layout import diff_pieces
from .pieces import Piece

DiffAction: TypeAlias = Literal["create", "update", "replace", "delete"]
ReplaceReason: TypeAlias = Literal["provider", "dependency", "failed", "requested"]


@dataclass(frozen=True, slots=True, order=True)
class Dependency:
    """A resource whose update or replacement lies behind another's update."""

    address: Address
    action: DiffAction


@dataclass(frozen=True, slots=True)
class ResourceDiff:
    address: Address
    type: str
    action: DiffAction
    reason: ReplaceReason | None = None  # of a replacement
    dependencies: tuple[Dependency, ...] = ()  # of an update
    replaced_dependencies: tuple[Address, ...] = ()  # of a replacement whose reason is `dependency`
    changes: tuple[AttributeChange, ...] = ()

    def __post_init__(self) -> None:
        # What does not belong to the action is dropped here, so that data, JSON and text agree.
        reason = (self.reason or "provider") if self.action == "replace" else None
        dependencies = self.dependencies if self.action == "update" else ()
        replaced = self.replaced_dependencies if reason == "dependency" else ()
        object.__setattr__(self, "reason", reason)
        object.__setattr__(self, "dependencies", tuple(sorted(set(dependencies))))
        object.__setattr__(self, "replaced_dependencies", tuple(sorted(set(replaced))))

    @property
    def raw(self) -> dict[str, Any]:
        """The JSON form."""
        optional = {
            "reason": self.reason and str(self.reason),
            "replaced_dependencies": list(self.replaced_dependencies),
            "dependencies": [
                {"address": each.address, "action": str(each.action)} for each in self.dependencies
            ],
            "changes": [change.raw for change in self.changes],
        }
        present = {name: value for name, value in optional.items() if value}
        return {"address": self.address, "action": str(self.action), **present}


@dataclass(frozen=True, slots=True)
class DiffSummary:
    create: int = 0
    update: int = 0
    replace: int = 0
    delete: int = 0
    unchanged: int = 0


@dataclass(frozen=True, slots=True)
class Diff:
    summary: DiffSummary
    resources: tuple[ResourceDiff, ...]  # sorted by address; the unchanged are only counted
    changes_records: bool = False  # whether an apply would do nothing but move, import or record outputs
    policy_changes: tuple[tuple[str, str], ...] = ()  # each name, with added, changed or removed

    @classmethod
    def of(cls, resources: Iterable[ResourceDiff], *, unchanged: int) -> "Diff":
        ordered = tuple(sorted(resources, key=lambda resource: resource.address))
        counts = Counter(str(resource.action) for resource in ordered)
        return cls(DiffSummary(**counts, unchanged=unchanged), ordered)

    def changed(self) -> int:
        """How many resources an apply would create, update, replace or delete."""
        return self.summary.create + self.summary.update + self.summary.replace + self.summary.delete

    @property
    def exit_code(self) -> int:
        return 2 if self.changed() or self.changes_records else 0

    @property
    def raw(self) -> dict[str, Any]:
        """The JSON form. Its numbers are `int` and `Decimal`."""
        form = {"summary": asdict(self.summary), "resources": [resource.raw for resource in self.resources]}
        policies = [{"policy": name, "change": change} for name, change in self.policy_changes]
        return form | {"policy_changes": policies} if policies else form

    def pieces(self) -> list[Piece]:
        """The diff as labelled text, for a renderer of `deed.highlight`."""
        return list(diff_pieces(self))
