"""The secrets that a generated spec must not hold."""

from collections.abc import Iterator
from decimal import Decimal

from ..secrets.detection import Secrets
from ..values.value import WHOLE, Value, leaves
from .state import State

_TELLING_DIGITS = 4  # a shorter number is equal to too many settings by chance


class Unwritten:
    """Those that records mark, and those that a state marks only in an output or a data source.

    The second kind must not reach the records' marks: tofu plans an update for any mark that it did not make.
    """

    def __init__(self, marked: Secrets, state: State | None) -> None:
        self._marked, self._unmarked = marked, Secrets()
        self._texts: set[str] = set()
        self._whole: set[Value] = set()  # too short to look for within a string, or no string
        for secret in _marked_elsewhere(state) if state else ():
            self._unmarked.learn(secret, WHOLE)
            self._texts.update(leaf for _, leaf in leaves(secret) if isinstance(leaf, str) and leaf)
            self._whole.update(leaf for _, leaf in leaves(secret) if _is_telling_number(leaf))
            if isinstance(secret, str) and secret:
                self._whole.add(secret)

    def is_in(self, leaf: Value) -> bool:
        return leaf in self._whole or bool(self._marked.found_in(leaf) or self._unmarked.found_in(leaf))

    def unmarked_in(self, leaf: Value) -> list[str]:
        is_found = isinstance(leaf, str) and self._unmarked.found_in(leaf)
        return [text for text in self._texts if text in str(leaf)] if is_found else []


def _marked_elsewhere(state: State) -> Iterator[Value]:
    objects = {
        (str(each.object.attributes.get("id")), frozenset(each.object.attributes))
        for instance in state.instances
        for each in instance.objects
    }

    def parts(value: Value) -> Iterator[Value]:
        """An output of a whole resource must be called sensitive if any part is. Its own marks say which."""
        if isinstance(value, dict) and (str(value.get("id")), frozenset(value)) in objects:
            return
        if isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                yield from parts(item)
        else:
            yield value

    for secret in (*(each.value for each in state.outputs.values() if each.sensitive), *state.other_secrets):
        yield list(parts(secret)) if isinstance(secret, dict | list) else secret


def _is_telling_number(value: Value) -> bool:
    return type(value) in (int, Decimal) and len(str(value)) >= _TELLING_DIGITS
