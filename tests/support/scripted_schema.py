"""The scripted provider's types, as the fields of protocol messages."""

import json

from deed.providers.plugin.protocol import message

SINGLE, LIST, SET, MAP, GROUP = 1, 2, 3, 4, 5
REPLACING = ("name", "zone")  # a change to any other attribute is made in place


def attribute(name, type, *flags, nested=None):
    shape = {"nested": nested} if nested else {"type": json.dumps(type).encode()}
    return message("Attribute6")(name=name, **shape, **dict.fromkeys(flags, True)).SerializeToString()


def block(name, nesting, *attributes, max_items=0):
    return {"name": name, "nesting": nesting, "block": {"attributes": attributes}, "max_items": max_items}


def schema(*attributes, blocks=(), version=0):
    return {"version": version, "block": {"attributes": attributes, "blocks": blocks}}


def thing(version):
    endpoint = [attribute("host", "string", "required"), attribute("port", "number", "optional", "computed")]
    return schema(
        attribute("id", "string", "computed"),
        attribute("name", "string", "required"),
        attribute("zone", "string", "optional"),
        attribute("size" if version else "capacity", "number", "optional"),
        attribute("note", "string", "optional", "computed"),  # "default" unless set
        attribute("revision", "number", "computed"),  # rises with each update
        attribute("secret", "string", "optional", "sensitive"),
        attribute("token", "string", "computed", "sensitive"),
        attribute("password", "string", "optional", "write_only"),
        attribute("tags", ["map", "string"], "optional"),
        attribute("ports", ["set", "number"], "optional"),
        attribute("extra", "dynamic", "optional"),
        attribute("endpoint", None, "optional", nested={"nesting": SINGLE, "attributes": endpoint}),
        blocks=[
            block(
                "rule",
                SET,
                attribute("port", "number", "required"),
                attribute("key", "string", "optional", "sensitive"),
                attribute("id", "string", "computed"),
            ),
            block(
                "disk",
                LIST,
                attribute("gb", "number", "required"),
                attribute("id", "string", "computed"),
                max_items=3,
            ),
            block("mount", MAP, attribute("path", "string", "required")),
            block("options", SINGLE, attribute("mode", "string", "optional")),
            block("limits", GROUP, attribute("most", "number", "optional")),
        ],
        version=version,
    )


def provider_schema(build):
    id_and_name = attribute("id", "string", "computed"), attribute("name", "string", "required")
    string = json.dumps("string").encode()
    return {
        "provider": schema(
            attribute("directory", "string", "required"),
            attribute("token", "string", "optional", "sensitive"),
        ),
        "meta": schema(attribute("module", "string", "optional")),
        "resources": {
            "scripted_thing": thing(build["schema_version"]),
            "scripted_box": schema(*id_and_name),  # a thing can be moved to one
        },
        "data_sources": {"scripted_thing": schema(*id_and_name, attribute("size", "number", "computed"))},
        "ephemerals": {
            "scripted_lease": schema(
                attribute("name", "string", "required"),
                attribute("renew_seconds", "number", "optional"),
                attribute("value", "string", "computed", "sensitive"),  # "leased-" and something random
            )
        },
        "functions": {
            "join": {
                "parameters": [{"name": "separator", "type": string}],
                "variadic": {"name": "parts", "type": json.dumps("number").encode(), "allow_null": True},
                "returns": {"type": string},
            }
        },
        "capabilities": {name: build[name] for name in ("plan_destroy", "schema_optional", "move")},
    }


def identity_schemas(version):
    part = {"name": "id" if version else "key", "type": b'"string"', "required": True}
    return {"identities": {"scripted_thing": {"version": version, "attributes": [part]}}}
