"""Text from outside, made fit to print."""

import json
import re
import shlex

_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f"  # controls, with which every escape sequence starts
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # these reorder the text around them
    r"\u2028\u2029\u200b\u2060\ufeff"  # line breaks and spaces that cannot be seen
    r"\ud800-\udfff]"  # lone surrogates cannot be encoded
)


def printable(text: str) -> str:
    """The text with all that a terminal would act on written as an escape. Newlines and tabs stay."""
    return _UNPRINTABLE.sub(lambda found: json.dumps(found[0])[1:-1], text)


def printable_message(text: str) -> str:
    """For another program's words, in which a Windows line end is only a line end."""
    return printable(text.replace("\r\n", "\n"))


def command_line(*words: object) -> str:
    """A command, or a part of one, that a shell reads back as exactly these words."""
    return shlex.join(map(str, words))
