"""An export loses nothing without saying so."""

import json

import pytest
from deed.domain.errors import Refused
from support.project import pet
from support.twins import Tofu

ROOT = """
resource "random_pet" "name" {}
resource "terraform_data" "hook" { input = { name = random_pet.name.id, key = sensitive("hunter2-key") } }
module "site" {
  source   = "./site"
  for_each = toset(["a\\u0008\\U000e0001"])
}
output "token" {
  value     = "swordfish"
  sensitive = true
}
output "random_pet" { value = toset([1.5]) }
"""
SITE = 'resource "terraform_data" "inner" { count = 2 }\nresource "null_resource" "host" {}'


@pytest.mark.parametrize("flags", [[], ["--generate", "main.cue"]])
def test_what_deed_does_not_manage_is_handed_back(taken_over, tofu, flags):
    taken_over.deed("state", "import-tfstate", "terraform.tfstate", *flags, code=0)

    ran = taken_over.deed("state", "export-tfstate", "terraform.tfstate", code=0)

    assert "written as imported in r1: terraform_data.hook, module.site[" in ran.err
    assert "the output random_pet, the output token." in ran.err and "dropped" not in ran.err
    assert f"as {taken_over.root / 'terraform.tfstate.1.backup'}." in ran.out
    assert not any(b"hunter2" in each.read_bytes() for each in taken_over.root.glob(".deed/*.db"))
    Tofu(tofu, taken_over.root).finds_no_change()


def test_another_state_is_replaced_only_by_force(taken_over):
    theirs = taken_over.read("terraform.tfstate")
    taken_over.apply(f"random_pet: name: {pet('length: 3')}")

    with pytest.raises(
        Refused, match=r"would drop: random_pet.name, .*null_resource.host, terraform_data.hook"
    ):
        taken_over.estate.export_tfstate("terraform.tfstate")
    assert taken_over.read("terraform.tfstate") == theirs and not list(taken_over.root.glob("*.1.backup"))

    forced = taken_over.estate.export_tfstate("terraform.tfstate", force=True)
    assert "may still exist: random_pet.name" in forced.warnings[1]
    assert forced.warnings[2].endswith("random_pet, token.")
    assert forced.backup.read_text() == theirs


def test_an_earlier_export_may_lose_what_was_deleted_but_not_what_was_forgotten(project):
    project.apply(f"a: {pet()}\nb: {pet()}\nc: {pet()}")
    project.estate.export_tfstate("out")
    project.apply(f"a: {pet('length: 3')}\nc: {pet()}")
    assert len(project.estate.export_tfstate("out").warnings) == 1

    with pytest.raises(Refused, match=r"would drop: random_pet.a\n"):
        project.estate.export_tfstate("out", at="r1")
    project.estate.forget("c")
    with pytest.raises(Refused, match=r"would drop: random_pet.c\n"):
        project.estate.export_tfstate("out")


def test_only_a_state_is_ever_overwritten(project):
    project.apply(f"a: {pet()}")
    (project.root / "sealed").write_text('{"serial": 1, "lineage": "x", "encrypted_data": "AA=="}')
    (project.root / "link").symlink_to("main.cue")
    before = {name: project.read(name) for name in ("main.cue", "sealed", "link")}

    for name in (*before, ".deed/log.db", ".deed/key", ".deed"):
        with pytest.raises(Refused, match="is not a state file"):
            project.estate.export_tfstate(name, force=True)

    assert {name: project.read(name) for name in before} == before


def test_an_empty_file_behind_a_link_is_filled(project):
    project.apply(f"a: {pet()}")
    (project.root / "empty").touch()
    (project.root / "link").symlink_to("empty")

    assert project.estate.export_tfstate("link").backup is None
    assert json.loads(project.read("empty"))["resources"][0]["name"] == "a"


@pytest.mark.parametrize("flags", [[], ["--generate", "main.cue"]])
def test_an_object_that_tofu_would_never_destroy_is_protected_and_written_back_so(taken_over, flags):
    def skipping(file):
        taken_over.estate.export_tfstate(file)
        resources = json.loads(taken_over.read(file))["resources"]
        return [each["name"] for each in resources if each["instances"][0].get("skip_destroy")]

    state = json.loads(taken_over.read("terraform.tfstate"))
    next(each for each in state["resources"] if each["name"] == "name")["instances"][0]["skip_destroy"] = True
    (taken_over.root / "terraform.tfstate").write_text(json.dumps(state))

    ran = taken_over.deed("state", "import-tfstate", "terraform.tfstate", *flags, code=0)

    assert "`destroy = false` for random_pet.name, which becomes prevent_destroy" in ran.err
    assert not flags or "prevent_destroy: true" in taken_over.read("main.cue")
    taken_over.apply(f"random_pet: name: {pet()}" if not flags else None)
    taken_over.write("")
    assert "prevent_destroy is set on it" in taken_over.deed("apply", "--auto-approve", code=5).text
    assert skipping("kept") == ["name"]
    taken_over.apply(f"random_pet: name: {pet('$lifecycle: prevent_destroy: false')}")
    assert skipping("released") == []
