"""A command line as people type it, put in the order and the spelling that the parser takes."""

import re
from collections.abc import Collection, Mapping, Sequence

from ..domain.errors import InvalidCommand

_ONE_DASH = re.compile(r"-[a-z][a-z-]+(=.*)?", re.DOTALL)
_SHORT_WITH_VALUE = ("-C", "-e", "-n", "-t")
_COMMON_WITH_VALUE = ("-C", "--directory", "--env", "--actor", "--reason")
_COMMON_SWITCHES = ("--json", "--no-color", "--reveal-sensitive")

INSTEAD_OF_TERRAFORMS = {
    "--target": "Use --only.",
    "--chdir": "Use -C DIR.",
    "--input": "Drop it: deed asks only for approval, and only on a terminal.",
    "--refresh-only": "Use `deed drift`.",
}


def with_two_dashes(arguments: Sequence[str], takes_value: Mapping[str, bool]) -> list[str]:
    """People who come from Terraform type `-auto-approve`. A flag's value is left as it is.

    Unknown flags get their second dash too, or `-target=db` would be read as `-t arget=db`.
    """
    mended: list[str] = []
    is_value = False
    for argument in arguments:
        is_flag = not is_value and "--" not in mended
        word = f"-{argument}" if is_flag and _ONE_DASH.fullmatch(argument) else argument
        is_value = is_flag and (word in _SHORT_WITH_VALUE or takes_value.get(word, False))
        mended.append(word)
    return mended


def has_one_dash(arguments: Sequence[str]) -> bool:
    return any(map(_ONE_DASH.fullmatch, arguments))


def command_first(arguments: Sequence[str], groups: Collection[str]) -> list[str]:
    """Flags that every command takes may come before its name. They are moved to just after it."""
    names, flags, rest = list[str](), list[str](), list(arguments)
    while rest and (not names or (len(names) == 1 and names[0] in groups)):
        word = rest[0]
        if word in _COMMON_WITH_VALUE:
            flags, rest = flags + rest[:2], rest[2:]
        elif word in _COMMON_SWITCHES or word.partition("=")[0] in _COMMON_WITH_VALUE or word[:2] == "-C":
            flags.append(rest.pop(0))
        elif word == "--":
            raise InvalidCommand("-- cannot come before the command's name", hint="Drop it.")
        elif word.startswith("-"):
            return [*names, *rest]  # it is --help, --version or a mistake, so no command runs
        else:
            names.append(rest.pop(0))
    if flags and not names:
        # As when an unset variable lets a flag take the command's name for its value.
        raise InvalidCommand(f"no command follows {' '.join(flags)}", hint="See `deed --help`.")
    return [*names, *flags, *rest]
