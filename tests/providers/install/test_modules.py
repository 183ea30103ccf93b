"""Modules from a registry on loopback, from git and from archives."""

import io
import json
import shutil
import tarfile

import pytest
from deed import DeedError, InvalidSpec, StalePlan
from deed.providers.install import web
from deed.providers.install.modules.sources import ArchiveSource, GitSource, RegistrySource, parse_source
from support.git import Repository
from support.registry import Server, zipped
from support.twins import Tofu


def module(says):
    return f'resource "terraform_data" "it" {{ input = "{says} in ${{path.module}}" }}'


def call(source, version=None, name="m"):
    return f'module "{name}" {{\n source = "{source}"\n version = {json.dumps(version)}\n}}\n'


def said(project, name="m"):
    return project.attributes(f"module.{name}.terraform_data.it")["output"]


def tarred(files, links=()):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, target in dict(links).items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


@pytest.fixture
def server(tmp_path, monkeypatch):
    server = Server(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
    monkeypatch.setattr(web, "RETRY_PAUSES", ())
    yield server
    server.close()


@pytest.fixture
def publish(server):
    def publish(version, says=None):
        server.pages[f"/files/{version}.zip"] = zipped({"main.tf": module(says or version)})
        return server.publish_module("net", version, f"/files/{version}.zip")

    return publish


@pytest.mark.parametrize(
    ("written", "package", "directory"),
    [
        ("acme/net/aws//modules/a", RegistrySource("registry.opentofu.org", "acme/net/aws"), "modules/a"),
        ("Corp.test:8443/acme/net/aws", RegistrySource("corp.test:8443", "acme/net/aws"), "."),
        ("github.com/acme/net/sub?ref=v1", GitSource("https://github.com/acme/net.git", "v1"), "sub"),
        ("git@git.test:acme/net.git//a?depth=1", GitSource("git@git.test:acme/net.git", None), "a"),
        ("git::ssh://git@git.test/net?ref=a%2Fb", GitSource("ssh://git@git.test/net", "a/b"), "."),
        ("https://a.test/net//*?archive=zip&v=1", ArchiveSource("https://a.test/net?v=1", True), "*"),
    ],
)
def test_sources_are_read_as_tofu_reads_them(written, package, directory):
    assert parse_source(written) == (package, directory)


@pytest.mark.parametrize(
    "source",
    [
        "s3::https://me:hunter2@a.test/m.zip",
        "https://a.test/m?token=hunter2",
        "/srv/m",
        "modules/m",
        "git::ext::x",
    ],
)
def test_another_kind_of_source_is_refused_by_name_without_its_credentials(project, source):
    with pytest.raises(InvalidSpec, match="deed does not support the module source") as refusal:
        project.put(call(source)).estate.plan()

    assert "hunter2" not in str(refusal.value) and refusal.value.where[0].line == 1


def test_a_version_is_pinned_until_an_upgrade_and_that_can_be_rolled_back(project, server, publish):
    source = publish("1.0.0")
    publish("1.1.0-rc1")
    project.put(call(source, "~> 1.0") + call(source, "~> 1.0", "other")).apply()
    assert [path for path, _ in server.requests].count("/files/1.0.0.zip") == 1
    publish("1.2.0")
    publish("2.0.0")
    shutil.rmtree(project.root / ".terraform")
    project.deed("plan", code=0)

    project.deed("init", "--upgrade", code=0)
    project.apply()
    assert said(project) == "1.2.0 in .terraform/modules/m"
    server.requests.clear()
    project.estate.rollback("r1")

    assert said(project, "other") == "1.0.0 in .terraform/modules/other"
    assert project.estate.replay().verdict == "same" and server.requests == []
    project.estate.checkout("r1", project.root, force=True)
    project.deed("plan", code=0)


def test_every_kind_of_source_gives_the_path_that_tofu_gives(project, server, tofu, tmp_path):
    repository = Repository(tmp_path / "repository")
    first = repository.release(
        "v1", {"a/main.tf": call("../b").replace("version = null", ""), "b/main.tf": module("git")}
    )
    repository.release("v2", {"b/main.tf": module("newer")})
    server.pages["/m.tar.gz"] = tarred({"net-1/b/real": module("tar"), "net-1/b/main.tf": module("tar")})
    sources = {
        "short": f"{repository.url}//a?ref={first[:10]}",
        "head": f"{repository.url}//b",
        "header": server.publish_module("a", "1.0.0", f"{repository.url}?ref=v1", in_header=True) + "//b",
        "archive": f"https://{server.host}/m.tar.gz//net-1/b",
    }
    project.put(
        "".join(call(each, name=name).replace("version = null", "") for name, each in sources.items())
    )
    theirs = Tofu(tofu, project.root)

    project.apply()
    project.estate.export_tfstate(project.root / "terraform.tfstate")
    theirs("init")

    theirs.finds_no_change()
    assert said(project, "short.module.m") == "git in .terraform/modules/short/b"
    assert said(project, "head").startswith("newer") and f'commit: "{first}"' in project.read("deed.lock.cue")
    project.deed("plan", code=0)


def test_a_star_stands_for_the_one_directory_at_the_top(project, server):
    server.pages["/tarball"] = tarred({"net-abc/real": module("tar")}, {"net-abc/main.tf": "real"})

    project.put(call(server.publish_module("net", "1.0.0", "/tarball//*?archive=tar.gz"))).apply()

    assert said(project) == "tar in .terraform/modules/m/net-abc"


def test_a_branch_stays_at_its_pinned_commit(project, tmp_path):
    repository = Repository(tmp_path / "repository")
    repository.release("v1", module("first"))
    project.put(call(f"{repository.url}?ref=main")).apply()
    repository.release("v2", module("second"))
    shutil.rmtree(project.root / ".terraform")

    project.deed("plan", code=0)
    assert (
        "no branch, tag or commit" in project.put(call(f"{repository.url}?ref=v9")).deed("plan", code=1).err
    )


def test_a_package_that_differs_from_its_pin_is_refused(project, publish):
    project.put(call(publish("1.0.0"))).apply()
    project.put({".terraform/modules/m/made-by-a-provider.zip": ""}).deed("plan", code=0)

    for name in ("main.tf", "more.tf"):
        ran = project.put({f".terraform/modules/m/{name}": ""}).deed("plan", code=1)
        assert f".terraform/modules/m/{name} differs from the package that is pinned" in ran.err
        project.deed("init", code=0)
        project.deed("plan", code=0)
    publish("1.0.0", "tampered")
    shutil.rmtree(project.root / ".terraform")

    assert "does not match the checksum in the lock file" in project.deed("plan", code=1).err
    assert not project.has(".terraform/modules/m")


@pytest.mark.parametrize(
    ("archive", "subdirectory", "what"),
    [
        (tarred({"../out.tf": ""}), "", "a path that leaves it"),
        (tarred({"main.tf": ""}, {"key": "../../../../deed.toml"}), "", "a link that leaves it"),
        (tarred({"up/out.tf": ""}, {"up": "../../.."}), "", "two entries for one path"),
        (tarred({"main.tf": call("../../..")}), "", "leaves the package"),
        (tarred({"main.tf": ""}), "//../x", "leaves its package"),
        (tarred({"main.tf": ""}), "//absent", 'no directories named "absent"'),
        (b"not an archive", "", "cannot be read"),
    ],
    ids=range(7),
)
def test_a_package_whose_paths_leave_it_is_refused(project, server, archive, subdirectory, what):
    server.pages["/m.tgz"] = archive

    with pytest.raises(DeedError, match=what):
        project.put(call(f"https://{server.host}/m.tgz{subdirectory}")).estate.plan()

    assert list(project.root.parent.rglob("out.tf")) == []


def test_a_takeover_keeps_the_version_that_tofu_installed(project, server, publish, tofu):
    theirs = Tofu(tofu, project.root)
    theirs.apply(call(publish("1.0.0"), "~> 1.0"))
    publish("1.1.0")

    project.estate.import_tfstate(project.root / "terraform.tfstate")
    project.deed("plan", code=0)

    assert 'version: "1.0.0"' in project.read("deed.lock.cue")
    project.deed("init", "--upgrade", code=0)
    assert '"m"' not in project.read(".terraform/modules/modules.json")


def test_tofus_copy_serves_where_the_source_is_out_of_reach_and_must_be_unedited_where_it_is_not(
    project, server, publish, tofu
):
    Tofu(tofu, project.put(call(publish("1.0.0"), "1.0.0")).root)("init")
    project.put({".terraform/modules/m/main.tf": module("patched")})
    assert "which tofu installed, differs from its source" in project.deed("plan", code=1).err

    server.mishaps = {"/.well-known/terraform.json": [503]}
    ran = project.deed("plan", code=2)

    assert "Using module m as tofu installed it" in ran.err and "patched" in ran.out


def test_a_saved_plan_installs_its_modules_and_is_stale_after_an_upgrade(project, publish, tmp_path):
    project.put(call(publish("1.0.0"))).deed("plan", "--out", tmp_path / "plan", code=2)
    publish("1.1.0")
    project.deed("init", "--upgrade", code=0)
    with pytest.raises(StalePlan, match="module m"):
        project.estate.apply_saved(tmp_path / "plan")

    shutil.rmtree(project.root / ".terraform")
    project.put({"deed.lock.cue": None}).estate.apply_saved(tmp_path / "plan")

    assert project.read(".terraform/modules/m/main.tf") == module("1.0.0")


def test_a_registrys_token_is_sent_and_no_credential_is_locked(project, server, publish, monkeypatch):
    monkeypatch.setenv("TF_TOKEN_127_0_0_1", "sesame")
    private = f"https://me:hunter2@{server.host}/files/1.0.0.zip"

    project.put(call(publish("1.0.0")) + call(private, name="private")).apply()

    assert dict(server.requests)["/modules/acme/net/null/versions"] == "Bearer sesame"
    assert "hunter2" not in project.read("deed.lock.cue")
