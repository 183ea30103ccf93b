"""One value that differs between two states of an object."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ..values.value import ValuePath

ChangeKind: TypeAlias = Literal["add", "remove", "change"]


@dataclass(frozen=True, slots=True)
class AttributeChange:
    """`before` and `after_value` are plain data, and None where absent, unknown or an unrevealed secret.

    In a list, a removed element has its old index and all others their new one. A set keeps its old
    indexes, and added elements are numbered on from the last.
    """

    path: str  # as it is written: ports[0].host, env["LOG_LEVEL"]
    steps: ValuePath
    kind: ChangeKind
    before: Any = None
    after_value: Any = None
    unknown: bool = False
    sensitive: bool = False
    forces_replacement: bool = False
    # Set when a side is withheld: both sides, with placeholders for their secret and unknown parts.
    outline: tuple[Any, Any] | None = None

    @property
    def raw(self) -> dict[str, Any]:
        """The JSON form."""
        form: dict[str, Any] = {"path": self.path}
        withheld = self.outline is not None or self.unknown or self.sensitive
        if self.before is not None or not (withheld or self.kind == "add"):
            form["before"] = self.before
        if self.after_value is not None or not (withheld or self.kind == "remove"):
            form["after"] = self.after_value
        if self.unknown:
            form["unknown"] = True
        if self.sensitive:
            form["sensitive"] = True
        return form
