"""From tofu to deed and back, with no file rewritten."""

import shutil
import tomllib

import pytest
from support.git import Repository
from support.twins import Tofu

SITE = """
variable "name" { type = string }
variable "pages" {
  type = map(object({ text = optional(string, "empty") }))
}
resource "local_file" "page" {
  for_each = var.pages
  filename = "out/${var.name}/${each.key}.html"
  content  = templatefile("${path.module}/page.tftpl", { text = each.value.text })
}
output "files" { value = toset([for each in local_file.page : each.filename]) }
"""
NAMES = """
variable "how_many" { type = number }
resource "random_pet" "this" { count = var.how_many }
output "ids" { value = random_pet.this[*].id }
output "spare" { value = try(random_pet.this[9].id, null) }
"""
KEYS = """
variable "length" { default = 12 }
resource "random_password" "this" { length = var.length }
resource "terraform_data" "hook" { input = { length = var.length, tags = toset(["a"]) } }
output "password" {
  value     = random_password.this.result
  sensitive = true
}
"""
ROOT = """
variable "greeting" {}
data "local_file" "size" { filename = "size.txt" }
module "names" {
  source   = "./modules/names"
  how_many = data.local_file.size.content
}
module "keys" {
  source   = "./modules/keys"
  for_each = toset(["eu-west"])
}
module "site" {
  source = "URL//site?ref=v1"
  name   = "www"
  pages  = { index = { text = "${var.greeting} ${module.names.ids[0]}" }, about = {} }
}
resource "local_sensitive_file" "key" {
  filename = "out/key"
  content  = module.keys["eu-west"].password
}
output "files" { value = module.site.files }
output "spare-name" { value = module.names.spare }
"""
MOVED = "moved {\n from = local_sensitive_file.key\n to = local_sensitive_file.secret\n}\n"
# A file, a text in it, and what that becomes.
EDITS = [
    ("terraform.tfvars", "Hello", "Welcome"),
    ("main.tf", "about = {}", 'about = { text = "Us" }'),
    ("main.tf", "{ index", "{ jobs = {}, index"),
    ("main.tf", "ref=v1", "ref=v2"),
    ("main.tf", "data.local_file.size.content", "data.local_file.size.content + 1"),
    ("main.tf", '["eu-west"])', '["eu-west", "us"])'),
    ("modules/keys/main.tf", 'toset(["a"])', 'toset(["a", "b"])'),
    ("main.tf", 'resource "local_sensitive_file" "key"', MOVED + 'resource "local_sensitive_file" "secret"'),
    ("main.tf", '"www"', '"web"'),
    ("main.tf", ', about = { text = "Us" }', ""),
]


def test_a_root_of_three_modules_is_taken_over_edited_rolled_back_and_handed_back(project, tofu, tmp_path):
    def made():
        return {str(path): path.read_text() for path in (project.root / "out").rglob("*") if path.is_file()}

    repository = Repository(tmp_path / "site")
    repository.release("v1", {"site/main.tf": SITE, "site/page.tftpl": "<p>${text}</p>"})
    repository.release("v2", {"site/page.tftpl": "<main>${text}</main>"})
    files = {
        "main.tf": ROOT.replace("URL", repository.url),
        "modules/names/main.tf": NAMES,
        "modules/keys/main.tf": KEYS,
        "terraform.tfvars": 'greeting = "Hello"',
    }
    project.put(files | {"size.txt": "2"})
    theirs = Tofu(tofu, project.root)
    theirs("init")
    theirs("apply", "-auto-approve")
    first = made()

    imported = project.estate.import_tfstate(project.root / "terraform.tfstate")
    assert (imported.remaining, imported.undeclared, imported.unrecorded) == ((), (), ())
    project.deed("plan", code=0)
    theirs.finds_no_change()  # its own copy of the module is still in place

    for number, (name, old, new) in enumerate(EDITS, 2):
        project.put({name: project.read(name).replace(old, new)})
        assert project.apply(actor=f"editor{number}").revision == f"r{number}"
    project.deed("plan", code=0)
    assert "editor7" in project.deed("blame", 'module.keys["us"].random_password.this', code=0).out
    project.estate.export_tfstate(project.root / "terraform.tfstate")
    theirs("init")
    theirs.finds_no_change()

    repository.root.rename(tmp_path / "gone")
    shutil.rmtree(project.root / ".terraform")
    project.put(dict.fromkeys(files)).deed("rollback", "r1", "--auto-approve", code=0)
    assert made() == first
    project.deed("replay", "--all", code=0)

    (tmp_path / "gone").rename(repository.root)
    project.deed("checkout", "r1", project.root, code=0)
    assert {name: project.read(name) for name in files} == files
    project.deed("plan", code=0)
    project.estate.export_tfstate(project.root / "terraform.tfstate")
    theirs("init")
    theirs.finds_no_change()


PET = 'resource "random_pet" "p" {}\n'


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"backend.tf": 'terraform {\n backend "s3" {}\n}'}, "tofu state pull"),
        ({"backend.tf": "terraform {\n cloud {}\n}"}, "tofu state pull"),
        ({"terraform.tfstate": "{}"}, "deed state import-tfstate terraform.tfstate"),
        ({"terraform.tfstate.d/prod/terraform.tfstate": "{}"}, "tofu state pull"),
    ],
)
def test_a_root_with_a_state_never_reads_as_create_everything(project, files, command):
    project.put({"main.tf": PET, **files})
    assert command in project.deed("plan", code=1).err and not project.has("deed.toml")
    project.deed("init", code=0)

    for words in (["plan"], ["diff"], ["apply", "--auto-approve"]):
        ran = project.deed(*words)
        assert ran.code not in (0, 2) and command in ran.err and "to add" not in ran.out

    project.deed("init", "--new-estate", code=0)
    assert project.apply().added == 1
    assert "init" in project.deed("log", code=0).out + project.deed("log", "--all").out


@pytest.fixture
def applied(project, tofu):
    Tofu(tofu, project.root).apply(PET)
    return project


def test_what_the_files_declared_is_deleted_once_they_no_longer_do(applied):
    applied.deed("state", "import-tfstate", applied.root / "terraform.tfstate", code=0)

    assert applied.put("locals {}").actions() == {"random_pet.p": "delete"}


def test_a_takeover_with_a_change_pending_still_keeps_its_files(applied, tmp_path):
    pending = PET + 'resource "random_pet" "new" {}'
    applied.put(pending).deed("state", "import-tfstate", applied.root / "terraform.tfstate", code=0)
    applied.apply()

    applied.put({"main.tf": None}).estate.rollback("r1")

    assert applied.addresses() == ["random_pet.p"]
    assert not applied.estate.checkout("r1", tmp_path / "r1").whole
    assert (tmp_path / "r1/main.tf").read_text() == pending


def test_files_that_do_not_load_only_warn_and_generate_makes_cue_the_language(applied):
    applied.put(
        {"deed.toml": 'language = "hcl"', "more.tf": 'resource "random_pet" "q" {\n provisioner "x" {}\n}'}
    )
    state = applied.root / "terraform.tfstate"

    assert "deed cannot load the .tf files" in applied.deed("init", code=0).err
    assert "./more.tf:2" in applied.deed("state", "import-tfstate", state, "--dry-run", code=0).err
    applied.deed("state", "import-tfstate", state, "--generate", "main.cue", code=0)

    assert tomllib.loads(applied.read("deed.toml"))["language"] == "cue"
    applied.deed("plan", code=0)
