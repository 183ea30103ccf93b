"""Installing from conda-forge, mirror directories and `$path`."""

import asyncio
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from deed.domain.config.nodes import Requirement
from deed.domain.errors import DeedError, InvalidSpec, ProviderError
from deed.domain.providers.pins import Pin
from deed.providers.install import Installer
from deed.providers.install.origin import Untrusted
from support.driving import hashicorp
from support.registry import PLATFORM, sha256, widget_archive

WIDGET = Requirement("registry.opentofu.org/acme/widget")
MIRRORED = f"{PLATFORM}/registry.terraform.io"
NULL = Requirement(hashicorp("null"), "3.2.4")


@pytest.fixture
def vendor(tmp_path):
    directory = tmp_path / "vendor" / "registry.terraform.io" / "acme" / "widget"
    (directory / "1.0.0" / PLATFORM).mkdir(parents=True)
    (directory / "1.0.0" / PLATFORM / "terraform-provider-widget_v1.0.0_x5").write_text("one")
    (directory / f"terraform-provider-widget_2.0.0_{PLATFORM}.zip").write_bytes(widget_archive("2.0.0"))
    (directory / "terraform-provider-widget_3.0.0_plan9_mips.zip").write_bytes(widget_archive("3.0.0"))
    return Installer(["vendor"], root=tmp_path, cache=tmp_path / "cache")


def test_an_archive_in_a_directory_is_unpacked_ready_to_run(vendor):
    installed = vendor.ensure(WIDGET, None)

    assert subprocess.check_output([installed.executable], text=True) == f"2.0.0 {PLATFORM}\n"
    assert installed.pin == Pin("2.0.0", None, {MIRRORED: f"sha256:{sha256(widget_archive('2.0.0'))}"})


def test_unpacked_files_run_in_place_and_are_held_to_their_pin(vendor, tmp_path):
    installed = vendor.ensure(replace(WIDGET, constraint="< 2"), None)
    assert installed.executable.is_relative_to(tmp_path / "vendor")
    assert vendor.ensure(WIDGET, installed.pin).version == "1.0.0"

    installed.executable.write_text("other")

    with pytest.raises(Untrusted, match="does not match the checksum in the lock file"):
        vendor.ensure(WIDGET, installed.pin)


@pytest.mark.parametrize(("version", "key"), [("2.0.0", PLATFORM), ("1.0.0", f"{PLATFORM}/unpacked")])
def test_a_mirror_is_held_to_a_pin_that_names_no_host(vendor, version, key):
    with pytest.raises(Untrusted, match="does not match the checksum in the lock file"):
        vendor.ensure(WIDGET, Pin(version, None, {key: "sha256:00"}))


def test_a_pin_keeps_the_hashes_of_other_platforms_until_its_version_changes(vendor):
    pin = Pin("1.0.0", None, {"plan9_mips": "sha256:00"})

    assert vendor.ensure(WIDGET, pin).pin.hashes.keys() == {"plan9_mips", f"{MIRRORED}/unpacked"}
    assert vendor.ensure(WIDGET, pin, upgrade=True).pin.hashes.keys() == {MIRRORED}


def test_a_pin_that_the_constraint_has_outgrown_asks_for_an_upgrade(vendor):
    requirement = replace(WIDGET, constraint=">= 2")

    with pytest.raises(ProviderError, match=r"(?s)at v1.0.0, which does not meet .*deed init --upgrade"):
        vendor.ensure(requirement, Pin("1.0.0"))
    assert vendor.ensure(requirement, Pin("1.0.0"), upgrade=True).version == "2.0.0"


def test_names_and_versions_cannot_be_paths(vendor):
    with pytest.raises(InvalidSpec, match="is not a provider's address"):
        vendor.ensure(Requirement("registry.opentofu.org/../widget"), None)
    with pytest.raises(DeedError, match="which is no version"):
        vendor.ensure(WIDGET, Pin("../1.0.0"))


def test_a_misspelt_source_is_pointed_out(tmp_path):
    with pytest.raises(ProviderError, match=r"Did you mean conda-forge\?"):
        Installer(["conda-froge"], root=tmp_path).ensure(WIDGET, None)


def test_a_cache_that_cannot_be_written_is_named(vendor, tmp_path):
    (tmp_path / "cache").write_text("a file")

    with pytest.raises(ProviderError, match=r"(?s)could not be installed.*DEED_CACHE"):
        vendor.ensure(WIDGET, None)


def test_a_path_names_the_program_or_its_directory(tmp_path):
    installer, program = Installer([], root=tmp_path), tmp_path / "bin" / "terraform-provider-widget"
    program.parent.mkdir()
    with pytest.raises(ProviderError, match="holds no program named terraform-provider-widget"):
        installer.ensure(replace(WIDGET, path="bin"), None)
    with pytest.raises(ProviderError, match="does not exist"):
        installer.ensure(replace(WIDGET, path="nowhere"), None)
    program.touch()

    for path in ("bin", "bin/terraform-provider-widget"):
        installed = installer.ensure(replace(WIDGET, path=path), Pin("1.0.0"))
        assert (installed.executable, installed.version, installed.pin) == (program, "dev", None)


def test_the_hash_of_unpacked_files_is_opentofus(tofu, provider_mirror, tmp_path):
    (tmp_path / "main.tf").write_text('resource "null_resource" "a" {}\n')
    subprocess.run([tofu, "init"], cwd=tmp_path, check=True, capture_output=True)
    (theirs,) = re.findall(r'"(h1:.*)"', (tmp_path / ".terraform.lock.hcl").read_text())

    installed = Installer([str(provider_mirror)], root=tmp_path).ensure(Requirement(hashicorp("null")), None)

    assert installed.pin.hashes == {f"{PLATFORM}/unpacked": theirs}


def test_conda_forge_installs_an_older_version_from_inside_an_event_loop_and_is_held_to_its_pin(tmp_path):
    installer = Installer(["conda-forge"], root=tmp_path, cache=tmp_path)

    async def from_a_loop():
        return installer.ensure(NULL, None)

    installed = asyncio.run(from_a_loop())

    key = f"{PLATFORM}/conda-forge"
    assert (installed.version, installed.origin, list(installed.pin.hashes)) == (
        "3.2.4",
        "conda-forge",
        [key],
    )
    assert (
        "This binary is a plugin"
        in subprocess.run([installed.executable], capture_output=True, text=True).stderr
    )
    with pytest.raises(Untrusted, match="does not match the checksum in the lock file"):
        installer.ensure(NULL, Pin("3.2.4", None, {key: f"sha256:{'0' * 64}"}))
    with pytest.raises(ProviderError, match="has a terraform-provider-null, but not that of acme"):
        installer.ensure(replace(NULL, source="registry.opentofu.org/acme/null"), None)


def test_a_warm_schema_needs_no_network_library_and_no_process(pool):
    pool.schema(hashicorp("kubernetes"))
    program = """if True:
        import pathlib, sys
        from deed.domain.config.nodes import Requirement
        from deed.domain.values.schema import Family
        from deed.providers.install import Installer
        from deed.providers.pool import ProviderPool

        def forbid(event, _):
            assert event not in ("subprocess.Popen", "socket.connect", "socket.getaddrinfo"), event

        sys.addaudithook(forbid)
        installer, source = Installer(["conda-forge"], root=pathlib.Path()), sys.argv[1]
        installed = installer.ensure(Requirement(source), installer.ensure(Requirement(source), None).pin)
        schema = ProviderPool({source: installed}, root=pathlib.Path()).schema(source)
        print("metadata" in schema.of_type(Family.RESOURCE, "kubernetes_secret_v1").block.blocks)
        heavy = {"rattler", "httpx", "grpc", "google.protobuf", "msgpack", "filelock"}
        print(sorted(heavy & sys.modules.keys()))
    """

    assert subprocess.check_output([sys.executable, "-c", program, hashicorp("kubernetes")]) == b"True\n[]\n"
