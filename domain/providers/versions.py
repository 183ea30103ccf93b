"""Provider versions, and Terraform's constraints on them."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..address import quote
from ..errors import InvalidSpec, SourcePosition
from ..immutable import immutable
from ..limits import CONSTRAINT_LENGTH, VERSION_LENGTH

_VERSION = re.compile(
    r"v?(?P<numbers>[0-9]{1,18}(?:\.[0-9]{1,18}){0,2})"
    r"(?:-(?P<pre>[0-9A-Za-z-]{1,64}(?:\.[0-9A-Za-z-]{1,64})*))?(?:\+[0-9A-Za-z.-]+)?"
)
_TERM = re.compile(r"\s*+(?P<operator>~>|>=|<=|!=|=|>|<|)\s*+(?P<version>\S+)\s*")
_HINT = 'Write it as "3.7.2", "~> 3.7" or ">= 3.1, < 4". The operators are = != > >= < <= ~>.'
_COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}


@dataclass(frozen=True, slots=True, order=True)
class Version:
    """Ordered as semantic versions are: a pre-release comes before its release."""

    numbers: tuple[int, ...]  # always three
    is_release: bool
    pre_release: tuple[tuple[bool, int, str], ...]
    stated: int = field(compare=False)  # how many of the numbers were written


@immutable
class Constraint:
    terms: tuple[tuple[str, Version], ...] = ()

    def allows(self, text: str) -> bool:
        version = parse_version(text)
        if version is None:
            return False
        # Nobody gets a pre-release without asking for it by name.
        if not version.is_release and ("=", version) not in self.terms:
            return False
        return all(_meets(version, comparison, bound) for comparison, bound in self.terms)


def parse_version(text: str) -> Version | None:
    """None for a text that is no version. Whatever passes is safe as a file's name."""
    match = _VERSION.fullmatch(text) if len(text) <= VERSION_LENGTH else None
    if match is None:
        return None
    numbers = tuple(map(int, match["numbers"].split(".")))
    labels = match["pre"].split(".") if match["pre"] else []
    pre_release = tuple((False, int(label), "") if label.isdigit() else (True, 0, label) for label in labels)
    return Version((*numbers, 0, 0)[:3], not labels, pre_release, len(numbers))


def parse_constraint(text: str | None, position: SourcePosition | None = None) -> Constraint:
    """Reads comparisons that commas separate, all of which must hold. No text allows any release."""
    if text is None or not text.strip():
        return Constraint()
    if len(text) > CONSTRAINT_LENGTH:
        what = f"the version constraint is longer than the limit of {CONSTRAINT_LENGTH:,} characters"
        raise InvalidSpec(what, where=[position], hint=_HINT)
    terms = []
    for written in text.split(","):
        match = _TERM.fullmatch(written)
        version = match and parse_version(match["version"])
        if match is None or version is None:
            raise InvalidSpec(
                f"{quote(text)} is not a version constraint: cannot read {quote(written.strip())}",
                where=[position],
                hint=_HINT,
            )
        terms.append((match["operator"] or "=", version))
    return Constraint(tuple(terms))


def in_order(texts: Iterable[str]) -> list[str]:
    """The texts that are versions, oldest first."""
    parsed = ((parse_version(text), text) for text in set(texts))
    return [text for _, text in sorted((version, text) for version, text in parsed if version)]


def _meets(version: Version, comparison: str, bound: Version) -> bool:
    if comparison != "~>":
        return _COMPARISONS[comparison](version, bound)
    fixed = max(bound.stated - 1, 1)  # only the last number written may rise, and never the first
    return version >= bound and version.numbers[:fixed] == bound.numbers[:fixed]
