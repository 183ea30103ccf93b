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
