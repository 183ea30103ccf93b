"""A reference is written only where equal values are no coincidence."""

import pytest
from deed.domain.config.nodes import ProviderInstance
from deed.domain.providers.remote_object import RemoteObject
from deed.domain.records.record import Binding, ResourceObject
from deed.domain.records.references import Reference, Sources
from deed.domain.values.schema import STRING, Attribute, Block

BLOCK = Block(
    {
        "name": Attribute(STRING, required=True),
        **{name: Attribute(STRING, computed=True) for name in ("id", "arn", "options", "owner")},
    }
)


@pytest.fixture
def sources():
    sources = Sources()
    for name in ("web", "other"):
        values = {
            "name": f"{name}-1",
            "id": f"{name}-1",
            "arn": f"arn:{name}",
            "options": f"{name}s",
            "owner": "1234",
        }
        binding = Binding("aws_iam_role", ProviderInstance("a/b/aws", "aws", "$aws"), "1", {})
        sources.add(name, BLOCK, ResourceObject(binding, RemoteObject(values)))
    return sources


@pytest.mark.parametrize(
    ("setting", "text", "parts"),
    [
        ("target", "arn:web", (Reference("web", "arn"),)),
        ("policy", "on arn:web/*", ("on ", Reference("web", "arn"), "/*")),
        ("policy", "on arn:website", None),
        ("roles", "web-1", (Reference("web", "id"),)),
        ("function_name", "web-1", None),  # one name for two things
        ("tenancy", "webs", None),  # a plain word
        ("owner", "1234", None),  # either could have given it
    ],
)
def test_what_counts_as_reading(sources, setting, text, parts):
    template = sources.template(text, setting, lambda address: True, embedded=True)

    assert (template and template.parts) == parts


def test_only_a_dependency_is_read(sources):
    assert sources.template("arn:web", "target", lambda address: address == "other", embedded=True) is None
