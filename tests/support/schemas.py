"""A schema with one of everything, for tests of the rules that follow schemas."""

from deed.domain.values.conform import conform
from deed.domain.values.schema import BOOL, DYNAMIC, NUMBER, STRING, Attribute, Block, Nested, Type
from deed.domain.values.shapes import implied_type


def nested_attribute(nesting, block, **flags):
    nested = Nested(nesting, block)
    return Attribute(implied_type(nested), nested, **flags)


PART = Block(
    {
        "port": Attribute(NUMBER, required=True),
        "id": Attribute(STRING, computed=True),
        "mode": Attribute(STRING, optional=True, computed=True),
        "key": Attribute(STRING, optional=True, sensitive=True),
        "once": Attribute(STRING, optional=True, write_only=True),
        "peers": Attribute(Type("set", STRING), optional=True),
    }
)
SERVER = Block(
    attributes={
        "id": Attribute(STRING, computed=True),
        "name": Attribute(STRING, required=True, description="What it is called."),
        "zone": Attribute(STRING, optional=True, computed=True),
        "size": Attribute(NUMBER, optional=True),
        "public": Attribute(BOOL, optional=True, deprecated=True),
        "token": Attribute(STRING, optional=True, sensitive=True),
        "password": Attribute(STRING, optional=True, write_only=True),
        "tags": Attribute(Type("map", STRING), optional=True),
        "groups": Attribute(Type("set", STRING), optional=True),
        "order": Attribute(Type("list", STRING), optional=True),
        "owner": Attribute(Type("object", attributes={"name": STRING, "age": NUMBER}), optional=True),
        "pair": Attribute(Type("tuple", elements=(STRING, NUMBER)), optional=True),
        "extra": Attribute(DYNAMIC, optional=True),
        "probe": nested_attribute("single", PART, optional=True, computed=True),
        "probes": nested_attribute("set", PART, optional=True),
    },
    blocks={
        "disk": Nested("list", PART, max_items=2),
        "rule": Nested("set", PART, max_items=2),
        "mount": Nested("map", PART),
        "boot": Nested("single", PART),
        "limits": Nested("group", PART),
    },
)


def server(**written):
    """A conformed configuration."""
    return conform(SERVER, {"name": "web"} | written)


def part(port, **values):
    """A block as a provider gives it, so with anything set."""
    return dict.fromkeys(PART.attributes) | {"port": port} | values
