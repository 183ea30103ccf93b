"""Which values may leave the server. Every value in every response has passed through `Withholder`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...domain.records.record import Output
from ...domain.secrets.detection import Secrets, digests_of
from ...domain.secrets.names import looks_secret
from ...domain.secrets.redaction import HIDDEN, suspect_paths
from ...domain.values.schema import DYNAMIC, Block
from ...domain.values.value import (
    NO_PATHS,
    WHOLE,
    Attributes,
    Paths,
    Typed,
    Value,
    ValuePath,
    leaves,
    null_at,
    untyped,
    value_at,
)
from .shown_values import MOST_BYTES, Reasons, Shown, cut, members, shown

MASK = "••••••"

_LEAST_TELLING_NUMBER = 100_000  # six digits
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^'\\]|\\.)*'""")


class Side(NamedTuple):
    """One of two objects that are compared. They may be of different types, so each has its own schema."""

    block: Block | None
    attributes: Attributes | None


class Withholder:
    def __init__(self, beside: "Withholder | None" = None) -> None:
        """It withholds all that `beside` does too, which learns nothing from it."""
        self._secrets = Secrets()
        self._known = [self._secrets, *(beside._known if beside else ())]

    def learn(self, block: Block | None, attributes: Value, marked: Paths = NO_PATHS) -> None:
        """Whatever is withheld here is withheld wherever else it turns up."""
        self._secrets.learn(attributes, marked | {path for path, _ in suspect_paths(block, attributes)})

    def learn_marked(self, value: Value, marked: Paths = WHOLE) -> None:
        self._secrets.learn(value, marked)

    def learn_free_form(self, value: Value, marked: Paths) -> None:
        """For a value that has no schema to lack, so that only marks and names count."""
        self._secrets.learn(value, marked | {path for path, _ in suspect_paths(DYNAMIC, value)})

    def learn_digests(self, text: str) -> None:
        self._secrets.learn_digests(text)

    def holds_secret(self, text: str) -> bool:
        return any(each.is_in(text) for each in self._known)

    def is_part_of_secret(self, text: str) -> bool:
        return any(each.any_contains(text) for each in self._known)

    def text(self, text: str) -> str:
        """Free text, such as a reason or a provider's message."""
        for secrets in self._known:
            text = secrets.scrub(text)
        return cut(text, MOST_BYTES)[0]

    def text_without_literals(self, text: str) -> str:
        """For a message about a spec that was never applied, whose secrets nothing has listed."""
        return self.text(_QUOTED.sub(lambda found: found[0] if _is_name(found) else f'"{MASK}"', text))

    def reasons(self, block: Block | None, attributes: Attributes, marked: Paths = NO_PATHS) -> Reasons:
        holding = list(self._derived(attributes, ()))
        texts = (text for path in holding if isinstance(text := value_at(attributes, path), str))
        digests = {digest for text in texts for digest in digests_of(text)}
        echoing = (path for path, leaf in (leaves(attributes) if digests else ()) if leaf in digests)
        derived = dict.fromkeys([*marked, *holding, *echoing], "derived")
        reasons = derived | dict(suspect_paths(block, attributes))
        return {(name,): reasons[()] for name in attributes} | reasons if () in reasons else reasons

    def attributes(
        self, block: Block | None, attributes: Attributes, marked: Paths = NO_PATHS
    ) -> dict[str, Shown]:
        reasons = self.reasons(block, attributes, marked)
        return {name: shown(value, (name,), reasons) for name, value in attributes.items()}

    def changes(
        self, before: Side, after: Side, names: Iterable[str], marked: Paths = NO_PATHS
    ) -> list[dict[str, Any]]:
        """The named attributes on both sides. `marked` is what either side marks."""
        wanted = sorted(set(names))
        old, new = ({name: (side.attributes or {}).get(name) for name in wanted} for side in (before, after))
        old_reasons, new_reasons = (
            self.reasons(before.block, old, marked),
            self.reasons(after.block, new, marked),
        )

        def side(own: Attributes, reasons: Reasons, other: Attributes, theirs: Reasons, name: str) -> Shown:
            # Where a cut falls must say nothing of a value that is withheld.
            beside = null_at(untyped(other[name]), (path[1:] for path in theirs if path[:1] == (name,)))
            return shown(own[name], (name,), reasons, beside)

        return [
            {
                "name": name,
                "before": side(old, old_reasons, new, new_reasons, name),
                "after": side(new, new_reasons, old, old_reasons, name),
            }
            for name in wanted
        ]

    def output(self, output: Output | None, beside: Output | None = None) -> Shown:
        if output is None:
            return shown(None, (), {})
        other = beside and null_at(untyped(beside.value), self.output_reasons(beside))
        return shown(output.value, (), self.output_reasons(output), other)

    def output_reasons(self, output: Output) -> Reasons:
        if output.secret:
            return {(): "sensitive"}
        if any(True for _ in self._derived({"value": output.value}, ())):
            return {(): "derived"}
        return {(): "name"} if looks_secret(output.name) else dict(suspect_paths(DYNAMIC, output.value))

    def _derived(self, value: Value, path: ValuePath) -> Iterator[ValuePath]:
        if isinstance(value, str):
            if value is HIDDEN or self.holds_secret(value):
                yield path
        elif isinstance(value, Typed):
            yield from self._derived(value.value, path)
        elif path and isinstance(value, dict) and any(map(self.holds_secret, value)):
            yield path
        elif isinstance(value, dict | list):
            for step, item in members(value):
                yield from self._derived(item, (*path, step))
        elif type(value) is int and abs(value) >= _LEAST_TELLING_NUMBER and self.holds_secret(str(value)):
            yield path


def _is_name(quoted: re.Match[str]) -> bool:
    """Whether a message quotes a name or a piece of syntax there, and no value."""
    names_it = quoted.string[: quoted.start()].endswith(("reference ", "field ", "package ", "import ", "."))
    return names_it or not any(char.isalnum() for char in quoted[0])
