"""Recognising a secret where nothing marks it: in a provider's message, or echoed in another attribute."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from typing import TypeAlias
from urllib.parse import quote, quote_plus

from ..text_output import printable_message
from ..values.value import Paths, Value, leaves, value_at
from .redaction import HIDDEN

# Shorter strings turn up inside harmless ones too often to mean anything.
TELLING_LENGTH = 6
_SHORTEST = 4  # from here, one still counts where it is the whole of a string

# Any 16 characters in a row of a secret include one of its pieces.
_PIECE_LENGTH = 12
_PIECE_STEP = 5
_PEM_PIECE_STEP = 26  # keys are long and many, and are quoted by the line
_LONGEST_RESPELT = 100  # the pieces of a longer secret find it, whatever becomes of its spaces
_DIGEST_LENGTHS = (8, 24, 28, 32, 40, 44, 64, 88, 128)  # in hex and base64; 8 is a short secret in base64
_WORTH_SEARCHING_FOR = 64  # a search for each of this many beginnings is quicker than one walk in Python
_WORD = re.compile(r"""[^\s"'`]+""")

_Span: TypeAlias = tuple[int, int]


class Secrets:
    """The secret strings that a run has met."""

    def __init__(self) -> None:
        self._met: set[str] = set()
        self._lengths: dict[str, set[int]] = {}  # of the spellings, by how they start
        self._spellings: set[str] = set()  # in lower case, as are the pieces
        self._pieces: set[int] = set()  # their hashes
        self._not_in_pieces: list[str] = []  # most runs have no message to scrub, and never cut them
        self._joined: str | None = None
        self._whole_forms: set[str] = set()  # digests and short secrets
        self._in_messages_only: set[str] = set()

    def learn(self, value: Value, paths: Paths) -> None:
        for path in paths:
            for text in _strings(value_at(value, path)):
                if text not in self._met and text not in self._whole_forms:
                    for form in _as_tidied(text):
                        self._add(form)

    def learn_digests(self, text: str) -> None:
        """Providers often give a digest of an input as an id, by which a weak password can be guessed."""
        self._whole_forms.update(digests_of(text))

    def keep_out_of_messages(self, value: Value) -> None:
        """For ephemeral values, whose every part is unfit for the log, though few parts are secret."""
        self._in_messages_only.update(form for text in _strings(value) for form in _as_tidied(text))

    def found_in(self, value: Value) -> Paths:
        """The strings in the value that are a secret, contain one, or are a digest of one."""
        if not self._met:
            return frozenset()
        return frozenset(path for path, leaf in leaves(value) if isinstance(leaf, str) and self.is_in(leaf))

    def is_in(self, text: str) -> bool:
        return bool(self._met) and (text in self._whole_forms or any(self._occurrences(text)))

    def any_contains(self, text: str) -> bool:
        """Whether the text is a telling part of some secret."""
        if self._joined is None:
            self._joined = _folded("\0".join(self._met))
        return len(text) >= TELLING_LENGTH and _folded(text) in self._joined

    def scrub(self, message: str) -> str:
        """Hides long parts of secrets too: in `pw=…;host=…`, any part may be the one that matters."""
        if not self._met and not self._in_messages_only:
            return message
        spans = list(self._occurrences(message))
        spans += self._words_with_pieces(message, spans)
        spans += [
            (start, start + length)
            for length in _DIGEST_LENGTHS
            for start in range(len(message) - length + 1)
            if message[start : start + length] in self._whole_forms
        ]
        for text in self._in_messages_only:
            if len(text) >= TELLING_LENGTH:
                patterns = [re.escape(form) for form in _spellings(text) if form in message]
            else:
                patterns = [rf"(?<!\w){re.escape(text)}(?!\w)"] if text in message else []
            spans += [found.span() for pattern in patterns for found in re.finditer(pattern, message)]
        return _without(message, spans)

    def _add(self, text: str) -> None:
        self._met.add(text)
        self._joined = None
        if len(text) < TELLING_LENGTH:
            self._in_messages_only.add(text)
            if len(text) < _SHORTEST:
                return
            self._whole_forms.update(_spellings(text))
        else:
            self._not_in_pieces.append(text)
            for form in map(_folded, _spellings(text)):
                self._spellings.add(form)
                self._lengths.setdefault(form[:TELLING_LENGTH], set()).add(len(form))
        self.learn_digests(text)

    def _occurrences(self, text: str) -> Iterator[_Span]:
        """In any letter case. Its cost does not grow with the number of secrets that start alike."""
        lengths, text = self._lengths, _folded(text)
        if len(lengths) <= _WORTH_SEARCHING_FOR and not any(beginning in text for beginning in lengths):
            return
        for start in range(len(text) - TELLING_LENGTH + 1):
            for length in lengths.get(text[start : start + TELLING_LENGTH], ()):
                if start + length <= len(text) and text[start : start + length] in self._spellings:
                    yield start, start + length

    def _words_with_pieces(self, message: str, whole: list[_Span]) -> list[_Span]:
        while self._not_in_pieces:
            text = _folded(self._not_in_pieces.pop())
            step = _PEM_PIECE_STEP if text.startswith("-----begin") else _PIECE_STEP
            starts = range(0, len(text) - _PIECE_LENGTH + 1, step)
            self._pieces.update(hash(text[start : start + _PIECE_LENGTH]) for start in starts)
        folded, is_shared = _folded(message), bytearray(len(message))
        for start in range(len(folded) - _PIECE_LENGTH + 1):
            if hash(folded[start : start + _PIECE_LENGTH]) in self._pieces:
                is_shared[start : start + _PIECE_LENGTH] = b"\1" * _PIECE_LENGTH
        for start, end in whole:
            is_shared[start:end] = bytes(end - start)
        # Where a shared part ends is not known exactly, so each word that it touches goes.
        return [word.span() for word in _WORD.finditer(message) if 1 in is_shared[word.start() : word.end()]]


def digests_of(text: str) -> Iterator[str]:
    for algorithm in ("md5", "sha1", "sha256", "sha512"):
        digest = hashlib.new(algorithm, _encoded(text), usedforsecurity=False).digest()
        yield from (digest.hex(), base64.b64encode(digest).decode())


def _strings(value: Value) -> Iterator[str]:
    return (leaf for _, leaf in leaves(value) if isinstance(leaf, str) and leaf)


def _as_tidied(text: str) -> set[str]:
    """A secret that was read from a file ends in a newline, and comes back without it."""
    trimmed = text.strip() or text
    if len(text) > _LONGEST_RESPELT or (trimmed.isprintable() and "  " not in trimmed):
        return {text, trimmed}
    return {text, trimmed, " ".join(trimmed.split()) or text, printable_message(trimmed)}


def _spellings(text: str) -> set[str]:
    quoted = json.dumps(text, ensure_ascii=False)[1:-1]
    raw = _encoded(text)
    forms = {text, quoted, base64.b64encode(raw).decode()}
    # Errors quote the URL that failed. What has several lines is in none, and is slow to encode.
    return forms if "\n" in text or text.isalnum() else forms | {quote(raw, safe=""), quote_plus(raw)}


def _folded(text: str) -> str:
    """In lower case, with each character still in its place."""
    return text.replace("\u0130", "i").lower().replace("\u03c2", "\u03c3")


def _without(message: str, spans: list[_Span]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [message[position:start], HIDDEN]
        position = max(position, end)
    return "".join([*pieces, message[position:]])


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
