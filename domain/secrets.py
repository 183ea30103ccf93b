"""Recognising a secret where nothing marks it: in a provider's message, or echoed in another attribute."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from .values import Paths, Value, ValuePath, leaves, replace_at, untyped, value_at

HIDDEN = "(sensitive value)"

# Shorter strings turn up inside harmless ones too often to mean anything.
_TELLING_LENGTH = 6
_SHORTEST = 4  # from here, one still counts where it is the whole of a string


class Secrets:
    """The secret strings that a run has met."""

    def __init__(self) -> None:
        self._met: set[str] = set()
        self._by_prefix: dict[str, list[str]] = {}
        self._whole_forms: set[str] = set()  # digests and short secrets
        self._in_messages_only: set[str] = set()

    def learn(self, value: Value, paths: Paths) -> None:
        for path in paths:
            for text in _strings(value_at(value, path)):
                if text not in self._met and text not in self._whole_forms:
                    self._add(text)

    def keep_out_of_messages(self, value: Value) -> None:
        """For ephemeral values, whose every part is unfit for the log, though few parts are secret."""
        self._in_messages_only.update(_strings(value))

    def found_in(self, value: Value) -> Paths:
        """The strings in the value that are a secret, contain one, or are a digest of one."""
        if not self._met:
            return frozenset()
        return frozenset(
            path
            for path, leaf in leaves(value)
            if isinstance(leaf, str) and (leaf in self._whole_forms or any(self._occurrences(leaf)))
        )

    def scrub(self, message: str) -> str:
        whole = {
            *self._occurrences(message),
            *(text for text in self._whole_forms if len(text) >= _TELLING_LENGTH and text in message),
        }
        short = []
        for text in self._in_messages_only:
            if len(text) >= _TELLING_LENGTH:
                whole.update(form for form in _spellings(text) if form in message)
            elif text in message:
                short.append(text)
        patterns = [re.escape(text) for text in sorted(whole, key=len, reverse=True)]
        patterns += [rf"(?<!\w){re.escape(text)}(?!\w)" for text in short]
        return re.sub("|".join(patterns), HIDDEN, message) if patterns else message

    def _add(self, text: str) -> None:
        self._met.add(text)
        if len(text) < _TELLING_LENGTH:
            self._in_messages_only.add(text)
            if len(text) < _SHORTEST:
                return
            self._whole_forms.update(_spellings(text))
        else:
            for form in _spellings(text):
                self._by_prefix.setdefault(form[:_TELLING_LENGTH], []).append(form)
        # Providers often offer a digest of an input as an id, which lets a weak password be guessed offline.
        for algorithm in ("md5", "sha1", "sha256", "sha512"):
            digest = hashlib.new(algorithm, _encoded(text), usedforsecurity=False).digest()
            self._whole_forms.update((digest.hex(), base64.b64encode(digest).decode()))

    def _occurrences(self, text: str) -> Iterator[str]:
        by_prefix = self._by_prefix
        for start in range(len(text) - _TELLING_LENGTH + 1):
            for secret in by_prefix.get(text[start : start + _TELLING_LENGTH], ()):
                if text.startswith(secret, start):
                    yield secret


def masked(value: Value, secret: Paths, *, reveal: bool = False) -> Any:
    """The value as it may be shown."""
    return untyped(value if reveal else replace_at(value, secret, HIDDEN))


def up_to_secret(path: ValuePath, secret: Paths) -> ValuePath:
    """The keys within a secret are secret too."""
    return next((path[:length] for length in range(1, len(path)) if path[:length] in secret), path)


def _strings(value: Value) -> Iterator[str]:
    return (leaf for _, leaf in leaves(value) if isinstance(leaf, str) and leaf)


def _spellings(text: str) -> set[str]:
    quoted = json.dumps(text, ensure_ascii=False)[1:-1]
    return {text, quoted, base64.b64encode(_encoded(text)).decode()}


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
