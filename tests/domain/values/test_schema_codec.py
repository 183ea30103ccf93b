from deed.domain.values.schema import (
    NUMBER,
    STRING,
    Attribute,
    Block,
    FunctionSchema,
    Nested,
    Parameter,
    Type,
    TypeSchema,
)
from deed.domain.values.schema_codec import decode_block, decode_function, decode_type_schema, encode_schema
from support.schemas import PART, SERVER


def test_schemas_come_back_as_they_were():
    function = FunctionSchema(
        (Parameter("a", STRING, True, True, "A."),), NUMBER, Parameter("", NUMBER), "F."
    )

    assert decode_block(encode_schema(SERVER)) == SERVER
    assert decode_function(encode_schema(function)) == function
    for schema in (
        TypeSchema(SERVER, 3, PART, 2),
        TypeSchema(Block()),
        TypeSchema(Block(), identity=Block()),
    ):
        assert decode_type_schema(encode_schema(schema)) == schema


def test_the_bytes_that_logs_hold_do_not_change():
    attributes = {"b": Attribute(Type("set", STRING), optional=True), "a": Attribute(NUMBER, computed=True)}
    schema = TypeSchema(Block(attributes, {"c": Nested("list", Block(), max_items=1)}), version=2)

    assert encode_schema(schema) == (
        b'{"block":{"attributes":{"a":{"computed":true,"type":"number"},'
        b'"b":{"optional":true,"type":["set","string"]}},'
        b'"blocks":{"c":{"max_items":1,"nesting":"list"}}},"version":2}'
    )
