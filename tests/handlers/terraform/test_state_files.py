"""Reading states and maps, and naming things on the way out."""

import json
from decimal import Decimal

import pytest
from deed.domain.errors import DeedError
from deed.domain.records.record import RecordMetadata
from deed.domain.terraform.address_map import AddressMap
from deed.domain.terraform.addresses import TerraformAddress, exported_addresses
from deed.domain.terraform.cue_writer import Declared, cue_file
from deed.domain.terraform.state_reader import read_state
from deed.domain.terraform.state_text import BadState
from deed.spec.cue import export_json

PROVIDER = 'module.a.provider["registry.terraform.io/hashicorp/aws"].west'


def state(*instances, **resource):
    resource = {"mode": "managed", "type": "aws_vpc", "name": "main", "provider": PROVIDER} | resource
    instances = instances or [{"attributes": {"id": "hunter2"}}]
    return json.dumps({"version": 4, "resources": [resource | {"instances": instances}]})


def keyed(key):
    return {"index_key": key, "attributes": {}}


def both(*states):
    return json.dumps({"version": 4, "resources": [json.loads(each)["resources"][0] for each in states]})


def place(addresses, text, name):
    return AddressMap(text, name).place(addresses, {})


def test_numbers_keys_and_sensitive_paths_are_read_exactly():
    path = [
        {"type": "get_attr", "value": "tags"},
        {"type": "index", "value": {"value": "k", "type": "string"}},
    ]
    text = state(
        {"index_key": "a", "attributes": {"n": 0.1}, "sensitive_attributes": [path]}, module="module.m[1]"
    )

    (instance,) = read_state(text, "f").instances

    assert str(instance.address) == 'module.m[1].aws_vpc.main["a"]'
    assert (instance.provider.source, str(instance.provider)) == (
        "registry.opentofu.org/hashicorp/aws",
        PROVIDER,
    )
    assert instance.current.object.attributes == {"n": Decimal("0.1")}
    assert instance.current.secret == {("tags", "k")}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "f is empty"),
        ("[]", "f is not a state file"),
        ('{"name": "x"}', "no version number"),
        ('{"version": 4}', "no resources and no lineage"),
        ('resource "a" "b" {}', "f is not JSON: line 1"),
        ('{"version": 4,\n}\n', "f is not JSON: line 2"),
        ("[" * 100_000, "not JSON"),
        ('{"version": 3, "modules": []}', "old state format 3"),
        ('{"version": 5}', "newer state format 5"),
        ('{"version": 3, "backend": {}}', "only points at a backend"),
        ('{"serial": 1, "encrypted_data": "AA==", "encryption_version": "v0"}', "f is encrypted"),
        ('{"format_version": "1.0", "values": {}}', "show -json"),
        (state(provider="provider.aws"), "has no full address"),
        (state(module="net"), "not a module's address"),
        (state(name="a b"), r"resources\[0\].name"),
        (state({"attributes_flat": {"id": "hunter2"}}), "old flat form"),
        (state({"attributes": {}, "private": "hunter2!"}), "private data"),
        (state({"attributes": "hunter2"}), r"instances\[0\].attributes"),
        (state({"attributes": {}}, {"attributes": {}}), "aws_vpc.main is in the state twice"),
        (state(keyed(0), keyed("a")), r'main\[0\] and aws_vpc.main\["a"\] mix two kinds of index key'),
        (state(keyed(None), keyed(0)), r"main and aws_vpc.main\[0\] mix"),
        (both(state(module="module.m[0]"), state(module='module.m["a"]', name="b")), "mix two kinds"),
        (state(keyed("\ud800")), r"instances\[0\].index_key holds a lone surrogate"),
        (state({"attributes": {"tags": {"hunter2": "\udc00"}}}), "attributes.tags holds a lone surrogate"),
        (state({"attributes": {"tags": {"hunter2\udc00": ""}}}), "attributes.tags holds a lone surrogate"),
        ('{"version": 4, "lineage": "", "outputs": {"a": {"value": "\\ud800"}}}', "outputs.a holds a lone"),
        (state(module='module.m["\\ud800"]'), "not a module's address"),
        (state(provider=PROVIDER + '["\\ud800"]'), "has no full address"),
        (state({"attributes": {"a": json.loads("[" * 300 + "]" * 300)}}), "attributes.a is nested more than"),
        (state().replace('"hunter2"', "1e" + "9" * 30), "not JSON that a state could hold"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_state_is_refused_by_name_without_quoting_it(text, said):
    with pytest.raises(BadState, match=said) as refusal:
        read_state(text, "f")
    assert "hunter2" not in str(refusal.value)


def test_a_state_cut_anywhere_is_called_cut_off():
    text = state({"attributes": {"a": False, "b": None, "c": -1.5e-7, "d": "é"}})
    for length in range(1, len(text)):
        with pytest.raises(BadState, match="cut off"):
            read_state(text[:length], "f")


ADDRESSES = [
    TerraformAddress.parse(each) for each in ('module.n["a b"].t_x.y[0]', 'module.n["a b"].t_x.z', "t_x.y")
]


@pytest.mark.parametrize(
    "text",
    [
        'module.n -> net\nmodule.n["a b"].t_x.z -> zed',
        '// note\r\n  module.n,net,\r\n,,\r\nmodule.n["a b"].t_x.z\tzed\r\n',
        'module.n net\rmodule.n["a b"].t_x.z zed\r',
        '"module.n": "net"\n"module.n[\\"a b\\"].t_x.z": "zed"',
        '{"module.n": "net", "module.n[\\"a b\\"].t_x.z": "zed"}',
    ],
)
def test_the_longest_entry_of_a_map_wins(text):
    assert list(place(ADDRESSES, text, "m").values()) == ['net."a b".t_x.y[0]', "zed", "t_x.y"]


def test_a_map_may_spell_an_accent_apart_from_its_letter():
    address = TerraformAddress.parse('t_x.y["é"]')

    assert place([address], 't_x.y["e\u0301"] cafe\u0301', "m") == {address: "café"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\nt_x.q a", "m, line 2: the state has no managed resource at t_x.q"),
        ("t_x.y", "not a pair"),
        ("t_x.y a..b", "not an address"),
        ("t_x.y a\nt_x.y b", "mapped twice"),
        ('module.n["a b"].t_x.z t_x.y', "would both be recorded at t_x.y"),
        ("t_x.y a\nmodule.n a.b", "inside"),
        ('{"t_x.y": 1}', "must map to an address"),
        ('t_x.y a[0]\nmodule.n["a b"].t_x.z a.z', "both a list and a struct"),
        ('t_x.y a."\\ud800"', "lone surrogate"),
        pytest.param('{"a": ' + "[" * 100_000, "not JSON that a map could hold", id="deep"),
        ('{"": "a"}', "not a Terraform address"),
    ],
)
def test_a_bad_map_is_refused(text, said):
    with pytest.raises(DeedError, match=said):
        place(ADDRESSES, text, "m")


def test_every_record_gets_an_address_of_its_own():
    records = ["a", "moved", "a_b", "a.b", "list[0]", "t_x.list.k", '"1 é"', "module.m[0].t_x.y.k"]

    metadata = RecordMetadata(mode="managed", type="t_x", provider="", provider_key="", provider_version="")
    imported = metadata.model_copy(update={"terraform_address": "t_x.a"})

    placed = exported_addresses(dict.fromkeys(records, metadata) | {"moved": imported})

    assert [str(placed[address]) for address in records] == [
        "t_x.a_2",
        "t_x.a",
        "t_x.a_b_2",
        "t_x.a_b",
        "t_x.list[0]",
        "t_x.t_x_list_k",
        "t_x._1_é",
        'module.m[0].t_x.y["k"]',
    ]


@pytest.mark.parametrize(
    "text",
    [
        *(r"\(x)", r'a"\#(x)', 'a"#b', '"', 'a"', 'a""', 'a"\\', "\x1b[0m\0", "\U000e0001", "\ufeff"),
        *("a\nb\n", '\n\n"""\n', " a\n\tb\n", "a\r\nb\r\n", "a\n\\(x)\n\\", "\n\n"),
    ],
)
def test_any_string_is_written_as_itself(text):
    fields = {text: text, "if": [[text]], "_x": {"#y": text}}

    written = cue_file("p", {}, {"a": Declared("{}", fields, (text,))})

    assert json.loads(export_json({"a.cue": written})) == {"a": fields}
