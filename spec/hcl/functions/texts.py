"""Functions on strings."""

from .. import limits
from ..expressions.operators import answer
from ..values.numbers import Number
from ..values.text import SPACES, graphemes
from ..values.types import BOOL, NUMBER, STRING, list_type
from ..values.value import Misfit, Value, string, unknown
from .signature import Parameter, function, integer

_STRINGS = list_type(STRING)


@function(STRING, returns=STRING, plain=True)
def chomp(text: str) -> str:
    return text.rstrip("\r\n")


@function(STRING, STRING, returns=BOOL, plain=True)
def endswith(text: str, suffix: str) -> bool:
    return text.endswith(suffix)


@function(Parameter(STRING, unknown=True), STRING, returns=BOOL)
def startswith(text: Value, prefix: Value) -> Value:
    start = text.data if text.known else text.data.prefix
    is_decided = text.known or len(start.encode()) >= len(prefix.data.encode())
    return answer(start.startswith(prefix.data) if is_decided else None)


@function(STRING, STRING, returns=BOOL, plain=True, is_never_null=False)
def strcontains(text: str, part: str) -> bool:
    return part in text


@function(NUMBER, STRING, returns=STRING, plain=True)
def indent(spaces: Number, text: str) -> str:
    if (width := integer(spaces, "the indent")) < 0:
        raise Misfit("the indent must not be negative")
    limits.check_length(width * (text.count("\n") + 1))
    return text.replace("\n", "\n" + " " * width)


@function(STRING, rest=_STRINGS, returns=STRING)
def join(separator: Value, *lists: Value) -> Value:
    if not lists:
        raise Misfit("it needs a list")
    if not all(each.wholly_known for each in lists):
        return unknown(STRING)
    texts = [element.data for each in lists for element in each.data]
    if None in texts:
        raise Misfit("the list holds a null", "compact() drops nulls and empty strings.")
    limits.check_length(sum(map(len, texts)) + len(separator.data) * len(texts))
    return string(separator.data.join(texts))


@function(STRING, STRING, returns=_STRINGS, plain=True)
def split(separator: str, text: str) -> list[str]:
    if text.count(separator) > limits.VALUE_SIZE:
        raise limits.LimitExceeded(limits.VALUE_SIZE, "parts in one value")
    return text.split(separator) if separator else list(text)


# Go changes a letter's case only into one letter, whatever its neighbours. Python makes SS of ß.


@function(STRING, returns=STRING, plain=True)
def lower(text: str) -> str:
    return text.lower() if text.isascii() else "".join([char.lower()[0] for char in text])


@function(STRING, returns=STRING, plain=True)
def upper(text: str) -> str:
    return (
        text.upper()
        if text.isascii()
        else "".join([_one(char.upper(), _one(char.title(), char)) for char in text])
    )


def _one(changed: str, otherwise: str) -> str:
    return changed if len(changed) == 1 else otherwise


@function(STRING, returns=STRING, plain=True)
def title(text: str) -> str:
    pairs = zip(" " + text, text, strict=False)
    return "".join([_one(char.title(), char) if _separates(before) else char for before, char in pairs])


def _separates(char: str) -> bool:
    return not (char.isalnum() or char == "_") if char.isascii() else char in SPACES


@function(STRING, returns=STRING, plain=True)
def strrev(text: str) -> str:
    return "".join(reversed(graphemes(text)))


@function(STRING, NUMBER, NUMBER, returns=STRING, plain=True)
def substr(text: str, offset: Number, length: Number) -> str:
    start, amount, letters = integer(offset, "the offset"), integer(length, "the length"), graphemes(text)
    # From an offset that counts from the end, a length of 0 takes all the rest.
    takes_rest = amount < 0 or (amount == 0 and start < 0)
    return "".join(letters[start:] if takes_rest else letters[start:][:amount])


@function(STRING, STRING, returns=STRING, plain=True)
def trim(text: str, characters: str) -> str:
    return text.strip(characters)


@function(STRING, STRING, returns=STRING, plain=True)
def trimprefix(text: str, prefix: str) -> str:
    return text.removeprefix(prefix)


@function(STRING, STRING, returns=STRING, plain=True)
def trimsuffix(text: str, suffix: str) -> str:
    return text.removesuffix(suffix)


@function(STRING, returns=STRING, plain=True)
def trimspace(text: str) -> str:
    return text.strip(SPACES)
