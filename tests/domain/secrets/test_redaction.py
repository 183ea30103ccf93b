"""One policy decides what may leave deed."""

import copy

import pytest
from deed.domain.secrets.redaction import HIDDEN, redact, suspect_paths
from deed.domain.values.schema import STRING, Attribute, Block, Type
from deed.handlers.documents import to_document
from support.given import a_record, an_object


def test_a_value_that_says_what_the_mask_says_is_not_the_mask():
    shown = copy.deepcopy(redact({"real": "hunter2", "lookalike": str(HIDDEN)}, frozenset({("real",)})))

    assert shown["real"] is HIDDEN
    assert shown["lookalike"] == HIDDEN and shown["lookalike"] is not HIDDEN


@pytest.mark.parametrize("name", ["passphrase", "DB_PASSWD", "api_key", "githubToken"])
def test_the_viewer_withholds_a_key_that_looks_secret(name):
    schema = Block({"triggers": Attribute(Type("map", STRING), optional=True)})

    assert list(suspect_paths(schema, {"triggers": {name: "x", "zone": "y"}})) == [
        (("triggers", name), "name")
    ]


@pytest.mark.parametrize("unredacted", [a_record("a"), an_object(id="a"), an_object(id="a").marked])
def test_what_was_never_redacted_cannot_become_json(unredacted):
    with pytest.raises(TypeError, match="not redacted"):
        to_document({"result": [unredacted]})
