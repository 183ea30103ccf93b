"""Base64, gzip, URLs, character sets, JSON and CSV."""

import base64
import codecs
import io
import json
import re
from typing import Any
from urllib.parse import quote_plus, unquote_to_bytes

from ....domain.address import HALF_CHARACTER
from .. import limits
from ..errors import Refusal
from ..values.numbers import is_infinite, number_text, parse_number
from ..values.refinements import is_never_null, starting_with
from ..values.text import SPACES, normalized
from ..values.types import BOOL, DYNAMIC, KEYED, NUMBER, SEQUENCES, STRING, Type, object_type
from ..values.value import NULL, Misfit, Value, boolean, list_of, number, object_of, string, tuple_of
from .signature import ANYTHING, Parameter, Site, function

_MARKED_STRING = Parameter(STRING, marked=True)
_UNSAFE_IN_HTML = {ord(char): f"\\u{ord(char):04x}" for char in "<>&\u2028\u2029"}
_JSON_STARTS = {
    '"': STRING,
    **dict.fromkeys("tf", BOOL),
    **dict.fromkeys("-.0123456789", NUMBER),
    **dict.fromkeys("{[n", DYNAMIC),
}
_CSV_FIELD = re.compile(r'(?:"((?:[^"]++|"")*+)"|([^",\n]*+))(,|\n|\Z)')
# The names of character sets on whose every byte Python and OpenTofu agree.
_CHARACTER_SETS = re.compile(
    r"utf-8|utf-16(?:le|be)?|us-ascii|latin[1-6]|iso-8859-(?:[1-9]|1[03-6])|windows-125[0-8]|koi8-[ru]|ibm(?:437|850)"
)


def to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def from_base64(text: str) -> bytes:
    bare = text.replace("\r", "").replace("\n", "")
    try:
        if len(bare) % 4 or bare.endswith("==="):
            raise ValueError
        return base64.b64decode(bare, validate=True)
    except ValueError:
        raise Misfit("the string is not base64") from None


def as_text(content: bytes, hint: str | None = None) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise Misfit("the result is not UTF-8 text", hint) from None


def _as_text_or_refuse(content: bytes) -> str:
    """OpenTofu goes on with such a string, so `try` must not take this for an error."""
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise Refusal("a result that is not UTF-8", "Keep it encoded.") from None


@function(STRING, returns=STRING, plain=True)
def base64encode(text: str) -> str:
    return to_base64(text.encode())


@function(_MARKED_STRING, returns=STRING)
def base64decode(text: Value) -> Value:
    return string(as_text(from_base64(text.data))).marked(text.marks)


@function(STRING, returns=STRING, plain=True, takes_site=True)
def base64gzip(site: Site, text: str) -> str:
    from .deflate import gzipped

    site.scope.host.spend(20 * len(text))
    return to_base64(gzipped(text.encode()))


@function(_MARKED_STRING, returns=STRING)
def base64gunzip(text: Value) -> Value:
    import gzip
    import zlib

    try:
        if not (packed := from_base64(text.data)):
            raise EOFError
        content = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(limits.TEXT_LENGTH + 1)
    except (OSError, EOFError, zlib.error):
        raise Misfit("the data is not gzip") from None
    limits.check_length(len(content))
    return string(_as_text_or_refuse(content)).marked(text.marks)


@function(STRING, returns=STRING, plain=True)
def urlencode(text: str) -> str:
    return quote_plus(text)


@function(STRING, returns=STRING, plain=True)
def urldecode(text: str) -> str:
    if re.search("%(?![0-9a-fA-F]{2})", text):
        raise Misfit("a % is not followed by two hexadecimal digits")
    return _as_text_or_refuse(unquote_to_bytes(text.replace("+", " ")))


def _codec(name: str) -> str:
    if _CHARACTER_SETS.fullmatch(name.strip().lower()):
        return codecs.lookup(name.strip()).name
    hint = "deed has UTF-8, UTF-16, US-ASCII, ISO-8859-n, windows-125n, KOI8-R, KOI8-U, IBM437 and IBM850."
    raise Refusal("this character set", hint)


@function(STRING, STRING, returns=STRING, plain=True)
def textencodebase64(text: str, encoding: str) -> str:
    codec = _codec(encoding)
    try:
        return to_base64(("\ufeff" + text).encode("utf-16-be") if codec == "utf-16" else text.encode(codec))
    except UnicodeError:
        raise Misfit("the string has characters that this character set lacks") from None


@function(STRING, STRING, returns=STRING, plain=True)
def textdecodebase64(text: str, encoding: str) -> str:
    codec, content = _codec(encoding), from_base64(text)
    if codec == "utf-16" and content[:2] not in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE):
        codec = "utf-16-be"
    if "\ufffd" in (decoded := content.decode(codec, "replace")):
        raise Misfit("the data is not text in this character set")
    return decoded


def json_text(value: Value) -> str:
    """Of a wholly known value, byte for byte as OpenTofu writes it."""
    if value.data is None:
        return "null"
    if value.kind == "string":
        return _json_string(value.data)
    if value.kind in KEYED:
        return (
            "{"
            + ",".join([f"{_json_string(key)}:{json_text(value.data[key])}" for key in sorted(value.data)])
            + "}"
        )
    if value.kind in SEQUENCES:
        return "[" + ",".join([json_text(each) for each in value.data]) + "]"
    if value.kind == "bool":
        return "true" if value.data else "false"
    if is_infinite(value.data):
        raise Misfit("JSON has no infinity")
    return number_text(value.data)


def _json_string(text: str) -> str:
    return json.encoder.encode_basestring(text).translate(_UNSAFE_IN_HTML)


@function(ANYTHING, returns=STRING)
def jsonencode(value: Value) -> Value:
    if value.wholly_known:
        return string(json_text(value))
    start = '"' if value.kind == "string" else "{" if value.kind in KEYED else "[" * (value.kind in SEQUENCES)
    return starting_with(start if is_never_null(value) else "")


def _jsondecode_type(text: Value) -> Type:
    start = text.data.prefix.strip(SPACES)[:1]
    if start and start not in _JSON_STARTS:
        raise Misfit("JSON cannot start as this string does")
    return _JSON_STARTS.get(start, DYNAMIC)


@function(STRING, returns=_jsondecode_type, is_never_null=False)
def jsondecode(text: Value) -> Value:
    # The library's scanner recurses in C, where too many brackets would overflow the stack.
    depth = 0
    for bracket in re.findall(r'"(?:[^"\\]++|\\.)*+"|([][{}])', text.data):
        depth += 0 if not bracket else 1 if bracket in "[{" else -1
        if depth > limits.VALUE_DEPTH:
            raise limits.LimitExceeded(limits.VALUE_DEPTH, "levels in one value")
    try:
        return _from_json(
            json.loads(
                text.data,
                parse_int=_json_number,
                parse_float=_json_number,
                parse_constant=_json_number,
                object_pairs_hook=_json_object,
            )
        )
    except json.JSONDecodeError as error:
        raise Misfit(
            f"the string is not JSON: line {error.lineno}, column {error.colno}: {error.msg}"
        ) from None


def _json_number(text: str) -> Value:
    if (amount := parse_number(text)) is None:
        raise Misfit("the string is not JSON: it has no NaN or Infinity")
    return number(amount)


def _json_object(pairs: list[tuple[str, Any]]) -> Value:
    attributes: dict[str, Value] = {}
    for key, written in pairs:
        name, value = _from_json(key).data, _from_json(written)
        if name in attributes and attributes[name].type is not value.type:
            raise Misfit("an object has the same key twice, with values of different types")
        attributes[name] = value
    return object_of(attributes)


def _from_json(data: Any) -> Value:
    if isinstance(data, str):
        return string(HALF_CHARACTER.sub("\ufffd", data))
    if isinstance(data, list):
        return tuple_of([_from_json(each) for each in data])
    return NULL if data is None else boolean(data) if isinstance(data, bool) else data


@function(STRING, returns=DYNAMIC)
def csvdecode(text: Value) -> Value:
    if not (rows := _csv_rows(text.data)):
        raise Misfit("there is no header line")
    names = [normalized(name) for name in rows[0]]
    if len(set(names)) < len(names):
        raise Misfit("two columns have the same name")
    for at, row in enumerate(rows):
        if len(row) != len(names):
            raise Misfit(f"row {at + 1} has {len(row)} fields, and the header {len(names)}")
    records = [object_of(dict(zip(names, map(string, row), strict=True))) for row in rows[1:]]
    return list_of(records, object_type(dict.fromkeys(names, STRING)))


def _csv_rows(text: str) -> list[list[str]]:
    """Python's `csv` accepts stray quotes and ends a line at a carriage return. OpenTofu does neither."""
    text = text.replace("\r\n", "\n").removesuffix("\r")
    rows, row, at = [], [], 0
    while at < len(text) or row:
        if (field := _CSV_FIELD.match(text, at)) is None:
            raise Misfit(f"row {len(rows) + 1} has a quote that is out of place or never closed")
        at = field.end()
        if row or field[0] != "\n":
            row.append(field[2] if field[1] is None else field[1].replace('""', '"'))
        if row and field[3] != ",":
            rows.append(row)
            row = []
    return rows
