"""Installing over the network, from a server that the test runs on loopback."""

import json
import os
import stat
import subprocess
import sys
import zipfile

import pytest
from deed.domain.config.nodes import Requirement
from deed.domain.errors import DeedError, ProviderError, SourcePosition
from deed.domain.providers.pins import Pin
from deed.providers.install import Installer, registry, web
from deed.providers.install.archive import entries_hash, files_hash
from deed.providers.install.origin import Untrusted
from deed.providers.install.tokens import token_for
from support.proxy import Tunnel
from support.registry import OTHER_PLATFORM, PLATFORM, Gpg, Server, sha256, widget_archive, zipped

HERE = SourcePosition("main.cue", 3, 1)
PUBLIC = "registry.opentofu.org/acme/widget"  # only ever asked of a mirror


@pytest.fixture(scope="module")
def publisher():
    gpg = Gpg()
    yield gpg, gpg.new_key("publisher")
    gpg.close()


@pytest.fixture
def server(tmp_path, monkeypatch):
    server = Server(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setattr(web, "RETRY_PAUSES", (0, 0, 0))
    yield server
    server.close()


@pytest.fixture
def install(server, tmp_path):
    def install(
        constraint=None, pin=None, *, sources=("registry",), source=server.source, cache="cache", **how
    ):
        installer = Installer(sources, root=tmp_path, cache=tmp_path / cache, progress=install.said.append)
        return installer.ensure(Requirement(source, constraint, position=HERE), pin, **how)

    install.said = []
    return install


def cached_files(tmp_path):
    return [file for file in (tmp_path / "cache").rglob("*") if file.is_file() and file.name != ".lock"]


def test_the_newest_fitting_release_is_installed_and_pinned_for_every_platform(server, publisher, install):
    for version in ("1.2.0", "1.10.0", "1.11.0-rc1", "2.0.0"):
        server.publish(version, *publisher)
    server.publish("1.12.0", *publisher, protocols=["4.0"])

    installed = install("~> 1.0")

    assert subprocess.check_output([installed.executable], text=True) == f"1.10.0 {PLATFORM}\n"
    hashes = {name: f"sha256:{sha256(widget_archive('1.10.0', name))}" for name in (PLATFORM, OTHER_PLATFORM)}
    assert (installed.origin, installed.pin) == ("registry", Pin("1.10.0", "~> 1.0", hashes))
    assert str(install.said[0]) == f"Downloading acme/widget v1.10.0 from {server.host}"
    assert (install.said[-1].kind, install.said[-1].done) == ("counted", install.said[-1].total)


def test_a_warm_cache_asks_nothing_and_only_an_upgrade_moves_on(server, publisher, install):
    server.publish("1.0.0", *publisher)
    first = install()
    server.publish("1.1.0", *publisher)
    server.requests.clear()

    assert install() == install(pin=first.pin) == first
    assert server.requests == []
    assert install(pin=first.pin, cache="cold").version == "1.0.0"
    upgraded = install(pin=first.pin, upgrade=True)
    assert upgraded.pin.hashes[PLATFORM] == f"sha256:{sha256(widget_archive('1.1.0'))}"
    assert install(pin=first.pin) == first


def spoil_archive(server, release, gpg):
    server.pages[f"/files/{release['filename']}"] = widget_archive("6.6.6")


def spoil_archive_and_its_checksum(server, release, gpg):
    spoil_archive(server, release, gpg)
    release["shasum"] = sha256(widget_archive("6.6.6"))


def spoil_the_signed_list(server, release, gpg):
    spoil_archive_and_its_checksum(server, release, gpg)
    server.pages["/files/1.0.0.sums"] = f"{release['shasum']}  {release['filename']}\n".encode()


def sign_as_a_stranger(server, release, gpg):
    server.pages["/files/1.0.0.sig"] = gpg.sign(gpg.new_key("stranger"), server.pages["/files/1.0.0.sums"])


def drop_the_keys(server, release, gpg):
    release["signing_keys"] = {"gpg_public_keys": None}


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (spoil_archive, "does not match the registry's checksum"),
        (spoil_archive_and_its_checksum, "is not among its publisher's"),
        (spoil_the_signed_list, "bear no valid signature"),
        (sign_as_a_stranger, "bear no valid signature"),
        (drop_the_keys, "gives no signing key"),
    ],
)
def test_a_failed_check_installs_nothing_and_tries_no_other_source(
    server, publisher, install, tmp_path, spoil, complaint
):
    spoil(server, server.publish("1.0.0", *publisher), publisher[0])
    server.mirror(server.source, "1.0.0", widget_archive("1.0.0"), [])

    with pytest.raises(Untrusted, match=complaint) as refusal:
        install(sources=["registry", f"https://{server.host}/mirror"])

    assert (refusal.value.where, cached_files(tmp_path)) == ((HERE,), [])


def test_one_registry_may_list_a_provider_without_keys(server, publisher, install, monkeypatch):
    drop_the_keys(server, server.publish("1.0.0", *publisher), None)
    monkeypatch.setattr(registry, "UNSIGNED_HOST", server.host)

    assert install().version == "1.0.0"


@pytest.mark.parametrize("upgrade", [False, True])
def test_a_release_that_changed_under_its_pin_is_refused_even_if_well_signed_and_cached(
    server, publisher, install, upgrade
):
    server.publish("1.0.0", *publisher)
    install()

    with pytest.raises(Untrusted, match="does not match the checksum in the lock file"):
        install(pin=Pin("1.0.0", None, {PLATFORM: f"sha256:{'0' * 64}"}), upgrade=upgrade)


def link_entry():
    entry = zipfile.ZipInfo("terraform-provider-widget")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("archive", "complaint"),
    [
        (zipped({"terraform-provider-widget": "x", "../../escaped": "x"}), "leaves its directory"),
        (zipped({"terraform-provider-widget": "x", "a\\..\\..\\escaped": "x"}), "leaves its directory"),
        (zipped({link_entry(): "../escaped"}), "holds a symbolic link"),
        (zipped({"terraform-provider-widget": "x", "./terraform-provider-widget": "y"}), "two entries"),
        (zipped({"terraform-provider-widgets": "x"}), "holds no program named terraform-provider-widget"),
        (b"not a zip", "is not a readable zip archive"),
    ],
    ids=["dots", "backslashes", "link", "twice", "no program", "no zip"],
)
def test_a_bad_archive_is_refused_whole(server, publisher, install, tmp_path, archive, complaint):
    server.publish("1.0.0", *publisher, archive=archive)

    with pytest.raises(Untrusted, match=complaint):
        install()

    assert cached_files(tmp_path) == list(tmp_path.rglob("*escaped")) == []


def test_an_absolute_path_in_an_archive_is_refused(server, publisher, install, tmp_path):
    server.publish("1.0.0", *publisher, archive=zipped({str(tmp_path / "escaped"): "x"}))

    with pytest.raises(Untrusted, match="leaves its directory"):
        install()

    assert not (tmp_path / "escaped").exists()


def test_passing_failures_are_retried(server, publisher, install):
    release = server.publish("1.0.0", *publisher)
    server.mishaps = {"/v1/acme/widget/versions": [503, 429], f"/files/{release['filename']}": ["cut", 502]}

    assert install().version == "1.0.0"
    assert len(server.downloads()) == 3


def test_a_source_that_stays_down_gives_way_to_the_next(server, publisher, install):
    server.publish("1.0.0", *publisher)
    server.mishaps = {"/v1/acme/widget/versions": [503] * 4}
    server.mirror(server.source, "0.9.0", widget_archive("0.9.0"), [])

    sources = ["registry", f"https://{server.host}/mirror"]
    using = f"Using {server.source} v0.9.0 from {sources[1]}"

    assert install(sources=sources).version == "0.9.0"
    versions = f"https://{server.host}/v1/acme/widget/versions"
    assert str(install.said[-1]) == f"{using}, and not from registry: {versions} answered 503"

    pin = install(sources=sources).pin  # as another project would, from the cache
    assert str(install.said.pop()).startswith(f"{using}, which is at hand, so registry was not asked")
    install.said.clear()
    assert install(pin=pin, sources=sources).version == "0.9.0" and install.said == []


def test_a_registrys_warnings_are_passed_on_as_text(server, publisher, install):
    server.publish("1.0.0", *publisher)
    server.pages["/v1/acme/widget/versions"]["warnings"] = ["Archived.\x1b[2J Use acme/gadget."]

    install()

    assert str(install.said[0]) == f"{server.host} warns of acme/widget: Archived.\\u001b[2J Use acme/gadget."


def test_not_found_says_what_each_source_answered(server, publisher, install):
    server.publish("1.0.0", *publisher)
    mirror = f"https://{server.host}/mirror"

    with pytest.raises(ProviderError) as failure:
        install(">= 2", sources=["registry", "conda-forge", mirror.replace("//", "//me:hunter2@"), "vendor"])

    assert str(failure.value).splitlines() == [
        f'provider {server.source} ">= 2" was not found',
        "    ./main.cue:3:1",
        "    registry: has only 1.0.0",
        f"    conda-forge: has no providers of {server.host}",
        f"    {mirror}: has no such provider",
        "    vendor: is not a directory",
        "Hint: Check its name and $version, or name other sources in DEED_PROVIDER_SOURCES.",
    ]


@pytest.mark.parametrize(
    ("path", "page", "answer"),
    [
        ("/.well-known/terraform.json", b"<html>", "is not JSON"),
        ("/.well-known/terraform.json", {"modules.v1": "/m/"}, "is not a provider registry"),
        ("/v1/acme/widget/versions", {"versions": [7]}, "not the registry protocol"),
        ("/v1/acme/widget/versions", {"versions": [{"version": "../../x"}]}, "has no such provider for"),
        ("/files/1.0.0.json", [], "not the registry protocol"),
    ],
)
def test_nonsense_from_a_registry_is_an_answer_and_no_crash(server, publisher, install, path, page, answer):
    server.publish("1.0.0", *publisher)
    server.pages[path] = page

    with pytest.raises(ProviderError, match=answer):
        install()


def test_a_certificate_that_nobody_vouches_for_is_not_trusted(server, publisher, install, monkeypatch):
    server.publish("1.0.0", *publisher)
    monkeypatch.delenv("SSL_CERT_FILE")

    with pytest.raises(ProviderError, match="CERTIFICATE_VERIFY_FAILED"):
        install()


def test_plain_http_is_for_loopback_alone(install, server, monkeypatch):
    monkeypatch.setattr(web, "is_loopback", lambda _host: False)

    with pytest.raises(ProviderError, match="is not HTTPS"):
        install(sources=[f"http://{server.host}/mirror"])


def test_a_token_goes_to_the_registry_and_not_to_where_its_files_are(server, publisher, install, monkeypatch):
    server.publish("1.0.0", *publisher)
    monkeypatch.setenv("TF_TOKEN_127_0_0_1", "sesame")

    install()

    sent = dict(server.requests)
    assert (sent["/v1/acme/widget/versions"], sent[server.downloads()[0]]) == ("Bearer sesame", None)


@pytest.mark.parametrize("scheme", ["zh", "h1"])
def test_a_mirror_is_held_to_either_kind_of_hash_under_either_public_host(server, install, tmp_path, scheme):
    archive, mirror = widget_archive("1.0.0"), [f"https://{server.host}/mirror/"]
    (tmp_path / "widget.zip").write_bytes(archive)
    zipfile.ZipFile(tmp_path / "widget.zip").extractall(tmp_path / "widget")
    listed = f"zh:{sha256(archive)}" if scheme == "zh" else files_hash(tmp_path / "widget")
    server.mirror("registry.terraform.io/acme/widget", "1.0.0", archive, [listed])
    server.mirror("registry.terraform.io/acme/widget", "2.0.0", widget_archive("2.0.0"), [listed])

    assert install("1.0.0", sources=mirror, source=PUBLIC).pin.hashes == {
        f"{PLATFORM}/registry.terraform.io": f"sha256:{sha256(archive)}"
    }
    with pytest.raises(Untrusted, match="does not match the mirror's checksum"):
        install("2.0.0", sources=mirror, source=PUBLIC)


def test_a_cached_build_from_a_later_source_does_not_displace_the_one_that_is_pinned(
    server, publisher, install, tmp_path
):
    server.publish("1.0.0", *publisher)
    pin = install(cache="elsewhere").pin
    unpacked = tmp_path / "vendor" / server.source / "1.0.0" / PLATFORM
    unpacked.mkdir(parents=True)
    (unpacked / "terraform-provider-widget").write_text("other bytes")

    assert install(pin=pin, sources=["registry", "vendor"]).origin == "registry"


def test_parallel_runs_download_once_and_all_get_a_whole_build(server, publisher, tmp_path):
    server.publish("1.0.0", *publisher, archive=zipped({"terraform-provider-widget": b"x" * 5_000_000}))
    program = """if True:
        import pathlib, sys
        from deed.domain.config.nodes import Requirement
        from deed.providers.install import Installer

        installed = Installer(["registry"], root=pathlib.Path()).ensure(Requirement(sys.argv[1]), None)
        print(installed.executable.stat().st_size)
    """
    environment = os.environ | {"DEED_CACHE": str(tmp_path / "cache")}

    runs = [
        subprocess.Popen(
            [sys.executable, "-c", program, server.source], env=environment, stdout=subprocess.PIPE
        )
        for _ in range(4)
    ]

    assert [run.communicate()[0] for run in runs] == [b"5000000\n"] * 4
    assert len(server.downloads()) == 1


def test_a_damaged_build_is_installed_again(server, publisher, install):
    server.publish("1.0.0", *publisher)
    install().executable.write_text("")

    assert subprocess.check_output([install().executable], text=True) == f"1.0.0 {PLATFORM}\n"


@pytest.mark.parametrize("line", ["{upper}  {name}", "{lower} {name}", "{lower}\t*{name} \r"])
def test_a_list_of_checksums_may_have_any_form_that_tofu_reads(server, publisher, install, line):
    release = server.publish("1.0.0", *publisher)
    digest = release["shasum"]
    sums = line.format(upper=digest.upper(), lower=digest, name=release["filename"]).encode() + b"\n"
    server.pages |= {"/files/1.0.0.sums": sums, "/files/1.0.0.sig": publisher[0].sign(publisher[1], sums)}

    assert install().pin.hashes == {PLATFORM: f"sha256:{digest}"}


def test_a_mirror_may_list_the_hash_that_tofu_gives_an_archive_with_directories(
    server, install, tofu, tmp_path
):
    archive = zipped({"docs/": "", "docs/a.md": "a", "terraform-provider-widget": "x"})
    (tmp_path / "packed" / PUBLIC).mkdir(parents=True)
    (tmp_path / "packed" / PUBLIC / f"terraform-provider-widget_1.0.0_{PLATFORM}.zip").write_bytes(archive)
    (tmp_path / "main.tf").write_text(
        'terraform {\nrequired_providers {\nwidget = {source = "acme/widget"}\n}\n}'
    )
    server.mirror(PUBLIC, "1.0.0", archive, [entries_hash(next((tmp_path / "packed" / PUBLIC).iterdir()))])
    mirror = f"https://{server.host}/mirror/"
    (tmp_path / "tofurc").write_text(f'provider_installation {{\nnetwork_mirror {{\nurl = "{mirror}"\n}}\n}}')
    settings = {"TF_CLI_CONFIG_FILE": str(tmp_path / "tofurc")}

    theirs = subprocess.run(
        [tofu, "init"], cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True
    )

    assert "verified checksum" in theirs.stdout, theirs.stderr
    assert install(sources=[mirror], source=PUBLIC).version == "1.0.0"


@pytest.mark.parametrize("place", [".terraform.d", "settings/opentofu"])
def test_the_token_that_tofu_login_stored_is_sent(server, publisher, install, tmp_path, monkeypatch, place):
    server.publish("1.0.0", *publisher)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    (file := tmp_path / place / "credentials.tfrc.json").parent.mkdir(parents=True)
    file.write_text(
        json.dumps({"credentials": {server.host: {"token": "sesame"}, "other.test": {"token": "no"}}})
    )

    install()

    assert dict(server.requests)["/v1/acme/widget/versions"] == "Bearer sesame"
    file.write_text('{"credentials": ["sesame"]}')
    with pytest.raises(DeedError, match=r"credentials\.tfrc\.json is not a file of credentials") as refusal:
        install(upgrade=True)
    assert "sesame" not in str(refusal.value)


@pytest.mark.parametrize("name", ["my__corp_example_test", "MY__CORP_EXAMPLE_TEST", "My-Corp.example.test"])
def test_a_tokens_variable_may_be_in_any_case(server, monkeypatch, name):
    monkeypatch.setenv(f"TF_TOKEN_{name}", "sesame")

    assert (token_for("my-corp.example.test"), token_for("corp.example.test")) == ("sesame", None)


@pytest.mark.parametrize(
    ("token", "said"), [("", "it wants credentials"), ("stale", "it refuses these credentials")]
)
def test_a_401_speaks_of_credentials(server, install, monkeypatch, token, said):
    monkeypatch.setenv("TF_TOKEN_127_0_0_1", token)
    server.mishaps = {"/v1/acme/widget/versions": [401]}

    with pytest.raises(
        ProviderError, match=f"answered 401: {said}.* TF_TOKEN_127_0_0_1 or .*credentials.tfrc.json"
    ):
        install()


def test_each_public_registry_is_asked_when_it_is_named_and_has_its_own_hash(
    publisher, tmp_path, monkeypatch
):
    """Both names lead to servers of this test, through a proxy that knows no others."""
    hosts, servers, builds = ["registry.opentofu.org", "registry.terraform.io"], {}, {}
    for host in hosts:
        (tmp_path / host).mkdir()
        servers[host], builds[host] = (
            Server(tmp_path / host, host),
            zipped({"terraform-provider-widget": host}),
        )
        servers[host].publish("1.0.0", *publisher, archive=builds[host])
    (tmp_path / "roots.pem").write_text("".join(each.certificate.read_text() for each in servers.values()))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "roots.pem"))

    def install(registry, pin, cache):
        installer = Installer(["registry"], root=tmp_path, cache=tmp_path / cache)
        return installer.ensure(Requirement(PUBLIC, registry=registry), pin)

    with Tunnel({host: each.host for host, each in servers.items()}, monkeypatch):
        named = install(hosts[1], None, "a")
        unnamed_since = install(None, named.pin, "b")
        both = install(hosts[0], named.pin, "a")
        usual = install(None, None, "c")
        locked_by_release_one = install(hosts[1], usual.pin, "c")
    for each in servers.values():
        each.close()

    assert named.source == PUBLIC
    assert [each.executable.read_text() for each in (named, unnamed_since)] == [hosts[1]] * 2
    assert [each.executable.read_text() for each in (both, usual, locked_by_release_one)] == [hosts[0]] * 3
    assert both.pin.hashes[PLATFORM] == f"sha256:{sha256(builds[hosts[0]])}"
    assert both.pin.hashes[f"{PLATFORM}/{hosts[1]}"] == f"sha256:{sha256(builds[hosts[1]])}"
