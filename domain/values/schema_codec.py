"""Schemas as bytes, for the cache and for the log.

The format is JSON with sorted keys and types in cty's JSON form. Whatever has its default is left out, so a
field that is added later changes no bytes that are already stored.
"""

import json
from typing import Any

from .schema import Attribute, Block, FunctionSchema, Nested, Parameter, TypeSchema
from .shapes import implied_type, type_from_json, type_to_json

_FLAGS = ("required", "optional", "computed", "sensitive", "write_only", "deprecated")


def encode_schema(schema: Block | TypeSchema | FunctionSchema) -> bytes:
    if isinstance(schema, Block):
        form = _block_form(schema)
    elif isinstance(schema, TypeSchema):
        form = _stated(
            block=_block_form(schema.block), version=schema.version, identity_version=schema.identity_version
        )
        if schema.identity is not None:
            form["identity"] = _block_form(schema.identity)
        if schema.listing is not None:
            form["listing"] = _block_form(schema.listing)
        form |= _stated(
            adopt_only=schema.adopt_only, heeds_dependencies=schema.heeds_dependencies, needs=schema.needs
        )
    else:
        form = _stated(
            parameters=[_parameter_form(parameter) for parameter in schema.parameters],
            returns=type_to_json(schema.returns),
            variadic=schema.variadic and _parameter_form(schema.variadic),
            description=schema.description,
        )
    return json.dumps(form, sort_keys=True, separators=(",", ":")).encode()


def decode_block(encoded: bytes) -> Block:
    return _block(json.loads(encoded))


def decode_type_schema(encoded: bytes) -> TypeSchema:
    form = json.loads(encoded)
    return TypeSchema(
        block=_block(form.get("block", {})),
        version=form.get("version", 0),
        identity=_block(form["identity"]) if "identity" in form else None,
        identity_version=form.get("identity_version", 0),
        listing=_block(form["listing"]) if "listing" in form else None,
        adopt_only=form.get("adopt_only", ""),
        heeds_dependencies=form.get("heeds_dependencies", False),
        needs=tuple(map(tuple, form.get("needs", ()))),
    )


def decode_function(encoded: bytes) -> FunctionSchema:
    form = json.loads(encoded)
    return FunctionSchema(
        parameters=tuple(map(_parameter, form.get("parameters", ()))),
        returns=type_from_json(form["returns"]),
        variadic=_parameter(form["variadic"]) if "variadic" in form else None,
        description=form.get("description", ""),
    )


def _stated(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _block_form(block: Block) -> dict[str, Any]:
    return _stated(
        attributes={name: _attribute_form(attribute) for name, attribute in block.attributes.items()},
        blocks={name: _nested_form(nested) for name, nested in block.blocks.items()},
        description=block.description,
        deprecated=block.deprecated,
    )


def _attribute_form(attribute: Attribute) -> dict[str, Any]:
    return _stated(
        type=None if attribute.nested else type_to_json(attribute.type),
        nested=attribute.nested and _nested_form(attribute.nested),
        description=attribute.description,
        **{flag: getattr(attribute, flag) for flag in _FLAGS},
    )


def _nested_form(nested: Nested) -> dict[str, Any]:
    return _stated(
        nesting=nested.nesting,
        block=_block_form(nested.block),
        min_items=nested.min_items,
        max_items=nested.max_items,
    )


def _parameter_form(parameter: Parameter) -> dict[str, Any]:
    return _stated(
        name=parameter.name,
        type=type_to_json(parameter.type),
        allow_null=parameter.allow_null,
        allow_unknown=parameter.allow_unknown,
        description=parameter.description,
    )


def _block(form: dict[str, Any]) -> Block:
    return Block(
        attributes={name: _attribute(item) for name, item in form.get("attributes", {}).items()},
        blocks={name: _nested(item) for name, item in form.get("blocks", {}).items()},
        description=form.get("description", ""),
        deprecated=form.get("deprecated", False),
    )


def _attribute(form: dict[str, Any]) -> Attribute:
    nested = _nested(form["nested"]) if "nested" in form else None
    return Attribute(
        type=implied_type(nested) if nested else type_from_json(form["type"]),
        nested=nested,
        description=form.get("description", ""),
        **{flag: form[flag] for flag in _FLAGS if flag in form},
    )


def _nested(form: dict[str, Any]) -> Nested:
    block = _block(form.get("block", {}))
    return Nested(form["nesting"], block, form.get("min_items", 0), form.get("max_items", 0))


def _parameter(form: dict[str, Any]) -> Parameter:
    return Parameter(
        name=form.get("name", ""),
        type=type_from_json(form["type"]),
        allow_null=form.get("allow_null", False),
        allow_unknown=form.get("allow_unknown", False),
        description=form.get("description", ""),
    )
