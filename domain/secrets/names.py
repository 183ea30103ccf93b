"""The one list of names that look like a secret's."""

import re
from collections.abc import Iterator

_WORDS = "password|passwd|passphrase|secret|token|private_key|credential|api_key|access_key"
_ANYWHERE = re.compile(_WORDS, re.IGNORECASE)
_AT_THE_END = re.compile(f"({_WORDS}|_key)$", re.IGNORECASE)


def looks_secret(text: str) -> bool:
    """For choosing what to show, where hiding too much costs little."""
    return _ANYWHERE.search(text) is not None


def secret_words(text: str) -> Iterator[re.Match[str]]:
    return _ANYWHERE.finditer(text)


def names_a_credential(name: str) -> bool:
    """For settings whose values are then hidden wherever they turn up. `token_url` is none."""
    return _AT_THE_END.search(name) is not None
