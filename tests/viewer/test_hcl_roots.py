"""The viewer on a root of .tf files."""

from support.viewer import Served

ROOT = """
variable "given" { sensitive = true }
data "local_file" "n" { filename = "n" }
module "pets" {
  source = "./pets"
  number = data.local_file.n.content
  motto  = "marked-by-the-module"
}
resource "local_sensitive_file" "key" {
  filename = "key-${module.pets.first}"
  content  = <<-EOT
    by-the-schema ${var.given}
  EOT
}
resource "terraform_data" "hook" {
  input = { "api_token" = "by-its-name", wrapped = sensitive("by-a-call"), open = "plain" }
}
"""
PETS = """
variable "number" {}
variable "motto" { sensitive = true }
resource "random_pet" "this" {
  count = var.number
}
output "first" { value = random_pet.this[0].id }
"""


def test_source_is_shown_with_its_call_and_no_secret(project):
    project.put({"main.tf": ROOT, "pets/main.tf": PETS, "n": "2"}).apply(variables={"given": "by-a-flag"})

    def source(address):
        blocks = served.get("node", address=address)["source"]
        return [
            (each["file"], "\n".join("".join(text for text, _ in line) for line in each["lines"]))
            for each in blocks
        ]

    with Served(project, "--var", "given=by-a-flag") as served:
        resource, call = source("module.pets.random_pet.this[1]")
        assert resource == ("pets/main.tf", 'resource "random_pet" "this" {\n  count = var.number\n}')
        assert call[0] == "main.tf" and 'source = "./pets"' in call[1]
        assert 'open = "plain"' in source("terraform_data.hook")[0][1]
        assert "${var.given}" in source("local_sensitive_file.key")[0][1]
        everything = served.everything()
        secrets = ["marked-by-the-module", "by-the-schema", "by-its-name", "by-a-call", "by-a-flag"]
        assert [each for each in secrets if each in everything] == []

        project.put({"pets/more.tf": 'resource "random_pet" "new" {}'})
        assert "module.pets.random_pet.new" in served.nodes()


# Each file's content is "is <secret>", and nothing marks the secret but for `marked`.
WAYS = {
    "flag": "var.db_password",
    "variable": "var.api_token",
    "tfvars": "var.db.password",
    "default": "var.passphrase",
    "local": "local.secret",
    "renamed": "local.admin.password",
    "argument": "module.inner.it",
    "marked": "var.quiet",
}
GIVEN = """
variable "db_password" {}
variable "api_token" {}
variable "db" {}
variable "passphrase" { default = "PLANTED-default-EDITION" }
variable "first" {}
variable "second" {}
variable "quiet" { sensitive = true }
locals {
  half   = "PLANTED-local"
  secret = "${local.half}-EDITION"
  admin  = { password = var.first }
}
module "inner" {
  source     = "./inner"
  credential = var.second
}
resource "terraform_data" "plain" { input = "shown-EDITION" }
"""


def test_no_secret_of_any_revision_is_sent_however_it_was_given(project, monkeypatch):
    files = "".join(
        f'resource "local_file" "{way}" {{\n  filename = "{way}"\n  content = "is ${{{value}}}"\n}}\n'
        for way, value in WAYS.items()
    )
    for edition in ("old", "new"):
        monkeypatch.setenv("TF_VAR_api_token", f"PLANTED-variable-{edition}")
        project.put(
            {
                "main.tf": GIVEN.replace("EDITION", edition) + files,
                "inner/main.tf": 'variable "credential" {}\noutput "it" { value = var.credential }',
                "terraform.tfvars": f'db = {{ password = "PLANTED-tfvars-{edition}" }}',
            }
        )
        given = {name: f"PLANTED-{name}-{edition}" for name in ("db_password", "first", "second", "quiet")}
        applied = project.apply(variables=given, reason=f"Now {given['quiet']}")
    monkeypatch.delenv("TF_VAR_api_token")

    warned = [each for each in applied.plan.warnings if "`sensitive = true`" in each]
    assert {each.split(" in local_file.")[1].partition(".")[0] for each in warned} == WAYS.keys() - {"marked"}
    others = [f"--var={name}=other" for name in (*given, "api_token")]
    for flags, more in ((others, ""), ([], "resource {")):
        with Served(project.put({"more.tf": more}), *flags) as served:
            assert served.get("graph")["spec_loads"] == (not more)
            answers = served.everything()
        assert "shown-old" in answers and "shown-new" in answers
        assert "PLANTED-" not in answers, answers[answers.index("PLANTED-") - 200 :][:400]


def test_a_call_from_cue_is_shown_without_its_secret_inputs(project):
    call = 'pets: pravo.#TerraformModule & {source: "./pets", inputs: {number: 1, motto: "marked-by-the-module"}}'
    project.put({"pets/main.tf": PETS}).apply(call)

    with Served(project) as served:
        blocks = served.get("node", address="pets.random_pet.this[0]")["source"]

        assert [each["file"] for each in blocks] == ["pets/main.tf", "main.cue"]
        assert "marked-by-the-module" not in served.everything()
