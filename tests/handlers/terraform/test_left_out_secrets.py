"""A generated spec holds no secret, and nothing is made again without one."""

import subprocess

import pytest
from support.twins import Tofu

ROOT = """
resource "random_pet" "name" { length = 3 }
resource "local_file" "token" {
  filename = "token.txt"
  content  = "token=swordfish"
}
resource "local_file" "mixed" {
  filename = "mixed.txt"
  content  = "see opensesame-${random_pet.name.id}"
}
resource "local_file" "public" {
  filename = "public.txt"
  content  = "${random_pet.name.id} is in the open"
}
resource "null_resource" "keyed" { triggers = { swordfish = "a", other = "b" } }
resource "null_resource" "short" { triggers = { code = "x1", shared = "hunter2-key" } }
resource "random_integer" "pin" {
  min = 1
  max = 48151623
}
resource "terraform_data" "hook" { input = { key = sensitive("hunter2-key") } }
output "several" {
  value     = { token = "swordfish", pin = 48151623, mixed = "opensesame-${random_pet.name.id}" }
  sensitive = true
}
output "importedSecrets" { value = "a name that is taken" }
output "short" {
  value     = "x1"
  sensitive = true
}
output "whole" {
  value     = [local_file.public]
  sensitive = true
}
output "name" {
  value     = random_pet.name.id
  sensitive = true
}
"""
SECRETS = ("swordfish", "opensesame", "48151623", '"x1"', "hunter2")


@pytest.fixture
def generated(taken_over):
    taken_over.estate.import_tfstate("terraform.tfstate", generate="main.cue")
    return taken_over


def test_a_value_that_is_sensitive_only_elsewhere_is_not_written(taken_over, tofu, cue):
    ran = taken_over.deed("state", "import-tfstate", "terraform.tfstate", "--generate", "main.cue", code=0)

    spec = taken_over.read("main.cue")
    assert [secret for secret in SECRETS if secret in spec + ran.text] == []
    assert '"public.txt"' in spec and r'"\(random_pet.name.id) is in the open"' in spec
    assert subprocess.check_output([cue, "fmt", "-"], input=spec, text=True) == spec
    taken_over.deed("plan", code=0)
    taken_over.estate.export_tfstate("terraform.tfstate")
    Tofu(tofu, taken_over.root).finds_no_change()


def test_an_object_that_is_gone_waits_for_its_secret(generated, monkeypatch):
    (generated.root / "token.txt").unlink()

    refused = generated.deed("apply", "--auto-approve", "--accept-vanished", code=5)

    assert "Set LOCAL_FILE_TOKEN_CONTENT in the environment" in refused.text and not generated.has(
        "token.txt"
    )
    monkeypatch.setenv("LOCAL_FILE_TOKEN_CONTENT", "token=marlin")
    said = generated.deed("apply", "--auto-approve", "--accept-vanished", code=0).text
    said += (
        generated.deed("log", "-p", code=0).text + generated.deed("checkout", "r2", "../old", "--json").text
    )
    assert generated.read("token.txt") == "token=marlin" and "marlin" not in said
    monkeypatch.delenv("LOCAL_FILE_TOKEN_CONTENT")
    generated.deed("plan", code=0)


def test_a_replacement_waits_for_a_secret_of_any_type(generated, monkeypatch):
    replaced = ["null_resource.keyed", "null_resource.short", "random_integer.pin"]
    assert [row.address for row in generated.estate.plan(replace=replaced).rows if row.blocked] == replaced

    monkeypatch.setenv("NULL_RESOURCE_KEYED_TRIGGERS", '{"k": "v"}')
    monkeypatch.setenv("NULL_RESOURCE_SHORT_TRIGGERS_CODE", "y2")
    monkeypatch.setenv("NULL_RESOURCE_SHORT_TRIGGERS_SHARED", "hunter3")
    monkeypatch.setenv("RANDOM_INTEGER_PIN_MAX", "1234")
    generated.estate.apply(replace=replaced)

    assert generated.attributes("null_resource.keyed")["triggers"] == {"k": "v"}
    assert generated.attributes("null_resource.short")["triggers"] == {"code": "y2", "shared": "hunter3"}
    assert generated.attributes("random_integer.pin")["max"] == 1234
    assert {each.verdict for each in generated.estate.replay().transactions} == {"same"}


def test_what_was_destroyed_is_not_made_again_without_its_secret(generated):
    applied = generated.estate.apply().revision
    destroyed = generated.estate.destroy(only=["local_file.token"]).txn

    for command in (["apply"], ["rollback", applied], ["revert", destroyed]):
        assert "would be made without it" in generated.deed(*command, "--auto-approve", code=5).text
    assert not generated.has("token.txt")
