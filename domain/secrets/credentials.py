"""Which of a provider's settings would let someone else in."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from ..values.schema import Block
from ..values.schema_flags import sensitive_paths
from ..values.value import Attributes, is_covered, leaves
from .names import names_a_credential

_PLAIN_HEADER = re.compile(r"(?i)accept(-.*)?|content-type|user-agent|.*version")
_AFTER_SCHEME = re.compile(r"(?i)(bearer|basic|token|apikey|api-key|ssws|oauth|bot) +(\S+)")
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")


def credentials_in(block: Block, settings: Attributes) -> Iterator[str]:
    """Whole settings, and the parts of them that an API may give back alone."""
    sensitive = sensitive_paths(block, settings)
    for path, leaf in leaves(settings):
        is_header = len(path) == 2 and path[0] == "headers"
        if not isinstance(leaf, str) or (is_header and _PLAIN_HEADER.fullmatch(str(path[1]))):
            continue
        for password in _URL_PASSWORD.findall(leaf):
            yield from (password, unquote(password))
        if is_covered(path, sensitive) or names_a_credential(str(path[-1])):
            yield leaf
            if found := _AFTER_SCHEME.fullmatch(leaf.strip()):
                yield found[2]
                if found[1].lower() == "basic":
                    yield from _password_in(found[2])


def _password_in(basic: str) -> Iterator[str]:
    with suppress(ValueError):
        user, _, password = base64.b64decode(basic).decode().partition(":")
        yield password or user  # some APIs take their key as the user's name
