"""tofu applies; deed takes its state in, and hands it back."""

import json
import stat
import subprocess

import pytest
from deed import Estate
from deed.cli.main import run
from deed.domain.errors import DeedError
from deed.store.errors import LogUnavailable
from deed.store.log import Log
from support.twins import Tofu

SECRET = "correct-horse-battery"
ROOT = """
provider "random" { alias = "other" }

resource "random_pet" "name" { length = 3 }
resource "random_pet" "aliased" { provider = random.other }
resource "random_integer" "counted" {
  count = 2
  min   = 0
  max   = 9007199254740993
}
resource "random_id" "keyed" {
  for_each    = toset(["eu-west", "", "q\\"$${x}"])
  byte_length = 8
}
resource "random_password" "db" {
  length  = 20
  special = false
}
resource "local_file" "greeting" {
  filename        = "out/greeting.txt"
  content         = "Hello, ${random_pet.name.id}!\\n\\"quoted\\" \\\\(not CUE)\\n"
  file_permission = "0600"
}
resource "local_file" "derived" {
  filename = "out/derived.txt"
  content  = random_password.db.result
}
resource "local_sensitive_file" "literal" {
  filename = "out/literal.txt"
  content  = "correct-horse-battery"
}
resource "tls_private_key" "ca" { algorithm = "ED25519" }
resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  validity_period_hours = 1000
  allowed_uses          = ["cert_signing"]
  subject { common_name = "ca.test" }
}
resource "null_resource" "last" {
  triggers   = { json = jsonencode({ a = random_id.keyed["eu-west"].hex }), hidden = sensitive("also-a-secret") }
  depends_on = [local_file.greeting]
  lifecycle { create_before_destroy = true }
}
resource "time_static" "born" { depends_on = [random_integer.counted] }
data "local_file" "back" { filename = local_file.greeting.filename }

module "site" {
  source   = "./site"
  for_each = toset(["a", "b"])
  owner    = random_pet.name.id
}
module "copy" {
  source = "./site"
  count  = 1
  owner  = "nobody"
}

output "name" { value = random_pet.name.id }
output "ids" { value = tolist([for each in random_id.keyed : each.hex]) }
output "password" {
  value     = random_password.db.result
  sensitive = true
}
"""
SITE = """
variable "owner" {}
resource "random_pet" "name" { keepers = { owner = var.owner } }
resource "null_resource" "host" { triggers = { name = random_pet.name.id } }
"""
RESOURCES = 21


@pytest.fixture
def project(taken_over):
    return taken_over.root


def edit_state(project, change):
    file = project / "terraform.tfstate"
    state = json.loads(file.read_text())
    change({f"{each['type']}.{each['name']}": each for each in state["resources"] if "module" not in each})
    file.write_text(json.dumps(state))


def pets(body):
    return f'package p\nimport "pravo.dev/providers/hashicorp/random"\n$r: random.#Provider\n{body}\n'


def test_in_and_out_again_with_no_change_on_either_side(project, tofu, cue, capsys):
    def deed(*arguments):
        return run(["-C", str(project), *arguments])

    assert deed("state", "import-tfstate", "terraform.tfstate", "--generate", "main.cue") == 0
    said, spec = capsys.readouterr().out, (project / "main.cue").read_text()
    assert f"Imported {RESOURCES} resources as r1." in said
    assert "local_sensitive_file.literal.content is secret" in said
    password = (project / "out" / "derived.txt").read_text()
    for secret in (SECRET, "also-a-secret", password, "PRIVATE KEY"):
        assert secret not in spec + said
    for reference in (
        "random_password.db.result",
        r"Hello, \(random_pet.name.id)!",
        "module.site.b.random_pet.name.id",
    ):
        assert reference in spec
    assert "$depends_on: [local_file.greeting]" in spec and spec.count("$depends_on") == 2
    assert "$depends_on: [random_integer.counted]" in spec
    assert "separator" not in spec  # a default
    assert subprocess.check_output([cue, "fmt", "-"], input=spec, text=True) == spec
    assert deed("plan") == 0

    (project / "terraform.tfstate").unlink()
    assert deed("state", "export-tfstate", "terraform.tfstate") == 0
    assert "secret in clear" in capsys.readouterr().err
    assert stat.S_IMODE((project / "terraform.tfstate").stat().st_mode) == 0o600
    Tofu(tofu, project).finds_no_change()


def test_an_undeclared_import_is_never_planned_for_deletion(project):
    estate = Estate(project)
    result = estate.import_tfstate("terraform.tfstate")
    (project / "main.cue").write_text(pets("random_pet: name: $r.#Resource.random_pet & {length: 3}"))
    estate.apply()

    assert len(result.undeclared) == len(estate.records()) == RESOURCES
    assert result.left_out.keys() == {"data.local_file.back"}

    (project / "main.cue").write_text(pets(""))
    assert [(row.address, row.action) for row in estate.plan().rows] == [("random_pet.name", "delete")]


def test_a_map_fits_the_state_to_a_spec_and_the_export_undoes_it(project, tofu):
    (project / "main.cue").write_text(
        pets("""
        pet: $r.#Resource.random_pet & {length: 3}
        numbers: [for _ in [0, 1] {$r.#Resource.random_integer & {min: 0, max: 9007199254740993}}]
        fresh: $r.#Resource.random_pet
        """)
    )
    (project / "map").write_text(
        "# old -> new\nrandom_pet.name -> pet\nrandom_integer.counted numbers\nmodule.site = sites"
    )
    estate = Estate(project)

    dry = estate.import_tfstate("terraform.tfstate", map="map", dry_run=True)
    assert (dry.unrecorded, len(dry.undeclared)) == (("fresh",), RESOURCES - 3)
    assert "sites.a.random_pet.name" in dry.undeclared
    assert not (project / ".deed").exists() and not (project / "deed.lock.cue").exists()

    estate.import_tfstate("terraform.tfstate", map="map")
    assert [(row.address, row.action) for row in estate.plan().rows] == [("fresh", "create")]

    estate.apply()
    estate.move("pet", "renamed")
    places = estate.export_tfstate("now.tfstate").addresses
    assert (places["renamed"], places["numbers[1]"]) == ("random_pet.name", "random_integer.counted[1]")
    assert places["fresh"] == "random_pet.fresh"
    assert "fresh" not in estate.export_tfstate("then.tfstate", at="r1").addresses
    assert "random_pet.fresh" in Tofu(tofu, project)("show", "now.tfstate")


def test_tainted_and_deposed_objects_and_private_data_survive(project, tofu):
    def damage(resources):
        resources["time_static.born"]["instances"][0]["status"] = "tainted"
        instances = resources["random_pet.aliased"]["instances"]
        instances[0]["private"] = "e30="
        instances.append(instances[0] | {"deposed": "00c0ffee"})

    edit_state(project, damage)
    estate = Estate(project)
    remaining = estate.import_tfstate("terraform.tfstate", generate="main.cue").remaining

    assert "time_static.born is tainted, so the next apply replaces it." in remaining
    assert {(row.address, row.action, row.deposed) for row in estate.plan().rows} == {
        ("time_static.born", "replace", None),
        ("random_pet.aliased", "delete", "00c0ffee"),
    }
    before = json.loads((project / "terraform.tfstate").read_text())
    assert estate.export_tfstate("terraform.tfstate").backup == project / "terraform.tfstate.1.backup"
    after = json.loads((project / "terraform.tfstate").read_text())
    assert (after["lineage"], after["serial"]) == (before["lineage"], before["serial"] + 1)
    assert json.loads((project / "terraform.tfstate.1.backup").read_text()) == before
    (aliased,) = (each for each in after["resources"] if each["name"] == "aliased")
    assert aliased["provider"].endswith('random"].other') and aliased["instances"][0]["private"] == "e30="
    plan = Tofu(tofu, project)("plan")
    assert "deposed object 00c0ffee" in plan and "time_static.born is tainted" in plan


def test_a_second_import_needs_force_and_leaves_no_twin(project):
    estate = Estate(project)
    estate.import_tfstate("terraform.tfstate")
    (project / "map").write_text('{"random_pet.name": "pet"}')

    with pytest.raises(DeedError, match="has a record already"):
        estate.import_tfstate("terraform.tfstate", map="map")
    estate.import_tfstate("terraform.tfstate", map="map", force=True)

    addresses = [record.address for record in estate.records()]
    assert len(addresses) == RESOURCES and "pet" in addresses


def test_a_provider_with_settings_is_never_given_defaults(project):
    estate = Estate(project)
    estate.import_tfstate("terraform.tfstate")
    (project / "main.cue").write_text(pets(""))

    unknown = {row.address for row in estate.plan(destroy=True).rows if row.action == "unknown"}

    assert unknown == {"tls_private_key.ca", "tls_self_signed_cert.ca"}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"schema_version": 99}, "time_static.born: a newer registry.opentofu.org/hashicorp/time wrote it"),
        ({"attributes": {"day": ["hunter2"]}}, "time_static.born: "),
    ],
)
def test_one_bad_object_refuses_the_whole_state(project, change, said):
    edit_state(project, lambda resources: resources["time_static.born"]["instances"][0].update(change))

    with pytest.raises(DeedError, match=said):
        Estate(project).import_tfstate("terraform.tfstate", generate="main.cue")

    assert not {".deed", "main.cue", "deed.lock.cue"} & {each.name for each in project.iterdir()}
    assert (project / "deed.toml").read_text() == 'language = "cue"'


def test_a_declaration_of_another_type_is_refused(project):
    (project / "main.cue").write_text(pets("random_pet: name: $r.#Resource.random_uuid"))

    with pytest.raises(DeedError, match=r"declares random_pet.name as resource random_uuid"):
        Estate(project).import_tfstate("terraform.tfstate")


@pytest.mark.parametrize("name", ["main.tf", "site/main.cue", "_hidden.cue", "mine.cue"])
def test_generating_overwrites_nothing_and_stays_in_the_spec(project, name):
    (project / "mine.cue").write_text(pets(""))

    with pytest.raises(DeedError, match="--generate"):
        Estate(project).import_tfstate("terraform.tfstate", generate=name)

    assert (project / "mine.cue").read_text() == pets("")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8-sig"])
def test_a_state_saved_on_windows_is_read(project, encoding):
    text = json.dumps(json.loads((project / "terraform.tfstate").read_text()), indent=2)
    (project / "pulled").write_text(text, encoding=encoding, newline="\r\n")

    assert len(Estate(project).import_tfstate("pulled", dry_run=True).addresses) == RESOURCES


@pytest.mark.parametrize(("address", "type"), [("port", "random_integer"), ("random_integer.port", None)])
def test_one_object_is_imported_and_declared(tmp_path, address, type):
    estate = Estate(tmp_path)

    result = estate.import_object(address, "8080,1,9000", type=type, generate="port.cue")

    assert result.remaining == () and "max: 9000" in (tmp_path / "port.cue").read_text()
    assert estate.record(address).attributes["result"] == 8080
    assert estate.plan().exit_code == 0


@pytest.mark.parametrize(
    "files",
    [
        {"main.cue": "size: 1\n"},
        {"main.cue": "// A comment.\n  package mine\nsize: 1\n"},
        {"a.cue": "@ignore()\npackage old\n", "main.cue": "package mine\nsize: 1\n"},
        {"main_test.cue": "package checks\n"},
    ],
    ids=["no package", "indented", "another left out", "no spec"],
)
def test_the_generated_file_joins_the_package_that_is_loaded(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    estate = Estate(tmp_path)

    estate.import_object("port", "8080,1,9000", type="random_integer", generate="port.cue")

    assert estate.plan().exit_code == 0


@pytest.mark.parametrize("landing", [False, True])
def test_the_generated_file_stays_while_its_records_may_exist(tmp_path, monkeypatch, landing):
    insert = Log.insert

    def losing_the_answer(log, rows):
        is_import = any(row.topic == "resource.imported" for row in rows)
        if landing or not is_import:
            insert(log, rows)
        if is_import:
            raise LogUnavailable("the connection was lost")

    monkeypatch.setattr(Log, "insert", losing_the_answer)
    estate = Estate(tmp_path)

    with pytest.raises(LogUnavailable, match=r"port\.cue is kept"):
        estate.import_object("port", "8080,1,9000", type="random_integer", generate="port.cue")

    assert [row.action for row in estate.plan().rows] == ([] if landing else ["create"])


def test_an_object_that_cannot_be_imported_leaves_nothing(tmp_path):
    with pytest.raises(DeedError, match="port: "):
        Estate(tmp_path).import_object("port", "nonsense", type="random_integer", generate="port.cue")

    assert list(tmp_path.iterdir()) == []


def test_a_key_that_a_spec_reserves_is_refused_by_name(project):
    edit_state(
        project, lambda resources: resources["random_id.keyed"]["instances"][0].update(index_key="$kind")
    )

    with pytest.raises(DeedError, match=r"random_id.keyed.\$kind cannot be declared"):
        Estate(project).import_tfstate("terraform.tfstate", generate="main.cue")


def test_an_import_and_what_follows_it_replay(project):
    estate = Estate(project)
    estate.import_tfstate("terraform.tfstate", generate="main.cue")
    estate.apply(replace=["random_pet.name"])

    assert [each.verdict for each in estate.replay().transactions] == ["same", "same"]
