"""`format` and `formatlist`."""

import re
from collections.abc import Sequence

from .. import limits
from ..values.conversion import convert
from ..values.numbers import formatted_number, is_infinite, whole
from ..values.refinements import has_known_length, some, starting_with
from ..values.text import graphemes, safe_prefix
from ..values.types import BOOL, NUMBER, SEQUENCES, STRING, list_type
from ..values.value import Misfit, Value, list_of, string, unknown
from .encodings import json_text
from .signature import ANYTHING, function

_VERB = re.compile(
    r"%%|%(?P<flags>[0#\-+ ]*+)(?P<width>[1-9][0-9]{0,17})?(?:\.(?P<places>[0-9]{0,18}))?"
    r"(?:\[(?P<index>[1-9][0-9]{0,17})\])?(?P<verb>[a-zA-Z]?)"
)
_BASE_MARKS = {"b": "0b", "d": "", "o": "0", "x": "0x", "X": "0X"}


@function(STRING, rest=ANYTHING, returns=STRING)
def format_(template: Value, *values: Value) -> Value:
    if all(each.wholly_known for each in values):
        return string(_formatted(template.data, values))
    start, percent, _ = template.data.partition("%")
    return starting_with(safe_prefix(start) if percent else "")


@function(STRING, rest=ANYTHING, returns=list_type(STRING))
def formatlist(template: Value, *values: Value) -> Value:
    lists = [each for each in values if each.kind in SEQUENCES and each.data is not None]
    lengths = {
        len(each.data if each.known else each.type.elements)
        for each in lists
        if each.kind == "tuple" or has_known_length(each)
    }
    if len(lengths) > 1:
        raise Misfit("the lists must all have the same length")
    if not all(map(has_known_length, lists)) or any(
        each.kind == "dynamic" and not each.known for each in values
    ):
        return unknown(list_type(STRING))
    rows, length = [], 0
    for at in range(lengths.pop() if lengths else 1):
        row = [each.data[at] if each in lists else each for each in values]
        rows.append(
            string(_formatted(template.data, row)) if all(each.wholly_known for each in row) else some(STRING)
        )
        if (length := length + rows[-1].size) > limits.VALUE_SIZE:
            break
    return list_of(rows, STRING)


def _formatted(template: str, values: Sequence[Value]) -> str:
    following, used, length = 1, 0, 0

    def written(verb: re.Match[str]) -> str:
        nonlocal following, used, length
        if verb[0] == "%%":
            return "%"
        if not verb["verb"]:
            raise Misfit(
                f"the format has no valid verb at character {verb.start() + 1}", "For a plain %, write %%."
            )
        at = int(verb["index"] or following)
        if at > len(values):
            raise Misfit(f"the format needs at least {at} value{'s' * (at > 1)}, and has {len(values)}")
        following, used = at + 1, max(used, at)
        width = int(verb["width"] or 0)
        places = None if verb["places"] is None else int(verb["places"] or 0)
        limits.check_length(length + width + (places or 0))
        text = _one(values[at - 1], verb["verb"], verb["flags"], width, places)
        length += len(text)
        return text

    text = _VERB.sub(written, template)
    if used < len(values):
        raise Misfit(f"the format uses {used} of its {len(values)} values")
    return text


def _one(value: Value, verb: str, flags: str, width: int, places: int | None) -> str:
    if verb == "v":
        if "#" in flags or value.data is None or value.kind not in ("string", "number"):
            return _padded(json_text(value), flags, width)
        return _padded(
            value.data if value.kind == "string" else formatted_number(value.data, "g", None), flags, width
        )
    if value.data is None:
        raise Misfit(f"%{verb} cannot format a null")
    if verb == "t":
        return "true" if convert(value, BOOL).data else "false"
    if verb in "sq":
        text = convert(value, STRING).data
        text = "".join(graphemes(text)[:places]) if places else text
        return _padded(json_text(string(text)) if verb == "q" else text, flags, width)
    if verb in _BASE_MARKS:
        return _whole_number(convert(value, NUMBER), verb, flags, width, places)
    if verb not in "eEfgG":
        raise Misfit(f"%{verb} is not a verb")
    amount = convert(value, NUMBER).data
    text = formatted_number(amount, verb.lower(), 6 if places is None and verb in "eEf" else places)
    text = text.replace("e", "E") if verb.isupper() else text
    sign = text[0] if text[0] in "+-" else _sign(flags)
    if is_infinite(amount):
        return _signed(" " if sign == "+" and " " in flags else sign, "Inf", flags.replace("0", ""), width)
    return _signed(sign, text.lstrip("-"), flags.replace("-", "") if "0" in flags else flags, width)


def _whole_number(value: Value, verb: str, flags: str, width: int, places: int | None) -> str:
    if (amount := whole(value.data)) is None:
        raise Misfit(f"%{verb} needs a whole number")
    if places == 0 == amount:
        return ""
    start = ("-" if amount < 0 else _sign(flags)) + (_BASE_MARKS[verb] if "#" in flags else "")
    digits = format(abs(amount), verb).rjust(places or 0, "0")
    return _signed(start, digits, flags if places is None else flags.replace("0", ""), width)


def _sign(flags: str) -> str:
    return "+" if "+" in flags else " " if " " in flags else ""


def _signed(sign: str, digits: str, flags: str, width: int) -> str:
    if "-" in flags:
        return (sign + digits).ljust(width)
    return sign + digits.rjust(width - len(sign), "0") if "0" in flags else (sign + digits).rjust(width)


def _padded(text: str, flags: str, width: int) -> str:
    padding = ("0" if "0" in flags else " ") * (width - len(graphemes(text))) if width else ""
    return text + padding if "-" in flags else padding + text
