import json
from decimal import Decimal

import msgpack
import pytest
from deed.domain.values.schema import BOOL, DYNAMIC, NUMBER, STRING, Attribute, Block, Nested, Type
from deed.domain.values.shapes import alike
from deed.domain.values.value import UNKNOWN, Typed
from deed.providers.plugin.state_json import state_json
from deed.providers.plugin.wire import Codec, Malformed
from hypothesis import given, settings
from hypothesis import strategies as st

ANYTHING = Block({"value": Attribute(DYNAMIC, optional=True)})
LOOSE_BLOCKS = Block(blocks={"item": Nested("list", ANYTHING), "named": Nested("map", ANYTHING)})


@pytest.mark.parametrize(
    ("number", "on_the_wire"),
    [
        (2**63 - 1, 2**63 - 1),
        (-(2**63), -(2**63)),
        (2**63, "9223372036854775808"),
        (Decimal("2.0"), 2),
        (Decimal("0.5"), 0.5),
        (Decimal("0.1"), "0.1"),
        (Decimal("1E-7"), "0.0000001"),
        (Decimal("Infinity"), float("inf")),
    ],
)
def test_a_number_takes_the_narrowest_exact_form(number, on_the_wire):
    packed = Codec(NUMBER).encode(number)

    assert packed == msgpack.packb(on_the_wire)
    assert Codec(NUMBER).decode(packed) == number


def test_floats_decode_to_their_shortest_digits_and_whole_ones_to_ints():
    assert [repr(Codec(NUMBER).decode(msgpack.packb(n))) for n in (0.1, 3.0)] == ["Decimal('0.1')", "3"]


def test_null_and_unknown_have_their_own_bytes_and_refinements_read_as_unknown():
    assert (Codec(ANYTHING).encode(None), Codec(DYNAMIC).encode(UNKNOWN)) == (b"\xc0", b"\xd4\x00\x00")
    refined = msgpack.packb([msgpack.ExtType(12, msgpack.packb({1: False}))])
    assert Codec(Type("list", STRING)).decode(refined) == [UNKNOWN]


def test_a_dynamic_value_goes_with_its_own_type_or_an_inferred_one():
    def sent(value):
        return msgpack.unpackb(Codec(DYNAMIC).encode(value))

    assert sent(Typed(["set", "string"], ["a"])) == [b'["set","string"]', ["a"]]
    assert sent({"a": [1, None]}) == [b'["object",{"a":["tuple",["number","dynamic"]]}]', {"a": [1, None]}]
    assert sent(None) is None


def test_blocks_that_hold_a_dynamic_attribute_travel_as_a_tuple_or_an_object():
    value = {"item": [{"value": "a"}, {"value": 1}], "named": {"k": {"value": None}}}

    packed = Codec(LOOSE_BLOCKS).encode(value)

    tuple_type = ["tuple", [["object", {"value": "string"}], ["object", {"value": "number"}]]]
    raw = msgpack.unpackb(packed)
    assert (json.loads(raw["item"][0]), raw["item"][1]) == (tuple_type, value["item"])
    decoded = Codec(LOOSE_BLOCKS).decode(packed)
    assert decoded == value | {"item": [{"value": Typed("string", "a")}, {"value": Typed("number", 1)}]}
    assert json.loads(state_json(decoded, LOOSE_BLOCKS))["item"] == {
        "type": tuple_type,
        "value": value["item"],
    }


def test_sets_decode_in_one_order_without_known_duplicates_and_text_decodes_to_nfc():
    unknown = msgpack.ExtType(0, b"\0")
    packed = msgpack.packb([unknown, "e\u0301", None, "b", "\u00e9", unknown])

    assert Codec(Type("set", STRING)).decode(packed) == ["b", "\u00e9", None, UNKNOWN, UNKNOWN]


def test_null_blocks_decode_as_empty_ones():
    block = Block(blocks={nesting: Nested(nesting, Block()) for nesting in ("list", "set", "map", "single")})

    decoded = Codec(block).decode(msgpack.packb(dict.fromkeys(block.blocks)))

    assert decoded == {"list": [], "set": [], "map": {}, "single": None}


@pytest.mark.parametrize(
    ("shape", "raw", "complaint"),
    [
        (NUMBER, True, "the value is not a number"),
        (NUMBER, "NaN", "is not a number"),
        (BOOL, 1, "is not a bool"),
        (Type("map", Type("list", STRING)), {"a": ["x", 1]}, r"a\[1\] is not a string"),
        (Type("tuple", elements=(STRING,)), [], "is not a tuple of 1"),
        (DYNAMIC, "bare", "comes with no type"),
        (DYNAMIC, [b'"colour"', 1], "type that cannot be read"),
    ],
)
def test_what_does_not_fit_is_refused_by_path(shape, raw, complaint):
    with pytest.raises(Malformed, match=complaint):
        Codec(shape).decode(msgpack.packb(raw))


def test_state_json_keeps_digits_and_wraps_dynamic_values_once():
    assert state_json({"n": Decimal("0.10000000000000000001")}) == b'{"n":0.10000000000000000001}'
    wrapped = {"value": {"value": "a", "type": "string"}}
    for stored in (Typed("string", "a"), "a", wrapped["value"]):
        assert json.loads(state_json({"value": stored, "lost": 1}, ANYTHING)) == wrapped


ASCII = st.text(st.characters(max_codepoint=127), max_size=4)
NUMBERS = st.integers() | st.decimals(-(10**9), 10**9, places=6)
VALUES = st.recursive(
    st.none() | st.just(UNKNOWN) | st.booleans() | NUMBERS | ASCII,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(ASCII, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, database=None)
@given(VALUES)
def test_any_value_survives_the_wire_twice(value):
    codec = Codec(DYNAMIC)

    once = codec.decode(codec.encode(value))

    assert alike(DYNAMIC, once, value)
    assert codec.decode(codec.encode(once)) == once


@settings(derandomize=True, deadline=None, database=None)
@given(st.binary(max_size=12))
def test_any_bytes_decode_or_are_malformed(tail):
    packed = b"\x81\xa5value" + tail
    try:
        decoded = Codec(ANYTHING).decode(packed)
    except Malformed:
        decoded = Codec(ANYTHING).salvage(packed)
    assert decoded is None or decoded.keys() == {"value"}
