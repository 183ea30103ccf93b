"""A spec's inputs that nothing marks as secret, though their names say so."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..config.nodes import Declaration, Snapshot
from .names import looks_secret, secret_words

_SOURCE_FILES = (".cue", ".tf", ".tofu", ".tfvars")
_LITERAL = r'"(?P<text>(?:[^"\\\n]|\\[^(\n])*)"(?![ \t]*:)'
# What follows a telling word, up to its value: in CUE, HCL, JSON or TOML, or as a variable's default.
_QUOTED = re.compile(
    rf"""[\w-]*(?:"?[?!]?[ \t]*[:=][ \t]*(?:string \| )?\*?|"\s*\{{[^{{}}]*?\bdefault\s*=\s*){_LITERAL}"""
)
_BARE = re.compile(r"""[\w-]*[ \t]*[:=][ \t]*'?(?P<text>[^\s"'{\[|>][^\n']*)""")  # as in YAML
_NAME_BEFORE = re.compile(r"[\w-]*$")


class NamedInput(NamedTuple):
    name: str
    text: str


def secret_looking_inputs(snapshot: Snapshot, declaration: Declaration | None) -> list[NamedInput]:
    """With no declaration, as where the spec does not load, those that can be told from its text."""
    given = (each for inputs in (snapshot.tags, snapshot.env) for each in inputs.items())
    found = [
        *(
            NamedInput(each.name, snapshot.env.get(each.variable, "") if each.variable else each.text or "")
            for each in (declaration.secret_looking if declaration else ())
        ),
        *(NamedInput(name, text) for name, text in given if looks_secret(name)),
        *(each for path, text in snapshot.files.items() for each in _written_in(path, text)),
    ]
    first = {each.text: each for each in reversed(found) if each.text}
    return list(reversed(first.values()))


def mentions_secrets(snapshot: Snapshot) -> bool:
    """Whether its fields are worth searching. Providers end the names of write-only attributes in `_wo`."""
    return any(looks_secret(text) or "_wo" in text for text in snapshot.files.values())


def _written_in(path: str, text: str) -> Iterator[NamedInput]:
    """By patterns and not by a parser, which a broken file would stop."""
    is_source = path.endswith(_SOURCE_FILES)
    if not is_source and looks_secret(path.rpartition("/")[2]) and "\n" not in text.strip():
        yield NamedInput(path, text.strip())
    for word in secret_words(text):
        value = _QUOTED.match(text, word.end()) or (None if is_source else _BARE.match(text, word.end()))
        if value and "${" not in value["text"]:
            start = _NAME_BEFORE.search(text[max(0, word.start() - 80) : word.start()])
            rest = re.split(r"[^\w-]", value[0], maxsplit=1)[0]
            yield NamedInput(f"{start[0] if start else ''}{word[0]}{rest}", value["text"].strip())
