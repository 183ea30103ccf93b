"""Finding where one resource plainly reads another: its setting holds a value that only the other has."""

import re
from collections.abc import Callable

from ..address import Address
from ..immutable import immutable
from ..values.schema import Block
from ..values.value import is_covered
from .record import ResourceObject

# A shorter value turns up inside unrelated text too often to mean anything.
_EMBEDDED_LENGTH = 6
_NAMING = ("id", "arn", "result", "name", "bucket", "filename", "function_name")


@immutable
class Reference:
    address: Address
    attribute: str


@immutable
class Template:
    """A string, some or all of which is read from elsewhere."""

    parts: tuple[str | Reference, ...]

    @property
    def references(self) -> list[Reference]:
        return [part for part in self.parts if isinstance(part, Reference)]


@immutable
class _Holder:
    reference: Reference
    rank: int  # an id or a result is likelier to be what was read than a setting that passes it on
    # A plain word, or a name that someone chose, may be equal by chance. It counts only in a setting whose
    # own name has one of these words. None for a value that nobody would have typed.
    expected_in: frozenset[str] | None


class Sources:
    """The strings that identify resources, or that only their providers could have known."""

    def __init__(self) -> None:
        self._holders: dict[str, list[_Holder]] = {}
        self._by_prefix: dict[str, set[str]] = {}

    def add(self, address: Address, block: Block, obj: ResourceObject) -> None:
        values = obj.object.attributes
        texts = {
            name: text for name in block.attributes if isinstance(text := values.get(name), str) and text
        }
        results = {name for name in texts if name in ("id", "arn") or not _is_settable(block, name)}
        chosen = {text for name, text in texts.items() if name not in results}
        kind = words_of(obj.binding.type.partition("_")[2])
        for name, text in texts.items():
            is_secret = is_covered((name,), obj.secret)
            if block.attributes[name].deprecated or not (is_secret or name in results or name in _NAMING):
                continue
            is_word = len(text) < 3 or (text.isalpha() and text.islower())
            is_telling = is_secret or not (is_word or text in chosen)
            rank = _NAMING.index(name) if name in _NAMING else len(_NAMING) + (name not in results)
            expected_in = None if is_telling else (kind | {name}) - {"name", "id"}
            self._holders.setdefault(text, []).append(_Holder(Reference(address, name), rank, expected_in))
            if len(text) >= _EMBEDDED_LENGTH and is_telling:
                self._by_prefix.setdefault(text[:_EMBEDDED_LENGTH], set()).add(text)

    def holds(self, text: str) -> bool:
        return text in self._holders

    def template(
        self, text: str, setting: str, may_read: Callable[[Address], bool], *, embedded: bool
    ) -> Template | None:
        """`setting` is the name under which the text stands."""
        if whole := self._holder(text, setting, may_read):
            return Template((whole,))
        parts: list[str | Reference] = []
        literal = start = 0
        while embedded and start < len(text):
            candidates = self._by_prefix.get(text[start : start + _EMBEDDED_LENGTH], ())
            for found in sorted(candidates, key=len, reverse=True):
                stands_alone = text.startswith(found, start) and _is_bounded(text, start, start + len(found))
                if stands_alone and (holder := self._holder(found, setting, may_read)):
                    parts += [text[literal:start], holder]
                    literal = start + len(found)
                    break
            start = max(start + 1, literal)
        return Template(tuple(filter(None, (*parts, text[literal:])))) if parts else None

    def _holder(self, text: str, setting: str, may_read: Callable[[Address], bool]) -> Reference | None:
        holders = [
            each
            for each in self._holders.get(text, ())
            if may_read(each.reference.address)
            and (each.expected_in is None or each.expected_in & words_of(setting))
        ]
        best = min((each.rank for each in holders), default=None)
        equals = [each.reference for each in holders if each.rank == best]
        return equals[0] if len({reference.address for reference in equals}) == 1 else None


def _is_settable(block: Block, name: str) -> bool:
    return block.attributes[name].optional or block.attributes[name].required


def words_of(name: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in re.findall("[a-z0-9]+", name.lower()))


def _is_bounded(text: str, start: int, end: int) -> bool:
    """Whether the part cuts no word in two."""
    return not any(0 < edge < len(text) and text[edge - 1 : edge + 1].isalnum() for edge in (start, end))
