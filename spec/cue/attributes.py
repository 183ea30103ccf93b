"""The arguments of an attribute, such as `@tag(name,type=int)`."""

import re

from .syntax import Attribute

_ARGUMENT = re.compile(r"""\s*(?:([\w-]+)\s*=\s*)?(?:"((?:[^"\\]|\\.)*)"\s*|([^,]*))(?:,|\Z)""")


def arguments_of(attribute: Attribute) -> tuple[list[str], dict[str, str]]:
    """Those without a name, and those with one."""
    bare: list[str] = []
    named: dict[str, str] = {}
    for name, quoted, plain in _ARGUMENT.findall(attribute.body):
        value = re.sub(r"\\(.)", r"\1", quoted) or plain.rstrip()
        if name:
            named[name] = value
        elif value:
            bare.append(value)
    return bare, named
