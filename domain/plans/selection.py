"""`--only` and `--exclude`: naming addresses, modules, types or globs."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from ..address import Address, is_within, parse_address, quote
from ..errors import DeedError, NotFound, did_you_mean


def glob_of(pattern: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, pattern.split("*"))), re.DOTALL)


def selector(pattern: str) -> Callable[[Address, str], bool]:
    """Whether the pattern names an address of some type. Only `*` is a wildcard."""
    glob, container = glob_of(pattern), pattern
    with suppress(DeedError):
        container = parse_address(pattern)
    # An empty one, as from a variable that is unset, would match all that has no type.
    return lambda address, type_name: bool(
        pattern and (is_within(address, container) or glob.fullmatch(address) or glob.fullmatch(type_name))
    )


def matching(patterns: Iterable[str], types: Mapping[Address, str]) -> set[Address]:
    return {
        address
        for selects in map(selector, patterns)
        for address, name in types.items()
        if selects(address, name)
    }


def select(
    patterns: Iterable[str],
    types: Mapping[Address, str],
    *,
    among: str = "is declared or recorded",
    flag: str = "--only",
) -> set[Address]:
    """As `matching`, but a pattern that names nothing is an error."""
    chosen: set[Address] = set()
    for pattern in patterns:
        if not (matched := matching([pattern], types)):
            raise NotFound(
                f"{flag} {quote(pattern)} matches nothing that {among}",
                hint=did_you_mean(pattern, {*types, *types.values()})
                or "Name an address, a module or a type.",
            )
        chosen |= matched
    return chosen


def may_select_within(pattern: str, container: Address, types: Iterable[str]) -> bool:
    """Whether a type or a glob could name something in a struct whose members are not known yet."""
    start, is_glob, _ = pattern.partition("*")
    if is_glob and (start.startswith(container) or container.startswith(start)):
        return True
    return any(map(glob_of(pattern).fullmatch, types))
