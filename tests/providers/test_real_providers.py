"""The protocol, against unmodified providers."""

import asyncio
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from deed.domain.errors import ProviderError
from deed.domain.providers.contract import equal, forcing_paths, incompatibilities, plan_violations
from deed.domain.providers.remote_object import RemoteObject
from deed.domain.values.schema import Family
from deed.domain.values.schema_flags import sensitive_paths
from deed.domain.values.shapes import type_to_json
from deed.domain.values.value import UNKNOWN, Typed, untyped
from deed.providers.plugin import schema_file
from deed.providers.pool import ProviderPool
from support.driving import driving, hashicorp
from support.scripted import SOURCE, Scripted
from support.tools import REPOSITORY, tools

FLAGS = ("required", "optional", "computed", "sensitive", "write_only", "deprecated")


def test_the_compiled_protocol_matches_its_source(tmp_path):
    subprocess.run(
        [sys.executable, REPOSITORY / "scripts" / "compile_proto.py", tmp_path / "fresh"], check=True
    )

    shipped = REPOSITORY / "providers" / "plugin" / "protocol.binpb"
    assert (tmp_path / "fresh").read_bytes() == shipped.read_bytes(), "run scripts/compile_proto.py"


def ours(block):
    attributes = {
        name: (
            (a.nested.nesting, ours(a.nested.block)) if a.nested else type_to_json(a.type),
            [flag for flag in FLAGS if getattr(a, flag)],
            a.description,
        )
        for name, a in block.attributes.items()
    }
    return attributes, {
        name: (b.nesting, b.min_items, b.max_items, ours(b.block)) for name, b in block.blocks.items()
    }


def theirs(block):
    attributes = {
        name: (
            (a["nested_type"]["nesting_mode"], theirs(a["nested_type"])) if "nested_type" in a else a["type"],
            [flag for flag in FLAGS if a.get(flag)],
            a.get("description", ""),
        )
        for name, a in block.get("attributes", {}).items()
    }
    return attributes, {
        name: (b["nesting_mode"], b.get("min_items", 0), b.get("max_items", 0), theirs(b["block"]))
        for name, b in block.get("block_types", {}).items()
    }


@pytest.mark.parametrize(
    "names", [tools.PROVIDERS, pytest.param(["aws"], marks=pytest.mark.slow)], ids=["small", "aws"]
)
def test_every_schema_is_the_one_that_opentofu_reads(names, tofu, tmp_path):
    tools.mirror(names)
    pool = ProviderPool({hashicorp(name): tools.provider(name) for name in names}, root=tmp_path)
    (tmp_path / "main.tf").write_text("".join(f'provider "{name}" {{}}\n' for name in names))
    subprocess.run([tofu, "init"], cwd=tmp_path, check=True, capture_output=True)
    listed = json.loads(subprocess.check_output([tofu, "providers", "schema", "-json"], cwd=tmp_path))
    families = {
        Family.RESOURCE: "resource",
        Family.DATA: "data_source",
        Family.EPHEMERAL: "ephemeral_resource",
    }

    assert len(listed["provider_schemas"]) == len(names)
    for source, expected in listed["provider_schemas"].items():
        schema = pool.schema(source)
        # deed leaves it to the provider to say which of its settings it requires.
        settings = json.dumps(expected["provider"]["block"]).replace('"required": true', '"optional": true')
        assert ours(schema.configuration()) == theirs(json.loads(settings))
        assert set(schema.names(Family.FUNCTION)) == set(expected.get("functions", ()))
        for family, key in families.items():
            types = expected.get(f"{key}_schemas", {})
            assert set(schema.names(family)) == set(types)
            for name, wanted in types.items():
                found = schema.of_type(family, name)
                assert (found.version, ours(found.block)) == (wanted["version"], theirs(wanted["block"])), (
                    name
                )


def test_only_the_types_asked_for_are_decoded(installed, tmp_path, monkeypatch):
    decoded, real = [], schema_file.decode_type_schema
    monkeypatch.setattr(
        schema_file, "decode_type_schema", lambda encoded: decoded.append(encoded) or real(encoded)
    )
    schema = ProviderPool(installed, root=tmp_path).schema(hashicorp("kubernetes"))

    secret = schema.of_type(Family.RESOURCE, "kubernetes_secret_v1")

    assert schema.of_type(Family.RESOURCE, "kubernetes_secret_v1") is secret and len(decoded) == 1
    assert secret.block.attributes["data_wo"].write_only and secret.identity.attributes["name"].required
    with pytest.raises(KeyError):
        schema.of_type(Family.RESOURCE, "kubernetes_nothing")


def test_a_cached_schema_is_fetched_again_if_damaged_or_of_another_build(tmp_path):
    cloud = Scripted(tmp_path)

    async def version():  # from inside a loop, as the engine asks
        return cloud.pool().schema(SOURCE).of_type(Family.RESOURCE, "scripted_thing").version

    assert (asyncio.run(version()), asyncio.run(version()), len(cloud.calls("schema"))) == (1, 1, 1)
    (cached,) = (cloud.home / "cache" / "schemas").iterdir()
    cached.write_bytes(cached.read_bytes()[:-100])
    assert (asyncio.run(version()), len(cloud.calls("schema"))) == (1, 2)
    cloud.rebuild(schema_version=0)
    assert asyncio.run(version()) == 0


def test_a_file_is_made_under_the_root_found_missing_and_deleted(installed, tmp_path):
    written = {"filename": "out/hello.txt", "content": "cafe\u0301"}
    with driving(ProviderPool(installed, root=tmp_path), hashicorp("local")) as local:
        block, config = local.block("local_file"), local.config("local_file", **written)
        planned = local.planned("local_file", **written).object
        made = local.apply("local_file", None, planned, config).object

        assert plan_violations(block, None, config, planned.attributes) == []
        assert incompatibilities(block, planned.attributes, made.attributes) == []
        assert (tmp_path / "out/hello.txt").read_text() == "caf\u00e9"
        assert equal(block, made.attributes, local.planned("local_file", made, **written).object.attributes)
        edit = local.planned("local_file", made, **written | {"content": "new"})
        assert forcing_paths(block, made.attributes, edit.object.attributes, edit.requires_replace) == (
            ("content",),
        )

        assert local.read("local_file", made).object == made
        assert (
            local.apply("local_file", local.plan_delete("local_file", made).object, None, None).object is None
        )
        assert local.read("local_file", made).object is None


def test_bytes_that_are_not_text_do_not_break_a_data_source(installed, tmp_path):
    (tmp_path / "blob").write_bytes(b"\xff\x00")
    with driving(ProviderPool(installed, root=tmp_path), hashicorp("local")) as local:
        read = local.read_data("local_file", local.config("local_file", Family.DATA, filename="blob")).object

    assert (read.attributes["content"], read.attributes["content_base64"]) == ("\ufffd\x00", "/wA=")


def test_numbers_keep_every_digit_and_errors_name_their_attribute(pool):
    with driving(pool, hashicorp("random")) as random:
        big = random.created("random_integer", min=2**62 + 1, max=2**62 + 1)
        with pytest.raises(ProviderError, match=r"^length: Invalid Attribute Value: .*at least 1"):
            random.validate(Family.RESOURCE, "random_string", random.config("random_string", length=0))

    assert big.attributes["result"] == 2**62 + 1


def test_a_password_is_imported_and_an_old_one_upgraded(pool):
    with driving(pool, hashicorp("random")) as random:
        imported = random.read(
            "random_password", random.import_object("random_password", "hunter2").object
        ).object
        old = {
            name: value
            for name, value in imported.attributes.items()
            if name not in ("bcrypt_hash", "numeric")
        }
        upgraded = random.upgrade("random_password", RemoteObject(old, schema_version=0)).object

        assert sensitive_paths(random.block("random_password"), imported.attributes) == {
            ("result",),
            ("bcrypt_hash",),
        }
        with pytest.raises(ProviderError, match="recorded with schema version 99"):
            random.upgrade("random_password", replace(imported, schema_version=99))

    assert (upgraded.attributes["result"], upgraded.schema_version) == ("hunter2", imported.schema_version)
    assert upgraded.attributes["bcrypt_hash"].startswith("$2a$")


def test_an_ephemeral_key_is_opened_and_closed(pool):
    key_type = "tls_private_key"
    with driving(pool, hashicorp("tls")) as tls:
        config = tls.config(key_type, Family.EPHEMERAL, algorithm="ED25519")
        tls.validate(Family.EPHEMERAL, key_type, config)
        key = tls.open_ephemeral(key_type, config)
        tls.close_ephemeral(key_type, key.object)

    assert key.renew_at is None
    assert key.object.attributes["private_key_pem"].startswith("-----BEGIN PRIVATE KEY")


def test_a_write_only_value_is_accepted_and_planned_as_null(pool):
    secret = "kubernetes_secret_v1"
    written = {"metadata": [{"name": "a"}], "data_wo": {"password": "hunter2"}, "data_wo_revision": 1}
    with driving(pool, hashicorp("kubernetes"), configure=False) as kubernetes:
        kubernetes.validate(Family.RESOURCE, secret, kubernetes.config(secret, **written))
        planned = kubernetes.planned(secret, **written).object.attributes

    assert (planned["data_wo"], planned["data_wo_revision"]) == (None, 1)


def test_functions_need_no_configuration_and_carry_dynamic_values(pool):
    with driving(pool, hashicorp("kubernetes"), configure=False) as kubernetes:
        manifest = {"apiVersion": "v1", "kind": "Thing", "metadata": {"name": "a"}, "spec": {"n": [1, True]}}
        text = kubernetes.call("manifest_encode", [manifest]).value
        decoded = kubernetes.call("manifest_decode", [text]).value

        assert isinstance(decoded, Typed) and untyped(decoded) == manifest
        assert kubernetes.call("manifest_encode", [decoded]).value == text
        assert kubernetes.call("manifest_encode", [manifest | {"spec": UNKNOWN}]).value is UNKNOWN
        with pytest.raises(ProviderError, match="Invalid Kubernetes manifest"):
            kubernetes.call("manifest_decode", ["a: 1"])


def test_the_legacy_sdk_says_so_and_its_blocks_and_private_data_come_through(pool):
    # Planning a creation needs no cluster, and an unconfigured provider looks for none.
    with driving(pool, hashicorp("kubernetes"), configure=False) as kubernetes:
        plan = kubernetes.planned(
            "kubernetes_namespace_v1", metadata=[{"name": "a"}], timeouts={"delete": "7m"}
        )

    assert plan.legacy
    assert plan.object.attributes["metadata"][0]["uid"] is UNKNOWN
    assert str(7 * 60 * 10**9).encode() in plan.object.private
