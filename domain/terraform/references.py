"""Finding where one resource plainly reads another: its setting holds a value that only the other has."""

from collections.abc import Callable
from dataclasses import dataclass

from ..address import Address
from ..schema import Block
from ..values import Attributes, Paths, is_covered

# A shorter value turns up inside unrelated text too often to mean anything.
_EMBEDDED_LENGTH = 6
_WHOLE_LENGTH = 3
_NAMING = ("id", "arn", "result", "name", "bucket", "filename", "function_name")


@dataclass(frozen=True, slots=True)
class Reference:
    address: Address
    attribute: str


@dataclass(frozen=True, slots=True)
class Template:
    """A string, some or all of which is read from elsewhere."""

    parts: tuple[str | Reference, ...]

    @property
    def references(self) -> list[Reference]:
        return [part for part in self.parts if isinstance(part, Reference)]


class Sources:
    """The strings that identify resources, or that only their providers could have known."""

    def __init__(self) -> None:
        self._holders: dict[str, list[tuple[int, Reference]]] = {}
        self._by_prefix: dict[str, set[str]] = {}

    def add(self, address: Address, block: Block, attributes: Attributes, secret: Paths) -> None:
        for name, attribute in block.attributes.items():
            text = attributes.get(name)
            if not isinstance(text, str) or not text or attribute.deprecated:
                continue
            is_result = attribute.computed and not attribute.optional
            is_secret = is_covered((name,), secret)
            if not (is_result or is_secret or name in _NAMING) or (
                len(text) < _WHOLE_LENGTH and not is_secret
            ):
                continue
            # An id or a result is likelier to be what was read than a setting that passes the same text on.
            rank = _NAMING.index(name) if name in _NAMING else len(_NAMING) + (not is_result)
            self._holders.setdefault(text, []).append((rank, Reference(address, name)))
            if len(text) >= _EMBEDDED_LENGTH and (attribute.computed or is_secret):
                self._by_prefix.setdefault(text[:_EMBEDDED_LENGTH], set()).add(text)

    def template(self, text: str, may_read: Callable[[Address], bool], *, embedded: bool) -> Template | None:
        if whole := self._holder(text, may_read):
            return Template((whole,))
        parts: list[str | Reference] = []
        literal = start = 0
        while embedded and start < len(text):
            for found in sorted(self._by_prefix.get(text[start : start + _EMBEDDED_LENGTH], ()), key=len)[
                ::-1
            ]:
                stands_alone = text.startswith(found, start) and _is_bounded(text, start, start + len(found))
                if stands_alone and (holder := self._holder(found, may_read)):
                    parts += [text[literal:start], holder]
                    literal = start + len(found)
                    break
            start = max(start + 1, literal)
        return Template(tuple(filter(None, (*parts, text[literal:])))) if parts else None

    def _holder(self, text: str, may_read: Callable[[Address], bool]) -> Reference | None:
        holders = [each for each in self._holders.get(text, ()) if may_read(each[1].address)]
        best = min((rank for rank, _ in holders), default=None)
        equals = [reference for rank, reference in holders if rank == best]
        return equals[0] if len({reference.address for reference in equals}) == 1 else None


def _is_bounded(text: str, start: int, end: int) -> bool:
    """Whether the part cuts no word in two."""
    return not any(
        edge > 0 and len(pair := text[edge - 1 : edge + 1]) == 2 and pair.isalnum() for edge in (start, end)
    )
